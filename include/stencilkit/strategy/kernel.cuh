// The library's one kernel. A strategy is its body, written against a Block so that a test can run it on the CPU.
#pragma once

#include <stencilkit/core/along_z.cuh>
#include <stencilkit/core/map.cuh>
#include <stencilkit/core/score.cuh>
#include <stencilkit/strategy/cover.cuh>
#include <stencilkit/strategy/variant.cuh>

namespace stencilkit::detail {

struct cuda_block {
  __device__ static index_t index() { return blockIdx.x; }
  __device__ static index_t count() { return gridDim.x; }
  __device__ static int threads() { return static_cast<int>(blockDim.x); }

  __device__ static char* shared() {
    extern __shared__ uint4 stencilkit_shared[];  // NOLINT(bugprone-dynamic-static-initializers)
    return reinterpret_cast<char*>(stencilkit_shared);
  }

  // Calls step(thread) for every thread of the block.
  template <class Step>
  __device__ __forceinline__ static void each_thread(const Step& step) {
    const unsigned thread = threadIdx.x;
    __builtin_assume(thread < 1024);  // so that dividing it is a shift
    step(static_cast<int>(thread));
  }
  __device__ static void sync() { __syncthreads(); }
  __device__ static void sync_warp() { __syncwarp(); }

  // What each thread keeps across a barrier.
  template <class T, int Threads>
  struct per_thread {
    T mine;
    STENCILKIT_INLINE T& operator[](int /*thread*/) { return mine; }
    STENCILKIT_INLINE const T& operator[](int /*thread*/) const { return mine; }
  };

  // pick(value) of the thread that is `distance` further along the warp. Beyond its ends, of this one.
  template <class Values, class Pick>
  __device__ __forceinline__ static auto from_lane(const Values& values, int /*thread*/, int distance,
                                                   const Pick& pick) {
    return distance < 0 ? __shfl_up_sync(~0U, pick(values.mine), static_cast<unsigned>(-distance))
                        : __shfl_down_sync(~0U, pick(values.mine), static_cast<unsigned>(distance));
  }
};

// Only a call from device code makes a host-only functor an error; elsewhere nvcc drops its results.
template <class Functor, class... Patches>
__device__ __forceinline__ void call_from_device(const Functor& functor, const Patches&... samples) {
  constexpr bool whole = is_whole_pixel<Functor>;
  if constexpr (is_mapping<Functor>)
    static_cast<void>(functor.function(window<const Patches&, whole>(samples, 0, 0)(0, 0)...));
  else if constexpr (is_upright_window<Functor>)
    call_from_device(functor.upright,
                     sample_patch<pixel<typename Patches::scalar, Patches::channels>, typename Functor::flat>{}...);
  else static_cast<void>(functor(window<const Patches&, whole>(samples, 0, 0)...));
}

template <class Source>
STENCILKIT_INLINE auto sample_of(const Source& /*source*/) {
  return sample_patch<pixel<typename Source::scalar, Source::channels>, typename Source::reach>{};
}

// Static, because each shared object registers its own copy of a kernel, and none may bind to another's.
// The sources are one list, because g++ cannot take the address of a kernel that has a const pack.
template <class Strategy, class Work, class Functor, class Sink, class Sources>
static __global__ void __launch_bounds__(Strategy::shape.threads, Strategy::shape.resident_blocks)
    kernel(const __grid_constant__ Work work, const __grid_constant__ Functor functor, Sink sink,
           const __grid_constant__ Sources sources) {
  unpack(sources, [&](const auto&... each) {
    if constexpr (has_reach<Functor>)
      if (cuda_block::count() == 0) call_from_device(functor, sample_of(each)...);  // never taken
    Strategy::run(cuda_block{}, work, functor, sink, each...);
  });
}

template <class T>
inline constexpr bool is_window_call = false;
template <class Functor, class... Pixels>
inline constexpr bool is_window_call<window_call<Functor, Pixels...>> = true;

// Never launched: the same check, for a stage that reaches its kernel inside one of our wrappers.
template <class Bound>
static __global__ void calls_device_code(const Bound* stage) {
  if constexpr (is_window_call<Bound>) {
    unpack(stage->samples, [&](const auto&... each) { call_from_device(stage->functor, each...); });
  } else if constexpr (is_scoring<Bound>) {
    if constexpr (Bound::is_distance) static_cast<void>(stage->score(typename Bound::value{}, typename Bound::value{}));
    else static_cast<void>(stage->score(typename Bound::argument{}));
  } else {
    const typename Bound::argument value{};
    auto sum = stage->fold.step(stage->fold.init(value), value, tap{});
    if constexpr (Bound::merges) sum = stage->fold.merge(sum, sum);
    if constexpr (Bound::inverts) sum = stage->fold.without(sum, sum);
    static_cast<void>(stage->fold.finish(sum));
  }
}

}  // namespace stencilkit::detail
