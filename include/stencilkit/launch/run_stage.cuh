// The passes of one stage. Only the kernels that can be picked for its form and the caller's options are compiled.
#pragma once

#include <stencilkit/launch/links.cuh>
#include <stencilkit/launch/schedule.cuh>
#include <stencilkit/strategy/running_sums.cuh>
#include <stencilkit/strategy/scan.cuh>

namespace stencilkit::detail {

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
  on.template launch<direct_strategy>(plan_pixels({io.width, io.height, 0, 0, 0, 0}, reason), stage, io.sink,
                                      io.source);
}

template <class Schedule>
void refuse_if_forced() {
  if (Schedule::forced == strategy_kind::tile)
    refuse("strategy::tile cannot serve: no tile of this functor fits in shared memory");
}

template <class Fold, tuning::runs Lie, bool AnyGrid>
struct fold_tile_tuning {
  static constexpr fold_workload work = workload_of_fold<Fold>();
  static constexpr variant shape = tuning::fold_tile(work, Lie, AnyGrid);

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
  using tuned = fold_tile_tuning<Fold, Lie, Schedule::any_grid>;
  constexpr index_t least_bytes =
      lay_out_fold_tile(tuned::shape, tuned::request(1, tuned::shape.threads, {})).launch.shared_bytes;
  if constexpr (!Schedule::tiles) {
    run_direct(on, fold, io, "the caller chose it, or fixed a grid");
  } else if constexpr (least_bytes > default_shared_limit) {
    refuse_if_forced<Schedule>();
    run_direct(on, fold, io, "the stride or the results are too large for shared memory");
  } else {
    const fold_request asked = tuned::request(io.width, io.height, fold.reach);
    on.template launch<fold_tile_strategy<tuned>>(plan_fold_tile(tuned::shape, asked, reason), fold, io.sink,
                                                  io.source);
  }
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
  using strategy = scan_strategy<scan_tuning<Partial, Schedule::any_grid>>;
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
  const int halo = fold.reach.width() - 1, kept = fold.reach.height() - 1;
  const auto strips =
      running_strips(tuned::shape, io.width, io.height, fold.reach, sizeof(state), on.where.device.multiprocessors());
  if (!strips || io.source.image.x.size > limits<int>::max()) return false;

  running_work<state> work{*strips};
  if (const int step = strips->tile_height; kept > tuning::most_strips_of_warm_up * step) {
    const index_t width = io.width + halo, rows = strips->tall_rows - 1 + kept / step;
    work.totals = on.template take<state>(width * rows);
    work.totals_width = width;
    const tiling parts(width, rows * step, tuning::threads * tuned::shape.patch_width - 1, step);
    on.template launch<strip_totals_strategy<tuned>>(
        decided<running_work<state>>{
            plan_running_strips(tuned::shape, parts, 0, 0,
                                "the window is taller than a strip, so each strip's totals come first"),
            {parts, work.totals, width}},
        fold, io.sink, io.source);
  }
  on.template launch<running_sums_strategy<tuned>>(
      decided<running_work<state>>{
          plan_running_strips(tuned::shape, *strips, halo, sizeof(state),
                              "the fold has an inverse, so running sums cost the same at any size"),
          work},
      fold, io.sink, io.source);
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
  const auto strips =
      plan_march(tuned::shape, asked, on.where.device.shared_limit(), on.where.device.multiprocessors());
  if (strips) on.template launch<march_strategy<tuned>>(*strips, pair, io.sink, io.source);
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
        const decision patches =
            decide_for(kernels::shapes, on.where, {io.width, io.height, {0, 0, io.width, io.height}}, io.sink, source);
        if (!patches.launch.variant.in_registers || patches.launch.strategy != strategy_kind::grid_stride) return false;
        on.template enqueue<typename kernels::grid_stride>(patches.launch, patches.work, as_window<Radius>(folds),
                                                           io.sink, source);
        return true;
      }
    }
    return try_as_window<Radius - 1>(on, folds, reach, io);
  }
}

// The ways that serve a bound stage of any size.
template <class Schedule, class Bound, class Pass>
void run_any_size(const Schedule& on, const Bound& stage, const Pass& io) {
  if constexpr (is_bound_window<Bound>) {
    if constexpr (Schedule::tiles)
      if (try_links(on, lone_link(stage, io.source.first_centre, io.width, io.height), io, {},
                    "the window has a stride, or centres outside the image"))
        return;
    refuse_if_forced<Schedule>();
    run_direct(on, stage, io, "the caller chose it, or no tile suits the window and the image");
  } else if constexpr (!is_fold_pair<Bound>) {
    constexpr auto lie = Schedule::rank == 1 ? tuning::runs::in_one_row : tuning::runs::across;
    if constexpr (Bound::inverts && decltype(io.source)::in_memory && Schedule::rank == 2 && Schedule::tiles &&
                  !Schedule::any_grid)
      if (try_running_sums(on, stage, io)) return;
    if constexpr (!Bound::merges || Schedule::rank == 1)
      run_fold<lie>(on, stage, io, "the size is known only at run time");
    else if constexpr (Schedule::tiles) run_in_two_scans(on, halves_of(stage), io);
    else run_in_two_passes(on, halves_of(stage), io);
  } else if constexpr (Schedule::rank == 1) {
    run_any_size(on, as_one_row(stage), io);
  } else {
    run_in_two_passes(on, stage, io);
  }
}

