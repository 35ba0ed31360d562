// This hides the library's header of the same name, so that the fibers decide when a copy arrives.
#pragma once

#include <stencilkit/gpu/words.cuh>

#include "gpu/fibers.hpp"

#ifdef __CUDA_ARCH__
#define ON_FIBER(call)
#else
#define ON_FIBER(call) test::fibers::call
#endif

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Bytes = chunk_bytes>
STENCILKIT_INLINE void start_copy([[maybe_unused]] void* shared, [[maybe_unused]] const void* global) {
  ON_FIBER(start_copy(shared, global, Bytes));
}

template <int Count, int Step>
STENCILKIT_INLINE void start_copies(char* shared, const char* global, int bytes) {
  for (int byte = 0; byte < Count * Step && byte < bytes; byte += Step) start_copy(shared + byte, global + byte);
}

STENCILKIT_INLINE void finish_copies([[maybe_unused]] const char* file = __builtin_FILE(),
                                     [[maybe_unused]] int line = __builtin_LINE()) {
  ON_FIBER(finish_copies({file, line}));
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
