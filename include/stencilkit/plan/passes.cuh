// Each way to run a bound stage, as its launches.
#pragma once

#include <stencilkit/engines/fold/running_sums_kernel.cuh>
#include <stencilkit/engines/fold/scan_kernel.cuh>
#include <stencilkit/plan/schedule.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// What one pass reads and writes.
template <class Reader, class Sink>
struct pass {
  image_source<Reader, radius<0, 0>> source;
  Sink sink;
  index_t width, height;
};

template <class Reader, class Sink>
pass<Reader, Sink> pass_of(const bordered_image<Reader>& image, point first_centre, const Sink& sink, index_t width,
                           index_t height) {
  return {{image, first_centre}, sink, width, height};
}

template <class Fold>
constexpr fold_workload workload_of_fold() {
  using result = pixel<widened<scalar_of<typename Fold::result>>, channels_of<typename Fold::result>>;
  return {sizeof(typename Fold::held) * Fold::channels, sizeof(typename Fold::state), sizeof(result), Fold::channels,
          Fold::stride};
}

template <class Schedule, class Stage, class Pass>
void run_direct(const Schedule& on, const Stage& stage, const Pass& io, const char* reason) {
  on.template launch<direct_kernel>(plan_pixels({io.width, io.height, 0, 0, 0, 0}, reason), stage, io.sink, io.source);
}

template <class Schedule>
void refuse_if_forced() {
  if (Schedule::forced == strategy_kind::tile)
    refuse("strategy::tile cannot serve: no tile of this functor fits in shared memory");
}

template <class Fold, tuning::runs Lie, class Schedule>
struct fold_tile_tuning {
  static constexpr fold_workload work = workload_of_fold<Fold>();
  static constexpr fitted_shape fitted = Schedule::shaped
                                             ? fit_fold<typename Schedule::shape>(work, Schedule::any_grid)
                                             : fitted_shape{tuning::fold_tile(work, Lie, Schedule::any_grid)};
  static constexpr variant shape = fitted.shape;

  static constexpr fold_request request(index_t width, index_t height, margins reach) {
    return {width,
            height,
            reach,
            work.stride,
            work.input_bytes,
            work.result_bytes,
            Fold::merges && Lie == tuning::runs::in_one_row ? work.sum_bytes : 0};
  }
};

template <tuning::runs Lie, class Schedule, class Fold, class Pass>
void run_fold(const Schedule& on, const Fold& fold, const Pass& io, [[maybe_unused]] const char* reason) {
  using tuned = fold_tile_tuning<Fold, Lie, Schedule>;
  constexpr index_t least_bytes =
      lay_out_fold_tile(tuned::shape, tuned::request(1, tuned::shape.threads, {})).launch.shared_bytes;
  if constexpr (tuned::fitted.obstacle != nullptr) {
    refuse_shape(Schedule::forced, tuned::fitted.obstacle);
  } else if constexpr (!Schedule::tiles) {
    run_direct(on, fold, io, "the caller chose it, or fixed a grid");
  } else if constexpr (least_bytes > default_shared_limit) {
    refuse_if_forced<Schedule>();
    run_direct(on, fold, io, "the stride or the results are too large for shared memory");
  } else {
    const fold_request asked = tuned::request(io.width, io.height, fold.reach);
    on.note_shape(tuned::shape);
    on.template launch<fold_tile_kernel<by_shape<tuned>>>(plan_fold_tile(tuned::shape, asked, reason), fold, io.sink,
                                                          io.source);
  }
}

struct short_fold_tuning {
  static constexpr variant shape = tuning::fold_tile_across(tuning::short_run, false);
};

template <class Schedule, class Fold, class Pass>
bool try_short_runs([[maybe_unused]] const Schedule& on, [[maybe_unused]] const Fold& fold,
                    [[maybe_unused]] const Pass& io) {
  using usual = fold_tile_tuning<Fold, tuning::runs::across, Schedule>;
  constexpr bool is_shorter =
      Schedule::template looks_at_size<decltype(io.sink)> && usual::shape.patch_width > tuning::short_run;
  if constexpr (is_shorter) {
    if (on.where.device.share_of(io.width * io.height * on.planes) > tuning::most_for_short_runs) return false;
    on.template launch<fold_tile_kernel<by_shape<short_fold_tuning>>>(
        plan_fold_tile(short_fold_tuning::shape, usual::request(io.width, io.height, fold.reach),
                       "the image is small, and short runs keep more threads busy"),
        fold, io.sink, io.source);
  }
  return is_shorter;
}

// The first pass also filters the rows above and below, so the second has no border.
template <class Schedule, class Row, class Column, class Pass>
void run_in_two_passes(const Schedule& on, const fold_pair<Row, Column>& pair, const Pass& io) {
  const margins reach = pair.column.reach;
  const auto rows =
      on.template take_image<typename Column::scalar, Column::channels>(io.width, io.height + reach.height() - 1);
  run_fold<tuning::runs::across>(
      on, pair.row,
      pass_of(io.source.image, io.source.first_centre + point(0, -reach.up), rows.sink, rows.width, rows.height),
      "the reach or its sums do not fit on chip, so the rows go to scratch");
  run_fold<tuning::runs::down>(on.later(), pair.column,
                               pass_of(rows.with({}), {0, reach.up}, io.sink, io.width, io.height),
                               "the columns come from scratch");
}

template <class Fold, bool AnyGrid>
struct scan_tuning {
  static constexpr variant shape = tuning::scan(workload_of_fold<Fold>(), AnyGrid);
};

