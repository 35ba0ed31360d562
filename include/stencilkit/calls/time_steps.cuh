// These check the arguments of `iterate`, plan its trips between the two buffers, and run them.
#pragma once

#include <stencilkit/calls/apply_graph.cuh>
#include <stencilkit/calls/field_steps.cuh>
#include <stencilkit/plan/make_plan.cuh>
#include <stencilkit/plan/steps_plan.cuh>
#include <stencilkit/runtime/run_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct iterated {
  launch_plan plan;
  bool ends_in_a = true;
};

inline void require_steps(const char* name, index_t steps, const borders& border, int rank) {
  if (steps < 0) refuse(name, " is ", steps, ", but may not be negative");
  if (shrinks(border, rank))
    refuse(
        "iterate cannot have border::valid, which would shrink the field at each step; border::fixed keeps its edge");
}

template <class Functor>
auto after_steps(const Functor& functor, index_t steps) {
  return in_frame(functor, later_frame{{}, steps});
}
template <class Functor>
using in_later_step = decltype(after_steps(std::declval<const Functor&>(), 0));

// A trip goes to the engines for field steps first. Else other(planner, functor, start, may_fuse) plans it, and gives
// its steps.
// describe(observer, result) tells an observer of the buffers.
template <intent Intent, bool IsGraph, class Functor, class Fields, class Given, class Executor, class Other,
          class Describe>
static iterated run_steps(const Functor& functor, index_t steps, const std::array<Fields, 2>& fields,
                          const Given& given, const borders& border, const Executor& where, bool empty,
                          const Other& other, const Describe& describe) {
  using first = std::tuple_element_t<0, Fields>;
  using later = in_later_step<Functor>;
  const auto plan_trip = [&](call_plan& plan, const trip_start& start) {
    const auto planner = planner_for<Intent, first::rank, first::stacks>(plan, where);
    const later now = after_steps(functor, start.done);
    if constexpr (!Executor::is_cpu && is_field_step<later, Fields, Given>()) {
      constexpr bool is_joined = IsGraph || std::tuple_size_v<Fields> > 1;
      using steps_type = field_steps<is_joined, later, Fields, Given>;
      constexpr bool may_join = steps_type::template may_join<std::decay_t<decltype(planner)>>();
      const steps_type problem(now, fields[start.from], fields[1 - start.from], given, border);
      trip planned;
      const bool is_heavy = start.left > 1 && problem.template is_heavy<std::decay_t<decltype(planner)>>();
      const verdict answer = problem.offer(planner, fixed_steps{start.left}, planned, is_heavy);
      if (answer.is_accepted) return planned;
      if (is_heavy) plan.note_split("the functor is so heavy that fused steps would be slower");
      if ((is_joined || may_join) && start.left > 1 && answer.why_not != nullptr) plan.note_split(answer.why_not);
      return trip{
          other(planner, now, {start.from, start.done, is_heavy ? 1 : start.left}, std::bool_constant<!may_join>{})};
    } else {
      return trip{other(planner, now, start, std::true_type{})};
    }
  };

  const steps_plan<!std::is_same_v<later, Functor>, decltype(plan_trip)> plan(
      empty ? device_model{} : where.device.model(), empty ? 0 : steps, plan_trip);
  if (call_observer* const observer = observer_of<Intent>(where)) describe(*observer, plan.result());
  return {run_plan<Intent>(plan, where, footprints_of(std::tuple_cat(fields[0], given)),
                           footprints_of(std::tuple_cat(fields[0], fields[1]))),
          plan.result() == 0};
}

// This returns whether there is nothing to compute.
template <class Stages, class Fields, class Given, class Executor>
static bool check_turns(const Stages& stages, const std::array<Fields, 2>& fields, const Given& given,
                        const borders& border, const Executor& where) {
  const field_names names[] = {{"a", std::tuple_size_v<Fields>}, {"b", std::tuple_size_v<Fields>}};
  bool empty = false;
  for (const std::size_t from : {0, 1})
    empty = checked_call<false, false>(names[from], std::tuple_cat(fields[from], given), names[1 - from],
                                       fields[1 - from], border, where, stages)
                .empty();
  return empty;
}

template <class Fields, class Given>
void describe_turns(call_observer& observer, const std::array<Fields, 2>& fields, const Given& given, index_t steps,
                    std::size_t result) {
  describe_sources(observer, std::tuple_cat(fields[0], given), steps);
  describe_outputs(observer, fields[result], steps);
  each_field(fields[1 - result],
             [&](const auto& one, std::size_t /*index*/) { observer.overwrites(samples(one.memory)); });
}

template <intent Intent, class Functor, class Fields, class Given, class Executor>
static iterated iterate_fields(const Functor& functor, index_t steps, const std::array<Fields, 2>& fields,
                               const Given& given, const borders& border, const Executor& where) {
  require_steps("steps", steps, border, std::tuple_element_t<0, Fields>::rank);
  const bool empty = check_turns(tied_stages(functor), fields, given, border, where);
  const auto plan_chain = [&](const auto& planner, const auto& now, const trip_start& start, auto may_fuse) {
    return plan_one_trip<decltype(may_fuse)::value>(planner, stage_input_of(std::tuple_cat(fields[start.from], given)),
                                                    border, sink_of(fields[1 - start.from]), tied_stages(now),
                                                    start.left);
  };
  return run_steps<Intent, false>(
      functor, steps, fields, given, border, where, empty, plan_chain,
      [&](call_observer& observer, std::size_t result) { describe_turns(observer, fields, given, steps, result); });
}

