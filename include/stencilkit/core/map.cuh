// Pointwise stages. They need no neighbours, so they ride along with the stage before them.
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/core/parameters.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Function>
struct mapping {
  using reach = radius<0, 0>;
  static constexpr bool whole_pixel = is_whole_pixel<Function>;
  Function function;

  template <class... Windows>
  STENCILKIT_INLINE auto operator()(const Windows&... in) const {
    return call_narrowing(places_of<Windows...>{}, function, in(0, 0)...);
  }
};

template <class F>
inline constexpr bool is_mapping = false;
template <class Function>
inline constexpr bool is_mapping<mapping<Function>> = true;

template <class Function, int Field>
struct pixel_parameter<mapping<Function>, Field> : parameter<call_parameters, Function, Field> {};

template <class To>
struct narrowing {
  template <class From>
  STENCILKIT_INLINE To operator()(From value) const {
    return saturate<To>(value);
  }
};

template <class To>
inline constexpr bool is_linear<mapping<narrowing<To>>> = true;  // in that it acts on each part of a complex number

}  // namespace detail

/// The stage `function(value)`, with a value for each field. It takes pixels if `function` declares `whole_pixel`.
/// A value is narrowed to its parameter's type as `saturate` does.
template <class Function>
detail::mapping<Function> map(Function function) {
  return {function};
}

/// The stage that rounds and saturates each channel, as storing it in an image of T would.
template <class T>
inline constexpr detail::mapping<detail::narrowing<detail::scalar_of<T>>> as{};

STENCILKIT_END_NAMESPACE
