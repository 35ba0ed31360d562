// This engine runs a fold that merges in two passes, whose cost does not depend on its size.
#pragma once

#include <stencilkit/engines/fold/few_rows_engine.cuh>
#include <stencilkit/engines/fold/scan_kernel.cuh>
#include <utility>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline proposal<tiling> lay_out_scan(const scan_shape& shape, index_t width, index_t height, int taps, int sum_bytes) {
  const int mark_bytes = usual_threads * sum_bytes;  // for each chunk
  const int chunks = clamp(taps / shape.chunk, 1, fold_tuning::most_mark_bytes / mark_bytes);
  const tiling tiles{width, height, shape.columns, chunks * shape.chunk};
  return {launch_of_tiles(shape.described(), tiles, index_t{chunks} * mark_bytes,
                          "the fold merges, so a scan of its columns costs the same at any size"),
          tiles};
}

template <class Fold, bool AnyGrid>
struct scan_tuning {
  static constexpr scan_shape shape = fold_tuning::scan(traits_of_fold<Fold>(), AnyGrid);
};

struct scan_engine {
  static constexpr const char* name = "scan";

  template <class Options>
  static constexpr bool is_allowed = Options::may_tile && !Options::has_shape;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return Problem::is_one_fold && Problem::template separates<Options> ? fit::always() : fit::never();
  }

  // The halves of such a fold serve along either axis. The columns go first, because a scan reads its source thrice.
  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    auto halves = halves_of(problem.stage);
    std::swap(halves.row.reach, halves.column.reach);
    using partial = decltype(halves.row);
    const auto& io = problem.io;
    const margins reach = halves.reach();

    const auto sums = planner.template reserve_image<typename partial::sum, partial::channels>(
        io.width + reach.width() - 1, io.height);
    const auto columns =
        io_of(io.source.image, io.source.first_centre + point(-reach.left), sums.sink, sums.width, sums.height);
    add_columns(planner, stage_problem_of<stage_part::columns>(halves.row, columns));

    const auto rows = io_of(sums.bordered(), {reach.left}, io.sink, io.width, io.height);
    planner.after_texture().serve(stage_problem_of<stage_part::rows_of_sums>(halves.column, rows));
    return verdict::accepted();
  }

 private:
  template <class Planner, class Problem>
  static void add_columns(const Planner& planner, const Problem& problem) {
    if constexpr (fit_of<few_rows_engine, typename Planner::options, Problem>().is_possible)
      if (few_rows_engine::propose(planner, problem).is_accepted) return;
    using fold = typename Problem::bound;
    using tuned = scan_tuning<fold, Planner::any_grid>;
    const auto& io = problem.io;
    planner.template add<scan_kernel<tuned>>(
        lay_out_scan(tuned::shape, io.width, io.height, problem.stage.reach.height(), sizeof(typename fold::sum)),
        problem.stage, io.sink, list_of(io.source));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
