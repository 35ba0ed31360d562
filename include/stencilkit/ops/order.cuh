// The lesser and the greater of two values, in one instruction. Of a number and NaN, both give the number.
#pragma once

#include <stencilkit/core/lanes.cuh>

namespace stencilkit::detail {

template <class T>
STENCILKIT_INLINE T lesser(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) return std::fmin(a, b);
  else return stencilkit::min(a, b);
}

template <class T>
STENCILKIT_INLINE T greater(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) return std::fmax(a, b);
  else return stencilkit::max(a, b);
}

// The greater, where the lesser is needed too. Lanes find it by adding, because comparing units are their bottleneck.
template <class T>
STENCILKIT_INLINE T other_than_lesser(T a, T b) {
  if constexpr (std::is_same_v<T, lanes>) return a + b - lesser(a, b);
  else return greater(a, b);
}

}  // namespace stencilkit::detail
