// A launch by symbol makes CUDA look the kernel up in the current context, which takes a sixth of the launch's time.
// So each thread remembers what it has found, and gives that straight to the driver.
#pragma once

#include <cstdint>
#include <stencilkit/runtime/driver_function.cuh>
#include <stencilkit/runtime/relaxed_capture.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// File is the translation unit whose kernels these are.
template <class File>
class direct_launcher {
 public:
  static direct_launcher& of_this_thread() {
    thread_local direct_launcher launcher;  // NOLINT(bugprone-dynamic-static-initializers): each thread has its own
    return launcher;
  }

  [[gnu::noinline]] void launch(const void* symbol, unsigned blocks, unsigned threads, void** arguments,
                                unsigned shared_bytes, cudaStream_t stream) {
    found_kernel& known = found_[reinterpret_cast<std::uintptr_t>(symbol) % slots];
    if (known.symbol == symbol && known.context == current_context() &&
        launch_kernel_(known.function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, arguments, nullptr) == 0)
      return;

    // Only the runtime loads a kernel, binds a context to a new thread and keeps an error for cudaGetLastError.
    own_call().check(cudaLaunchKernel(symbol, blocks, threads, arguments, shared_bytes, stream),
                     "cannot launch the kernel");
    const relaxed_capture relaxed;
    cudaFunction_t function = nullptr;
    own_call().check(cudaGetFuncBySymbol(&function, symbol), "cannot load the kernel");
    known = {symbol, current_context(), function};
  }

 private:
  // No two contexts share a number, not even across cudaDeviceReset.
  using context_id = unsigned long long;
  using get_id = int(void* context, context_id* id);
  using launch_kernel = int(cudaFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                            cudaStream_t, void**, void**);

  struct found_kernel {
    const void* symbol;
    context_id context;
    cudaFunction_t function;
  };

  // It is 0 if the thread has none.
  [[nodiscard]] context_id current_context() const {
    context_id id = 0;
    return get_id_(nullptr, &id) == 0 ? id : 0;
  }

  static constexpr std::size_t slots = 61;

  get_id* get_id_ = driver_function<get_id, File>("cuCtxGetId");
  launch_kernel* launch_kernel_ = driver_function<launch_kernel, File>("cuLaunchKernel");
  found_kernel found_[slots] = {};
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
