// This says whether each stage of a time step is a window from the fields that change to those same fields.
#pragma once

#include <stencilkit/graph/signature.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class... Pixels>
std::integer_sequence<int, channels_of<Pixels>...> channel_counts(list<Pixels...>);

// Only the last stage is narrowed, so the others must give the fields' own types.
template <bool IsLast, class Stage, class Changing, class... Pixels>
constexpr bool gives_fields_back() {
  if constexpr (is_lambda_functor<Stage>) return false;
  else if constexpr (!IsLast) return std::is_same_v<results_of<Stage, Pixels...>, Changing>;
  else
    return std::is_same_v<decltype(channel_counts(results_of<Stage, Pixels...>{})),
                          decltype(channel_counts(Changing{}))>;
}

// This counts the fields that a stage takes. It is 0 unless the stage is such a window.
template <bool IsFirst, bool IsLast, class Stage, class... Changing, class... Given>
constexpr int fields_stepped_by(list<Changing...> /*changing*/, list<Given...> /*given*/) {
  constexpr int own = sizeof...(Changing), all = own + sizeof...(Given);
  if constexpr (!has_reach<Stage> || stride_of<Stage> != 1 || upsamples<Stage> || is_window_pair<Stage>) {
    return 0;
  } else if constexpr (!IsFirst && !takes_given_too<Stage>(list<Changing...>{}, list<Given...>{})) {
    if constexpr (!takes_fields<Stage, Changing...>()) return 0;
    else return gives_fields_back<IsLast, Stage, list<Changing...>, Changing...>() ? own : 0;
  } else {
    if constexpr (!takes_fields<Stage, Changing..., Given...>()) return 0;
    else if constexpr (IsFirst && IsLast) return all;
    else return gives_fields_back<IsLast, Stage, list<Changing...>, Changing..., Given...>() ? all : 0;
  }
}

// A stage is asked about the fields only if those before it give them. Else its body might not compile.
template <class Changing, class Given, int... Taken>
std::integer_sequence<int, Taken...> fields_stepped(const chain<>* /*stages*/) {
  return {};
}
template <class Changing, class Given, int... Taken, class Stage, class... Rest>
auto fields_stepped(const chain<Stage, Rest...>* /*stages*/) {
  constexpr int own = fields_stepped_by<sizeof...(Taken) == 0, sizeof...(Rest) == 0, Stage>(Changing{}, Given{});
  if constexpr (own == 0) return std::integer_sequence<int>{};
  else return fields_stepped<Changing, Given, Taken..., own>(static_cast<const chain<Rest...>*>(nullptr));
}

// It has the count of each stage, or is empty if the functor has another form.
template <class Functor, class Changing, class Given>
using fields_taken_by = decltype(fields_stepped<Changing, Given>(static_cast<const as_chain<Functor>*>(nullptr)));

}  // namespace detail
STENCILKIT_END_NAMESPACE
