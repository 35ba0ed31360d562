// This plans a stage for volumes as the stages for images that it is made of.
#pragma once

#include <stencilkit/plan/ruled_stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Wrapper, class Stage>
auto round_each_part(const Wrapper& wrapper, const xz_stage<Stage>& xz) {
  return xz_stage<decltype(wrapper.around(xz.stage))>{{}, wrapper.swap_yz().around(xz.stage)};
}
template <class Wrapper, class Slices, class Depth>
auto round_each_part(const Wrapper& wrapper, const separable_volume<Slices, Depth>& filter) {
  if constexpr (is_ruled<Wrapper>)
    static_assert(Wrapper::rule == edge_rule::ignore || is_linear<inner_stage<Slices>>,
                  "stencilkit: of the built-ins for volumes, only the weighted sums and box take border::extrapolate");
  return separable_volume<decltype(wrapper.around(filter.slices)), decltype(wrapper.around(filter.depth.stage))>{
      {},
      wrapper.in_slices().around(filter.slices),
      round_each_part(wrapper.across_slices(), filter.depth),
      filter.gain};
}

// The wrappers move inside, to the parts that run.
template <class Scalar, class Stage>
auto parts_for(const Stage& stage) {
  if constexpr (is_wrapper<Stage>) return round_each_part(stage, parts_for<Scalar>(stage.stage));
  else return stage.template for_pixels<Scalar>();
}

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
  const spacing in_slices = strides_of(filter.slices),
                stride{in_slices.x, in_slices.y, strides_of(filter.depth.stage).y};
  const output_area area = outputs_of(3, input.part, filter.reach(), stride, border, Full);
  if constexpr (!Full) {
    const spaced_stage<centre_only> centres{{}, stride, {}};
    add_kept_outputs(planner, area, sink, gather_sources<Planner>(input, border, area.first_centre, centres));
  }
  if (area.computed.empty()) return;

  // No window of this region crosses a fixed side.
  const cuboid asked = Full ? input.part.asked : centres_of(area.computed, area.first_centre, stride);
  borders inner = border;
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
  every_slice.part.asked = {asked.face(), 0, input.part.depth};
  const output_area flat = outputs_of(3, every_slice.part, reach_of(filter.slices), in_slices, inner, Full);
  const auto scratch = planner.for_planes(flat.depth)
                           .template reserve_image<scalar_of<between>, channels_of<between>>(flat.width, flat.height);
  plan_stage<Full>(planner, every_slice, inner, scratch.sink, filter.slices);
  const cuboid columns(0, 0, asked.z, flat.width, flat.height, asked.depth);
  plan_stage<Full>(planner, plain_input(scratch.reader(), {flat.width, flat.height, columns, flat.depth}), inner,
                   sink.from({area.computed.x, area.computed.y, area.computed.z}), filter.depth);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
