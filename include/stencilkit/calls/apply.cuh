// `apply` checks its arguments, makes a plan and runs it. `plan` stops before the last step.
#pragma once

#include <stencilkit/calls/apply_graph.cuh>
#include <stencilkit/calls/piece.cuh>
#include <stencilkit/calls/staggered_call.cuh>
#include <stencilkit/plan/make_plan.cuh>
#include <stencilkit/runtime/run_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A bit for each output that is a source too.
template <class Sources, class Outputs>
unsigned outputs_in_place(const Sources& sources, const Outputs& outputs, const output_area& area) {
  const auto written = footprints_of(outputs);
  unsigned bits = 0;
  each_field(sources, [&](const auto& src, std::size_t /*index*/) {
    for (std::size_t i = 0; i < written.size() && !src.memory.empty(); ++i)
      if (footprint(centres_in(src.memory, area)) == written[i]) bits |= 1U << i;
  });
  return bits;
}

// Under border::fixed, a field that is updated in place keeps its own ring. False if that leaves nothing to compute.
template <bool IsChain, int Rank, class Sources, class Outputs, class Stage, class Input, class Sink>
bool spare_rings_in_place(const Sources& sources, const Outputs& outputs, const Stage& first, const borders& border,
                          Input& input, Sink& sink) {
  const margins reach = input.reach_of_all(first);
  if (!(strides_of(first) == spacing{})) return true;
  const output_area area = outputs_of(Rank, input.part, reach, {}, border, false);
  const unsigned in_place = area.copies() ? outputs_in_place(sources, outputs, area) : 0;
  if (in_place + 1 == 1U << std::tuple_size_v<Outputs>) {
    if (area.computed.empty()) return false;
    input.part = without_fixed_ring(input.part, border, reach);
    sink = sink.from({area.computed.x, area.computed.y, area.computed.z});
  } else if constexpr (is_zip_sink<Sink>) {
    if (IsChain && in_place != 0)
      refuse(
          "under border::fixed, a chain updates all of dst's fields in place, or none; write the others in a call of "
          "their own");
    sink.in_place = in_place;
  }
  return true;
}

template <intent Intent, bool Full, class Functor, class Sources, class Outputs, class Executor>
static launch_plan apply_to(const Functor& functor, const Sources& sources, const Outputs& outputs,
                            const borders& border, const Executor& where) {
  using first = std::tuple_element_t<0, Sources>;
  const auto stages = tied_stages(functor);
  const field_names from{"src", std::tuple_size_v<Sources>}, to{"dst", std::tuple_size_v<Outputs>};
  if (checked_call<Full, true>(from, sources, to, outputs, border, where, stages).empty()) return {};

  if (call_observer* const observer = observer_of<Intent>(where)) {
    describe_sources(*observer, sources);
    describe_outputs(*observer, outputs);
  }

  auto input = stage_input_of(sources);
  auto sink = sink_of(outputs);
  if constexpr (std::tuple_size_v<Sources> > 1)
    if (!spare_rings_in_place<is_chain<Functor>, first::rank>(sources, outputs, std::get<0>(stages), border, input,
                                                              sink))
      return {};

  call_plan plan(where.device.model());
  make_plan<Full>(planner_for<Intent, first::rank, first::stacks>(plan, where), input, border, sink, stages);
  return run_plan<Intent>(plan, where, footprints_of(sources), footprints_of(outputs));
}

template <intent Intent, bool Full, bool IsAdapted = false, class Functor, class Sources, class Outputs, class Where>
static auto apply_typed(const Functor& functor, const Sources& sources, const Outputs& outputs, const borders& border,
                        const Where& where) {
  constexpr bool must_adapt = !IsAdapted && needs_adapting<Functor, Sources, Outputs>;
  if constexpr (runs_as_graph<Functor, Sources, must_adapt>() || graph_sources<Outputs>::any_list) {
    static_assert(!Full, "stencilkit: a graph cannot have border::full");
    return apply_graph<Intent>(functor, sources, outputs, border, where);
  } else if constexpr (must_adapt) {
    using adapted = adapter<Functor, Sources, Outputs>;
    return apply_typed<Intent, Full, true>(adapted::functor(functor), adapted::fields(sources),
                                           adapted::fields(outputs), adapted::border(border), where);
  } else if constexpr (types_fit<unwrapped<Functor>, Full>(static_cast<Sources*>(nullptr),
                                                           static_cast<Outputs*>(nullptr))) {
    probe_functor_on_host<Where, unwrapped<Functor>, Sources>();
    return with_executor(where,
                         [&](const auto& on) { return apply_to<Intent, Full>(functor, sources, outputs, border, on); });
  } else {
    return launch_plan{};
  }
}

