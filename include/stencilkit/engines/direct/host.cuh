// On the CPU a window runs along the rows, in loops that the host compiler vectorises.
#pragma once

#include <stencilkit/engines/common/checked_patch.cuh>
#include <stencilkit/engines/common/problems.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct host_work {
  static constexpr index_t segment_width = 4096;

  index_t width, height;
  rect computed, interior;  // no border is in reach of the interior's outputs
  index_t across;           // segments in a row
};

// A block is a segment of one row.
template <stack Stack>
struct host_kernel {
  template <class Block, class Functor, class Sink, class... Sources>
  static void run(const Block& block, const host_work& work, const Functor& functor, const Sink& sink,
                  const Sources&... sources) {
    static_assert(!is_lambda_functor<Functor>, "stencilkit: sk::stencil is for the GPU; the host needs a struct");
    const index_t row = block.index() / work.across, x = block.index() % work.across * host_work::segment_width;
    const index_t plane = row / work.height;
    const rect segment(x, row % work.height, stencilkit::min(host_work::segment_width, work.width - x), 1);
    compute_segment(segment, work, functor, sink.on_plane(plane), sources.on_plane(step_to<Stack>(plane))...);
  }

 private:
  template <class Functor, class Sink, class... Sources>
  static void compute_segment(const rect& segment, const host_work& work, const Functor& functor, Sink sink,
                              const Sources&... sources) {
    const rect plain = clip(work.interior, segment);
    const index_t y = segment.y, plain_width = plain.empty() ? 0 : plain.width;
    for (index_t x = segment.x; x < plain.x; ++x) compute_pixel({x, y}, work.computed, functor, sink, sources...);
    if (plain_width > 0)
      compute_run({plain.x, y}, static_cast<int>(plain_width), functor, sink, sources.inside({plain.x, y})...);
    for (index_t x = plain.x + plain_width; x < segment.x + segment.width; ++x)
      compute_pixel({x, y}, work.computed, functor, sink, sources...);
  }

  // The host compiler vectorises this loop. It works on copies, because a byte store might change anything else.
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

struct host_engine {
  static constexpr const char* name = "host";

  template <class Options>
  static constexpr bool is_allowed = Options::is_cpu;

  // A reduction needs the blocks of the other engines on the CPU too, so that its answer repeats.
  template <class Options, class Problem>
  static constexpr fit fits() {
    return reduces<typename Problem::sink_type> ? fit::never() : fit::always();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const output_area& area = problem.area;
    host_work work{area.width, area.height, area.computed, area.computed,
                   ceil_div(area.width, host_work::segment_width)};
    unpack(problem.sources,
           [&](const auto&... each) { ((work.interior = clip(each.interior(), work.interior)), ...); });
    const kernel_launch launch{strategy_kind::host,           {}, work.across * area.height * planner.planes, 1, 0, 0,
                               "a window runs along the rows"};
    planner.template add_as_is<host_kernel<Planner::stacks>>(launch, work, problem.functor, problem.sink,
                                                             problem.sources);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
