// These plan a whole call: its stages once, or for a number of time steps.
#pragma once

#include <stencilkit/plan/layouts.cuh>
#include <stencilkit/plan/readers.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <bool Full, fusing Fuse = fusing::anything, class Planner, class Input, class Sink, class... Stages>
void make_plan(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
               const std::tuple<const Stages&...>& stages) {
  constexpr strategy_kind forced = Planner::forced;
  static_assert(!Planner::is_cpu || Input::in_memory, "stencilkit: sk::host cannot read a texture");
  if constexpr (fields_of<Input, Sink>::any_strided) {
    plan_in_layouts<Full>(planner, input, border, sink, stages,
                          [](const auto&... rows) { make_plan<Full, Fuse>(rows...); });
  } else if constexpr (forced == strategy_kind::tensor || (forced == strategy_kind::texture && Input::in_memory)) {
    require_readable(forced, source_kind::memory);
  } else if constexpr (Input::in_memory || forced == strategy_kind::pipeline) {
    plan_stages<Full, Fuse>(planner, input, border, sink, stages);
  } else if constexpr (Input::is_plain) {
    with_reader<forced>(std::get<0>(input.fields).reader, [&](const auto& reader) {
      plan_stages<Full, Fuse>(planner, plain_input(reader, input.part), border, sink, stages);
    });
  } else {
    // Only a window reads several fields, and its engines choose between a texture and its memory themselves.
    require_readable(forced,
                     std::apply([](const auto&... each) { return most_limited_kind(each.reader...); }, input.fields));
    plan_stages<Full, Fuse>(planner, input, border, sink, stages);
  }
}

// This plans one trip from one buffer to the other, and returns how many of the `left` steps it takes.
template <class Planner, class Input, class Sink, class... Stages>
index_t plan_trip_on_rows(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                          const std::tuple<const Stages&...>& stages, index_t left) {
  using group = group_problem<true, fusing::anything, Input, Sink, Stages...>;
  constexpr bool may_fuse = !std::is_same_v<typename Planner::template shortlist_for<group>::engines, type_list<>>;
  const verdict fused = planner.offer(group{input, border, sink, stages, left});
  if (fused.is_accepted) return planner.plan.passes.end()[-1].launch.variant.steps;

  if constexpr (may_fuse && Planner::forced == strategy_kind::pipeline) {
    Planner::refuse_with(fused.why_not, group::unserved);
  } else {
    if (may_fuse) planner.plan.note_split(fused.why_not);
    else if (left > 1) planner.plan.note_split(fused.why_not != nullptr ? fused.why_not : group::unserved);
    // An engine that has declined the steps would decline the stages of one.
    make_plan<false, may_fuse ? fusing::nothing : fusing::anything>(planner, input, border, sink, stages);
  }
  return 1;
}

template <bool MayFuse, class Planner, class Input, class Sink, class... Stages>
index_t plan_one_trip(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                      const std::tuple<const Stages&...>& stages, [[maybe_unused]] index_t left) {
  using fields = fields_of<Input, Sink>;
  // The channels of a volume are planned one by one, and might not all take as many steps.
  if constexpr (!MayFuse || !may_start_fusing<Input, Stages...> ||
                (Planner::view_rank == 3 && (fields::any_count || fields::all_planar))) {
    make_plan<false>(planner, input, border, sink, stages);
    return 1;
  } else if constexpr (fields::any_strided) {
    index_t taken = 1;
    plan_in_layouts<false>(planner, input, border, sink, stages,
                           [&](const auto&... rows) { taken = plan_trip_on_rows(rows..., left); });
    return taken;
  } else {
    return plan_trip_on_rows(planner, input, border, sink, stages, left);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
