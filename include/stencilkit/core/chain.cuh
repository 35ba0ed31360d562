// The chain form of a functor: stages joined by |.
#pragma once

#include <stencilkit/core/stage.cuh>
#include <tuple>

STENCILKIT_BEGIN_NAMESPACE

/// Gives what its stages give one after another, through images of each one's result type. So the border applies afresh
/// to each stage's input.
template <class... Stages>
struct chain {
  std::tuple<Stages...> stages;
};

namespace detail {

template <class T>
inline constexpr bool is_chain = false;
template <class... Stages>
inline constexpr bool is_chain<chain<Stages...>> = true;

template <class F>
auto stages_of(const F& functor) {
  if constexpr (is_chain<F>) return functor.stages;
  else return std::tuple<F>(functor);
}

template <class... Stages>
chain<Stages...> chain_of(std::tuple<Stages...> stages) {
  return {std::move(stages)};
}

template <class... Stages, class Change, std::size_t... Place>
auto change_stages(const chain<Stages...>& all, const Change& change, std::index_sequence<Place...> /*places*/) {
  // Braces make the calls in order.
  using changed =
      std::tuple<decltype(change(std::get<Place>(all.stages), std::integral_constant<std::size_t, Place>{}))...>;
  return chain_of(changed{change(std::get<Place>(all.stages), std::integral_constant<std::size_t, Place>{})...});
}

// This puts change(stage, its place) for each stage.
template <class F, class Change>
auto change_stages(const F& functor, const Change& change) {
  if constexpr (is_chain<F>)
    return change_stages(functor, change, std::make_index_sequence<std::tuple_size_v<decltype(functor.stages)>>{});
  else return change(functor, std::integral_constant<std::size_t, 0>{});
}

// This puts change(stage) for the stage inside any wrappers.
template <class Stage, class Change>
auto change_inner(const Stage& stage, const Change& change) {
  if constexpr (is_wrapper<Stage>) return stage.around(change_inner(stage.stage, change));
  else return change(stage);
}

// The checks on types look through wrappers.
template <class F>
struct without_wrappers {
  using type = inner_stage<F>;
};
template <class... Stages>
struct without_wrappers<chain<Stages...>> {
  using type = chain<inner_stage<Stages>...>;
};
template <class F>
using unwrapped = typename without_wrappers<F>::type;

template <class F>
struct is_functor : std::bool_constant<is_stage<F> || is_chain<F> || is_graph_piece<F>> {};

}  // namespace detail

template <class A, class B, std::enable_if_t<std::conjunction_v<detail::is_functor<A>, detail::is_functor<B>>, int> = 0>
auto operator|(const A& first, const B& second) {
  return detail::chain_of(std::tuple_cat(detail::stages_of(first), detail::stages_of(second)));
}

// This overload only names the mistake.
template <
    class A, class B,
    std::enable_if_t<detail::is_functor<A>::value && std::is_class_v<B> && !detail::is_functor<B>::value, long> = 0>
A operator|(const A& first, const B& /*second*/) {
  static_assert(detail::never<B>,
                "stencilkit: a stage after | declares its reach; wrap a function of one value in sk::map(...)");
  return first;
}

namespace detail {
using stencilkit::operator|;
}  // namespace detail
STENCILKIT_END_NAMESPACE

// So that two functors of a user's find it. It takes no other types.
using stencilkit::operator|;  // NOLINT(google-global-names-in-headers)
