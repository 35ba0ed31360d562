// This binds a stage of any size to its pixel type, and offers it to the engines: whole, or as two passes.
#pragma once

#include <stencilkit/plan/planner.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The first pass also filters the rows above and below, so the second has no border. If that would be more than the
// image has, the second pass repeats results instead: those of its rows, or of one row of each constant border.
template <class Planner, class Row, class Column, class Io>
void plan_two_passes(const Planner& planner, const fold_pair<Row, Column>& pair, const Io& io) {
  const margins reach = pair.column.reach;
  const auto& y = io.source.image.y;
  const point first = io.source.first_centre;
  const index_t added = y.has_constant() ? 1 : 0, needed = io.height + reach.height() - 1;
  const bool repeats = repeats_row_results(y) && y.size + 2 * added < needed;
  const index_t top = repeats ? -added : first.y - reach.up;
  const auto between = planner.template reserve_image<typename Column::scalar, Column::channels>(
      io.width, repeats ? y.size + 2 * added : needed);
  const auto rows =
      io_of(io.source.image, {first.x, top, first.z, first.item}, between.sink, between.width, between.height);
  planner.serve(stage_problem_of<stage_part::rows>(pair.row, rows));
  const borders repeated = added != 0 ? borders(border::replicate) : borders{}.y(y.low, y.high);
  const auto columns =
      io_of(between.bordered(repeats ? repeated : borders{}), {0, first.y - top}, io.sink, io.width, io.height);
  planner.after_texture().serve(stage_problem_of<stage_part::columns>(pair.column, columns));
}

template <class Planner, class Bound, class Io>
void plan_any_size(const Planner& planner, const Bound& stage, const Io& io) {
  using problem = decltype(stage_problem_of(stage, io));
  if constexpr (needs_kernel_for_few_rows<Bound>() && Planner::rank == 2 && Planner::automatic && !Planner::is_cpu)
    if (is_a_few_rows(planner, stage, io))
      return planner.serve(stage_problem_of<stage_part::lone_rows>(as_one_row(stage), io));

  if constexpr (is_fold_pair<Bound> && Planner::rank == 1) plan_any_size(planner, as_one_row(stage), io);
  else if constexpr (!problem::template separates<Planner> || Planner::template shortlist_for<problem>::is_certain)
    planner.serve(problem{stage, io});
  else if (!planner.offer(problem{stage, io}).is_accepted) plan_two_passes(planner, halves_of(stage), io);
}

// Each size class has kernels of its own. To keep them few, the rare classes get no fast path, and a usual stage that
// needs two passes runs as a large one.
template <bool Full, class Planner, class Stage, class Reader, class Sink>
void plan_size_class(const Planner& planner, const Stage& stage, const stage_io<Reader, Sink>& io) {
  using scalar = typename Reader::scalar;
  using classes = size_classes_of<Stage>;
  constexpr int channels = Reader::channels;
  [[maybe_unused]] const size_class needed = size_class_for<scalar>(stage);
  if constexpr (classes::template has_wide<scalar>)
    if (needed == size_class::wide)
      return plan_any_size(planner, detail::bind<scalar, channels, size_class::wide>(stage, planner), io);

  if (needed == size_class::usual) {
    const auto usual = detail::bind<scalar, channels>(stage, planner);
    using bound = std::decay_t<decltype(usual)>;
    if (planner.offer(usual_stage_problem<Full, bound, Reader, Sink>{{usual, io}}).is_accepted) return;
    constexpr bool one_pass = Planner::rank == 1 || !is_separable<bound>;
    if constexpr (!classes::template has_large<scalar> || (one_pass && Planner::may_tile))
      return plan_any_size(planner, usual, io);
  }
  if constexpr (classes::template has_large<scalar>)
    plan_any_size(planner, detail::bind<scalar, channels, size_class::large>(stage, planner), io);
}

// The engines for bound stages compute every output that they are given, so a pass of its own copies a fixed ring.
template <bool Full, class Asked = void, class Planner, class Stage, class Reader, class Sink>
void plan_bound_stage(const Planner& planner, const Stage& stage, const bordered_image<Reader>& image,
                      const output_area& area, const Sink& sink) {
  constexpr int stride = stride_of<Stage>;
  if constexpr (Reader::channels == Sink::channels && !Full && !reduces<Sink>)
    if (area.copies()) add_ring_copy(planner, area, stride, sink, image);

  const rect inner = area.computed.face();
  if (inner.empty()) return;
  const auto io = io_of(image, area.first_centre + point(inner.x * stride, inner.y * stride),
                        sink.from({inner.x, inner.y}), inner.width, inner.height);
  if constexpr (!std::is_void_v<Asked>) {
    using problem = asked_problem<Stage, Reader, Sink>;
    using engines = typename shortlist<typename Planner::options, problem, type_list<Asked>>::engines;
    if (planner.offer_to(engines{}, problem{stage, io}).is_accepted) return;
  }
  using bound = decltype(detail::bind<typename Reader::scalar, Reader::channels>(stage, no_tables{}));
  if constexpr (has_element<Stage> && !is_separable<bound>)
    if (planner.offer(element_problem<Stage::picks, Reader, Sink>{stage.element(), io}).is_accepted) return;
  if constexpr (has_unbound_form<Stage>) plan_size_class<Full>(planner, stage.as_unbound(), io);
  else plan_size_class<Full>(planner, stage, io);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
