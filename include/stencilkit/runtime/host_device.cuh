// The CPU takes a GPU's place. It runs the blocks of a kernel's body, shared among OpenMP threads if there are any.
#pragma once

#include <stencilkit/core/memory_kind.cuh>
#include <stencilkit/core/this_file.cuh>
#include <stencilkit/gpu/exit_note.cuh>
#include <stencilkit/gpu/host_block.cuh>
#include <stencilkit/plan/call_plan.cuh>
#include <stencilkit/plan/engines.cuh>
#include <stencilkit/runtime/owned_memory.cuh>

#ifdef _OPENMP
#include <omp.h>
#endif

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct host_device {
  using engines = all_engines;
  static constexpr bool is_cpu = true, is_cuda = false;

  static int threads() {
#ifdef _OPENMP
    return omp_get_max_threads();
#else
    return 1;
#endif
  }

  // The layout does not depend on the number of threads, so nor do the bits of a result.
  static device_model model() { return {8, index_t{227} * 1024, threads()}; }

  static void require_reachable(argument_name name, const void* data) {
    if (const auto device = device_holding(data))
      refuse(name, " is in the memory of device ", *device, ", but the call runs on sk::host");
  }

  // The memory is not zeroed, and is aligned as the widest access needs.
  static auto allocate(index_t bytes) {
    return owned_memory(::operator new(static_cast<std::size_t>(bytes)), [](void* owned) { ::operator delete(owned); });
  }

  template <class Body, class Work, class Functor, class Sink, class Sources, class File = this_file>
  static const void* entry() {
    return reinterpret_cast<const void*>(&run_blocks<Body, Work, Functor, Sink, Sources, File>);
  }

  static void launch(const pass& planned) { launch(planned, 0, planned.launch.blocks); }
  static void launch(const pass& planned, index_t begin, index_t end) {
    reinterpret_cast<void (*)(const pass&, index_t, index_t)>(const_cast<void*>(planned.entry))(planned, begin, end);
  }

 private:
  template <class Body, class Work, class Functor, class Sink, class Sources, class File>
  [[gnu::hot]] static void run_blocks(const pass& planned, index_t begin, index_t end) {
    const kernel_launch& size = planned.launch;
#ifdef _OPENMP
#pragma omp parallel
#endif
    {
      const auto memory = allocate(size.shared_bytes);
      const exit_note note;
      Sink sink = planned.argument<Sink>(2);
#ifdef _OPENMP
#pragma omp for
#endif
      for (index_t block = begin; block < end; ++block)
        unpack(planned.argument<Sources>(3), [&](const auto&... sources) {
          Body::run(host_block{block, size.blocks, size.threads, memory.get()}, planned.argument<Work>(0),
                    planned.argument<Functor>(1), sink, sources...);
        });
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
