// This turns one stage, on any fields, into the problem that the engines solve.
#pragma once

#include <stencilkit/engines/common/sources.cuh>
#include <stencilkit/plan/bound_stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <bool Full, class Planner, class Input, class Sink, class Stage>
void plan_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                const Stage& stage);

// With y and z swapped, the x-z planes are a stack of images like any other.
template <bool Full, class Planner, class Input, class Sink, class Stage>
void plan_volume_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                       const xz_stage<Stage>& xz) {
  auto reader = std::get<0>(input.fields).reader;
  std::swap(reader.pitch, reader.plane_pitch);
  const image_part& part = input.part;
  const cuboid& asked = part.asked;
  const image_part turned{
      part.width, part.depth, {asked.x, asked.z, asked.y, asked.width, asked.depth, asked.height}, part.height};
  plan_stage<Full>(planner, plain_input(reader, turned), border.y(border.front, border.back), sink.swap_yz(), xz.stage);
}

// The slices are filtered into scratch, and then that is filtered along z.
template <bool Full, class Planner, class Input, class Sink, class Slices, class Depth>
void plan_volume_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                       const separable_volume<Slices, Depth>& filter) {
  using between = typename Input::template output_of<Slices>;
  const output_area area = outputs_of(3, input.part, filter.reach(), 1, border, Full);
  if (area.copies()) add_shell_copy(planner, area, sink, volume_sources<centre_only>(input, border, area.first_centre));
  if (area.computed.empty()) return;

  borders inner = border;
  for (border_side* side : {&inner.left, &inner.right, &inner.top, &inner.bottom, &inner.front, &inner.back})
    if (side->mode() == border_mode::fixed) *side = border_mode::valid;
  // A constant in front or behind has to pass through the filter of the slices too.
  for (border_side* side : {&inner.front, &inner.back}) {
    if (side->mode() != border_mode::constant) continue;
    between filtered{};
    for (int c = 0; c < channels_of<between>; ++c) {
      const auto constant = widen(side->value<scalar_of<typename Input::first_field::value>>(c));
      filtered[c] = static_cast<scalar_of<between>>(filter.gain * static_cast<long double>(constant));
    }
    *side = border_side(filtered);
  }

  Input every_slice = input;
  every_slice.part.asked = {input.part.asked.face(), 0, input.part.depth};
  const output_area flat = outputs_of(3, every_slice.part, reach_of(filter.slices), 1, inner, Full);
  const auto scratch = planner.for_planes(flat.depth)
                           .template reserve_image<scalar_of<between>, channels_of<between>>(flat.width, flat.height);
  plan_stage<Full>(planner, every_slice, inner, scratch.sink, filter.slices);
  const cuboid columns(0, 0, input.part.asked.z, flat.width, flat.height, input.part.asked.depth);
  plan_stage<Full>(planner, plain_input(scratch.reader(), {flat.width, flat.height, columns, flat.depth}), inner,
                   sink.from({area.computed.x, area.computed.y, area.computed.z}), filter.depth);
}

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

template <class Sink, class First, class... Rest>
void require_copies_fit(const output_area& area, const Sink& sink, const list<First, Rest...>& /*sources*/) {
  if (area.copies() && !can_copy<First, Rest...>(sink))
    refuse("border::fixed copies each field of dst from the same field of src, which needs as many channels");
}

template <bool Full, class Planner, class Input, class Sink, class Stage>
void plan_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                const Stage& stage) {
  using reader = typename Input::first_field::reader_type;
  if constexpr (std::is_base_of_v<unbound_volume_stage, Stage>) {
    plan_volume_stage<Full>(planner, input, border, sink, stage.template for_pixels<typename reader::scalar>());
  } else {
    const output_area area =
        outputs_of(Planner::view_rank, input.part, input.reach_of_all(stage), stride_of<Stage>, border, Full);
    if (area.empty()) return;
    if constexpr (has_reach<Stage>) planner.template require_runnable<typename Input::template call_of<Stage>>();
    constexpr bool has_one_field = Input::is_plain && !is_zip_sink<Sink>;

    if constexpr (couples_slices<Planner, Input, Stage>) {
      const auto sources = volume_sources<Stage, Full>(input, border, area.first_centre);
      require_copies_fit(area, sink, sources);
      planner.serve(window_3d_problem{area, stage, sink, sources});
    } else {
      if (has_one_field && reader::channels != Sink::channels && !reduces<Sink> && area.copies())
        refuse("border::fixed copies pixels, but src has ", reader::channels, " channels and dst has ", Sink::channels);
      if constexpr (!has_one_field || is_plain_window<Full, typename Planner::options, Stage, reader, Sink>()) {
        const auto sources = image_sources<Stage>(input, border, area.first_centre);
        if constexpr (!has_one_field) require_copies_fit(area, sink, sources);
        planner.for_planes(area.depth).serve(window_problem_of<Planner::rank>(area, stage, sink, sources));
      } else {
        plan_bound_stage<Full>(planner.for_planes(area.depth), stage, input.first_image(border), area, sink);
      }
    }
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
