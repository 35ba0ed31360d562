// Lengths of float vectors whose squares would overflow or vanish.
#pragma once

#include <stencilkit/ops/accumulator.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A power of two that brings numbers up to `largest` to where they can be squared. For ordinary ones it is 1.
template <class Real>
struct square_scale {
  Real factor, inverse;

  STENCILKIT_INLINE explicit square_scale(Real largest) {
    constexpr bool is_float = std::is_same_v<Real, float>;
    constexpr auto safe = static_cast<Real>(is_float ? 0x1p50 : 0x1p480),
                   step = static_cast<Real>(is_float ? 0x1p90 : 0x1p600);
    factor = largest > safe ? 1 / step : (largest < 1 / safe ? step : 1);
    inverse = largest > safe ? step : (largest < 1 / safe ? 1 / step : 1);
  }
};

template <class T>
STENCILKIT_INLINE T squared_length(const pixel<T, 2>& vector) {
  return multiply_add(vector[0], vector[0], vector[1] * vector[1]);
}

template <class Real, class T>
STENCILKIT_INLINE Real length_of(const pixel<T, 2>& vector) {
  if constexpr (is_integer<T>) {
    return std::sqrt(squared_length(convert<Real>(vector)));
  } else {
    const square_scale<T> scale(std::fmax(std::fabs(vector[0]), std::fabs(vector[1])));
    return std::sqrt(squared_length(vector * scale.factor)) * scale.inverse;
  }
}

// A NaN is longer than any number.
template <class T>
STENCILKIT_INLINE bool is_longer(const pixel<T, 2>& vector, const pixel<T, 2>& other) {
  if constexpr (is_integer<T>) {
    using wide = std::conditional_t<std::is_same_v<T, int>, std::int64_t, double>;
    return squared_length(convert<wide>(vector)) > squared_length(convert<wide>(other));
  } else {
    const pixel<T, 2> larger = stencilkit::max(stencilkit::abs(vector), stencilkit::abs(other));
    const square_scale<T> scale(std::fmax(larger[0], larger[1]));
    const T mine = squared_length(vector * scale.factor), theirs = squared_length(other * scale.factor);
    return !(mine <= theirs) && !std::isnan(theirs);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
