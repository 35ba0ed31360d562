// This plans a stage under border::ignore or border::extrapolate.
//
// The windows that cross no such edge are a region, which the usual engines take. Only the rest need the rule.
#pragma once

#include <stencilkit/core/edge_rules.cuh>
#include <stencilkit/memory/ruled_source.cuh>
#include <stencilkit/plan/gathered_stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <bool Full, class Planner, class Input, class Sink, class Stage>
void plan_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                const Stage& stage);

// With more taps, a thread for each output is slower than tiles for each side.
inline constexpr int most_taps_in_a_ring = 81;

// The outputs in `box` that are not in `clear`, which lies within it. Each side is a box of its own.
template <class Visit>
void for_each_side(const cuboid& box, const cuboid& clear, const Visit& visit) {
  if (clear.empty()) return visit(box);
  const index_t right = clear.x + clear.width, bottom = clear.y + clear.height, back = clear.z + clear.depth;
  for (const cuboid& side :
       {cuboid(box.face(), box.z, clear.z - box.z), cuboid(box.face(), back, box.z + box.depth - back),
        cuboid(box.x, box.y, clear.z, box.width, clear.y - box.y, clear.depth),
        cuboid(box.x, bottom, clear.z, box.width, box.y + box.height - bottom, clear.depth),
        cuboid(box.x, clear.y, clear.z, clear.x - box.x, clear.height, clear.depth),
        cuboid(right, clear.y, clear.z, box.x + box.width - right, clear.height, clear.depth)})
    if (!side.empty()) visit(side);
}

// One launch takes the four sides in the slices of `clear`.
template <class Planner, class Stage, class Sink, class Sources>
void plan_ring(const Planner& planner, const cuboid& box, const cuboid& clear, spacing dilation, const Stage& stage,
               const Sink& sink, const Sources& sources) {
  const auto add = [&](const cuboid& slices, rect hole) {
    const point corner(slices.x, slices.y, slices.z);
    const remainder_2d<index_t> cells{slices.width, slices.height, hole.x, hole.y, hole.width, hole.height};
    if (cells.size() == 0) return;
    planner.for_planes(slices.depth)
        .serve(gather_problem_of<true>(cells, dilation, stage, sink.from(corner), moved_to(sources, corner)));
  };
  if (clear.empty()) return add(box, {});
  for_each_side(box, {box.face(), clear.z, clear.depth}, [&](const cuboid& slices) { add(slices, {}); });
  add({box.face(), clear.z, clear.depth}, {clear.x - box.x, clear.y - box.y, clear.width, clear.height});
}

template <bool IsSpaced, class Planner, class Bound, class Sink, class Source>
void plan_ring_of_fold(const Planner& planner, const cuboid& box, const cuboid& clear, spacing dilation,
                       const Bound& stage, const Sink& sink, const Source& source) {
  if constexpr (!IsSpaced && !Planner::has_shape)
    if (index_t{source.halo.width()} * source.halo.height() > most_taps_in_a_ring)
      return for_each_side(box, clear, [&](const cuboid& side) {
        const point corner(side.x, side.y, side.z);
        plan_fold_in_tiles(planner.after_texture().for_planes(side.depth), stage,
                           moved_to(list_of(source), corner).first, sink.from(corner), {side.width, side.height});
      });
  plan_ring(planner, box, clear, dilation, stage, sink, list_of(source));
}

template <class Input, class Planner, class Stage, edge_rule Rule, class Sink, class Sources>
void plan_edges(const Planner& planner, const cuboid& box, const cuboid& clear, const ruled_stage<Stage, Rule>& ruled,
                margins sides, const Sink& sink, const Sources& sources) {
  using inner = inner_stage<Stage>;
  constexpr bool is_spaced = stride_of<Stage> != 1;
  const spacing dilation = dilation_of(ruled);
  if constexpr (Rule == edge_rule::ignore) {
    static_assert(!Input::has_shifts, "stencilkit: border::ignore takes no shifted field");
    const auto fold = as_fold(inner_of(ruled));
    const ignoring_source<decltype(zip_sources(sources))> source{zip_sources(sources), sides};
    with_bound<Input>(planner, fold, [&](const auto& bound) {
      using counted = typename decltype(source)::scalar;
      plan_ring_of_fold<is_spaced>(
          planner, box, clear, dilation,
          with_gaps<counted, is_weighted_mean<std::decay_t<decltype(fold)>>>(bound, counted_gaps{}), sink, source);
    });
  } else {
    using parameter = std::conditional_t<Input::count == 1, scalar_of<typename pixel_parameter<inner, 0>::type>, void>;
    const auto lines = unpack(sources, [&](const auto&... each) {
      return list_of(extrapolating_source<std::decay_t<decltype(each)>, parameter>{each, sides}...);
    });
    if constexpr (gathers_as_window<Input, inner>)
      plan_ring(planner, box, clear, dilation, inner_of(ruled), sink, lines);
    else
      with_bound<Input, false>(planner, inner_of(ruled), [&](const auto& bound) {
        plan_ring_of_fold<is_spaced>(planner, box, clear, dilation, bound, sink, zip_sources(lines));
      });
  }
}

template <class Planner, class Input, class Sink, class Stage, edge_rule Rule>
void plan_ruled_stage(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                      const ruled_stage<Stage, Rule>& ruled, const output_area& area) {
  // A side that has become valid or fixed since, as inside a piece's whole, follows no rule.
  const margins sides = where_mode_is(border_mode::replicate, border, ruled.sides);
  if constexpr (std::is_base_of_v<stage_with_gaps, inner_stage<Stage>>) {
    static_assert(
        Rule == edge_rule::ignore,
        "stencilkit: no line goes through a gap, so sk::skipping takes border::ignore but not border::extrapolate");
    plan_stage<false>(planner, input, with_sides(border, sides, inner_of(ruled).mark), sink, ruled.stage);
  } else {
    const spacing stride = strides_of(ruled);
    const auto sources = gather_sources<Planner>(input, border, area.first_centre, ruled);
    add_kept_outputs(planner, area, sink, sources);
    if (area.computed.empty()) return;

    const margins crossing = on_sides(sides, input.reach_of_all(ruled));
    const cuboid clear =
        clip(outputs_centred_in(inset(input.part.whole().asked, crossing), area.first_centre, stride), area.computed);
    if (!clear.empty()) {
      Input region = input;
      region.part.asked = centres_of(clear, area.first_centre, stride);
      plan_stage<false>(planner, region, border, sink.from({clear.x, clear.y, clear.z}), ruled.stage);
    }
    plan_edges<Input>(planner, area.computed, clear, ruled, sides, sink, sources);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
