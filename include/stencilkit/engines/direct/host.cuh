// The same functors on the CPU. Row segments are shared among OpenMP threads when the user compiles with OpenMP.
#pragma once

#include <stencilkit/engines/common/checked_patch.cuh>
#include <stencilkit/engines/common/steps.cuh>
#include <stencilkit/gpu/exit_note.cuh>

#ifdef _OPENMP
#include <omp.h>
#endif

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct host_kernel {
  static constexpr index_t segment_width = 4096;

  static int threads() {
#ifdef _OPENMP
    return omp_get_max_threads();
#else
    return 1;
#endif
  }

  template <class Functor, class Sink, class... Sources>
  static void run(index_t width, index_t height, const rect& computed, const Functor& functor, const Sink& shared_sink,
                  const Sources&... sources) {
    static_assert(!is_lambda_functor<Functor>, "stencilkit: sk::stencil is for the GPU; the host needs a struct");
    rect interior = computed;
    ((interior = clip(sources.interior(), interior)), ...);
    const index_t across = ceil_div(width, segment_width);

#ifdef _OPENMP
#pragma omp parallel
#endif
    {
      const exit_note note;
      Sink sink = shared_sink;
#ifdef _OPENMP
#pragma omp for
#endif
      for (index_t segment = 0; segment < across * height; ++segment) {
        const index_t y = segment / across, begin = segment % across * segment_width;
        const rect row(begin, y, stencilkit::min(segment_width, width - begin), 1);
        const rect plain = clip(interior, row);
        const index_t plain_width = plain.empty() ? 0 : plain.width;
        for (index_t x = row.x; x < plain.x; ++x) compute_pixel({x, y}, computed, functor, sink, sources...);
        if (plain_width > 0)
          compute_run({plain.x, y}, static_cast<int>(plain_width), functor, sink, sources.inside({plain.x, y})...);
        for (index_t x = plain.x + plain_width; x < row.x + row.width; ++x)
          compute_pixel({x, y}, computed, functor, sink, sources...);
      }
    }
  }

 private:
  // A loop that the host compiler vectorises. It works on copies, because a byte store might change anything else.
  // Without `hot`, g++ 13 guesses from the checks before it that it is rarely run, and optimises it for size.
  template <class Functor, class Sink, class... Patches>
  [[gnu::flatten, gnu::hot, gnu::noinline]] static void compute_run(point at, int count, const Functor functor,
                                                                    Sink sink, const Patches... patches) {
    int x = 0;
    if constexpr (needs_checking<Functor, Patches...>) {
      constexpr int batch = 32;
      for (decltype(evaluate(functor, 0, 0, patches...)) results[batch]; x + batch <= count; x += batch) {
        for (int i = 0; i < batch; ++i) results[i] = evaluate(quick_form_of(functor), x + i, 0, patches...);
        if (is_suspect(results))
          for (int i = 0; i < batch; ++i) results[i] = evaluate(functor, x + i, 0, patches...);
        for (int i = 0; i < batch; ++i) sink.take(at + point(x + i), results[i]);
      }
    }
    for (; x < count; ++x) sink.take(at + point(x), evaluate(functor, x, 0, patches...));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
