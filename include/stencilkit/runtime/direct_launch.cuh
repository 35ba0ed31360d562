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
    if (known.symbol == symbol && known.context == current_context()) {
      cudaLaunchAttribute early{};
      early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
      early.val.programmaticStreamSerializationAllowed = 1;
      const unsigned attributes = known.waits && !may_be_capturing(stream) ? 1 : 0;
      const launch_config config{{blocks, 1, 1}, {threads, 1, 1}, shared_bytes, stream, &early, attributes};
      if (launch_kernel_(&config, known.function, arguments, nullptr) == 0) return;
    }

    // Only the runtime loads a kernel, binds a context to a new thread and keeps an error for cudaGetLastError.
    own_call().check(cudaLaunchKernel(symbol, blocks, threads, arguments, shared_bytes, stream),
                     "cannot launch the kernel");
    const relaxed_capture relaxed;
    cudaFunction_t function = nullptr;
    own_call().check(cudaGetFuncBySymbol(&function, symbol), "cannot load the kernel");
    cudaFuncAttributes compiled{};
    own_call().check(cudaFuncGetAttributes(&compiled, symbol), "cannot load the kernel");
    known = {symbol, current_context(), function, compiled.ptxVersion >= 90};
  }

 private:
  // No two contexts share a number, not even across cudaDeviceReset.
  using context_id = unsigned long long;
  using get_id = int(void* context, context_id* id);
  using get_capture = int(cudaStream_t, cudaStreamCaptureStatus*);

  // This is the driver's CUlaunchConfig.
  struct launch_config {
    unsigned blocks[3], threads[3], shared_bytes;
    cudaStream_t stream;
    cudaLaunchAttribute* attributes;
    unsigned attribute_count;
  };
  using launch_kernel = int(const launch_config*, cudaFunction_t, void** arguments, void** extra);

  struct found_kernel {
    const void* symbol;
    context_id context;
    cudaFunction_t function;
    bool waits;  // for the launch ahead of it, so it may start early
  };

  // It is 0 if the thread has none.
  [[nodiscard]] context_id current_context() const {
    context_id id = 0;
    return get_id_(nullptr, &id) == 0 ? id : 0;
  }

  // An early start would give the caller's graph a special edge, which some of CUDA's calls on graphs refuse.
  [[nodiscard]] bool may_be_capturing(cudaStream_t stream) const {
    cudaStreamCaptureStatus capture{};
    return get_capture_(stream, &capture) != 0 || capture != cudaStreamCaptureStatusNone;
  }

  static constexpr std::size_t slots = 61;

  get_id* get_id_ = driver_function<get_id, File>("cuCtxGetId");
  launch_kernel* launch_kernel_ = driver_function<launch_kernel, File>("cuLaunchKernelEx");
  get_capture* get_capture_ = driver_function<get_capture, File>("cuStreamIsCapturing");
  found_kernel found_[slots] = {};
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
