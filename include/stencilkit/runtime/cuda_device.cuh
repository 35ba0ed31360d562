// This is all that a call asks of the CUDA runtime. Nothing here waits for the GPU.
#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <stencilkit/core/this_file.cuh>
#include <stencilkit/gpu/kernel.cuh>
#include <stencilkit/gpu/probe.cuh>
#include <stencilkit/plan/call_plan.cuh>
#include <stencilkit/plan/engines.cuh>
#include <stencilkit/runtime/direct_launch.cuh>
#include <stencilkit/runtime/owned_memory.cuh>
#include <stencilkit/runtime/scratch_pool.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct cuda_device {
  using engines = all_engines;
  static constexpr bool is_cpu = false, is_cuda = true;

  cudaStream_t stream;

  static int attribute(cudaDeviceAttr which) {
    int value = 0;
    own_call().check(cudaDeviceGetAttribute(&value, which, current_device()), "cannot query the GPU");
    return value;
  }

  // Each thread remembers the last device that it asked about.
  static device_model model() {
    thread_local int known_device = -1;
    thread_local device_model known;
    if (const int device = current_device(); device != known_device) {
      known = {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
      known.cooperates = attribute(cudaDevAttrCooperativeLaunch) != 0;
      known_device = device;
    }
    return known;
  }

  // It allocates in the order of the stream, so the memory is there for the work that is enqueued while the owner
  // lives.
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

  void clear_word(void* memory) const {
    own_call().check(cudaMemsetAsync(memory, 0, sizeof(unsigned), stream), "cannot clear the scratch");
  }

  template <class Stage, class File = this_file>
  static void require_runnable() {
    // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): C++ makes it thread-safe
    static const bool returns =
        attributes_of<File>(reinterpret_cast<const void*>(device_probe<Stage>)).sharedSizeBytes != 0;
    if (!returns)
      refuse(
          "the functor never returns on the GPU: it calls a __host__ function, which nvcc names in warning 20011 or "
          "20014, or it reads outside its reach");
  }

  template <class Body, class Work, class Functor, class Sink, class Sources, class File = this_file>
  static index_t local_bytes() {
    // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): C++ makes it thread-safe
    static const std::size_t bytes = attributes_of<File>(entry<Body, Work, Functor, Sink, Sources>()).localSizeBytes;
    return static_cast<index_t>(bytes);
  }

  template <class File = this_file, class Functor, class... Pixels>
  static bool is_heavy(const window_call<Functor, Pixels...>* /*call*/) {
    // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): C++ makes it thread-safe
    static const bool spills =
        attributes_of<File>(reinterpret_cast<const void*>(weight_probe<Functor, Pixels...>)).localSizeBytes != 0;
    return spills;
  }

  void require_reachable(argument_name name, const void* data) const {
    if (!is_mapped(data)) require_reachable_after_all(name, data);
  }

  [[gnu::cold, gnu::noinline]] void require_reachable_after_all(argument_name name, const void* data) const {
    cudaPointerAttributes memory{};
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
  template <class File = this_file>
  static void allow_shared_memory(const void* entry, index_t bytes) {
    if (bytes <= default_shared_limit) return;
    const auto most = static_cast<int>(model().shared_per_block);
    own_call().check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
                     "cannot reserve shared memory");
  }

  template <class Body, class Work, class Functor, class Sink, class Sources, class File = this_file>
  static const void* entry() {
    return reinterpret_cast<const void*>(kernel<Body, Work, Functor, Sink, Sources>);
  }

  template <class File = this_file>
  void launch(const pass& planned) const {
    const kernel_launch& size = planned.launch;
    allow_shared_memory(planned.entry, size.shared_bytes);
    if (size.is_cooperative) return launch_together<File>(planned);
    direct_launcher<File>::of_this_thread().launch(
        planned.entry, static_cast<unsigned>(size.blocks), static_cast<unsigned>(size.threads),
        const_cast<void**>(planned.arguments), static_cast<unsigned>(size.shared_bytes), stream);
  }

 private:
  // The driver starts these blocks all at once, whatever other streams run. Such a kernel works on any number of them.
  template <class File>
  [[gnu::cold, gnu::noinline]] void launch_together(const pass& planned) const {
    const kernel_launch& size = planned.launch;
    const auto shared_bytes = static_cast<std::size_t>(size.shared_bytes);
    int resident = 0;
    own_call().check(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, planned.entry, size.threads, shared_bytes),
        "cannot load the kernel");
    const auto blocks = static_cast<unsigned>(stencilkit::min(size.blocks, resident * model().multiprocessors));
    own_call().check(cudaLaunchCooperativeKernel(planned.entry, blocks, static_cast<unsigned>(size.threads),
                                                 const_cast<void**>(planned.arguments), shared_bytes, stream),
                     "cannot launch the kernel");
  }

  // The driver is asked for two attributes, which takes half as long as the runtime's four.
  static bool is_mapped(const void* data) {
    using get_attributes = int(unsigned count, const int* attributes, void** values, const void* pointer);
    // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): C++ makes it thread-safe
    static auto* const get = driver_function<get_attributes, cuda_device>("cuPointerGetAttributes");
    constexpr int memory_type = 2, device_pointer = 3, asked[] = {memory_type, device_pointer};
    unsigned type = 0;
    void* on_device = nullptr;  // NOLINT(misc-const-correctness): the driver writes it
    void* values[] = {&type, static_cast<void*>(&on_device)};
    return get(2, asked, values, data) == 0 && type != 0 && on_device == data;
  }

  template <class File>
  static cudaFuncAttributes attributes_of(const void* entry) {
    const relaxed_capture relaxed;
    cudaFuncAttributes compiled{};
    own_call().check(cudaFuncGetAttributes(&compiled, entry), "cannot load the kernel");
    return compiled;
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
