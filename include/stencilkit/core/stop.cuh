// Checks that stay on under NDEBUG, in code that cannot throw.
#pragma once

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Prints the message, and ends the kernel or the process as a failed assertion does.
[[noreturn]] STENCILKIT_INLINE void stop(const char* message) {
#ifdef __CUDA_ARCH__
  __assert_fail(message, __FILE__, __LINE__, "");
  __builtin_unreachable();
#else
  std::fprintf(stderr, "%s\n", message);
  std::abort();
#endif
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
