// This problem is time steps whose every stage is a window from the fields that change to those same fields.
#pragma once

#include <stencilkit/core/until.cuh>
#include <stencilkit/engines/common/problems.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The passes from one buffer take this many steps, and leave their result in the other, unless they return.
struct trip {
  index_t steps = 1;
  bool returns = false;
};

// Stored is the scalar of a field that changes. For a given field it is void, and both readers are the same.
template <class Reader, class Stored>
struct stepped_field {
  using reader = Reader;
  using stored = Stored;
  using value = pixel<typename Reader::scalar, Reader::channels>;
  static constexpr bool changes = !std::is_void_v<Stored>;

  Reader from, to;
  const borders* border;  // its constants may be the field's own
};

// It takes the first Fields, which are those that change, or all.
template <class Stage, int Fields>
struct step_stage {
  using reach = typename Stage::reach;
  using places = std::make_integer_sequence<int, Fields>;
  template <int Field>
  using reach_in = reach_for<Stage, Field>;

  Stage window;
};

template <class Stages>
struct step_reach;
template <class... Stages>
struct step_reach<list<Stages...>> {
  using widest = reaches<typename Stages::reach...>;
  // A mirror needs as much on this side of an edge as the reach has on the other.
  static constexpr int x = (greatest(Stages::reach::left, Stages::reach::right) + ...),
                       y = (greatest(Stages::reach::up, Stages::reach::down) + ...),
                       z = (greatest(Stages::reach::front, Stages::reach::back) + ...);
};

template <int Field, class Results>
STENCILKIT_INLINE const auto& result_for(const Results& results) {
  if constexpr (is_list<Results>) return item<Field>(results);
  else return results;  // NOLINT(bugprone-return-const-ref-from-parameter): the callers pass no temporary
}

// If IsJoined, a pipeline can take these steps only with the fields joined in one pixel, and the stages in one window.
template <bool IsJoined, class Rule, class Stages, class... Fields>
struct steps_problem {
  using rule_type = Rule;
  using stages_type = Stages;
  static constexpr problem_kind kind = problem_kind::steps;
  static constexpr bool is_joined = IsJoined;
  static constexpr int changing = (int{Fields::changes} + ...);
  static constexpr int changing_bytes = ((Fields::changes ? int{sizeof(typename Fields::value)} : 0) + ...),
                       given_bytes = (int{sizeof(typename Fields::value)} + ...) - changing_bytes;

  extent<3> size;
  const borders& border;  // all the fields have its modes
  Rule rule;
  Stages stages;
  list<Fields...> fields;
  bool suits_pipeline;  // so on a large field that is the faster
  bool is_heavy;        // so it should compute no halo
  trip& planned;        // the engine that accepts sets it
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
