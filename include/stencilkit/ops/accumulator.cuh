// Accumulator types that are as wide as the worst case needs, and no wider.
#pragma once

#include <stencilkit/core/saturate.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The narrowest signed integer that holds magnitudes below 2^Bits.
template <int Bits>
using exact_integer = std::conditional_t<Bits <= 31, int, std::conditional_t<Bits <= 63, std::int64_t, int128>>;

// The unsigned type of an exact_integer's width. A float stays what it is.
template <class T>
using wrapping = std::conditional_t<
    !is_integer<T>, T,
    std::conditional_t<sizeof(T) == 4, unsigned, std::conditional_t<sizeof(T) == 8, std::uint64_t, uint128>>>;

// Every value of an integer type is smaller than 2^magnitude_bits, the most negative one too.
template <class T>
inline constexpr int magnitude_bits = 8 * sizeof(T);

// Float, unless it would round one of the operands.
template <class... Operands>
using real_for =
    std::conditional_t<((std::is_same_v<Operands, double> || (is_integer<Operands> && sizeof(Operands) >= 4)) || ...),
                       double, float>;

// Built-ins spell out each fused multiply-add, so that no variant is contracted differently from another.
template <class T>
STENCILKIT_INLINE T multiply_add(T a, T b, T sum) {
  if constexpr (is_integer<T>) return a * b + sum;
  else return std::fma(a, b, sum);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
