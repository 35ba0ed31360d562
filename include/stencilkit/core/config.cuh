// The few macros and hints for the compiler that the other headers share.
#pragma once

#include <cuda_runtime.h>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "stencilkit needs sm_75 or later; name your card, as in nvcc -arch=sm_90"
#endif

// On the device, inlining and unrolling are what turn a window's constant offsets into register names.
// On the host they would only cost compile time: its one hot loop is flattened where it stands.
#ifdef __CUDA_ARCH__
#define STENCILKIT_INLINE __host__ __device__ __forceinline__
#define STENCILKIT_UNROLL _Pragma("unroll")
#define STENCILKIT_UNROLL_BY_4 _Pragma("unroll 4")
#define STENCILKIT_UNROLL_BY_8 _Pragma("unroll 8")
#define STENCILKIT_NO_UNROLL _Pragma("unroll 1")
#else
#define STENCILKIT_INLINE __host__ __device__ inline
#define STENCILKIT_UNROLL
#define STENCILKIT_UNROLL_BY_4
#define STENCILKIT_UNROLL_BY_8
#define STENCILKIT_NO_UNROLL
#endif

// Lets the host-and-device template that follows call a function that is for one side only.
#ifdef __NVCC__
#define STENCILKIT_NO_EXEC_CHECK _Pragma("nv_exec_check_disable")
#else
#define STENCILKIT_NO_EXEC_CHECK
#endif

// Round the includes of a public header. As g++ instantiates a lambda or a constructor, it would warn that a parameter
// shadows one of the user's globals.
#if defined(__GNUC__) && !defined(__clang__)
#define STENCILKIT_BEGIN_LIBRARY _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define STENCILKIT_END_LIBRARY _Pragma("GCC diagnostic pop")
#else
#define STENCILKIT_BEGIN_LIBRARY
#define STENCILKIT_END_LIBRARY
#endif

// The version is part of every symbol, so two releases can share a process.
#define STENCILKIT_BEGIN_NAMESPACE \
  namespace stencilkit {           \
  inline namespace v0_2 {
#define STENCILKIT_END_NAMESPACE \
  }                              \
  }

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A static_assert on this fails only when its template is instantiated.
template <class...>
inline constexpr bool never = false;

STENCILKIT_INLINE bool rarely(bool condition) { return __builtin_expect(static_cast<long>(condition), 0) != 0; }

// The compiler cannot turn a branch that has this into selects, which the usual case would pay for.
STENCILKIT_INLINE void keep_branch() {
#ifdef __CUDA_ARCH__
  asm volatile("");
#endif
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
