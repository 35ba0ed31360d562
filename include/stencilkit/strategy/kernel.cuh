// The library's one kernel. A strategy is its body, written against a Block so that a test can run it on the CPU.
#pragma once

#include <stencilkit/core/score.cuh>
#include <stencilkit/core/stage.cuh>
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
  };
};

// The sources as one kernel parameter, because g++ cannot take the address of a kernel that has a const pack.
template <class... Sources>
struct source_list {
  template <class Use, class... Earlier>
  __device__ __forceinline__ void unpack(const Use& use, const Earlier&... earlier) const {
    use(earlier...);
  }
};
template <class First, class... Rest>
struct source_list<First, Rest...> {
  First first;
  source_list<Rest...> rest;

  source_list(const First& source, const Rest&... others) : first(source), rest{others...} {}

  template <class Use, class... Earlier>
  __device__ __forceinline__ void unpack(const Use& use, const Earlier&... earlier) const {
    rest.unpack(use, earlier..., first);
  }
};

// Static, because each shared object registers its own copy of a kernel, and none may bind to another's.
template <class Strategy, class Work, class Functor, class Sink, class Sources>
static __global__ void __launch_bounds__(Strategy::shape.threads, Strategy::shape.resident_blocks)
    kernel(const __grid_constant__ Work work, const __grid_constant__ Functor functor, Sink sink,
           const __grid_constant__ Sources sources) {
  sources.unpack([&](const auto&... each) {
    // Never taken. Only a call from device code makes a host-only functor an error; elsewhere nvcc drops its results.
    if constexpr (has_reach<Functor>)
      if (cuda_block::count() == 0)
        static_cast<void>(
            functor(window<decltype(each.around({})), is_whole_pixel<Functor>>(each.around({}), 0, 0)...));
    Strategy::run(cuda_block{}, work, functor, sink, each...);
  });
  sink.finish();
}

// Never launched: the same check, for a stage that reaches its kernel inside one of our wrappers.
template <class Bound>
static __global__ void calls_device_code(const Bound* stage) {
  if constexpr (is_bound_window<Bound>) {
    using patch = memory_patch<typename Bound::scalar, Bound::channels, typename Bound::functor_reach>;
    static_cast<void>(stage->functor(window<patch, is_whole_pixel<decltype(stage->functor)>>({}, 0, 0)));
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
