// Numbers and tables of them, as they are typed on a command line.
#pragma once

#include <string>
#include <vector>

struct weight_table {
  std::size_t width = 0;
  std::vector<double> values;  // row by row
};

// These throw std::runtime_error with one line that names `what`.

double finite_number(const std::string& what, const std::string& text);
int positive_whole_number(const std::string& what, const std::string& text);
// Spaces, tabs or commas part the weights. Semicolons part the rows, and so do line ends. It refuses a blank cell, and
// a comma that may be a decimal one.
weight_table parse_weights(const std::string& what, const std::string& text);
