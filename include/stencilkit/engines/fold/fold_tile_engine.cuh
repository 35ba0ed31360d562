// These engines run one fold of any size through tiles in shared memory.
#pragma once

#include <stencilkit/engines/fold/fold_tile_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct fold_tile_layout {
  fold_tile_work work;
  index_t shared_bytes;
};

// The bands shrink, so this fits in default_shared_limit if one tap does.
constexpr fold_tile_layout lay_out_fold_tile(const fold_tile_shape& shape, const fold_traits& traits, bool merges,
                                             extent<2> outputs, margins reach) {
  const bool along_x = shape.direction == axis::x;
  const int total_bytes = merges && shape.lanes == 1 ? traits.sum_bytes : 0;
  int lanes = shape.lanes;
  while (along_x && lanes >= 2 * outputs.height) lanes /= 2;
  // A tile is no taller than it must be. But its results need room for rows_at_once rows.
  while (!along_x && shape.length >= rows_at_once && lanes < usual_threads &&
         usual_threads / lanes * shape.length >= 2 * outputs.height)
    lanes *= 2;
  const int length = usual_threads / lanes * shape.length;
  const tiling tiles{outputs.width, outputs.height, along_x ? length : lanes, along_x ? lanes : length};

  const auto pitch = [&](int taps) {
    return plane_pitch(line_length(tiles.tile_width, traits.stride, along_x ? taps : 0) * traits.input_bytes);
  };
  const auto rows = [&](int taps) {
    return along_x ? (lanes - 1) * traits.stride + taps : line_length(length, traits.stride, taps);
  };
  const auto runs = [&](int taps) { return (tiles.tile_width + taps) / shape.length; };
  const auto totals = [&](int taps) { return (runs(taps) + runs(taps) / run_totals<int>::group) * total_bytes; };
  const auto fits = [&](int width, int height) {
    return index_t{pitch(width)} * rows(height) + totals(width) <= fold_tuning::most_band_bytes(shape);
  };
  const auto most = [](int count, const auto& enough) {  // the largest of equal parts
    int part = stencilkit::min(count, int{default_shared_limit / word_bytes});
    while (part > 1 && !enough(part)) part -= 1 + part / 64;
    return ceil_div(count, ceil_div(count, part));
  };
  const int band_width = most(reach.width(), [&](int width) { return fits(width, 1); });
  const int band_height =
      band_width < reach.width() ? 1 : most(reach.height(), [&](int height) { return fits(band_width, height); });

  const fold_tile_work work{tiles,
                            lanes,
                            band_width,
                            band_height,
                            pitch(band_width),
                            plane_pitch(tiles.tile_width * traits.result_bytes),
                            pitch(band_width) * rows(band_height),
                            runs(band_width)};
  return {work, stencilkit::max(work.totals_offset + totals(band_width), work.result_pitch * tiles.tile_height)};
}

// If the fold is many tiles wide, this adds a pass for the middle of its windows, and leaves it their ends.
template <class Planner, class Fold, class Source>
segment_totals skip_segments(const Planner& planner, int length, extent<2> outputs, Fold& fold, Source& source) {
  const int skipped = fold.reach.width() / length - 1;
  if (skipped < fold_tuning::fewest_skipped_segments) return {};
  source.first_centre.x -= fold.reach.left;
  fold.reach = {0, fold.reach.width() - skipped * length - 1, 0, 0};

  const index_t per_row = ceil_div<index_t>(outputs.width, length) - 1 + skipped, count = per_row * outputs.height;
  const segment_totals totals{planner.template reserve_scratch<typename Fold::state>(count), per_row, length, skipped};
  kernel_launch launch = launch_of(strategy_kind::grid_stride, {1, 1, false, warp_threads}, count,
                                   "the window is many tiles wide, so the total of each tile's length comes first");
  launch.shared_bytes = index_t{warp_threads} * sizeof(typename Fold::state);
  planner.template add<segment_totals_kernel>(proposal<segment_totals>{launch, totals}, fold, view_sink<int, 1>{},
                                              list_of(source));
  return totals;
}

