// These engines read each tap through the caches, so a stride or a dilation costs only the taps that count.
#pragma once

#include <stencilkit/engines/common/deal_out.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/common/thread_per_cell.cuh>
#include <stencilkit/engines/gather/outputs.cuh>
#include <stencilkit/gpu/divisor.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The threads of a block lie along x, in as many rows as it takes. A thread's outputs are a block's width apart, or
// they lie in one column, so far apart that they read the same rows.
struct gather_work {
  index_t width, height;
  spacing dilation;
  int lane_bits;  // the base-2 logarithm of a block's width
  bool along_x;
  fast_divisor blocks_across, row_step;
};

template <int Count>
struct gather_kernel {
  static constexpr launch_bounds bounds{usual_threads};

  template <class Block, class Stage, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const gather_work& work, const Stage& stage, Sink& sink,
                                    const Sources&... sources) {
    block.each_thread([&](int thread) {
      const int lanes = 1 << work.lane_bits, index = static_cast<int>(block.index());
      const index_t column =
          index_t{index % work.blocks_across} * (work.along_x ? lanes * Count : lanes) + (thread & (lanes - 1));
      const index_t line =
          index_t{index / work.blocks_across} * (usual_threads >> work.lane_bits) + (thread >> work.lane_bits);
      const int rows = work.row_step.value(), phase = rows == 1 ? 0 : static_cast<int>(line) % work.row_step;
      const point first(column, work.along_x ? line : (line - phase) * Count + phase);
      const point step = work.along_x ? point(lanes, 0) : point(0, rows);
      const point last = first + point(step.x * (Count - 1), step.y * (Count - 1));

      const auto exists = [&](point output) { return output.x < work.width && output.y < work.height; };
      if (exists(last) && (sources.holds(first * sources.stride, last * sources.stride) && ...))
        return gather_outputs<Count, true>(first, step, work.dilation, stage, sink, sources...);
      STENCILKIT_NO_UNROLL
      for (point at = first; at.x <= last.x && at.y <= last.y && exists(at); at = at + step)
        gather_outputs<1, false>(at, {}, work.dilation, stage, sink, sources...);
    });
  }
};

struct gather_engine {
  static constexpr const char* name = "gather";

  template <class Options>
  static constexpr bool is_allowed =
      Options::allows(strategy_kind::grid_stride) && !Options::has_shape && !Options::any_grid;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return Problem::is_ring ? fit::never() : fit::always();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    constexpr int count = outputs_per_thread<typename Problem::stage_type>();
    const index_t width = problem.cells.width, height = problem.cells.height;
    const auto& source = problem.sources.first;
    int lane_bits = 0;
    while (1 << lane_bits < stencilkit::min(width, usual_threads)) ++lane_bits;
    const index_t lanes = 1 << lane_bits;
    const bool along_x = height < count || (source.halo.height() == 1 && width >= 4 * count * lanes);

    const int in_phase = problem.dilation.y / common_divisor(problem.dilation.y, source.stride.y);
    const int rows = !along_x && fits_int(2 * height) && index_t{in_phase} * count * 4 <= height ? in_phase : 1;
    const index_t lines = along_x ? height : ceil_div<index_t>(height, index_t{rows} * count) * rows;
    const index_t across = ceil_div(width, along_x ? lanes * count : lanes);
    const kernel_launch launch =
        launch_of(strategy_kind::grid_stride, {along_x ? count : 1, along_x ? 1 : count, false, usual_threads},
                  across * ceil_div(lines, usual_threads / lanes), "threads read only the taps that count");
    const gather_work work{width,
                           height,
                           problem.dilation,
                           lane_bits,
                           along_x,
                           fast_divisor(static_cast<int>(across)),
                           fast_divisor(rows)};
    planner.template add<gather_kernel<count>>(proposal<gather_work>{launch, work}, problem.stage, problem.sink,
                                               problem.sources);
    return verdict::accepted();
  }

 private:
  template <class Stage>
  static constexpr int outputs_per_thread() {
    if constexpr (has_reach<Stage>)
      return Stage::reach::width * Stage::reach::height * Stage::reach::depth <= 27 ? 4 : 1;
    else if constexpr (is_fold_pair<Stage> || is_bound_rank<Stage>) return 1;
    else return clamp(32 / int{sizeof(typename Stage::state)}, 1, 8);
  }
};

struct gather_cells_work {
  remainder_2d<index_t> cells;
  spacing dilation;
};

struct gather_cells_kernel {
  static constexpr launch_bounds bounds = bounds_of_cells;

  template <class Block, class Stage, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const gather_cells_work& work, const Stage& stage, Sink& sink,
                                    const Sources&... sources) {
    deal_out(block, work.cells.size(), [&](index_t i) {
      const auto at = work.cells[i];
      gather_outputs<1, false>({at.x, at.y}, {}, work.dilation, stage, sink, sources...);
    });
  }
};

// A thread takes one output, through the borders. That suits the ring at the edges, and any grid.
struct gather_cells_engine {
  static constexpr const char* name = "gather";

  template <class Options>
  static constexpr bool is_allowed = true;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return Problem::is_ring || (Options::allows(strategy_kind::grid_stride) && !Options::has_shape) ? fit::always()
                                                                                                    : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto pass =
        thread_per_cell(problem.cells, Problem::is_ring ? "these windows cross an edge that is ignored or extrapolated"
                                                        : "the caller fixed a grid");
    planner.template add<gather_cells_kernel>(proposal<gather_cells_work>{pass.launch, {pass.work, problem.dilation}},
                                              problem.stage, problem.sink, problem.sources);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
