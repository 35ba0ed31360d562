// The CPU in a GPU's place. It runs the blocks of a kernel's body, shared among OpenMP threads if there are any.
#pragma once

#include <stencilkit/core/memory_kind.cuh>
#include <stencilkit/gpu/exit_note.cuh>
#include <stencilkit/gpu/host_block.cuh>
#include <stencilkit/runtime/cuda_device.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct host_device {
  static constexpr index_t shared_limit() { return index_t{227} * 1024; }
  static constexpr int multiprocessors() { return 8; }
  static constexpr index_t share_of(index_t outputs) { return outputs / multiprocessors(); }
  static void require_reachable(const char* name, const void* data) {
    if (const auto device = device_holding(data))
      refuse(name, " is in the memory of device ", *device, ", but the call runs on sk::host");
  }

  template <class Stage>
  static void require_runnable() {}  // see host_probe.cuh

  // Not zeroed, and aligned as the widest access needs.
  static auto allocate(index_t bytes) {
    return owned_memory(::operator new(static_cast<std::size_t>(bytes)), [](void* owned) { ::operator delete(owned); });
  }

  // It is `hot` for the same reason as the loop in host.cuh.
  template <class Body, class Work, class Functor, class Sink, class... Sources>
  [[gnu::hot, gnu::noinline]] static void launch(const kernel_launch& plan, const Work& work, const Functor& functor,
                                                 const Sink& shared_sink, const Sources&... sources) {
#ifdef _OPENMP
#pragma omp parallel
#endif
    {
      const auto memory = allocate(plan.shared_bytes);
      const exit_note note;
      Sink sink = shared_sink;
#ifdef _OPENMP
#pragma omp for
#endif
      for (index_t block = 0; block < plan.blocks; ++block)
        Body::run(host_block{block, plan.blocks, plan.threads, memory.get()}, work, functor, sink, sources...);
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
