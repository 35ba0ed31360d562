// This engine runs a fold that has an inverse, at a cost that does not depend on its size.
#pragma once

#include <stencilkit/core/plain_optional.cuh>
#include <stencilkit/engines/fold/running_sums_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A block has as many threads as its strip, with the halo, has columns for.
inline kernel_launch launch_of_strips(const running_sums_shape& shape, const tiling& strips, int halo, int sum_bytes,
                                      const char* reason) {
  const int threads = round_up(ceil_div(strips.tile_width + halo + 1, shape.columns), warp_threads);
  kernel_launch launch =
      launch_of_tiles(shape.described(), strips, index_t{threads * shape.columns + warp_threads} * sum_bytes, reason);
  launch.threads = threads;
  return launch;
}

// The strips fill the device once, and are as short as any size of block allows. There are none if the halo would be
// more than three quarters of every block.
inline plain_optional<tiling> running_strips(const running_sums_shape& shape, index_t width, index_t height,
                                             margins reach, int sum_bytes, int multiprocessors) {
  index_t across = 0, resident = 0;
  for (int threads = 2 * warp_threads; threads <= shape.threads; threads += warp_threads) {
    const int columns = threads * shape.columns;
    if (reach.width() > columns / 4 * 3 || index_t{columns + warp_threads} * sum_bytes > default_shared_limit) continue;
    const auto strips = ceil_div<index_t>(width, columns - reach.width());
    if (across != 0 && strips * resident >= across * (shape.threads / threads)) continue;
    across = strips;
    resident = shape.threads / threads;
  }
  if (across == 0) return std::nullopt;
  const auto strip_width = static_cast<int>(ceil_div(width, across));
  const index_t down = stencilkit::max(multiprocessors * resident / across, 1);
  // Shorter strips would spend longer on adding up totals than on their outputs.
  const auto shortest = static_cast<index_t>(std::sqrt(reach.height()));
  return tiling(width, height, strip_width,
                static_cast<int>(clamp<index_t>(ceil_div(height, down), shortest, limits<short>::max())));
}

template <class Fold>
struct running_tuning {
  static constexpr running_sums_shape shape = fold_tuning::running_sums(traits_of_fold<Fold>());
};

struct running_sums_engine {
  static constexpr const char* name = "running_sums";

  template <class Options>
  static constexpr bool is_allowed = Options::may_tile && !Options::any_grid && !Options::has_shape;

  // A reduction cannot use running sums. It needs the block size at compile time, and they choose theirs at run time.
  template <class Options, class Problem>
  static constexpr fit fits() {
    if constexpr (Problem::is_one_fold && Problem::template separates<Options>)
      return Problem::bound::inverts && Problem::reader::in_memory && !reduces<typename Problem::sink_type>
                 ? fit::maybe()
                 : fit::never();
    else return fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using tuned = running_tuning<typename Problem::bound>;
    using state = typename Problem::bound::state;
    using running_pass = proposal<running_work<state>>;
    const auto& [fold, io] = problem;
    const int halo = fold.reach.width() - 1, kept = fold.reach.height() - 1;
    if (Planner::automatic && kept > io.height && io.height <= fold_tuning::most_rows_without_running_sums &&
        fold_tuning::has_long_rows(planner, io.width))
      return verdict::declined();
    const auto strips = running_strips(tuned::shape, io.width, io.height, fold.reach, sizeof(state),
                                       planner.multiprocessors_per_plane());
    if (!strips || io.source.image.x.size > limits<int>::max()) return verdict::declined();

    running_work<state> work{*strips, nullptr, io.width + halo};
    if (const int step = strips->tile_height; kept > step) {
      if (planner.planes > 1) return verdict::declined();  // they would share the totals
      const index_t rows = strips->down - 1 + kept / step;
      work.totals = planner.template reserve_scratch<state>(work.totals_width * rows);
      const tiling parts(work.totals_width, rows * step, usual_threads * tuned::shape.columns - 1, step);
      const kernel_launch totals = launch_of_strips(
          tuned::shape, parts, 0, 0, "the window is taller than a strip, so each strip's totals come first");
      planner.template add<strip_totals_kernel<tuned>>(running_pass{totals, {parts, work.totals, work.totals_width}},
                                                       fold, io.sink, list_of(io.source));
    }
    const kernel_launch sums = launch_of_strips(tuned::shape, *strips, halo, sizeof(state),
                                                "the fold has an inverse, so running sums cost the same at any size");
    planner.template add<running_sums_kernel<tuned>>(running_pass{sums, work}, fold, io.sink, list_of(io.source));
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
