// A scan over a block whose size is known only at run time. CUB's needs it at compile time, and its headers would add
// a third to the compile time of every `apply`.
#pragma once

#include <stencilkit/gpu/host_block.cuh>
#include <stencilkit/gpu/kernel.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Calls move(word) on each word of `value`.
template <class T, class Move>
__device__ __forceinline__ T shuffled(T value, const Move& move) {
  word words[ceil_div<int>(sizeof(T), word_bytes)] = {};
  memcpy(words, &value, sizeof value);
  STENCILKIT_UNROLL
  for (word& each : words) each = move(each);
  memcpy(&value, words, sizeof value);
  return value;
}

template <class T>
__device__ __forceinline__ T from_lane_below(T value, unsigned steps) {
  return shuffled(value, [&](word each) { return __shfl_up_sync(~0U, each, steps); });
}

template <class T, class Merge>
__device__ __forceinline__ T scan_warp(T value, const Merge& merge) {
  STENCILKIT_UNROLL
  for (unsigned steps = 1; steps < warp_threads; steps *= 2)
    if (const T below = from_lane_below(value, steps); threadIdx.x % warp_threads >= steps) value = merge(below, value);
  return value;
}

// Replaces each thread's value with the merge of those before it. `shared` has room for one value for each warp.
template <class Values, class T, class Merge>
STENCILKIT_INLINE void exclusive_scan(const cuda_block& /*block*/, [[maybe_unused]] Values& values,
                                      [[maybe_unused]] T* shared, [[maybe_unused]] T nothing,
                                      [[maybe_unused]] const Merge& merge) {
#ifdef __CUDA_ARCH__
  const unsigned lane = threadIdx.x % warp_threads, warp = threadIdx.x / warp_threads;
  const T up_to_mine = scan_warp(values.mine, merge), below = from_lane_below(up_to_mine, 1);
  if (lane == warp_threads - 1) shared[warp] = up_to_mine;
  __syncthreads();
  const T earlier_warps = shuffled(scan_warp(lane < warp ? shared[lane] : nothing, merge),
                                   [](word each) { return __shfl_sync(~0U, each, warp_threads - 1); });
  values.mine = lane == 0 ? earlier_warps : merge(earlier_warps, below);
#endif
}

template <class Values, class T, class Merge>
STENCILKIT_INLINE void exclusive_scan(const host_block& block, Values& values, T* /*shared*/, T so_far,
                                      const Merge& merge) {
  block.each_thread([&](int thread) {
    const T mine = values[thread];
    values[thread] = so_far;
    so_far = merge(so_far, mine);
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
