// Time steps between two buffers, several to each pass through memory.
#pragma once

#include <stencilkit/calls/apply_graph.cuh>
#include <stencilkit/plan/make_plan.cuh>
#include <stencilkit/runtime/run_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// Fields that stay as they are during `iterate`. The functor gets a window on each, after the one that changes.
template <class... Fields>
given_fields<Fields...> given(const Fields&... fields) {
  return {{{fields...}}};
}

namespace detail {

template <class... Last>
inline constexpr bool ends_as_iterate = ends_with_border_and_where<Last...>;
template <class... Given, class... Last>
inline constexpr bool ends_as_iterate<given_fields<Given...>, Last...> = ends_with_border_and_where<Last...>;

struct iterated {
  launch_plan plan;
  bool ends_in_a = true;
};

inline void require_steps(index_t steps, const borders& border, int rank) {
  if (steps < 0) refuse("steps is ", steps, ", but may not be negative");
  if (shrinks(border, rank))
    refuse(
        "iterate cannot have border::valid, which would shrink the field at each step; border::fixed keeps its edge");
}

template <class Field>
inline constexpr bool may_take_turns = is_destination<Field>;
template <class Field>
inline constexpr bool may_take_turns<bordered_field<Field>> = may_take_turns<Field>;
template <class... Fields>
inline constexpr bool may_take_turns<zipped_fields<Fields...>> = (may_take_turns<Fields> && ...);

template <intent Intent, class Functor, class Fields, class Given, class Executor>
static iterated iterate_fields(const Functor& functor, index_t steps, const std::array<Fields, 2>& fields,
                               const Given& given, const borders& border, const Executor& where) {
  const auto stages = tied_stages(functor);
  const std::array sources{std::tuple_cat(fields[0], given), std::tuple_cat(fields[1], given)};
  using first = std::tuple_element_t<0, Fields>;
  constexpr std::size_t count = std::tuple_size_v<Fields>;

  require_steps(steps, border, first::rank);
  const bool empty =
      checked_call<false, false>({"a", count}, sources[0], {"b", count}, fields[1], border, where, stages).empty();
  checked_call<false, false>({"b", count}, sources[1], {"a", count}, fields[0], border, where, stages);

  const std::array inputs{stage_input_of(sources[0]), stage_input_of(sources[1])};
  const std::array sinks{sink_of(fields[0]), sink_of(fields[1])};
  call_plan plan(empty ? device_model{} : where.device.model());
  const auto planner = planner_for<Intent, first::rank, first::stacks>(plan, where);
  const std::size_t current = make_plan_of_steps(plan, empty ? 0 : steps, [&](std::size_t from, index_t left) {
    return plan_one_trip(planner, inputs[from], border, sinks[1 - from], stages, left);
  });
  if (call_observer* const observer = observer_of<Intent>(where)) {
    describe_sources(*observer, sources[0], steps);
    describe_outputs(*observer, fields[current], steps);
    each_field(fields[1 - current],
               [&](const auto& one, std::size_t /*index*/) { observer->overwrites(samples(one.memory)); });
  }
  return {run_plan<Intent>(plan, where, footprints_of(sources[0]), footprints_of(std::tuple_cat(fields[0], fields[1]))),
          current == 0};
}

// A step of a graph is a pass or more. Fields that have their own borders keep them as they take turns.
template <intent Intent, class Functor, class Sources, class Fields, class Executor>
static iterated iterate_graph(const Functor& functor, index_t steps, const std::array<Sources, 2>& sources,
                              const std::array<Fields, 2>& fields, const borders& border, const Executor& where) {
  using call_type = call_on_graph<Functor, Sources, Fields>;
  constexpr std::size_t count = std::tuple_size_v<Fields>;
  require_steps(steps, border, call_type::rank);
  call_type calls[] = {{functor, {"a", count}, sources[0], {"b", count}, fields[1], border},
                       {functor, {"b", count}, sources[1], {"a", count}, fields[0], border}};
  const bool empty = !calls[0].writes();
  calls[0].check_memory(where, false);
  calls[1].check_memory(where, false);

  call_plan plan(empty ? device_model{} : where.device.model());
  const auto planner = planner_for<Intent, call_type::rank, call_type::stacks>(plan, where);
  const std::size_t current = make_plan_of_steps(plan, empty ? 0 : steps, [&](std::size_t from, index_t /*left*/) {
    calls[from].plan(planner, where);
    return 1;
  });
  if (steps > 1) plan.note_split("each step of a graph has passes of its own");
  if (call_observer* const observer = observer_of<Intent>(where)) {
    calls[0].each_item([&](const auto& item) { item.describe_reads(*observer, steps); });
    calls[1 - current].each_item(
        [&](const auto& item) { item.each_written([&](const samples& result) { observer->gives(result, steps); }); });
    calls[current].each_item(
        [&](const auto& item) { item.each_written([&](const samples& other) { observer->overwrites(other); }); });
  }
  return {run_plan<Intent>(plan, where, footprints_of(sources[0]), footprints_of(std::tuple_cat(fields[0], fields[1]))),
          current == 0};
}

template <intent Intent, class Functor, class Fields, class Given, class Where>
static auto iterate_graph_typed(const Functor& functor, index_t steps, const Fields& a, const Fields& b,
                                const Given& given, const borders& border, const Where& where) {
  using sources = decltype(std::tuple_cat(a, given));
  if constexpr (graph_fits<Functor, sources, Fields>()) {
    probe_graph_on_host<Where, Functor, sources>();
    return with_executor(where, [&](const auto& on) {
      return iterate_graph<Intent>(functor, steps, std::array{std::tuple_cat(a, given), std::tuple_cat(b, given)},
                                   std::array{a, b}, border, on);
    });
  } else {
    return iterated{};
  }
}

template <intent Intent, bool IsAdapted = false, class Functor, class Fields, class Given, class Where>
static auto iterate_typed(const Functor& functor, index_t steps, const Fields& a, const Fields& b, const Given& given,
                          const borders& border, const Where& where) {
  using sources = decltype(std::tuple_cat(a, given));
  constexpr bool must_adapt = !IsAdapted && needs_adapting<Functor, sources, Fields>;
  if constexpr (runs_as_graph<Functor, sources, must_adapt>()) {
    return iterate_graph_typed<Intent>(functor, steps, a, b, given, border, where);
  } else if constexpr (must_adapt) {
    using adapted = adapter<Functor, sources, Fields>;
    return iterate_typed<Intent, true>(adapted::functor(functor), steps, adapted::fields(a), adapted::fields(b),
                                       adapted::fields(given), adapted::border(border), where);
  } else if constexpr (types_fit<unwrapped<Functor>, false>(static_cast<sources*>(nullptr),
                                                            static_cast<Fields*>(nullptr))) {
    probe_functor_on_host<Where, unwrapped<Functor>, sources>();
    return with_executor(where, [&](const auto& on) {
      return iterate_fields<Intent>(functor, steps, std::array{a, b}, given, border, on);
    });
  } else {
    return iterated{};
  }
}

template <intent Intent, class Functor, class Field, class... Given, class Where>
static auto iterate_checked(const Functor& functor, index_t steps, const Field& a, const Field& b,
                            const given_fields<Given...>& given, const borders& border, const Where& where) {
  static_assert(may_take_turns<Field>, "stencilkit: a and b are views, mdspans, batches, or zips of those");
  if constexpr (may_take_turns<Field>)
    return iterate_typed<Intent>(functor, steps, inputs_of(a), inputs_of(b), inputs_of(given.all), border, where);
  else return iterated{};
}

}  // namespace detail

