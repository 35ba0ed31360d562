// These copy from global to shared memory with cp.async. On the CPU a copy arrives at once.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Copies aligned bytes to shared memory without passing through registers. They have arrived after finish_copies().
template <int Bytes = chunk_bytes>
STENCILKIT_INLINE void start_copy(void* shared, const void* global) {
#ifdef __CUDA_ARCH__
  __pipeline_memcpy_async(shared, global, Bytes);
#else
  assert(phase_of(shared) % Bytes == 0 && phase_of(global) % Bytes == 0);
  memcpy(shared, global, Bytes);
#endif
}

// Up to Count chunks, Step bytes apart, that start within `bytes`. The compiler would branch round each.
template <int Count, int Step>
STENCILKIT_INLINE void start_copies(char* shared, const char* global, int bytes) {
  STENCILKIT_UNROLL
  for (int byte = 0; byte < Count * Step; byte += Step) {
#if __CUDA_ARCH__ >= 800
    asm volatile("{ .reg .pred p; setp.gt.s32 p, %2, %3; @p cp.async.cg.shared.global [%0], [%1], 16; }" ::"r"(
                     static_cast<unsigned>(__cvta_generic_to_shared(shared)) + byte),
                 "l"(__cvta_generic_to_global(global) + byte), "r"(bytes), "r"(byte)
                 : "memory");
#else
    if (byte < bytes) start_copy(shared + byte, global + byte);
#endif
  }
}

STENCILKIT_INLINE void finish_copies() {
#ifdef __CUDA_ARCH__
  __pipeline_commit();
  __pipeline_wait_prior(0);
#endif
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
