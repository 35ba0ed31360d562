// This is all that the planner knows of a device. It is plain data, so a test can plan for a card that it lacks.
#pragma once

#include <stencilkit/core/geometry.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A kernel needs no attribute to use this much shared memory, on any card.
inline constexpr index_t default_shared_limit = 48 * 1024;

struct device_model {
  int multiprocessors = 1;
  index_t shared_per_block = default_shared_limit;
  int cpu_threads = 0;      // 0 on a GPU
  index_t size_factor = 1;  // the rules about size take an image for this many times larger

  [[nodiscard]] index_t outputs_per_multiprocessor(index_t outputs) const {
    return outputs * size_factor / multiprocessors;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
