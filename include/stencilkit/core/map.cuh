// Pointwise stages. They need no neighbours, so they ride along with the stage before them.
#pragma once

#include <stencilkit/core/functor.cuh>

namespace stencilkit {
namespace detail {

template <class Function>
struct mapping {
  using reach = radius<0, 0>;
  static constexpr bool whole_pixel = is_whole_pixel<Function>;
  Function function;

  // The kernels check that it is device code, where nvcc would only warn.
  STENCILKIT_NO_EXEC_CHECK
  template <class... Windows>
  STENCILKIT_INLINE auto operator()(const Windows&... in) const {
    return function(in(0, 0)...);
  }
};

template <class F>
inline constexpr bool is_mapping = false;
template <class Function>
inline constexpr bool is_mapping<mapping<Function>> = true;

template <class To>
struct narrowing {
  template <class From>
  STENCILKIT_INLINE To operator()(From value) const {
    return saturate<To>(value);
  }
};

}  // namespace detail

/// The stage `function(value)`, with a value for each field. It takes pixels if `function` declares `whole_pixel`.
template <class Function>
detail::mapping<Function> map(Function function) {
  return {function};
}

/// The stage that rounds and saturates each channel, as storing it in an image of T would.
template <class T>
inline constexpr detail::mapping<detail::narrowing<detail::scalar_of<T>>> as{};

}  // namespace stencilkit
