// Time steps between two buffers, several to each pass through memory.
#pragma once

#include <stencilkit/calls/time_steps.cuh>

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

template <class Field>
inline constexpr bool may_take_turns = is_destination<Field>;
template <class Field>
inline constexpr bool may_take_turns<bordered_field<Field>> = may_take_turns<Field>;
template <class... Fields>
inline constexpr bool may_take_turns<zipped_fields<Fields...>> = (may_take_turns<Fields> && ...);

template <class Field, std::size_t Count>
inline constexpr bool may_take_turns<field_array<Field, Count>> = may_take_turns<Field>;

template <intent Intent, class Functor, class Rule, class Fields, class Given, class Where>
static auto iterate_until_typed(const Functor& functor, const Rule& rule, const Fields& a, const Fields& b,
                                const Given& given, const borders& border, const Where& where) {
  using sources = decltype(std::tuple_cat(a, given));
  using first_stage = typename chain_traits<Functor>::first;
  if constexpr (!types_fit<inner_stage<first_stage>, false>(static_cast<sources*>(nullptr),
                                                            static_cast<Fields*>(nullptr))) {
    return iterated{};
  } else if constexpr (!is_field_step<Functor, Fields, Given>()) {
    static_assert(never<Functor>,
                  "stencilkit: until takes views or batches, and a window, or a chain of windows that each give the "
                  "fields back in their own types");
    return iterated{};
  } else {
    using value = widened<typename std::tuple_element_t<0, Fields>::as_field::reader_type::scalar>;
    probe_functor_on_host<Where, first_stage, sources>();
    probe_call_on_host<Where, decltype(rule.test), value, value>();
    return with_executor(where, [&](const auto& on) {
      return iterate_until<Intent>(functor, rule, std::array{a, b}, given, border, on);
    });
  }
}

template <intent Intent, class Functor, class Fields, class Given, class Where>
static auto iterate_graph_typed(const Functor& functor, index_t steps, const Fields& a, const Fields& b,
                                const Given& given, const borders& border, const Where& where) {
  using sources = decltype(std::tuple_cat(a, given));
  if constexpr (graph_fits<step_graph<Functor, Given>, sources, Fields>()) {
    probe_graph_on_host<Where, step_graph<Functor, Given>, sources>();
    return with_executor(where, [&](const auto& on) {
      return iterate_graph<Intent>(functor, steps, std::array{a, b}, given, border, on);
    });
  } else {
    return iterated{};
  }
}

template <intent Intent, bool IsAdapted = false, class Functor, class Steps, class Fields, class Given, class Where>
static auto iterate_typed(const Functor& functor, const Steps& steps, const Fields& a, const Fields& b,
                          const Given& given, const borders& border, const Where& where) {
  using sources = decltype(std::tuple_cat(a, given));
  constexpr bool must_adapt = !IsAdapted && needs_adapting<Functor, sources, Fields>;
  if constexpr (!is_until<Steps> && runs_as_graph<Functor, sources, must_adapt, typename pixels_in<Given>::type>()) {
    return iterate_graph_typed<Intent>(functor, integer(steps).value, a, b, given, border, where);
  } else if constexpr (must_adapt) {
    using adapted = adapter<Functor, sources, Fields>;
    return iterate_typed<Intent, true>(adapted::functor(functor), steps, adapted::fields(a), adapted::fields(b),
                                       adapted::fields(given), adapted::border(border), where);
  } else if constexpr (is_until<Steps>) {
    return iterate_until_typed<Intent>(functor, steps, a, b, given, border, where);
  } else if constexpr (types_fit<unwrapped<Functor>, false>(static_cast<sources*>(nullptr),
                                                            static_cast<Fields*>(nullptr))) {
    probe_functor_on_host<Where, unwrapped<Functor>, sources>();
    return with_executor(where, [&](const auto& on) {
      return iterate_fields<Intent>(functor, integer(steps).value, std::array{a, b}, given, border, on);
    });
  } else {
    return iterated{};
  }
}

template <intent Intent, class Functor, class Steps, class Field, class... Given, class Where>
static auto iterate_checked(const Functor& functor, const Steps& steps, const Field& a, const Field& b,
                            const given_fields<Given...>& given, const borders& border, const Where& where) {
  constexpr bool has_steps = is_until<Steps> || std::is_convertible_v<Steps, integer>;
  static_assert(has_steps, "stencilkit: the steps are an integer, sk::until(...) or sk::until_unchanged(...)");
  static_assert(may_take_turns<Field>, "stencilkit: a and b are views, mdspans, batches, or zips of those");
  if constexpr (may_take_turns<Field> && has_steps)
    return iterate_typed<Intent>(taking_arrays<zipped_fields<Field, Given...>>(functor), steps, inputs_of(a),
                                 inputs_of(b), inputs_of(given.all), border, where);
  else return iterated{};
}

}  // namespace detail

