// Picks the way to run a stage. Only the kernels that can be picked for its form and the caller's options are compiled.
#pragma once

#include <stencilkit/plan/links.cuh>
#include <stencilkit/plan/passes.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Their blocks have any number of threads, which a reduction must know beforehand.
template <class Schedule, class Fold, class Reader, class Sink>
inline constexpr bool keeps_running_sums =
    Fold::inverts && !reduces<Sink> && Reader::in_memory && Schedule::rank == 2 && Schedule::tiles &&
    !Schedule::any_grid && !Schedule::shaped;

// For a fold that merges.
template <class Schedule, class Fold, class Reader, class Sink>
inline constexpr int widest_march =
    keeps_running_sums<Schedule, Fold, Reader, Sink> ? tuning::widest_marching_inverse : tuning::widest_marching_merge;

// Whether a stage runs as one pass of runs along x, whose length the caller may choose.
template <class Schedule, class Bound>
constexpr bool has_runs() {
  if constexpr (is_bound_window<Bound> || is_fold_pair<Bound>) return false;
  else return !Bound::merges && Schedule::rank == 2 && Schedule::forced == strategy_kind::tile;
}

// The ways that serve a bound stage of any size.
template <class Schedule, class Bound, class Pass>
void run_any_size([[maybe_unused]] const Schedule& on, [[maybe_unused]] const Bound& stage,
                  [[maybe_unused]] const Pass& io) {
  if constexpr (Schedule::shaped && !has_runs<Schedule, Bound>()) {
    refuse_shape(Schedule::forced, takes_no_shape);
  } else if constexpr (is_bound_window<Bound>) {
    if constexpr (Schedule::tiles)
      if (try_links(on, lone_link(stage, io.source.first_centre, io.width, io.height), io, {},
                    "the window has a stride, or centres outside the image"))
        return;
    refuse_if_forced<Schedule>();
    run_direct(on, stage, io, "the caller chose it, or no tile suits the window and the image");
  } else if constexpr (!is_fold_pair<Bound>) {
    constexpr auto lie = Schedule::rank == 1 ? tuning::runs::in_one_row : tuning::runs::across;
    if constexpr (keeps_running_sums<Schedule, Bound, typename decltype(io.source)::reader, decltype(io.sink)>)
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
      !Full && Schedule::automatic && !Schedule::is_cpu && has_narrow_scalars<Reader, Sink>;
  if constexpr (!is_bound_window<Bound> && Schedule::rank == 2 && Schedule::tiles && !Schedule::shaped) {
    if constexpr (is_fold_pair<Bound>) {
      if constexpr (may_unroll)
        if (try_as_window<tuning::widest_unrolled_pair_radius>(on, stage, stage.reach(), io)) return true;
      if (try_marching(on, stage, io)) return true;
    } else if constexpr (Bound::merges) {
      if (stencilkit::max(stage.reach.width(), stage.reach.height()) <= widest_march<Schedule, Bound, Reader, Sink>)
        return try_fast<Full>(on, halves_of(stage), io);
    } else if constexpr (may_unroll && Bound::stride == 1) {
      return try_as_window<tuning::widest_unrolled_radius>(on, stage, stage.reach, io) || try_short_runs(on, stage, io);
    }
  }
  return false;
}

// Rare editions compile no fast way. Two passes are compiled only for the largest edition that has the same sums.
template <bool Full, class Schedule, class Stage, class Reader, class Sink>
void run_edition(const Schedule& on, const Stage& stage, const pass<Reader, Sink>& io) {
  using scalar = typename Reader::scalar;
  using size_classes = size_classes_of<Stage>;
  [[maybe_unused]] const size_class needed = size_class_for<scalar>(stage);
  if constexpr (size_classes::template has_wide<scalar>)
    if (needed == size_class::wide)
      return run_any_size(on, detail::bind<scalar, Reader::channels, size_class::wide>(stage, on), io);

  if (needed == size_class::usual) {
    const auto usual = detail::bind<scalar, Reader::channels>(stage, on);
    if (try_fast<Full>(on, usual, io)) return;
    constexpr bool one_pass = Schedule::rank == 1 || !is_separable<std::decay_t<decltype(usual)>>;
    if constexpr (!size_classes::template has_large<scalar> || (one_pass && Schedule::tiles))
      return run_any_size(on, usual, io);
  }
  if constexpr (size_classes::template has_large<scalar>)
    run_any_size(on, detail::bind<scalar, Reader::channels, size_class::large>(stage, on), io);
}

// Whether the strategies for windows take a stage as it is.
template <class Stage, bool Full, int Rank, class Reader, class Sink>
constexpr bool is_plain_window() {
  if constexpr (!has_reach<Stage> || Full || stride_of<Stage> != 1 || !has_narrow_scalars<Reader, Sink>) return false;
  else if constexpr (!has_unbound_form<Stage>) return true;
  else
    return tuned<Rank, false, Stage, Sink, image_source<Reader, typename Stage::reach>>::shapes.grid_stride
        .in_registers;
}

template <bool Full, class Schedule, class Stage, class Reader, class Sink>
void run_stage(const Schedule& on, const Stage& stage, const bordered_image<Reader>& image, const output_area& area,
               const Sink& sink) {
  if (Reader::channels != Sink::channels && !reduces<Sink> && area.copies())
    refuse("border::fixed copies pixels, but src has ", Reader::channels, " channels and dst has ", Sink::channels);

  if constexpr (is_plain_window<Stage, Full, Schedule::rank, Reader, Sink>()) {
    on.launch_window(area, stage, sink, image_source<Reader, typename Stage::reach>{image, area.first_centre});
  } else if constexpr (Schedule::shaped && Schedule::forced != strategy_kind::tile) {
    refuse_shape(Schedule::forced, takes_no_shape);
  } else if constexpr (has_unbound_form<Stage>) {
    run_stage<Full>(on, stage.as_unbound(), image, area, sink);
  } else {
    constexpr int stride = stride_of<Stage>;
    const rect& inner = area.computed;
    if constexpr (Reader::channels == Sink::channels && !Full && !reduces<Sink>) {
      if (area.copies()) {
        const auto ring = plan_pixels({area.width, area.height, inner.x, inner.y, inner.width, inner.height},
                                      "border::fixed copies the outer ring");
        on.template launch<ring_copy_kernel>(ring, stride, sink,
                                             image_source<Reader, radius<0, 0>>{image, area.first_centre});
      }
    }
    if (inner.empty()) return;
    run_edition<Full>(on, stage,
                      pass_of(image, area.first_centre + point(inner.x * stride, inner.y * stride),
                              sink.from({inner.x, inner.y}), inner.width, inner.height));
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