// The halves of a fold that merges serve along either axis. Columns go first, since a scan reads its source thrice.
template <class Schedule, class Partial, class Merged, class Pass>
void run_in_two_scans(const Schedule& on, fold_pair<Partial, Merged> halves, const Pass& io) {
  using strategy = scan_kernel<scan_tuning<Partial, Schedule::any_grid>>;
  std::swap(halves.row.reach, halves.column.reach);
  const margins reach = halves.reach();
  const auto sums =
      on.template take_image<typename Partial::sum, Partial::channels>(io.width + reach.width() - 1, io.height);
  const auto columns =
      pass_of(io.source.image, io.source.first_centre + point(-reach.left), sums.sink, sums.width, sums.height);
  on.template launch<strategy>(
      plan_scan(strategy::shape, sums.width, sums.height, reach.height(), sizeof(typename Partial::sum)), halves.row,
      columns.sink, columns.source);
  run_fold<tuning::runs::in_one_row>(on.later(), halves.column,
                                     pass_of(sums.with({}), {reach.left}, io.sink, io.width, io.height),
                                     "the rows come from scratch");
}

template <class Fold>
struct running_tuning {
  static constexpr variant shape = tuning::running_sums(workload_of_fold<Fold>());
};

template <class Schedule, class Fold, class Pass>
bool try_running_sums(const Schedule& on, const Fold& fold, const Pass& io) {
  using tuned = running_tuning<Fold>;
  using state = typename Fold::state;
  using planned = decided<running_work<state>>;
  const int halo = fold.reach.width() - 1, kept = fold.reach.height() - 1;
  const auto strips =
      running_strips(tuned::shape, io.width, io.height, fold.reach, sizeof(state), on.multiprocessors());
  if (!strips || io.source.image.x.size > limits<int>::max()) return false;

  running_work<state> work{*strips, nullptr, io.width + halo};
  if (const int step = strips->tile_height; kept > step) {
    if (on.planes > 1) return false;  // they would share the totals
    const index_t rows = strips->tall_rows - 1 + kept / step;
    work.totals = on.template take<state>(work.totals_width * rows);
    const tiling parts(work.totals_width, rows * step, tuning::threads * tuned::shape.patch_width - 1, step);
    const kernel_launch totals = plan_running_strips(
        tuned::shape, parts, 0, 0, "the window is taller than a strip, so each strip's totals come first");
    on.template launch<strip_totals_kernel<tuned>>(planned{totals, {parts, work.totals, work.totals_width}}, fold,
                                                   io.sink, io.source);
  }
  const kernel_launch sums = plan_running_strips(tuned::shape, *strips, halo, sizeof(state),
                                                 "the fold has an inverse, so running sums cost the same at any size");
  on.template launch<running_sums_kernel<tuned>>(planned{sums, work}, fold, io.sink, io.source);
  return true;
}

template <class Row, class Column, bool AnyGrid>
struct march_tuning {
  static constexpr variant shape = tuning::march(workload_of_fold<Row>(), workload_of_fold<Column>(), AnyGrid);
};

template <class Schedule, class Row, class Column, class Pass>
bool try_marching(const Schedule& on, const fold_pair<Row, Column>& pair, const Pass& io) {
  using tuned = march_tuning<Row, Column, Schedule::any_grid>;
  const fold_request asked{
      io.width, io.height, pair.reach(), 1, io.source.pixel_bytes, workload_of_fold<Column>().input_bytes};
  const auto strips = plan_march(tuned::shape, asked, on.where.device.shared_limit(), on.multiprocessors());
  if (strips) on.template launch<march_kernel<tuned>>(*strips, pair, io.sink, io.source);
  return strips.has_value();
}

template <int Radius, class Fold>
fold_as_window<Fold, radius<Radius, Radius>> as_window(const Fold& fold) {
  return {fold};
}
template <int Radius, class Row, class Column>
window_pair<fold_as_window<Row, radius<Radius, 0>>, fold_as_window<Column, radius<0, Radius>>> as_window(
    const fold_pair<Row, Column>& pair) {
  return {{pair.row}, {pair.column}};
}

// The smallest sizes are bound by memory, where only patches fed by wide loads keep up.
template <int Radius, class Schedule, class Folds, class Reader, class Sink>
bool try_as_window([[maybe_unused]] const Schedule& on, [[maybe_unused]] const Folds& folds,
                   [[maybe_unused]] margins reach, [[maybe_unused]] const pass<Reader, Sink>& io) {
  if constexpr (Radius == 0 || !Reader::in_memory) {
    return false;
  } else {
    using window_type = decltype(as_window<Radius>(folds));
    using source_type = image_source<Reader, radius<Radius, Radius>>;
    using kernels = tuned<2, false, window_type, Sink, source_type>;
    if constexpr (kernels::shapes.grid_stride.in_registers) {
      if (reach == margins_of<radius<Radius, Radius>>()) {
        const source_type source{io.source.image, io.source.first_centre};
        const decision patches = decide_for(
            kernels::shapes, on.where, {io.width, io.height, {0, 0, io.width, io.height}}, on.planes, io.sink, source);
        if (!patches.launch.variant.in_registers || patches.launch.strategy != strategy_kind::grid_stride) return false;
        on.template enqueue<typename kernels::grid_stride>(patches.launch, patches.work, as_window<Radius>(folds),
                                                           io.sink, source);
        return true;
      }
    }
    return try_as_window<Radius - 1>(on, folds, reach, io);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
