// This states the arguments of `iterate` as a steps_problem, where their types allow it.
#pragma once

#include <stencilkit/calls/graph_types.cuh>
#include <stencilkit/graph/field_step.cuh>
#include <stencilkit/plan/planner.cuh>
#include <stencilkit/runtime/call_observer.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Fields>
struct pixels_in;
template <class... Fields>
struct pixels_in<std::tuple<Fields...>> {
  using type = list<typename Fields::as_field::value...>;
  static constexpr bool are_plain = ((Fields::as_field::reader_type::in_memory && !Fields::as_field::is_shifted &&
                                      !Fields::has_any_count && list_kind_of<Fields> == list_kind::none) &&
                                     ...);
  static constexpr bool any_own_border = (has_own_border<Fields> || ...);
};

template <class Functor, class Fields, class Given>
using fields_taken_in = fields_taken_by<Functor, typename pixels_in<Fields>::type, typename pixels_in<Given>::type>;

// In a chain, a field's own border would serve only the first stage.
template <class Functor, class Fields, class Given>
constexpr bool is_field_step() {
  using all = pixels_in<decltype(std::tuple_cat(std::declval<Fields>(), std::declval<Given>()))>;
  if constexpr (!all::are_plain || (all::any_own_border && is_chain<Functor>)) return false;
  else return fields_taken_in<Functor, Fields, Given>::size() > 0;
}

template <class Field>
const borders& border_of(const Field& own, const borders& of_call) {
  if constexpr (has_own_border<Field>) return own.border;
  else return of_call;  // NOLINT(bugprone-return-const-ref-from-parameter): the callers pass no temporary
}

inline bool have_same_modes(const borders& a, const borders& b) {
  const auto same = [&](auto... side) { return (((a.*side).mode() == (b.*side).mode()) && ...); };
  return same(&borders::left, &borders::right, &borders::top, &borders::bottom, &borders::front, &borders::back);
}

// If IsJoined, no pipeline takes these steps as they are.
template <bool IsJoined, class Functor, class Fields, class Given>
class field_steps {
 public:
  field_steps(const Functor& functor, const Fields& from, const Fields& to, const Given& given, const borders& border)
      : functor_(functor), from_(from), to_(to), given_(given), border_(border) {}

  // The joined pipeline takes the place of the one that fuses a chain's steps.
  template <class Planner>
  static constexpr bool may_join() {
    using problem =
        decltype(problem_of(std::declval<const field_steps&>().stages(), std::declval<const field_steps&>().fields()));
    return fit_of<joined_pipeline_engine, typename Planner::options, problem>().is_possible;
  }

  // Its steps are bound by arithmetic, so to fuse them would only add that of the halo.
  template <class Planner>
  [[nodiscard]] bool is_heavy() const {
    const auto weigh = [](const auto&... stages) {
      return (Planner::template is_heavy<call_of<std::decay_t<decltype(stages)>>>() || ...);
    };
    if constexpr (Planner::automatic && Planner::may_fuse) return unpack(stages(), weigh);
    else return false;
  }

  // The engine that accepts sets `planned`.
  template <class Planner, class Rule>
  [[nodiscard]] verdict offer(const Planner& planner, const Rule& rule, trip& planned, bool is_heavy = false) const {
    const borders& modes = border_of(std::get<0>(from_), border_);
    const auto all = fields();
    // NOLINTNEXTLINE(misc-const-correctness): only fields with borders of their own change it
    bool are_alike = unpack(all, [&](const auto&... each) { return (have_same_modes(*each.border, modes) && ...); });
    // The fields take turns, and their own borders with them.
    if constexpr (pixels_in<Fields>::any_own_border)
      are_alike &= keep_borders(std::make_index_sequence<std::tuple_size_v<Fields>>{});
    if (!are_alike)
      return verdict::declined("the borders of the fields differ in more than their constants, or from a to b");

    using problem = decltype(problem_of<Rule>(stages(), all));
    const image_part& part = std::get<0>(from_).part;
    const bool suits_pipeline =
        joined_setup<problem>::suits(Planner::rank, cells_in(part.asked) * planner.device().size_factor);
    const problem steps{
        {part.width, part.height, part.depth}, modes, rule, stages(), all, suits_pipeline, is_heavy, planned};
    const verdict answer = planner.offer(steps);
    if (answer.is_accepted)
      unpack(steps.stages, [&](const auto&... stage) {
        (planner.template require_runnable<call_of<std::decay_t<decltype(stage)>>>(), ...);
      });
    return answer;
  }

 private:
  template <class Rule = fixed_steps, class Stages, class... Stepped>
  static steps_problem<IsJoined, Rule, Stages, Stepped...> problem_of(Stages, list<Stepped...>);

  [[nodiscard]] auto stages() const {
    using taken = fields_taken_in<Functor, Fields, Given>;
    return with_counts(tied_stages(functor_), taken{}, std::make_index_sequence<taken::size()>{});
  }
  [[nodiscard]] auto fields() const {
    return stepped(std::make_index_sequence<std::tuple_size_v<Fields>>{},
                   std::make_index_sequence<std::tuple_size_v<Given>>{});
  }

  template <std::size_t... Changing, std::size_t... Staying>
  [[nodiscard]] auto stepped(std::index_sequence<Changing...> /*changing*/,
                             std::index_sequence<Staying...> /*given*/) const {
    const auto field = [&](auto* stored, const auto& from, const auto& to) {
      return stepped_field<decltype(from.reader), std::remove_pointer_t<decltype(stored)>>{from.reader, to.reader,
                                                                                           &border_of(from, border_)};
    };
    return list_of(field(static_cast<scalar_of<typename std::tuple_element_t<Changing, Fields>::element>*>(nullptr),
                         std::get<Changing>(from_), std::get<Changing>(to_))...,
                   field(static_cast<void*>(nullptr), std::get<Staying>(given_), std::get<Staying>(given_))...);
  }

  template <std::size_t... Changing>
  [[nodiscard]] bool keep_borders(std::index_sequence<Changing...> /*changing*/) const {
    const auto same = [](const borders& a, const borders& b) {
      return a.left == b.left && a.right == b.right && a.top == b.top && a.bottom == b.bottom && a.front == b.front &&
             a.back == b.back;
    };
    return (same(border_of(std::get<Changing>(from_), border_), border_of(std::get<Changing>(to_), border_)) && ...);
  }

  template <class... Stages, int... Count, std::size_t... Index>
  static auto with_counts(const std::tuple<const Stages&...>& stages, std::integer_sequence<int, Count...> /*taken*/,
                          std::index_sequence<Index...> /*stages*/) {
    return list_of(step_stage<Stages, Count>{std::get<Index>(stages)}...);
  }

  template <class Stage, class... Changing, class... Staying, int... Place>
  static window_call<Stage, type_at<Place, list<Changing..., Staying...>>...> call_on(
      list<Changing...>, list<Staying...>, std::integer_sequence<int, Place...>);
  template <class Stage>
  using call_of = decltype(call_on<decltype(Stage::window)>(
      typename pixels_in<Fields>::type{}, typename pixels_in<Given>::type{}, typename Stage::places{}));

  const Functor& functor_;
  const Fields &from_, &to_;
  const Given& given_;
  const borders& border_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
