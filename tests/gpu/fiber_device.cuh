// This device runs the kernel bodies with real barriers: each thread runs the whole body, as it does on a GPU.
#pragma once

#include <stencilkit/gpu/async_copy.cuh>
#include <vector>

#include "support/emulated_device.cuh"

namespace test {

struct fiber_block {
  stencilkit::index_t block, blocks;
  int thread_count, me;
  char* memory;

  [[nodiscard]] __host__ __device__ stencilkit::index_t index() const { return block; }
  [[nodiscard]] __host__ __device__ stencilkit::index_t count() const { return blocks; }
  [[nodiscard]] __host__ __device__ int threads() const { return thread_count; }
  [[nodiscard]] __host__ __device__ char* shared() const { return memory; }

  template <class Step>
  __host__ __device__ void each_thread(const Step& step) const {
    step(me);
  }

  static __host__ __device__ void sync([[maybe_unused]] const char* file = __builtin_FILE(),
                                       [[maybe_unused]] int line = __builtin_LINE()) {
    ON_FIBER(sync_block({file, line}));
  }
  static __host__ __device__ void sync_warp([[maybe_unused]] const char* file = __builtin_FILE(),
                                            [[maybe_unused]] int line = __builtin_LINE()) {
    ON_FIBER(sync_warp({file, line}));
  }

  [[nodiscard]] __host__ __device__ bool any(bool found) const {
    bool anywhere = false;
    show(found);
    sync(nullptr);
    for (int thread = 0; thread < thread_count; ++thread) anywhere = anywhere || shown<bool>(thread);
    sync(nullptr);
    return anywhere;
  }

  template <class T, int Threads>
  using per_thread = stencilkit::detail::cuda_block::per_thread<T, Threads>;

  template <class Values, class Pick>
  __host__ __device__ auto from_lane(const Values& values, int /*thread*/, int distance, const Pick& pick) const {
    const int lane = me % fibers::warp + distance, other = lane >= 0 && lane < fibers::warp ? me + distance : me;
    const auto mine = pick(values.mine);
    return over_lanes(mine, other, other + 1, mine, [](auto /*own*/, auto theirs) { return theirs; });
  }

  // A warp does this together. It merges `so_far` with the values of the threads from `first` to `end`.
  template <class T, class Merge>
  __host__ __device__ T over_lanes(const T& mine, int first, int end, T so_far, const Merge& merge) const {
    show(mine);
    sync_warp(nullptr);
    for (int thread = first; thread < end; ++thread) so_far = merge(so_far, shown<T>(thread));
    sync_warp(nullptr);
    return so_far;
  }

 private:
  template <class T>
  __host__ __device__ void show([[maybe_unused]] const T& value) const {
    ON_FIBER(slot_of(me) = &value);
  }
  template <class T>
  static __host__ __device__ T shown([[maybe_unused]] int thread) {
    const void* value = nullptr;
#ifndef __CUDA_ARCH__
    value = fibers::slot_of(thread);
#endif
    return *static_cast<const T*>(value);
  }
};

// As in CUB, the warps' totals pass through the start of shared memory, and no barrier follows.
template <int Threads, class Values, class Merge, class Use>
__host__ __device__ void reduce(const fiber_block& block, Values& values, const Merge& merge, const Use& use) {
  auto* const of_warps = reinterpret_cast<decltype(values.mine)*>(block.shared());
  const int first = block.me / fibers::warp * fibers::warp;
  auto all = block.over_lanes(values.mine, block.me + 1, first + fibers::warp, values.mine, merge);
  if (block.me == first) of_warps[first / fibers::warp] = all;
  fiber_block::sync(nullptr);
  if (block.me != 0) return;
  for (int warp = 1; warp < Threads / fibers::warp; ++warp) all = merge(all, of_warps[warp]);
  use(all);
}

template <class Values, class T, class Merge>
__host__ __device__ void exclusive_scan(const fiber_block& block, Values& values, T* of_warps, T nothing,
                                        const Merge& merge) {
  const int warp = block.me / fibers::warp;
  T before = block.over_lanes(values.mine, warp * fibers::warp, block.me, nothing, merge);
  if ((block.me + 1) % fibers::warp == 0) of_warps[warp] = merge(before, values.mine);
  fiber_block::sync(nullptr);
  for (int earlier = 0; earlier < warp; ++earlier) before = merge(of_warps[earlier], before);
  values.mine = before;
}

struct fiber_device : emulated_device {
  template <class Body, class Work, class Functor, class Sink, class Sources>
  static const void* entry() {
    return reinterpret_cast<const void*>(&run_fibers<Body, Work, Functor, Sink, Sources>);
  }

 private:
  template <class Body, class Work, class Functor, class Sink, class Sources>
  static void run_fibers(const stencilkit::detail::pass& planned) {
    const stencilkit::kernel_launch& size = planned.launch;
    for (stencilkit::index_t block = 0; block < size.blocks; ++block) {
      // A word that is read too early may be used as an offset of 64 bits, so it must be wrong but small.
      std::vector<char> shared(static_cast<std::size_t>(size.shared_bytes));
      for (std::size_t i = 0; i < shared.size(); i += 8) shared[i] = 12;
      fibers::run_block(size.threads, [&](int thread) {
        Sink sink = planned.argument<Sink>(2);
        unpack(planned.argument<Sources>(3), [&](const auto&... sources) {
          Body::run(fiber_block{block, size.blocks, size.threads, thread, shared.data()}, planned.argument<Work>(0),
                    planned.argument<Functor>(1), sink, sources...);
        });
      });
    }
  }
};

}  // namespace test
