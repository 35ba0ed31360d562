// On the CPU a window runs along the rows, in loops that the host compiler vectorises.
#pragma once

#include <stencilkit/engines/common/checked_patch.cuh>
#include <stencilkit/engines/common/host_loop.cuh>
#include <stencilkit/engines/common/host_segments.cuh>
#include <stencilkit/engines/common/problems.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct host_work {
  host_segments segments;   // of one row each
  rect computed, interior;  // no border is in reach of the interior's outputs
};

template <stack Stack>
struct host_kernel {
  template <class Block, class Functor, class Sink, class... Sources>
  static void run(const Block& block, const host_work& work, const Functor& functor, const Sink& sink,
                  const Sources&... sources) {
    static_assert(!is_lambda_functor<Functor>, "stencilkit: sk::stencil is for the GPU; the host needs a struct");
    const host_segment mine = work.segments[block.index()];
    compute_segment({mine.x, mine.y, mine.width, 1}, work, functor, sink.on_plane(mine.plane),
                    sources.on_plane(step_to<Stack>(mine.plane))...);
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

  // The loops work on copies, because a byte store might change anything else.
  template <class Functor, class Sink, class... Patches>
  static void compute_run(point at, int count, const Functor& functor, const Sink& sink, const Patches&... patches) {
    using result = decltype(evaluate(functor, 0, 0, patches...));
    if constexpr (has_quick_form<Functor> && !is_integer<scalar_of<result>>) {
      constexpr int batch = 256;
      result results[batch];
      for (int first = 0; first < count; first += batch) {
        const int length = stencilkit::min(count - first, batch);
        run_hot_loop<true>([=, &functor, &results] { compute_floats(results, first, length, functor, patches...); });
        store_row(sink, at + point(first), length, [&results](int x) { return results[x]; });
      }
    } else {
      store_row(sink, at, count, [=](int x) { return evaluate(functor, x, 0, patches...); });
    }
  }

  template <class Result, class Functor, class... Patches>
  static void compute_floats(Result* __restrict__ results, int first, int count, const Functor& functor,
                             const Patches&... patches) {
    if constexpr (needs_checking<Functor, Patches...>) {
      int suspects = 0;
      for (int x = 0; x < count; ++x) results[x] = evaluate(quick_form_of(functor), first + x, 0, patches...);
      for (int x = 0; x < count; ++x) suspects += is_suspect(results[x]) ? 1 : 0;
      if (suspects == 0) return;
    }
    for (int x = 0; x < count; ++x) results[x] = evaluate(functor, first + x, 0, patches...);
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
    host_work work{{area.width, area.height, 4096, 1}, area.computed.face(), area.computed.face()};
    unpack(problem.sources,
           [&](const auto&... each) { ((work.interior = clip(each.interior(), work.interior)), ...); });
    planner.template add_as_is<host_kernel<Planner::stacks>>(
        work.segments.launch(planner.planes, 0, "a window runs along the rows"), work, problem.functor, problem.sink,
        problem.sources);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
