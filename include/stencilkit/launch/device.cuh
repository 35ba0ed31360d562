// Everything that the launch layer asks of the CUDA runtime. Nothing here waits, caches, or reads the last error.
#pragma once

#include <memory>
#include <stencilkit/core/error.cuh>
#include <stencilkit/launch/launch_plan.cuh>
#include <stencilkit/strategy/kernel.cuh>

namespace stencilkit::detail {

inline constexpr index_t default_shared_limit = 48 * 1024;

struct cuda_device {
  cudaStream_t stream;

  static int current() {
    int device = 0;
    check(cudaGetDevice(&device), "no usable GPU");
    return device;
  }

  static int attribute(cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, current()), "cannot query the GPU");
    return value;
  }

  static index_t shared_limit() { return attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin); }
  static int multiprocessors() { return attribute(cudaDevAttrMultiProcessorCount); }
  static index_t share_of(index_t outputs) { return outputs / multiprocessors(); }

  // In the order of the stream, so the memory is there for the work that is enqueued while the owner lives.
  [[nodiscard]] auto allocate(index_t bytes) const {
    void* memory = nullptr;
    check(cudaMallocAsync(&memory, static_cast<std::size_t>(bytes), stream), "cannot allocate scratch memory");
    const auto release = [on = stream](void* owned) { static_cast<void>(cudaFreeAsync(owned, on)); };
    return std::unique_ptr<void, decltype(release)>(memory, release);
  }

  template <class Bound>
  static void require_device_code() {
    static_cast<void>(&calls_device_code<Bound>);
  }

  static void require_reachable(const char* name, const void* data) {
    cudaPointerAttributes memory{};
    check(cudaPointerGetAttributes(&memory, data), "no usable GPU");
    if (memory.type != cudaMemoryTypeUnregistered && memory.devicePointer == data) return;
    // A new thread has no context until a call binds one, and until then it seems to reach nothing.
    check(cudaSetDevice(current()), "no usable GPU");
    check(cudaPointerGetAttributes(&memory, data), "no usable GPU");
    if (memory.type == cudaMemoryTypeUnregistered)
      refuse(name, " is in pageable host memory, but the call runs on the GPU; copy it there, or pass sk::host");
    if (memory.devicePointer != data)
      refuse(name, " belongs to device ", memory.device, ", and the current device ", current(), " cannot reach it");
  }

  // All threads share a kernel's limit. Always asking for the most means that none lowers it under another.
  static void allow_shared_memory(const void* entry, index_t bytes) {
    if (bytes > default_shared_limit)
      check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shared_limit())),
            "cannot reserve shared memory");
  }

  template <class Strategy, class Work, class Functor, class Sink, class... Sources>
  static const void* kernel_of() {
    return reinterpret_cast<const void*>(kernel<Strategy, Work, Functor, Sink, list<Sources...>>);
  }

  template <class Strategy, class Work, class Functor, class Sink, class... Sources>
  void launch(const kernel_launch& plan, const Work& work, const Functor& functor, const Sink& sink,
              const Sources&... sources) const {
    const auto entry = kernel<Strategy, Work, Functor, Sink, list<Sources...>>;
    allow_shared_memory(reinterpret_cast<const void*>(entry), plan.shared_bytes);
    cudaLaunchConfig_t config{};
    config.gridDim = static_cast<unsigned>(plan.blocks);
    config.blockDim = static_cast<unsigned>(plan.threads);
    config.dynamicSmemBytes = static_cast<std::size_t>(plan.shared_bytes);
    config.stream = stream;
    check(cudaLaunchKernelEx(&config, entry, work, functor, sink, list_of(sources...)), "cannot launch the kernel");
  }
};

// While it lives, this thread may make the calls that would otherwise break a stream capture in global mode.
class relaxed_capture {
 public:
  relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// Where the query fails there is no GPU, and so no device memory.
inline void require_on_host(const char* name, const void* data) {
  cudaPointerAttributes memory{};
  if (cudaPointerGetAttributes(&memory, data) == cudaSuccess && memory.type == cudaMemoryTypeDevice)
    refuse(name, " is in the memory of device ", memory.device, ", but the call runs on sk::host");
}

}  // namespace stencilkit::detail
