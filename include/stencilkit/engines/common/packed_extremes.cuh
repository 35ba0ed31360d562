// These find the extremes of packed scalars. One instruction serves two scalars of 8 or 16 bits.
//
// As in a fold, NaN is passed over.
#pragma once

#include <stencilkit/core/element.cuh>
#include <stencilkit/core/saturate.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A byte is the high half of a 16-bit lane, which decides the order whatever the low half holds.
template <class Scalar>
using extreme_lane =
    std::conditional_t<sizeof(Scalar) == 1, std::conditional_t<std::is_signed_v<Scalar>, std::int16_t, std::uint16_t>,
                       Scalar>;
template <class Scalar>
using extreme_bits = std::conditional_t<sizeof(Scalar) == 8, std::uint64_t, word>;

// The extreme of two values of a 32- or 64-bit scalar, or of two pairs of 16-bit ones.
template <extreme Which, class Scalar, class Bits>
STENCILKIT_INLINE Bits extreme_of(Bits a, Bits b) {
  constexpr bool least = Which == extreme::least;
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Scalar, std::uint16_t>) {
    return least ? __vminu2(a, b) : __vmaxu2(a, b);
  } else if constexpr (std::is_same_v<Scalar, std::int16_t>) {
    return least ? __vmins2(a, b) : __vmaxs2(a, b);
  } else if constexpr (is_half_float<Scalar>) {
    using pair = std::conditional_t<std::is_same_v<Scalar, __half>, __half2, __nv_bfloat162>;
    const auto x = bit_copy<pair>(a), y = bit_copy<pair>(b);
    return bit_copy<word>(least ? __hmin2(x, y) : __hmax2(x, y));
  } else
#endif
  {
    using scalars = pixel<Scalar, sizeof(Bits) / sizeof(Scalar)>;
    const auto of = [](auto x, auto y) {
      if constexpr (is_integer<Scalar>) return least ? stencilkit::min(x, y) : stencilkit::max(x, y);
      else return least ? std::fmin(x, y) : std::fmax(x, y);
    };
    const auto x = bit_copy<scalars>(a), y = bit_copy<scalars>(b);
    scalars found{};
    STENCILKIT_UNROLL
    for (int i = 0; i < channels_of<scalars>; ++i) found[i] = saturate<Scalar>(of(widen(x[i]), widen(y[i])));
    return bit_copy<Bits>(found);
  }
}

// The same of three, which takes integers one instruction from sm_90 on.
template <extreme Which, class Scalar, class Bits>
STENCILKIT_INLINE Bits extreme_of(Bits a, Bits b, Bits c) {
#ifdef __CUDA_ARCH__
  constexpr bool least = Which == extreme::least;
  if constexpr (std::is_same_v<Scalar, std::uint16_t>) return least ? __vimin3_u16x2(a, b, c) : __vimax3_u16x2(a, b, c);
  else if constexpr (std::is_same_v<Scalar, std::int16_t>)
    return least ? __vimin3_s16x2(a, b, c) : __vimax3_s16x2(a, b, c);
  else
#endif
    return extreme_of<Which, Scalar>(extreme_of<Which, Scalar>(a, b), c);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
