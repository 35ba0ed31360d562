// Everything that the launch layer asks of the CUDA runtime. Nothing here waits for the GPU.
#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <stencilkit/engines/common/launch_plan.cuh>
#include <stencilkit/gpu/kernel.cuh>
#include <stencilkit/gpu/probe.cuh>
#include <stencilkit/runtime/owned_memory.cuh>
#include <stencilkit/runtime/scratch_pool.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr index_t default_shared_limit = 48 * 1024;

struct cuda_device {
  cudaStream_t stream;

  static int attribute(cudaDeviceAttr which) {
    int value = 0;
    own_call().check(cudaDeviceGetAttribute(&value, which, current_device()), "cannot query the GPU");
    return value;
  }

  static index_t shared_limit() { return attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin); }
  static int multiprocessors() { return attribute(cudaDevAttrMultiProcessorCount); }
  static index_t share_of(index_t outputs) { return outputs / multiprocessors(); }

  // In the order of the stream, so the memory is there for the work that is enqueued while the owner lives.
  [[nodiscard]] auto allocate(index_t bytes) const {
    const relaxed_capture relaxed;
    void* memory = nullptr;
    own_call().check(cudaMallocFromPoolAsync(&memory, static_cast<std::size_t>(bytes), scratch_pool(), stream),
                     "cannot allocate scratch memory");
    return owned_memory(memory, [on = stream](void* owned) {
      const relaxed_capture relaxed_again;
      static_cast<void>(cudaFreeAsync(owned, on));
    });
  }

  template <class Stage>
  static void require_runnable() {
    // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): C++ makes it thread-safe
    static const bool returns = has_shared_memory(reinterpret_cast<const void*>(device_probe<Stage>));
    if (!returns)
      refuse(
          "the functor never returns on the GPU: it calls a __host__ function, which nvcc names in warning 20011 or "
          "20014, or it reads outside its reach");
  }

  void require_reachable(const char* name, const void* data) const {
    cudaPointerAttributes memory{};
    own_call().check(cudaPointerGetAttributes(&memory, data), "no usable GPU");
    if (memory.type != cudaMemoryTypeUnregistered && memory.devicePointer == data) return;
    // A new thread has no context until a call binds one, and until then it seems to reach nothing.
    own_call().check(cudaSetDevice(current_device()), "no usable GPU");
    own_call().check(cudaPointerGetAttributes(&memory, data), "no usable GPU");
    if (memory.type == cudaMemoryTypeUnregistered && is_graph_memory(data)) return;
    if (memory.type == cudaMemoryTypeUnregistered)
      refuse(name, " is in pageable host memory, but the call runs on the GPU; copy it there, or pass sk::host");
    if (memory.devicePointer != data)
      refuse(name, " belongs to device ", memory.device, ", and the current device ", current_device(),
             " cannot reach it");
  }

  // All threads share a kernel's limit. Always asking for the most means that none lowers it under another.
  static void allow_shared_memory(const void* entry, index_t bytes) {
    if (bytes > default_shared_limit)
      own_call().check(
          cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shared_limit())),
          "cannot reserve shared memory");
  }

  template <class Body, class Work, class Functor, class Sink, class... Sources>
  static const void* kernel_of() {
    return reinterpret_cast<const void*>(kernel<Body, Work, Functor, Sink, list<Sources...>>);
  }

  template <class Body, class Work, class Functor, class Sink, class... Sources>
  void launch(const kernel_launch& plan, const Work& work, const Functor& functor, const Sink& sink,
              const Sources&... sources) const {
    const auto entry = kernel<Body, Work, Functor, Sink, list<Sources...>>;
    allow_shared_memory(reinterpret_cast<const void*>(entry), plan.shared_bytes);
    cudaLaunchConfig_t config{};
    config.gridDim = static_cast<unsigned>(plan.blocks);
    config.blockDim = static_cast<unsigned>(plan.threads);
    config.dynamicSmemBytes = static_cast<std::size_t>(plan.shared_bytes);
    config.stream = stream;
    own_call().check(cudaLaunchKernelEx(&config, entry, work, functor, sink, list_of(sources...)),
                     "cannot launch the kernel");
  }

 private:
  static bool has_shared_memory(const void* entry) {
    const relaxed_capture relaxed;
    cudaFuncAttributes compiled{};
    own_call().check(cudaFuncGetAttributes(&compiled, entry), "cannot load the kernel");
    return compiled.sharedSizeBytes != 0;
  }

  // What cudaMallocAsync returns in a capture is not mapped until the graph runs, so CUDA calls it unregistered.
  // Unlike pageable memory, the host cannot read it.
  [[nodiscard]] bool is_graph_memory(const void* data) const {
    cudaStreamCaptureStatus capture{};
    own_call().check(cudaStreamIsCapturing(stream, &capture), "cannot query the stream");
    char byte = 0;
    const iovec to{&byte, 1}, from{const_cast<void*>(data), 1};
    return capture != cudaStreamCaptureStatusNone && process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 &&
           errno == EFAULT;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
