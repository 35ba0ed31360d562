// This plans a stage on an image whose many channels lie side by side.
#pragma once

#include <stencilkit/core/edge_rules.cuh>
#include <stencilkit/plan/gathered_stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scalar>
struct scratch_channels {
  strided_sink<Scalar, 1, any_channels> sink;

  [[nodiscard]] strided_reader<Scalar, 1, any_channels> reader() const { return {sink}; }
};

template <class Scalar, class Planner>
scratch_channels<Scalar> reserve_channels(const Planner& planner, index_t width, index_t height, index_t channels) {
  constexpr index_t bytes = sizeof(Scalar);
  const index_t row = width * channels;
  auto* const first = planner.template reserve_scratch<Scalar>(row * height * planner.planes);
  return {{{reinterpret_cast<char*>(first), {channels * bytes, row * bytes, row * height * bytes, bytes}, channels}}};
}

template <class Stage>
constexpr bool is_channels_window() {
  if constexpr (!has_reach<Stage>) return false;
  else
    return Stage::reach::width * Stage::reach::height <=
           (has_unbound_form<Stage> ? 25 : channels_engine::most_window_taps);
}

template <class Stage, class Inner = inner_stage<Stage>>
inline constexpr bool may_go_across_channels =
    !is_ruled<Stage> && !(is_unbound<Inner> && stride_of<Inner> == 0) &&
    (!has_reach<Inner> || has_unbound_form<Inner> || is_channels_window<Inner>());

template <class Planner, class Bound, class Sink, class Source>
void plan_channel_folds(const Planner& planner, const Bound& stage, const Sink& sink, const Source& source,
                        extent<2> size) {
  const auto serve = [&](const auto& fold, const auto& to, const auto& from, extent<2> outputs) {
    planner.serve(
        channels_problem<true, std::decay_t<decltype(fold)>, std::decay_t<decltype(to)>, std::decay_t<decltype(from)>>{
            fold, to, from, outputs});
  };
  if constexpr (is_separable<Bound> && Planner::rank == 2) {
    const auto& pair = halves_of(stage);
    const margins taps = pair.reach(), halo = taps * source.dilation;
    // A small fold that merges is faster in one pass, tap by tap.
    if (is_fold_pair<Bound> ||
        (stencilkit::min(taps.width(), taps.height()) > 1 && taps.width() * taps.height() > 25)) {
      using held = typename decltype(pair.column)::scalar;
      const index_t rows = (size.height - 1) * source.stride.y + halo.height();
      const auto between = reserve_channels<held>(planner, size.width, rows, source.memory.channel_count);
      Source every_row = source;
      every_row.first_centre.y -= halo.up;
      every_row.stride.y = 1;
      serve(pair.row, between.sink, every_row, {size.width, rows});
      const border_side unread = border_mode::replicate;
      return serve(pair.column, sink,
                   channels_source<held, radius<0>>{between.sink,
                                                    {size.width, unread, unread},
                                                    {rows, unread, unread},
                                                    {0, halo.up},
                                                    {1, source.stride.y},
                                                    source.dilation},
                   size);
    }
  }
  if constexpr (!is_fold_pair<Bound>) serve(stage, sink, source, size);
  else if constexpr (Planner::rank == 1) serve(as_one_row(stage), sink, source, size);
}

// A small, centred fold runs as a window, whose loads are all in flight together. This says whether it has that radius.
template <int Radius, class Planner, class Stage, class Sink, class Scalar>
bool plan_as_channels_window(const Planner& planner, const Stage& stage, const Sink& sink,
                             const channels_source<Scalar, radius<0>>& any, extent<2> size) {
  if (!(reach_of(stage) == margins_of<radius<Radius, Radius>>()) || size_class_for<Scalar>(stage) != size_class::usual)
    return false;
  const auto window = as_window<Radius>(detail::bind<Scalar, 1>(stage, planner));
  const channels_source<Scalar, radius<Radius, Radius>> source{any.memory, any.x, any.y, any.first_centre, {}, {}};
  planner.serve(channels_problem<false, std::decay_t<decltype(window)>, Sink, std::decay_t<decltype(source)>>{
      window, sink, source, size});
  return true;
}

template <class Planner, class Input, class Sink, class Stage>
void plan_channels_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                         const Stage& stage, const output_area& area) {
  using inner = inner_stage<Stage>;
  using reach = typename std::conditional_t<is_channels_window<inner>(), inner, centre_only>::reach;
  using source_type =
      channels_source<typename Input::first_field::reader_type::scalar, typename field_reach<reach, 0>::type>;
  const source_type source{std::get<0>(input.fields).reader,
                           {input.part.width, border.left, border.right},
                           {input.part.height, border.top, border.bottom},
                           area.first_centre,
                           strides_of(stage),
                           dilation_of(stage)};
  const extent<2> size(area.width, area.height);
  if constexpr (is_channels_window<inner>()) {
    planner.serve(
        channels_problem<stride_of<Stage> != 1, inner, Sink, source_type>{inner_of(stage), sink, source, size});
  } else {
    if constexpr (stride_of<Stage> == 1 && !has_reach<Stage> && Planner::rank == 2 &&
                  sizeof(typename source_type::scalar) <= 8)
      if (plan_as_channels_window<1>(planner, stage, sink, source, size) ||
          plan_as_channels_window<2>(planner, stage, sink, source, size))
        return;
    with_bound<Input>(planner, inner_of(stage),
                      [&](const auto& bound) { plan_channel_folds(planner, bound, sink, source, size); });
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
