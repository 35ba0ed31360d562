// On the CPU a fold with a stride or a dilation gathers one tap for a whole row of outputs, and then steps them all.
#pragma once

#include <stencilkit/core/rank.cuh>
#include <stencilkit/engines/common/host_segments.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/host/rows.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct host_gather_work {
  host_segments segments;
  spacing dilation;
  index_t values_offset;  // in a block's memory, after the sums
};

template <stack Stack>
struct host_gather_kernel {
  template <class Block, class Fold, class Sink, class Source>
  static void run(const Block& block, const host_gather_work& work, const Fold& fold, const Sink& all_sink,
                  const Source& all_source) {
    const host_segment mine = work.segments[block.index()];
    const Source source = all_source.on_plane(step_to<Stack>(mine.plane));
    const Sink sink = all_sink.on_plane(mine.plane);
    auto* const sums = reinterpret_cast<state_of<Fold>*>(block.shared());
    auto* const values = reinterpret_cast<held_pixel<Fold>*>(block.shared() + work.values_offset);

    for (index_t y = mine.y; y < mine.y + mine.height; ++y) {
      const auto place = [&](int x, int dx, int dy) {
        return point(mine.x + x, y) * source.stride + point(dx, dy) * work.dilation;
      };
      const auto load = [&](int dx, int dy) {
        const point first = source.first_centre + place(0, dx, dy);
        load_row(values, source.image, first.x, first.y, mine.width, source.stride.x);
      };
      load(0, 0);
      for (int x = 0; x < mine.width; ++x) sums[x] = fold.init(values[x]);
      tap at{};
      for (at.dy = -fold.reach.up; at.dy <= fold.reach.down; ++at.dy)
        for (at.dx = -fold.reach.left; at.dx <= fold.reach.right; ++at.dx, ++at.index) {
          load(at.dx, at.dy);
          run_hot_loop<steps_by_fma<typename Fold::fold_type>>([&] { step_row(sums, values, mine.width, fold, at); });
        }
      if constexpr (Fold::sums_floats)
        for (int x = 0; x < mine.width; ++x)
          if (rarely(is_suspect(sums[x])))
            sums[x] = fold.careful_sums([&](int dx, int dy) { return source.at(place(x, dx, dy)); });
      store_row(sink, {mine.x, y}, mine.width, [&fold, sums](int x) { return fold.finish(sums[x]); });
    }
  }
};

struct host_gather_engine {
  static constexpr const char* name = "host_gather";

  template <class Options>
  static constexpr bool is_allowed = Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using stage = typename Problem::stage_type;
    if constexpr (has_reach<stage> || is_fold_pair<stage> || is_bound_rank<stage> || !Problem::first_source::has_rows ||
                  reduces<typename Problem::sink_type>)
      return fit::never();
    else return stage::stride == 1 && alignof(state_of<stage>) <= chunk_bytes ? fit::always() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using fold = typename Problem::stage_type;
    constexpr int width = 1024, height = 16;
    const host_gather_work work{
        {problem.cells.width, problem.cells.height, width, height}, problem.dilation, width * sizeof(state_of<fold>)};
    planner.template add_as_is<host_gather_kernel<Planner::stacks>>(
        work.segments.launch(planner.planes, work.values_offset + width * sizeof(held_pixel<fold>),
                             "a fold takes each tap that counts for a whole row"),
        work, problem.stage, problem.sink, problem.sources);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
