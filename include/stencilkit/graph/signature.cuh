// These say which fields a stage takes and which it gives, and so whether a functor is a plain chain or a graph.
#pragma once

#include <stencilkit/core/graph_pieces.cuh>
#include <stencilkit/core/over_shifts.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Function, class... Values, int... Index>
constexpr bool takes_arguments(std::integer_sequence<int, Index...> /*places*/) {
  return std::is_invocable_v<const Function&, decltype(as_argument<parameter_of<call_parameters, Function, Index>>(
                                                  std::declval<Values>()))...>;
}

template <class Stage, class First, class... Rest>
constexpr bool takes_fields() {
  using inner = inner_stage<Stage>;
  if constexpr (is_mapping<inner>) {
    using function = decltype(inner::function);
    return takes_arguments<function, value_for<function, First>, value_for<function, Rest>...>(
        places_of<First, Rest...>{});
  } else if constexpr (has_reach<inner>) {
    if constexpr (!suits_fields<typename inner::reach, 1 + sizeof...(Rest)>) return false;
    else return takes_windows<inner>(samples_for<inner, First, Rest...>{});
  } else if constexpr (!is_fold<inner>) {
    return is_unbound<inner> && sizeof...(Rest) == 0;
  } else if constexpr (sizeof...(Rest) == 0) {
    return has_fold_steps<inner, typename fold_argument<inner, scalar_of<First>, channels_of<First>>::type>;
  } else {
    return takes_values<inner>(static_cast<list<widened<scalar_of<First>>, widened<scalar_of<Rest>>...>*>(nullptr));
  }
}

// A stage for one field runs on each of several.
template <class Stage, class... Pixels>
constexpr bool runs_on_each() {
  if constexpr (sizeof...(Pixels) == 1) return false;  // NOLINT(bugprone-branch-clone): it spares the next test
  else if constexpr (takes_fields<Stage, Pixels...>()) return false;
  else return (takes_fields<Stage, Pixels>() && ...);
}

// In `iterate`, a stage that has no use for its own fields alone gets the given ones after them.
template <class Stage, class... Pixels, class... Given>
constexpr bool takes_given_too(list<Pixels...> /*fields*/, list<Given...> /*given*/) {
  if constexpr (sizeof...(Given) == 0) return false;  // NOLINT(bugprone-branch-clone): it spares the next test
  else if constexpr (takes_fields<Stage, Pixels...>()) return false;
  else return !runs_on_each<Stage, Pixels...>() && takes_fields<Stage, Pixels..., Given...>();
}

template <class Result>
struct passed_pixels {
  using type = list<passed_pixel<Result>>;
};
template <class... Results>
struct passed_pixels<list<Results...>> {
  using type = list<passed_pixel<Results>...>;
};

template <class Stage, class... Pixels>
auto result_of_stage() {
  if constexpr (has_reach<inner_stage<Stage>>) return window_result<inner_stage<Stage>, Pixels...>{};
  else return output_of_stage<Stage, Pixels...>{};
}
template <class Stage, class... Pixels>
using results_of = typename passed_pixels<decltype(result_of_stage<Stage, Pixels...>())>::type;

// Whether a stage passes results on whose type the host can see.
template <std::size_t Later, class Stage, class... Pixels>
constexpr bool has_next() {
  if constexpr (Later == 0 || is_lambda_functor<inner_stage<Stage>>) return false;
  else return takes_fields<Stage, Pixels...>();
}

// Whether several fields pass between two stages. A stage that does not fit is left to the checks on chains.
template <class Given = list<>, class Stage, class... Rest, class... Pixels>
constexpr bool passes_several(const chain<Stage, Rest...>* /*stages*/, const list<Pixels...>* /*fields*/) {
  if constexpr (runs_on_each<Stage, Pixels...>() || takes_given_too<Stage>(list<Pixels...>{}, Given{})) {
    return true;
  } else if constexpr (has_next<sizeof...(Rest), Stage, Pixels...>()) {
    using result = decltype(result_of_stage<Stage, Pixels...>());
    if constexpr (is_list<result>) return true;
    else
      return passes_several<Given>(static_cast<chain<Rest...>*>(nullptr),
                                   static_cast<list<passed_pixel<result>>*>(nullptr));
  } else {
    return false;
  }
}

template <class Functor>
using as_chain = std::conditional_t<is_chain<Functor>, Functor, chain<Functor>>;

template <class Functor>
inline constexpr bool has_graph_pieces = is_graph_piece<Functor> || upsamples<inner_stage<Functor>>;
template <class... Stages>
inline constexpr bool has_graph_pieces<chain<Stages...>> = (has_graph_pieces<Stages> || ...);

}  // namespace detail
STENCILKIT_END_NAMESPACE
