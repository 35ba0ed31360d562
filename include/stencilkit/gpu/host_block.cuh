// A block on the CPU: its threads run one after another between barriers. So a kernel's body serves the host too.
#pragma once

#include <stencilkit/core/geometry.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct host_block {
  index_t block, blocks;
  int thread_count;
  char* memory;

  [[nodiscard]] STENCILKIT_INLINE index_t index() const { return block; }
  [[nodiscard]] STENCILKIT_INLINE index_t count() const { return blocks; }
  [[nodiscard]] STENCILKIT_INLINE int threads() const { return thread_count; }
  [[nodiscard]] STENCILKIT_INLINE char* shared() const { return memory; }

  template <class Step>
  STENCILKIT_INLINE void each_thread(const Step& step) const {
    for (int thread = 0; thread < thread_count; ++thread) step(thread);
  }
  STENCILKIT_INLINE void sync() const {}
  STENCILKIT_INLINE void sync_warp() const {}
  static STENCILKIT_INLINE bool any(bool found) { return found; }

  template <class T, int Threads>
  using per_thread = T[Threads];

  template <class Values, class Pick>
  static STENCILKIT_INLINE auto from_lane(const Values& values, int thread, int distance, const Pick& pick) {
    const int lane = thread % warp_threads + distance;
    return pick(values[lane >= 0 && lane < warp_threads ? thread + distance : thread]);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
