// A value that is not finite enters an FFT as 0. A summary notes where those are, and how large the others are, so that
// whoever takes the results can tell which to compute again.
#pragma once

#include <stencilkit/engines/common/fft_line.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// It describes some lines of a pair of tiles. Bit k of a mask stands for point k of their runs, in one tile.
struct fft_summary {
  float squares, magnitudes, largest;
  word not_finite[2], not_zero[2];

  STENCILKIT_INLINE fft_summary operator+(const fft_summary& other) const {
    return {squares + other.squares,
            magnitudes + other.magnitudes,
            stencilkit::max(largest, other.largest),
            {not_finite[0] | other.not_finite[0], not_finite[1] | other.not_finite[1]},
            {not_zero[0] | other.not_zero[0], not_zero[1] | other.not_zero[1]}};
  }
};

// This sets what is not finite to 0. Most runs have neither that nor a 0, and skip the search for them.
template <int Count>
STENCILKIT_INLINE fft_summary summary_of(float (&parts)[2][Count]) {
  constexpr word all = ~word{0} >> (32 - Count);
  fft_summary seen{0, 0, 0, {0, 0}, {all, all}};
  float least = 1;
  const auto add = [&](float value) {
    seen.squares += value * value;
    seen.magnitudes += std::fabs(value);
    seen.largest = std::fmax(seen.largest, std::fabs(value));
    least = std::fmin(least, std::fabs(value));
  };
  STENCILKIT_UNROLL
  for (int i = 0; i < 2 * Count; ++i) add(parts[i / Count][i % Count]);

  if (rarely(least == 0)) {
    STENCILKIT_UNROLL
    for (int i = 0; i < 2 * Count; ++i)
      if (parts[i / Count][i % Count] == 0) seen.not_zero[i / Count] &= ~(word{1} << i % Count);
  }
  if (rarely(!(seen.magnitudes <= limits<float>::max()))) {
    seen.squares = seen.magnitudes = seen.largest = 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < 2 * Count; ++i) {
      float& value = parts[i / Count][i % Count];
      if (!(std::fabs(value) <= limits<float>::max())) {
        seen.not_finite[i / Count] |= word{1} << i % Count;
        value = 0;
      }
      add(value);
    }
  }
  return seen;
}

// These describe a pair of tiles, in groups of 2^group_bits lines.
struct fft_summaries {
  const fft_summary* of_groups;
  int group_bits;
};

// This estimates the most error of any output. It is infinite if a float may have overflowed or lost its digits.
// Flat, striped, spiked and random tiles and weights reach at most 26 roundings.
STENCILKIT_INLINE float fft_error(const fft_summary& tiles, const fft_summary& weights) {
  constexpr float roundings = 48 * 0x1p-24F;
  const auto is_safe = [](float size) { return size == 0 || (size > 0x1p-50F && size < 0x1p50F); };
  const float sizes = tiles.largest * weights.largest;
  if (!is_safe(tiles.largest) || !is_safe(weights.largest) || !is_safe(std::sqrt(sizes) * 0x1p12F) ||
      !is_safe(std::sqrt(sizes) * 0x1p-12F) || weights.not_finite[0] != 0)
    return limits<float>::infinity();
  return roundings *
         stencilkit::min(tiles.largest * weights.magnitudes, std::sqrt(tiles.squares) * std::sqrt(weights.squares));
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
