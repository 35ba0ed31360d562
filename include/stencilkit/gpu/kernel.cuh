// The library has one __global__ function. Its bodies are written against a Block, so the CPU can run them too.
#pragma once

#include <stencilkit/core/geometry.cuh>
#include <stencilkit/core/list.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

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

  // A barrier that tells whether any thread has found something. On the CPU, the threads share one variable.
  __device__ static bool any(bool found) { return __syncthreads_or(static_cast<int>(found)) != 0; }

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

// From sm_90 on, a launch may start before the one ahead of it has flushed its writes, and then waits for that here.
// The result is always true. Testing it keeps the compiler from moving a load of constant memory above the wait.
__device__ __forceinline__ bool wait_for_earlier_work() {
  int is_done = 1;  // NOLINT(misc-const-correctness): the asm hides it
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : "+r"(is_done)::"memory");
#endif
  return is_done != 0;
}

// Static, because each shared object registers its own copy of a kernel, and none may bind to another's.
// The sources are one list, because g++ cannot take the address of a kernel that has a const pack.
template <class Body, class Work, class Functor, class Sink, class Sources>
static __global__ void __launch_bounds__(Body::bounds.threads, Body::bounds.resident_blocks)
    kernel(const __grid_constant__ Work work, const __grid_constant__ Functor functor, Sink sink,
           const __grid_constant__ Sources sources) {
  if (!wait_for_earlier_work()) return;
  unpack(sources, [&](const auto&... each) { Body::run(cuda_block{}, work, functor, sink, each...); });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