// The ways that are faster, if they can serve.
template <bool Full, class Schedule, class Bound, class Reader, class Sink>
bool try_fast([[maybe_unused]] const Schedule& on, [[maybe_unused]] const Bound& stage,
              [[maybe_unused]] const pass<Reader, Sink>& io) {
  [[maybe_unused]] constexpr bool may_unroll =
      !Full && Schedule::automatic && !Schedule::on_host && has_narrow_scalars<Reader, Sink>;
  if constexpr (!is_bound_window<Bound> && Schedule::rank == 2 && Schedule::tiles) {
    if constexpr (is_fold_pair<Bound>) {
      if constexpr (may_unroll)
        if (try_as_window<tuning::widest_unrolled_pair_radius>(on, stage, stage.reach(), io)) return true;
      if (try_marching(on, stage, io)) return true;
    } else if constexpr (Bound::merges) {
      constexpr int widest = Bound::inverts && Reader::in_memory && !Schedule::any_grid
                                 ? tuning::widest_marching_inverse
                                 : tuning::widest_marching_merge;
      if (stencilkit::max(stage.reach.width(), stage.reach.height()) <= widest)
        return try_fast<Full>(on, halves_of(stage), io);
    } else if constexpr (may_unroll && Bound::stride == 1) {
      if (try_as_window<tuning::widest_unrolled_radius>(on, stage, stage.reach, io)) return true;
    }
  }
  return false;
}

// Rare editions compile no fast way. Two passes are compiled only for the largest edition that has the same sums.
template <bool Full, class Schedule, class Stage, class Reader, class Sink>
void run_edition(const Schedule& on, const Stage& stage, const pass<Reader, Sink>& io) {
  using scalar = typename Reader::scalar;
  using editions = editions_of<Stage>;
  [[maybe_unused]] const edition needed = edition_for<scalar>(stage);
  if constexpr (editions::template has_wide<scalar>)
    if (needed == edition::wide)
      return run_any_size(on, detail::bind<scalar, Reader::channels, edition::wide>(stage, on), io);

  if (needed == edition::usual) {
    const auto usual = detail::bind<scalar, Reader::channels>(stage, on);
    if (try_fast<Full>(on, usual, io)) return;
    constexpr bool one_pass = Schedule::rank == 1 || !is_separable<std::decay_t<decltype(usual)>>;
    if constexpr (!editions::template has_large<scalar> || (one_pass && Schedule::tiles))
      return run_any_size(on, usual, io);
  }
  if constexpr (editions::template has_large<scalar>)
    run_any_size(on, detail::bind<scalar, Reader::channels, edition::large>(stage, on), io);
}

// Whether the strategies for windows take a stage as it is.
template <class Stage, bool Full, int Rank, class Reader, class Sink>
constexpr bool is_plain_window() {
  if constexpr (!has_reach<Stage> || Full || stride_of<Stage> != 1 || !has_narrow_scalars<Reader, Sink>) return false;
  else if constexpr (!has_recipe<Stage>) return true;
  else
    return tuned<Rank, false, Stage, Sink, image_source<Reader, typename Stage::reach>>::shapes.grid_stride
        .in_registers;
}

template <bool Full, class Schedule, class Stage, class Reader, class Sink>
void run_stage(const Schedule& on, const Stage& stage, const bordered_image<Reader>& image, const output_area& area,
               const Sink& sink) {
  if (Reader::channels != Sink::channels && area.copies())
    refuse("border::fixed copies pixels, but src has ", Reader::channels, " channels and dst has ", Sink::channels);

  if constexpr (is_plain_window<Stage, Full, Schedule::rank, Reader, Sink>()) {
    on.launch_window(area, stage, sink, image_source<Reader, typename Stage::reach>{image, area.first_centre});
  } else if constexpr (has_recipe<Stage>) {
    run_stage<Full>(on, stage.as_recipe(), image, area, sink);
  } else {
    constexpr int stride = stride_of<Stage>;
    const rect& inner = area.computed;
    if constexpr (Reader::channels == Sink::channels && !Full) {
      if (area.copies()) {
        const auto ring = plan_pixels({area.width, area.height, inner.x, inner.y, inner.width, inner.height},
                                      "border::fixed copies the outer ring");
        on.template enqueue<ring_strategy>(ring.launch, ring.work, stride, sink,
                                           image_source<Reader, radius<0, 0>>{image, area.first_centre});
      }
    }
    if (inner.empty()) return;
    run_edition<Full>(on, stage,
                      pass_of(image, area.first_centre + point(inner.x * stride, inner.y * stride),
                              sink.from({inner.x, inner.y}), inner.width, inner.height));
  }
}

}  // namespace stencilkit::detail