template <class Given, class Functor>
auto seeing(const Functor& functor) {
  if constexpr (std::tuple_size_v<Given> == 0) return functor;
  else return seeing_given<std::tuple_size_v<Given>, Functor>{{}, functor};
}
template <class Functor, class Given>
using step_graph = decltype(seeing<Given>(std::declval<const in_later_step<Functor>&>()));

// Fields that have their own borders keep them as they take turns.
template <intent Intent, class Functor, class Fields, class Given, class Executor>
static iterated iterate_graph(const Functor& functor, index_t steps, const std::array<Fields, 2>& fields,
                              const Given& given, const borders& border, const Executor& where) {
  const std::array sources{std::tuple_cat(fields[0], given), std::tuple_cat(fields[1], given)};
  using call_type = call_on_graph<step_graph<Functor, Given>, typename decltype(sources)::value_type, Fields>;
  require_steps("steps", steps, border, call_type::rank);
  const field_names names[] = {{"a", std::tuple_size_v<Fields>}, {"b", std::tuple_size_v<Fields>}};
  const auto call_from = [&](std::size_t from, const step_graph<Functor, Given>& graph) {
    return call_type(graph, names[from], sources[from], names[1 - from], fields[1 - from], border);
  };
  const auto first_step = seeing<Given>(after_steps(functor, 0));
  call_type calls[] = {call_from(0, first_step), call_from(1, first_step)};
  calls[0].check_memory(where, false);
  calls[1].check_memory(where, false);

  const auto plan_graph = [&](const auto& planner, const auto& now, const trip_start& start, bool /*may_fuse*/) {
    const auto graph = seeing<Given>(now);
    call_from(start.from, graph).plan(planner, where);
    if (start.left > 1) planner.plan.note_split("each step of a graph has passes of its own");
    return 1;
  };
  const auto describe = [&](call_observer& observer, std::size_t result) {
    calls[0].each_item([&](const auto& item) { item.describe_reads(observer, steps); });
    calls[1 - result].each_item(
        [&](const auto& item) { item.each_written([&](const samples& last) { observer.gives(last, steps); }); });
    calls[result].each_item(
        [&](const auto& item) { item.each_written([&](const samples& other) { observer.overwrites(other); }); });
  };
  return run_steps<Intent, true>(functor, steps, fields, given, border, where, !calls[0].writes(), plan_graph,
                                 describe);
}

template <intent Intent, class Functor, class Test, bool SkipsRest, class Fields, class Given, class Executor>
static iterated iterate_until(const Functor& functor, const until_rule<Test, SkipsRest>& rule,
                              const std::array<Fields, 2>& fields, const Given& given, const borders& border,
                              const Executor& where) {
  using first = std::tuple_element_t<0, Fields>;
  require_steps("at_most", rule.at_most, border, first::rank);
  const auto all = std::tuple_cat(fields[0], given, fields[1]);
  const auto stages = tied_stages(functor);
  check_turns(std::tie(std::get<0>(stages)), fields, given,
              pixels_in<std::decay_t<decltype(all)>>::any_own_border ? borders{} : border, where);
  each_field(all, [&](const auto& one, std::size_t /*index*/) {
    using kind = std::decay_t<decltype(one)>;
    if constexpr (has_own_border<kind>) require_outside_only("a field", one.border);
    if (has_own_border<kind> || is_chain<Functor> || pixels_in<std::decay_t<decltype(all)>>::any_own_border)
      require_constants_fit<typename kind::element>(border_of(one, border));
  });

  const view<index_t, 1> outcome(reinterpret_cast<index_t*>(rule.outcome),
                                 rule.outcome == nullptr ? 0 : sizeof(iterate_outcome) / sizeof(index_t));
  require_well_formed("the outcome", outcome);
  if (overlap(footprints_of(all), footprint(outcome))) refuse("the outcome lies in one of the fields");
  if (!outcome.empty()) where.device.require_reachable("the outcome", rule.outcome);

  call_plan plan(where.device.model());
  const auto planner = planner_for<Intent, first::rank, first::stacks>(plan, where);
  const auto test = callable_on(rule.test, where);
  trip planned;
  const verdict answer =
      field_steps<false, Functor, Fields, Given>(functor, fields[0], fields[1], given, border)
          .offer(planner, until_rule<std::decay_t<decltype(test)>, SkipsRest>{test, rule.at_most, rule.outcome},
                 planned);
  if (!answer.is_accepted)
    refuse("until cannot serve: ", answer.why_not != nullptr ? answer.why_not : "it takes no strategy and no grid");
  if (call_observer* const observer = observer_of<Intent>(where)) {
    describe_turns(*observer, fields, given, 1, 0);
    if (!outcome.empty()) observer->overwrites(samples(outcome));
  }
  const auto written = std::tuple_cat(fields[0], fields[1], inputs_of(outcome));
  return {run_plan<Intent>(plan, where, footprints_of(all), footprints_of(written))};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
