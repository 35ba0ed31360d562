// The extremes so far of Width scalars side by side. Narrow scalars lie two to a register, with one from each half of
// the run, so a step along the row is only another register's name.
#pragma once

#include <stencilkit/engines/common/packed_extremes.cuh>
#include <stencilkit/gpu/shifted_words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <extreme Which, class Scalar, int Width>
struct extreme_run {
  using bits = extreme_bits<Scalar>;
  using lane = extreme_lane<Scalar>;
  static constexpr int registers = sizeof(Scalar) < word_bytes ? Width / 2 : Width, bytes = Width * sizeof(Scalar),
                       half = bytes / word_bytes / 2;  // in words

  bits of[registers];

  // Any pixel replaces these. For floats, all bits set are a NaN.
  static STENCILKIT_INLINE extreme_run neutral() {
    extreme_run all;
    STENCILKIT_UNROLL
    for (bits& each : all.of) {
      each = ~bits{0};
      if constexpr (is_integer<Scalar>) {
        constexpr bits in_every_lane = sizeof(lane) == 2 ? 0x10001 : 1;
        each = in_every_lane * static_cast<std::make_unsigned_t<lane>>(Which == extreme::least ? limits<lane>::max()
                                                                                               : limits<lane>::min());
      }
    }
    return all;
  }

  // The run starts at scalar `first` of a row.
  static STENCILKIT_INLINE extreme_run from(const word* row, int first) {
    extreme_run all;
    STENCILKIT_UNROLL
    for (int i = 0; i < registers; ++i) {
      const int scalar = first + i;
      [[maybe_unused]] const word* const at = row + scalar * sizeof(Scalar) / word_bytes;
      if constexpr (sizeof(Scalar) == 1) all.of[i] = permute_bytes(at[0], at[half], 0x4400 + 0x1111 * (scalar % 4));
      else if constexpr (sizeof(Scalar) == 2)
        all.of[i] = permute_bytes(at[0], at[half], 0x5410 + 0x2222 * (scalar % 2));
      else all.of[i] = extract<bits>(row, scalar);
    }
    return all;
  }

  // It takes one other run, or two.
  template <class... Runs>
  STENCILKIT_INLINE void take(const Runs&... others) {
    STENCILKIT_UNROLL
    for (int i = 0; i < registers; ++i) of[i] = extreme_of<Which, lane>(of[i], others.of[i]...);
  }

  // `count` scalars are left in the row.
  STENCILKIT_INLINE void store(Scalar* to, int count) const {
    word words[bytes / word_bytes];
    if constexpr (sizeof(Scalar) >= word_bytes) {
      memcpy(words, of, bytes);
    } else {
      // This has two bytes of the first half of the outputs, and then two of the second.
      const auto pair = [&](int j) {
        if constexpr (sizeof(Scalar) == 2) return of[j];
        else return permute_bytes(of[2 * j], of[2 * j + 1], 0x7351);
      };
      STENCILKIT_UNROLL
      for (int i = 0; i < half; ++i) {
        words[i] = permute_bytes(pair(2 * i), pair(2 * i + 1), 0x5410);
        words[i + half] = permute_bytes(pair(2 * i), pair(2 * i + 1), 0x7632);
      }
    }
    if (!rarely(count < Width)) return store_across_warp<Scalar, bytes>(to, words, count / unsigned{Width});
    STENCILKIT_UNROLL
    for (int i = 0; i < Width - 1; ++i)
      if (i < count) to[i] = saturate<Scalar>(extract<Scalar>(words, i));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
