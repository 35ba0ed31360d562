// A launch by symbol makes CUDA find the kernel in the current context, each time. For one of ours that took 0.65 us
// of a 3.9 us launch on an H100, so each thread remembers what it has found.
#pragma once

#include <cstdint>
#include <stencilkit/runtime/relaxed_capture.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

using context_id = unsigned long long;

// No two contexts share a number, not even across cudaDeviceReset. It is 0 until the thread has a context.
inline context_id current_context() {
  // The runtime has no such call, and the driver's would need -lcuda.
  using get_id = int (*)(void* context, context_id* id);
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): C++ makes it thread-safe
  static const auto driver_call = [] {
    void* found = nullptr;
    own_call().check(cudaGetDriverEntryPointByVersion("cuCtxGetId", &found, 12000, cudaEnableDefault), "no usable GPU");
    return reinterpret_cast<get_id>(found);
  }();
  context_id id = 0;
  return driver_call(nullptr, &id) == 0 ? id : 0;
}

// This gives a handle that cudaLaunchKernel takes in place of the symbol. File is the one whose kernel it is.
template <class File>
const void* loaded_kernel(const void* symbol) {
  struct known_kernel {
    const void* symbol;
    context_id context;
    cudaFunction_t function;
  };
  constexpr std::size_t slots = 31;
  thread_local known_kernel known[slots] = {};  // NOLINT(bugprone-dynamic-static-initializers): it starts as zeros

  known_kernel& slot = known[reinterpret_cast<std::uintptr_t>(symbol) % slots];
  if (slot.symbol != symbol || slot.context != current_context()) {
    const relaxed_capture may_load_the_kernel;
    cudaFunction_t function = nullptr;
    own_call().check(cudaGetFuncBySymbol(&function, symbol), "cannot load the kernel");
    slot = {symbol, current_context(), function};
  }
  return slot.function;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
