// A stage that leaves out NaN, or a value that stands for no data.
#pragma once

#include <stencilkit/core/by_slices.cuh>
#include <stencilkit/core/gaps.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Stage>
struct skipping_stage : holding_stage<stage_with_gaps, Stage> {
  static constexpr auto stride = declared_stride<Stage>;

  int least_count;
  bool names_axes;

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    require_constant_fits<Scalar, Channels>("the value to skip", this->mark);
    return with_gaps<Scalar, is_weighted_mean<Stage>>(
        detail::bind<Scalar, Channels, SizeClass>(this->stage, tables),
        marked_gaps<Scalar>{widen(this->mark.template value<Scalar>(0)), least_count});
  }
};

template <class Stage, int Field>
struct pixel_parameter<skipping_stage<Stage>, Field> : pixel_parameter<Stage, Field> {};

}  // namespace detail

/// `stage` without the pixels that equal `value`, which may be NaN. Where fewer than `least_count` taps remain, the
/// output is `value`. A mean or a Gaussian is that of the taps that remain.
template <class T, class Stage>
auto skipping(T value, const Stage& stage, detail::integer least_count = 1) {
  using namespace detail;
  static_assert(is_scalar<T> && is_stage<Stage>, "stencilkit: sk::skipping takes a number, and then one stage");
  static_assert(!reaches_along_z<inner_stage<Stage>>,
                "stencilkit: sk::skipping takes a stage for images; sk::along_z and sk::by_slices go round it");
  if constexpr (is_wrapper<Stage>) {
    return stage.around(skipping(value, stage.stage, least_count));
  } else {
    const margins reach = reach_of(stage);
    const int taps = reach.width() * reach.height();
    if (least_count.value < 1 || least_count.value > taps)
      refuse("the least count is ", least_count.value, ", but must be from 1 to the stage's ", taps, " taps");
    const auto fold = as_fold(stage);
    return skipping_stage<std::decay_t<decltype(fold)>>{
        {{{}, border::constant(value)}, fold}, static_cast<int>(least_count.value), names_its_axes(stage)};
  }
}

STENCILKIT_END_NAMESPACE
