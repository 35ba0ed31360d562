// Searches a picture for a pattern.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "picture/picture.hpp"

struct search {
  const picture &image, &pattern;  // with the same channels and maxval; the pattern has alpha only if it is a mask
  std::string score;
  bool wants_map, on_gpu;
  std::function<void(double)> report;  // on the CPU, it gets the share of the work that is done
  long count = 1, distance = 1;        // of places, and the least between them
};

struct place {
  std::size_t x, y;
  std::string score;  // with every digit, which `value` may lack
  double value;
};

struct finding {
  std::string device, plan;
  std::vector<place> places;  // the best first
  std::vector<double> map;    // row by row
};

// Each pixel type has a file, so they compile side by side.
finding search_grey_bytes(const search& asked);
finding search_colour_bytes(const search& asked);
finding search_any(const search& asked);
