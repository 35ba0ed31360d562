// These are the shapes of the planar kernel. Every number was measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include <stencilkit/core/reach.cuh>
#include <stencilkit/engines/common/tile_size.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail::planar_tuning {

// The outputs that a thread computes together.
struct patch {
  int width, height;
  bool in_registers = true;
};

// A window that is too large for registers is read tap by tap, for a column of outputs.
constexpr patch window_patch(margins reach, int stride, int scalar_bytes, int planes) {
  constexpr int most_live = 112, most_unrolled_taps = 1600;
  const int registers = planes * greatest(scalar_bytes / word_bytes, 1), taps = reach.width() * reach.height() * planes;
  for (int width = clamp(chunk_bytes / (scalar_bytes * stride), 4, 8) / 4 * 4;
       width * scalar_bytes >= word_bytes && width > 1; width /= 2) {
    if (scalar_bytes > 8 || width * scalar_bytes > chunk_bytes) continue;
    if (((width - 1) * stride + reach.width()) * reach.height() * registers > most_live) continue;
    int height = 4;
    while (height > 1 && (width * height * taps > most_unrolled_taps || width * height * registers > 32)) height /= 2;
    return {width, height};
  }
  return {1, taps > most_unrolled_taps / 4 ? 1 : 4, false};
}

// `bytes` are those of a value or a sum. Down the columns, a thread takes a chunk of them side by side.
constexpr patch fold_patch(bool along_rows, bool whole_pixel, int bytes) {
  if (along_rows) return {bytes <= 8 ? 16 : (bytes <= 16 ? 8 : 4), 1};
  return {whole_pixel || bytes > 8 ? 1 : (bytes <= 4 ? 4 : 2), bytes <= 16 ? 8 : 4};
}

// Two tiles for each multiprocessor hide one's loads behind the other's arithmetic.
constexpr tile_wish tile(int scalar_bytes, int channels, int stride) {
  return {(scalar_bytes == 1 ? 256 : 128) / (channels > 2 ? 2 : 1) / stride, scalar_bytes * channels * stride * stride,
          64, 2};
}

inline constexpr int widest_stage = 64;
inline constexpr index_t most_bytes = index_t{75} * 1024;

}  // namespace detail::planar_tuning
STENCILKIT_END_NAMESPACE
