// The lesser and the greater of two values, in one instruction. Of a number and NaN, both give the number.
#pragma once

#include <cmath>
#include <stencilkit/core/lanes.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Before sm_80, halves have no instruction for it. But pixels in lanes can be subtracted exactly, stopping at 0.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
inline constexpr bool lanes_have_min = false;
#else
inline constexpr bool lanes_have_min = true;
#endif

// On the CPU, fmin and fmax are calls to a library, which no loop vectorises.
#ifdef __CUDA_ARCH__
inline constexpr bool floats_have_min = true;
#else
inline constexpr bool floats_have_min = false;
#endif

template <class T>
STENCILKIT_INLINE T lesser(T a, T b) {
  if constexpr (std::is_floating_point_v<T> && floats_have_min) return std::fmin(a, b);
  else if constexpr (std::is_floating_point_v<T>) return std::isnan(a) ? b : (b < a ? b : a);
  else if constexpr (std::is_same_v<T, lanes> && !lanes_have_min) return a - a.excess_over(b);
  else return stencilkit::min(a, b);
}

template <class T>
STENCILKIT_INLINE T greater(T a, T b) {
  if constexpr (std::is_floating_point_v<T> && floats_have_min) return std::fmax(a, b);
  else if constexpr (std::is_floating_point_v<T>) return std::isnan(a) ? b : (b > a ? b : a);
  else if constexpr (std::is_same_v<T, lanes> && !lanes_have_min) return b + a.excess_over(b);
  else return stencilkit::max(a, b);
}

// The greater, where the lesser is needed too. Lanes find it by adding, because comparing units are their bottleneck.
template <class T>
STENCILKIT_INLINE T other_than_lesser(T a, T b) {
  if constexpr (std::is_same_v<T, lanes> && lanes_have_min) return a + b - lesser(a, b);
  else return greater(a, b);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