/// Applies `functor` `steps` times, starting from `a`, and returns whichever of `a` and `b` then holds the result.
///
/// The result is that of single steps between the two, each narrowed to their pixel type. Which of them holds it is the
/// planner's choice, and the other holds an earlier step. No side may be `valid`. Otherwise as `apply`.
///
/// `steps` is a number, `until(...)` or `until_unchanged(...)`. With those two the result is in `a`.
template <class Functor, class Steps, class Field, class... Given, class Where>
[[nodiscard]] static auto iterate(const Functor& functor, Steps steps, const Field& a, const Field& b,
                                  const given_fields<Given...>& constants, const borders& border, const Where& where) {
  const detail::nvtx_range range("stencilkit::iterate");
  return detail::iterate_checked<detail::intent::run>(functor, steps, a, b, constants, border, where).ends_in_a ? a : b;
}
template <class Functor, class Steps, class Field, class... Given, edge_rule Rule, class Where>
[[nodiscard]] static auto iterate(const Functor& functor, Steps steps, const Field& a, const Field& b,
                                  const given_fields<Given...>& constants, const ruled_borders<Rule>& border,
                                  const Where& where) {
  return stencilkit::iterate(detail::under_rule(functor, border), steps, a, b, constants, border.others, where);
}
template <class Functor, class Steps, class Field, edge_rule Rule, class Where>
[[nodiscard]] static auto iterate(const Functor& functor, Steps steps, const Field& a, const Field& b,
                                  const ruled_borders<Rule>& border, const Where& where) {
  return stencilkit::iterate(functor, steps, a, b, given(), border, where);
}
template <class Functor, class Steps, class Field, class Where>
[[nodiscard]] static auto iterate(const Functor& functor, Steps steps, const Field& a, const Field& b,
                                  const borders& border, const Where& where) {
  return stencilkit::iterate(functor, steps, a, b, given(), border, where);
}

// This overload only names the mistake.
template <class Functor, class Steps, class A, class B, class... Last,
          std::enable_if_t<!std::is_same_v<A, B> || !detail::ends_as_iterate<Last...>, int> = 0>
A iterate(const Functor& /*functor*/, Steps /*steps*/, const A& a, const B& /*b*/, const Last&... /*last*/) {
  if constexpr (!std::is_same_v<A, B>)
    static_assert(detail::never<A>,
                  "stencilkit: iterate swaps a and b, so they need the same type, and neither is const");
  else if constexpr ((detail::is_given_fields<Last> || ...))
    static_assert(detail::never<A>, "stencilkit: iterate ends with sk::given(...), then a border, and then a stream");
  else detail::refuse_ending<Last...>();
  return a;
}

/// What `iterate` would run with these arguments, and why.
template <class Functor, class Steps, class Field, class... Given, class Where>
static launch_plan plan_iterate(const Functor& functor, Steps steps, const Field& a, const Field& b,
                                const given_fields<Given...>& constants, const borders& border, const Where& where) {
  return detail::iterate_checked<detail::intent::plan>(functor, steps, a, b, constants, border, where).plan;
}
template <class Functor, class Steps, class Field, class Where>
static launch_plan plan_iterate(const Functor& functor, Steps steps, const Field& a, const Field& b,
                                const borders& border, const Where& where) {
  return stencilkit::plan_iterate(functor, steps, a, b, given(), border, where);
}
template <class Functor, class Steps, class Field, class... Given, edge_rule Rule, class Where>
static launch_plan plan_iterate(const Functor& functor, Steps steps, const Field& a, const Field& b,
                                const given_fields<Given...>& constants, const ruled_borders<Rule>& border,
                                const Where& where) {
  return stencilkit::plan_iterate(detail::under_rule(functor, border), steps, a, b, constants, border.others, where);
}
template <class Functor, class Steps, class Field, edge_rule Rule, class Where>
static launch_plan plan_iterate(const Functor& functor, Steps steps, const Field& a, const Field& b,
                                const ruled_borders<Rule>& border, const Where& where) {
  return stencilkit::plan_iterate(functor, steps, a, b, given(), border, where);
}

STENCILKIT_END_NAMESPACE
