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

template <class F>
struct is_functor : std::bool_constant<is_stage<F> || is_chain<F>> {};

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
