// The running extremes of a run of packed scalars.
#pragma once

#include <stencilkit/engines/common/packed_extremes.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Bytes of a row of a table, from any address that Scalar allows.
template <class Scalar, int Bytes>
class packed_run {
  static constexpr bool is_bytes = sizeof(Scalar) == 1;
  using bits = extreme_bits<Scalar>;
  using lane = extreme_lane<Scalar>;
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
