// The command line of `filter`.
#pragma once

#include <optional>
#include <string>

#include "filter/numbers.hpp"

struct options {
  std::string op;
  std::string input, output;  // either may be empty
  std::string border = "replicate", strategy = "auto", target = "auto";
  std::optional<double> scale, threshold;
  double sigma = 1.1, divisor = 1;
  window_size size;
  weight_table weights;
  bool compare = false, tune = false, ascii = false, help = false;
};

extern const char* const usage;

// Throws std::runtime_error with one line that names the argument.
options parse_options(int argc, char** argv);
