#include "common/command_line.hpp"

#include <getopt.h>

#include <cctype>
#include <cstdio>
#include <stdexcept>

std::string trimmed(const std::string& text) {
  constexpr const char* spaces = " \t\r\n\v\f";
  const std::size_t start = text.find_first_not_of(spaces);
  return start == std::string::npos ? "" : text.substr(start, text.find_last_not_of(spaces) + 1 - start);
}

std::string one_of(const std::string& what, const std::string& value, const std::vector<std::string>& allowed) {
  std::string plain = trimmed(value), list;
  for (char& each : plain) each = each == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(each)));
  for (const std::string& name : allowed) {
    if (plain == name) return name;
    list += (list.empty() ? "" : ", ") + name;
  }
  throw std::runtime_error(what + " is '" + value + "', but must be one of: " + list);
}

std::string file_name(const std::string& option, const std::string& value) {
  if (value.empty()) throw std::runtime_error(option + " is empty, but needs the name of a file");
  return value;
}

void flush_standard_output() {
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
}

void refuse_option(int code, char** argv) {
  const std::string last = argv[optind - 1];
  if (code == ':') throw std::runtime_error(last + " needs a value");
  const bool is_long = last.rfind("--", 0) == 0;
  throw std::runtime_error("unknown option " + (is_long ? last : std::string{'-', static_cast<char>(optopt)}) +
                           "; see --help");
}

std::vector<std::string> remaining_words(int argc, char** argv, std::size_t most, const std::string& names) {
  std::vector<std::string> words(argv + optind, argv + argc);
  for (const std::string& word : words)
    if (word.empty()) throw std::runtime_error("an argument is empty, where " + names + " should be");
  if (words.size() > most) throw std::runtime_error("'" + words[most] + "' is one argument too many; see --help");
  return words;
}