template <const fold_tile_shape& Shape, class Planner, class Fold, class Io>
void add_fold_tiles(const Planner& planner, Fold fold, Io io, const char* reason) {
  using body = fold_tile_kernel<shape_constant<fold_tile_shape, Shape.direction, Shape.length, Shape.lanes,
                                               Shape.any_grid, Shape.resident_blocks>>;
  segment_totals segments;  // NOLINT(misc-const-correctness): only some folds have them
  if constexpr (Fold::merges && Shape.lanes == 1 && !Planner::any_grid && Planner::stacks == stack::none)
    segments = skip_segments(planner, usual_threads * Shape.length, {io.width, io.height}, fold, io.source);
  auto [work, bytes] =
      lay_out_fold_tile(Shape, traits_of_fold<Fold>(), Fold::merges, {io.width, io.height}, fold.reach);
  work.segments = segments;
  const proposal<fold_tile_work> pass{launch_of_tiles(Shape.described(), work.tiles, bytes, reason), work};
  planner.template add<body>(pass, fold, io.sink, list_of(io.source));
}

struct fold_tile_engine {
  static constexpr const char* name = "fold_tile";

  template <class Options>
  static constexpr bool is_allowed = Options::has_shape ? Options::forced == strategy_kind::tile : Options::may_tile;

  template <class Options, class Problem>
  struct setup {
    static constexpr fold_traits traits = traits_of_fold<typename Problem::bound>();
    static constexpr fold_tile_shape own =
        fold_tuning::fold_tile(traits, Problem::part, Options::rank, Options::any_grid);
    static constexpr fitted<fold_tile_shape> asked = Options::has_shape
                                                         ? fold_tuning::with_callers_shape<typename Options::shape>(own)
                                                         : fitted<fold_tile_shape>{own};
    static constexpr fold_tile_shape shape = asked.shape;
  };

  template <class Options, class Problem>
  static constexpr fit fits() {
    constexpr bool takes_shape = Problem::part == stage_part::whole && Options::rank == 2;
    if constexpr (!Problem::is_one_fold || Problem::template separates<Options> ||
                  (Options::has_shape && !takes_shape)) {
      return fit::never();
    } else {
      using chosen = setup<Options, Problem>;
      if (chosen::asked.obstacle != nullptr) return fit::never(chosen::asked.obstacle);
      const auto one_tap =
          lay_out_fold_tile(chosen::shape, chosen::traits, Problem::bound::merges, {1, usual_threads}, {});
      return one_tap.shared_bytes <= default_shared_limit ? fit::always() : fit::never(Problem::unserved);
    }
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const bool suits_fft =
        Planner::rank == 2 && Planner::automatic && steps_by_fma<typename Problem::bound::fold_type> &&
        sizeof(typename Problem::bound::held) == sizeof(float) &&
        problem.stage.reach.width() * problem.stage.reach.height() >= fold_tuning::fewest_taps_for_fft &&
        Problem::part == stage_part::whole;
    add_fold_tiles<setup<typename Planner::options, Problem>::shape>(
        planner, problem.stage, problem.io,
        suits_fft ? "the sums are direct, and on a large image sk::by_fft needs far fewer instructions"
                  : reason_for(Problem::part));
    return verdict::accepted();
  }

 private:
  static constexpr const char* reason_for(stage_part part) {
    if (part == stage_part::rows) return "the reach or its sums do not fit on chip, so the rows go to scratch";
    if (part == stage_part::columns) return "the columns come from scratch";
    return part == stage_part::rows_of_sums ? "the rows come from scratch" : "the size is known only at run time";
  }
};

// A small image takes as long as one thread does, so it gets shorter runs.
struct short_runs_engine {
  static constexpr const char* name = "fold_tile";
  static constexpr fold_tile_shape shape = fold_tuning::along_rows(fold_tuning::short_run, false);

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && Options::rank == 2;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using bound = typename Problem::bound;
    if constexpr (Problem::is_one_fold && !is_separable<bound> && stride_of<bound> == 1 && Problem::may_unroll &&
                  looks_at_size<Options, typename Problem::sink_type>)
      return fold_tile_engine::setup<Options, Problem>::shape.length > shape.length ? fit::maybe() : fit::never();
    else return fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto& io = problem.io;
    if (planner.outputs_per_multiprocessor(io.width * io.height) > fold_tuning::most_for_short_runs)
      return verdict::declined();
    add_fold_tiles<shape>(planner, problem.stage, io, "the image is small, and short runs keep more threads busy");
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
