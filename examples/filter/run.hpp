// Runs the chosen filter on a picture's colour samples.
#pragma once

#include <functional>
#include <string>

#include "filter/options.hpp"
#include "picture/picture.hpp"

enum class processor : unsigned char { cpu, gpu };

struct outcome {
  picture image;
  std::string device, plan;
  std::string variants;         // their ranked table, with --tune
  std::size_t bytes = 0;        // that the filter read and wrote
  double seconds = 0;           // of the filter alone
  double transfer_seconds = 0;  // to the GPU and back
};

// On the CPU, it gets the share of the work that is done.
using reporter = std::function<void(double)>;

outcome run_filter(const picture& input, const options& chosen, processor where, const reporter& report);