template <intent Intent, bool Full, class Functor, class Src, class Dst, class Where>
static auto apply_checked(const Functor& functor, const Src& src, const Dst& dst, const borders& border,
                          const Where& where) {
  if constexpr ((is_staggered<Src> || is_staggered<Dst>) && is_destination<unstaggered<Dst>>) {
    static_assert(!Full, "stencilkit: staggered fields cannot have border::full");
    return apply_staggered<Intent>(functor, inputs_of(static_cast<const unstaggered<Src>&>(src)),
                                   inputs_of(static_cast<const unstaggered<Dst>&>(dst)), border, where);
  } else if constexpr (also_reduces<Dst> && !is_piece<Src>) {
    static_assert(!Full, "stencilkit: a reduction cannot have border::full");
    return reduce_in_graph<Intent>(functor, inputs_of(src), outputs_in(dst), border, where, "dst");
  } else if constexpr (!is_destination<Dst>) {
    static_assert(never<Dst>, "stencilkit: dst is a view, an mdspan, a batch, or a zip of those");
    return launch_plan{};
  } else if constexpr (is_piece<Src>) {
    static_assert(!Full, "stencilkit: a piece cannot have border::full");
    return with_piece(functor, src, border,
                      [&](const auto& placed, const auto& sources, const borders& sides, const cuboid& outputs) {
                        const auto to = inputs_of(dst);
                        const auto& first = std::get<0>(to);
                        if (outputs.empty()
                                ? !first.memory.empty()
                                : size_of_parent(first.part) != extent<3>(outputs.width, outputs.height, outputs.depth))
                          refuse("dst is ", first.size(first.part.width, first.part.height, first.part.depth),
                                 ", but the piece gives ", first.size(outputs.width, outputs.height, outputs.depth),
                                 "; sk::output_region says which");
                        return apply_typed<Intent, false>(placed, sources, to, sides, where);
                      });
  } else {
    return apply_typed<Intent, Full>(functor, inputs_of(src), inputs_of(dst), border, where);
  }
}

template <class Functor, class Sources>
auto extent_after_graph(const Functor& functor, const Sources& sources, const borders& border) {
  constexpr int rank = graph_sources<Sources>::first::rank;
  const std::tuple<> no_outputs;
  cuboid area;
  if constexpr (graph_fits<Functor, Sources, std::tuple<>>())
    area = graph_call(functor, {"src", std::tuple_size_v<Sources>}, sources, {"dst", 0}, no_outputs, border).area();
  return extent_of<rank>(area.width, area.height, area.depth);
}

template <bool Full, class Functor, int Rank>
extent<Rank> extent_after(const Functor& functor, extent<Rank> size, const borders& border) {
  const image_part all = image_part{size.width, size.height, {}, size.depth}.whole();
  if constexpr (has_graph_pieces<Functor>) {
    static_assert(!Full, "stencilkit: a graph cannot have border::full");
    return extent_after_graph(functor, std::make_tuple(input<memory_reader<int, 1>, int, Rank>{{}, {}, all}), border);
  } else {
    const image_part image =
        image_after_chain(Rank, input_of_type<pixel<int, 1>>(all), border, Full, tied_stages(functor));
    return extent_of<Rank>(image.width, image.height, image.depth);
  }
}

}  // namespace detail

