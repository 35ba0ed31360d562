// Numbers and tables of them, as they are typed on a command line.
#pragma once

#include <string>
#include <vector>

struct weight_table {
  std::size_t width = 0;
  std::vector<double> values;  // row by row
};

struct window_size {
  int width = 3, height = 3;
};

// A Gaussian of the largest sigma is as long.
inline constexpr int longest_side = 8001, largest_sigma = 1000;

// These throw std::runtime_error with one line that names `what`.

// A decimal number, or a fraction such as 1/9.
double finite_number(const std::string& what, const std::string& text);
// One side, or WIDTHxHEIGHT.
window_size parse_size(const std::string& what, const std::string& text);
// Spaces, tabs or commas part the weights. Semicolons part the rows, and so do line ends or brackets. It refuses a
// blank cell, and a comma that may be a decimal one.
weight_table parse_weights(const std::string& what, const std::string& text);
