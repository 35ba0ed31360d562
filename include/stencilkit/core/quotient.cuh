// A mean of 64-bit integers. No plain type holds both its exact rounding and its fraction.
#pragma once

#include <cmath>
#include <stencilkit/core/pixel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// An integer type takes `nearest` from it. A float type, and the next stage of a chain, take it as a double.
template <class Whole>
struct quotient {
  Whole nearest;
  double rest;  // from -0.5 to 0.5

  STENCILKIT_INLINE quotient operator+() const { return *this; }

  // Below 2^52 it rounds to `nearest`, because it is a tie only if the quotient is.
  STENCILKIT_INLINE explicit operator double() const {
    const auto whole = static_cast<double>(nearest);
    const double sum = whole + rest;
    return std::fabs(sum - whole) == 0.5 && std::fabs(rest) < 0.5 ? std::nextafter(sum, whole) : sum;
  }
};

template <class Whole>
inline constexpr bool is_scalar<quotient<Whole>> = true;

template <class T>
inline constexpr bool is_quotient = false;
template <class Whole>
inline constexpr bool is_quotient<quotient<Whole>> = true;

// sum / count. A tie goes to the even integer.
template <class Whole, class Sum>
__host__ __device__ __noinline__ quotient<Whole> divide(Sum sum, int count) {
  const Sum size = stencilkit::abs(sum), down = size / count;
  const auto left = static_cast<std::int64_t>(size - down * count);
  const bool up = 2 * left > count || (2 * left == count && down % 2 == 1);
  const Sum nearest = down + (up ? 1 : 0);
  const double rest = static_cast<double>(up ? left - count : left) / count;
  return {static_cast<Whole>(sum < 0 ? -nearest : nearest), sum < 0 ? -rest : rest};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
