// The running extremes of a run of packed scalars. One instruction serves two scalars of 8 or 16 bits.
//
// As in a fold, NaN is passed over.
#pragma once

#include <stencilkit/core/element.cuh>
#include <stencilkit/core/saturate.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The extreme of three values of a 32- or 64-bit scalar, or of three pairs of 16-bit ones.
template <extreme Which, class Scalar, class Bits>
STENCILKIT_INLINE Bits extreme_of(Bits a, Bits b, Bits c) {
  constexpr bool least = Which == extreme::least;
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Scalar, std::uint16_t>) {
    return least ? __vimin3_u16x2(a, b, c) : __vimax3_u16x2(a, b, c);
  } else if constexpr (std::is_same_v<Scalar, std::int16_t>) {
    return least ? __vimin3_s16x2(a, b, c) : __vimax3_s16x2(a, b, c);
  } else if constexpr (is_half_float<Scalar>) {
    using pair = std::conditional_t<std::is_same_v<Scalar, __half>, __half2, __nv_bfloat162>;
    const auto of = [](pair x, word y) {
      return least ? __hmin2(x, bit_copy<pair>(y)) : __hmax2(x, bit_copy<pair>(y));
    };
    return bit_copy<word>(of(of(bit_copy<pair>(a), b), c));
  } else
#endif
  {
    using scalars = pixel<Scalar, sizeof(Bits) / sizeof(Scalar)>;
    const auto of = [](auto x, auto y) {
      if constexpr (is_integer<Scalar>) return least ? stencilkit::min(x, y) : stencilkit::max(x, y);
      else return least ? std::fmin(x, y) : std::fmax(x, y);
    };
    const auto x = bit_copy<scalars>(a), y = bit_copy<scalars>(b), z = bit_copy<scalars>(c);
    scalars found{};
    STENCILKIT_UNROLL
    for (int i = 0; i < channels_of<scalars>; ++i)
      found[i] = saturate<Scalar>(of(of(widen(x[i]), widen(y[i])), widen(z[i])));
    return bit_copy<Bits>(found);
  }
}

// Bytes of a row of a table, from any address that Scalar allows.
template <class Scalar, int Bytes>
class packed_run {
  // A byte is the high half of a 16-bit lane, which decides the order whatever the low half holds.
  static constexpr bool is_bytes = sizeof(Scalar) == 1;
  using bits = std::conditional_t<sizeof(Scalar) == 8, std::uint64_t, word>;
  using lane =
      std::conditional_t<is_bytes, std::conditional_t<std::is_signed_v<Scalar>, std::int16_t, std::uint16_t>, Scalar>;
  static constexpr int loads = Bytes / sizeof(bits);

 public:
  // `row` is aligned, and the run starts `offset` bytes after it.
  STENCILKIT_INLINE packed_run(const char* row, int offset) {
    const int phase = sizeof(Scalar) < word_bytes ? offset & (word_bytes - 1) : 0;
    const auto* const from = reinterpret_cast<const bits*>(row + (offset - phase));
    STENCILKIT_UNROLL
    for (int i = 0; i < loads; ++i) {
      if constexpr (is_bytes) {
        parts_[2 * i] = permute_bytes(from[i], from[i + 1], 0x2200 + 0x1111 * phase);
        parts_[2 * i + 1] = permute_bytes(from[i], from[i + 1], 0x3311 + 0x1111 * phase);
      } else if constexpr (sizeof(Scalar) == 2) {
        parts_[i] = permute_bytes(from[i], from[i + 1], 0x3210 + 0x1111 * phase);
      } else {
        parts_[i] = from[i];
      }
    }
  }

  template <extreme Which>
  STENCILKIT_INLINE void merge(const packed_run& a, const packed_run& b) {
    STENCILKIT_UNROLL
    for (int i = 0; i < loads * (is_bytes ? 2 : 1); ++i)
      parts_[i] = extreme_of<Which, lane>(parts_[i], a.parts_[i], b.parts_[i]);
  }

  STENCILKIT_INLINE void store(char* aligned) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < loads; ++i) {
      if constexpr (is_bytes)
        reinterpret_cast<bits*>(aligned)[i] = permute_bytes(parts_[2 * i], parts_[2 * i + 1], 0x7351);
      else reinterpret_cast<bits*>(aligned)[i] = parts_[i];
    }
  }

 private:
  bits parts_[loads * (is_bytes ? 2 : 1)];
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