/// Applies `functor` `steps` times, starting from `a`, and returns whichever of `a` and `b` then holds the result.
///
/// The result is that of single steps between the two, each narrowed to their pixel type. Which of them holds it is the
/// planner's choice, and the other holds an earlier step. No side may be `valid`. Otherwise as `apply`.
template <class Functor, class Field, class... Given, class Where>
[[nodiscard]] static auto iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                                  const given_fields<Given...>& constants, const borders& border, const Where& where) {
  const detail::nvtx_range range("stencilkit::iterate");
  return detail::iterate_checked<detail::intent::run>(functor, steps.value, a, b, constants, border, where).ends_in_a
             ? a
             : b;
}
template <class Functor, class Field, class... Given, edge_rule Rule, class Where>
[[nodiscard]] static auto iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                                  const given_fields<Given...>& constants, const ruled_borders<Rule>& border,
                                  const Where& where) {
  return stencilkit::iterate(detail::under_rule(functor, border), steps, a, b, constants, border.others, where);
}
template <class Functor, class Field, edge_rule Rule, class Where>
[[nodiscard]] static auto iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                                  const ruled_borders<Rule>& border, const Where& where) {
  return stencilkit::iterate(functor, steps, a, b, given(), border, where);
}
template <class Functor, class Field, class Where>
[[nodiscard]] static auto iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                                  const borders& border, const Where& where) {
  return stencilkit::iterate(functor, steps, a, b, given(), border, where);
}

// This overload only names the mistake.
template <class Functor, class A, class B, class... Last,
          std::enable_if_t<!std::is_same_v<A, B> || !detail::ends_as_iterate<Last...>, int> = 0>
A iterate(const Functor& /*functor*/, detail::integer /*steps*/, const A& a, const B& /*b*/, const Last&... /*last*/) {
  if constexpr (!std::is_same_v<A, B>)
    static_assert(detail::never<A>,
                  "stencilkit: iterate swaps a and b, so they need the same type, and neither is const");
  else if constexpr ((detail::is_given_fields<Last> || ...))
    static_assert(detail::never<A>, "stencilkit: iterate ends with sk::given(...), then a border, and then a stream");
  else detail::refuse_ending<Last...>();
  return a;
}

/// What `iterate` would run with these arguments, and why.
template <class Functor, class Field, class... Given, class Where>
static launch_plan plan_iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                                const given_fields<Given...>& constants, const borders& border, const Where& where) {
  return detail::iterate_checked<detail::intent::plan>(functor, steps.value, a, b, constants, border, where).plan;
}
template <class Functor, class Field, class Where>
static launch_plan plan_iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                                const borders& border, const Where& where) {
  return stencilkit::plan_iterate(functor, steps, a, b, given(), border, where);
}
template <class Functor, class Field, class... Given, edge_rule Rule, class Where>
static launch_plan plan_iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                                const given_fields<Given...>& constants, const ruled_borders<Rule>& border,
                                const Where& where) {
  return stencilkit::plan_iterate(detail::under_rule(functor, border), steps, a, b, constants, border.others, where);
}
template <class Functor, class Field, edge_rule Rule, class Where>
static launch_plan plan_iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                                const ruled_borders<Rule>& border, const Where& where) {
  return stencilkit::plan_iterate(functor, steps, a, b, given(), border, where);
}

STENCILKIT_END_NAMESPACE
