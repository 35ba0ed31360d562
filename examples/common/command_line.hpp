// What the command lines have in common. These throw std::runtime_error with one line that names the argument.
#pragma once

#include <string>
#include <vector>

std::string trimmed(const std::string& text);

// It gives the allowed name, whatever the value's case, the spaces round it, and hyphens for its underscores.
std::string one_of(const std::string& what, const std::string& value, const std::vector<std::string>& allowed);

std::string file_name(const std::string& option, const std::string& value);

// A program calls this before it writes its files too, so that this failure leaves none.
void flush_standard_output();

// For the code that getopt_long returns when an option is unknown or lacks its value.
[[noreturn]] void refuse_option(int code, char** argv);

// The arguments that getopt_long leaves, of which there may be `most`. `names` says what they stand for.
std::vector<std::string> remaining_words(int argc, char** argv, std::size_t most, const std::string& names);