/// Sets each pixel of `dst` to `functor` of the neighbourhood of the same pixel of `src`, narrowed as `saturate` does.
///
/// `functor` is a window, a fold or a chain. `src` is a view or an mdspan in any layout, a region, a batch or a
/// texture, perhaps `shifted`, a `zip` of those, or a `piece`; `dst` is a view, an mdspan, a batch or a `zip`. `where`
/// is a stream, `on(stream)` with options, or `host`. On a stream the call only enqueues work: it copies the functor,
/// and can be captured in a graph. Throws invalid_argument before anything is enqueued, and cuda_error if a launch or
/// an allocation fails.
template <class Functor, class Src, class Dst, class Where>
static auto apply(const Functor& functor, const Src& src, const Dst& dst, const borders& border, const Where& where) {
  const detail::nvtx_range range("stencilkit::apply");
  detail::apply_checked<detail::intent::run, false>(detail::taking_arrays<Src>(functor), src, dst, border, where);
}
template <class Functor, class Src, class Dst, class Where>
static auto apply(const Functor& functor, const Src& src, const Dst& dst, const full_borders& border,
                  const Where& where) {
  const detail::nvtx_range range("stencilkit::apply");
  detail::apply_checked<detail::intent::run, true>(detail::taking_arrays<Src>(functor), src, dst, border.outside,
                                                   where);
}
template <class Functor, class Src, class Dst, edge_rule Rule, class Where>
static auto apply(const Functor& functor, const Src& src, const Dst& dst, const ruled_borders<Rule>& border,
                  const Where& where) {
  stencilkit::apply(detail::under_rule(functor, border), src, dst, border.others, where);
}

// This overload only names the mistake.
template <class Functor, class Src, class Dst, class... Last, detail::if_ends_wrongly<Functor, Last...> = 0>
void apply(const Functor& /*functor*/, const Src& /*src*/, const Dst& /*dst*/, const Last&... /*last*/) {
  if constexpr (detail::is_given_fields<Dst>) detail::refuse_given<Dst>();
  else detail::refuse_ending<Last...>();
}

/// What `apply` would run with these arguments, and why. It makes the same checks, and enqueues nothing.
template <class Functor, class Src, class Dst, class Where>
static launch_plan plan(const Functor& functor, const Src& src, const Dst& dst, const borders& border,
                        const Where& where) {
  return detail::apply_checked<detail::intent::plan, false>(detail::taking_arrays<Src>(functor), src, dst, border,
                                                            where);
}
template <class Functor, class Src, class Dst, class Where>
static launch_plan plan(const Functor& functor, const Src& src, const Dst& dst, const full_borders& border,
                        const Where& where) {
  return detail::apply_checked<detail::intent::plan, true>(detail::taking_arrays<Src>(functor), src, dst,
                                                           border.outside, where);
}
template <class Functor, class Src, class Dst, edge_rule Rule, class Where>
static launch_plan plan(const Functor& functor, const Src& src, const Dst& dst, const ruled_borders<Rule>& border,
                        const Where& where) {
  return stencilkit::plan(detail::under_rule(functor, border), src, dst, border.others, where);
}

// This overload only names the mistake.
template <class Functor, class Src, class Dst, class... Last, detail::if_ends_wrongly<Functor, Last...> = 0>
launch_plan plan(const Functor& /*functor*/, const Src& /*src*/, const Dst& /*dst*/, const Last&... /*last*/) {
  detail::refuse_ending<Last...>();
  return {};
}

/// The size of dst for a whole src of `size`. It differs with the valid border, with the full one, and with a stride.
template <class Functor, int Rank>
extent<Rank> output_extent(const Functor& functor, extent<Rank> size, const borders& border) {
  return detail::extent_after<false>(functor, size, border);
}
template <class Functor, int Rank>
extent<Rank> output_extent(const Functor& functor, extent<Rank> size, const full_borders& border) {
  return detail::extent_after<true>(functor, size, border.outside);
}
template <class Functor, int Rank, edge_rule Rule>
extent<Rank> output_extent(const Functor& functor, extent<Rank> size, const ruled_borders<Rule>& border) {
  return detail::extent_after<false>(functor, size, border.others);
}

/// The same for a graph on these fields. Of the sizes that a window which upsamples can give, it is the largest.
template <class Functor, class... Fields>
auto output_extent(const Functor& functor, const zipped_fields<Fields...>& src, const borders& border) {
  return detail::extent_after_graph(functor, detail::inputs_of(src), border);
}
template <class Functor, class... Fields, edge_rule Rule>
auto output_extent(const Functor& functor, const zipped_fields<Fields...>& src, const ruled_borders<Rule>& border) {
  return stencilkit::output_extent(functor, src, border.others);
}

STENCILKIT_END_NAMESPACE
