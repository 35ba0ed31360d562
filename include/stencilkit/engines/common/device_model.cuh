// This is all that the planner knows of a device. It is plain data, so a test can plan for a card that it lacks.
#pragma once

#include <stencilkit/core/geometry.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A kernel needs no attribute to use this much shared memory, on any card.
inline constexpr index_t default_shared_limit = 48 * 1024;
inline constexpr index_t reserved_shared = 1024;

struct device_model {
  int multiprocessors = 1;
  index_t shared_per_block = default_shared_limit;
  int cpu_threads = 0;      // 0 on a GPU
  index_t size_factor = 1;  // the rules about size take an image for this many times larger
  bool cooperates = false;  // the blocks of a launch can wait for each other

  [[nodiscard]] index_t outputs_per_multiprocessor(index_t outputs) const {
    return outputs * size_factor / multiprocessors;
  }

  // A multiprocessor has room for the largest block, and each block takes a little more than it asks for.
  [[nodiscard]] index_t blocks_with(index_t shared_bytes) const {
    return (shared_per_block + reserved_shared) / (shared_bytes + reserved_shared);
  }
  [[nodiscard]] index_t shared_for_each_of(int blocks) const {
    return (shared_per_block + reserved_shared) / blocks - reserved_shared;
  }

  // Fewer warps than this leave a scheduler with nothing to run while one waits.
  [[nodiscard]] bool keeps_eight_warps(index_t shared_bytes, int threads) const {
    return blocks_with(shared_bytes) * threads >= 8 * 32;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
