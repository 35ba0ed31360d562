// A reduction over a block: CUB's on the GPU, and a loop on the CPU.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <stencilkit/gpu/host_block.cuh>
#include <stencilkit/gpu/kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// It takes these from the start of the block's shared memory, or more for many threads and a large type.
inline constexpr int reduction_bytes = 256;
template <class T>
STENCILKIT_INLINE constexpr int reduction_bytes_for(int threads) {
  return stencilkit::max((threads / warp_threads + 3) * int{sizeof(T)} + warp_threads, reduction_bytes);
}

// One thread calls use() with the merge of all the threads' values. A barrier must come between one call and the next.
template <int Threads, class Values, class Merge, class Use>
STENCILKIT_INLINE void reduce(const cuda_block& /*block*/, [[maybe_unused]] Values& values,
                              [[maybe_unused]] const Merge& merge, [[maybe_unused]] const Use& use) {
#ifdef __CUDA_ARCH__
  using collective = cub::BlockReduce<decltype(values.mine), Threads>;
  static_assert(sizeof(typename collective::TempStorage) <= reduction_bytes_for<decltype(values.mine)>(Threads));
  const auto all =
      collective(*reinterpret_cast<typename collective::TempStorage*>(cuda_block::shared())).Reduce(values.mine, merge);
  if (threadIdx.x == 0) use(all);
#endif
}

template <int Threads, class Values, class Merge, class Use>
STENCILKIT_INLINE void reduce(const host_block& /*block*/, Values& values, const Merge& merge, const Use& use) {
  auto all = values[0];
  for (int thread = 1; thread < Threads; ++thread) all = merge(all, values[thread]);
  use(all);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
