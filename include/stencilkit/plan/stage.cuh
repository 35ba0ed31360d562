// This turns one stage, on any fields, into the problem that the engines solve.
#pragma once

#include <stencilkit/core/asking.cuh>
#include <stencilkit/plan/channels_stage.cuh>
#include <stencilkit/plan/volume_stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The engines for windows take such a stage as it is. A built-in that outgrows the registers is faster as a fold.
template <bool Full, class Options, class Stage, class Reader, class Sink>
constexpr bool is_plain_window() {
  if constexpr (!has_reach<Stage> || Full || stride_of<Stage> != 1 || !has_narrow_scalars<Reader, Sink>) {
    return false;
  } else if constexpr (!has_unbound_form<Stage>) {
    return true;
  } else {
    constexpr window_traits traits =
        traits_of_window<Options::rank, Stage, Sink, image_source<Reader, typename Stage::reach>>();
    return window_tuning::fits_registers(traits) &&
           (Options::rank == 1 || !Options::automatic || window_tuning::suits_separable_patch(traits));
  }
}

template <bool Full, class Planner, class Input, class Sink, class Stage>
void plan_image_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                      const Stage& stage, const output_area& area) {
  using reader = typename Input::first_field::reader_type;
  constexpr bool has_one_field = Input::is_plain && !is_zip_sink<Sink>;
  if (has_one_field && reader::channels != Sink::channels && !reduces<Sink> && area.copies())
    refuse("border::fixed copies pixels, but src has ", reader::channels, " channels and dst has ", Sink::channels);
  if constexpr (!has_one_field || is_plain_window<Full, typename Planner::options, Stage, reader, Sink>()) {
    const auto sources = image_sources<Stage>(input, border, area.first_centre);
    if constexpr (!has_one_field) require_copies_fit(area, sink, sources);
    planner.serve(window_problem_of<Planner::rank>(area, stage, sink, sources));
  } else {
    plan_bound_stage<Full>(planner, stage, input.first_image(border), area, sink);
  }
}

template <bool Full, class Planner, class Input, class Sink, class Stage>
void plan_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                const Stage& stage) {
  using reader = typename Input::first_field::reader_type;
  using inner = inner_stage<Stage>;
  if constexpr (may_be_a_window<Stage>)
    if (stage.try_as_window([&](const auto& window) { plan_stage<Full>(planner, input, border, sink, window); }))
      return;
  if constexpr (std::is_base_of_v<unbound_volume_stage, inner>) {
    plan_volume_stage<Full>(planner, input, border, sink, parts_for<typename reader::scalar>(stage));
  } else {
    const output_area area =
        outputs_of(Planner::view_rank, input.part, input.reach_of_all(stage), strides_of(stage), border, Full);
    if (area.empty()) return;
    if constexpr (has_reach<inner>) planner.template require_runnable<typename Input::template call_of<inner>>();

    if constexpr (declared_channels<reader> == any_channels) {
      plan_channels_stage(planner.for_planes(area.depth), input, border, sink, stage, area);
    } else if constexpr (is_ruled<Stage>) {
      plan_ruled_stage(planner, input, border, sink, stage, area);
    } else if constexpr (Input::is_plain && !std::is_void_v<typename engine_asked_by<Stage>::type>) {
      plan_bound_stage<Full, typename engine_asked_by<Stage>::type>(planner.for_planes(area.depth), stage.stage,
                                                                    input.first_image(border), area, sink);
    } else if constexpr (is_gathered<Input, Sink, Stage>) {
      plan_gathered_stage<Full>(planner, input, border, sink, stage, area);
    } else if constexpr (couples_slices<Planner, Input, Stage>) {
      const auto sources = volume_sources<Stage, Full>(input, border, area.first_centre);
      require_copies_fit(area, sink, sources);
      planner.serve(window_3d_problem{area, stage, sink, sources});
    } else {
      plan_image_stage<Full>(planner.for_planes(area.depth), input, border, sink, stage, area);
    }
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
