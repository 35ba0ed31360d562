// A block fills a cell_tile from the inside of an image. Narrow scalars move in words, and the others by cp.async.
#pragma once

#include <stencilkit/core/view.cuh>
#include <stencilkit/gpu/async_copy.cuh>
#include <stencilkit/gpu/shifted_words.cuh>
#include <stencilkit/memory/cell_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The words round a row reach this many pixels past its ends.
constexpr margins overshoot_of_fill(int scalar_bytes, int pixel_bytes) {
  if (scalar_bytes >= word_bytes) return {};
  return {ceil_div(word_bytes - 1, pixel_bytes), ceil_div(2 * word_bytes - 1, pixel_bytes)};
}

// A thread's rows are a multiple of four apart, so they all have one shift.
template <int Rows, int Pitch>
STENCILKIT_INLINE void fill_words(char* to, const char* first, int pitch, int rows_left) {
  constexpr int batch = 5;
  const auto shift = static_cast<unsigned>(phase_of(first) % word_bytes);
  const word* from = reinterpret_cast<const word*>(first - shift);
  STENCILKIT_NO_UNROLL
  for (; rows_left > 0; rows_left -= batch * Rows, to += batch * Rows * Pitch) {
    word loaded[batch][2];
    STENCILKIT_UNROLL
    for (int i = 0; i < batch; ++i) {
      load_words<space::writable, sizeof loaded[i], word_bytes>(loaded[i], from);
      if ((i + 1) * Rows < rows_left) from += index_t{pitch} * (Rows / word_bytes);
    }
    STENCILKIT_UNROLL
    for (int i = 0; i < batch; ++i)
      if (i * Rows < rows_left)
        *reinterpret_cast<word*>(to + i * Rows * Pitch) = funnel_shift(loaded[i][0], loaded[i][1], 8 * shift);
  }
}

// This is one thread's share. Wide pixels must be aligned, and have arrived after finish_copies().
template <int Threads, class Pixel, int Columns>
STENCILKIT_INLINE void fill_cells(int thread, cell_tile<Pixel, Columns> to, const scalar_of<Pixel>* first, int pitch,
                                  int width, int height) {
  constexpr bool is_narrow = sizeof(scalar_of<Pixel>) < word_bytes, is_one_row = Columns >= Threads;
  constexpr int bytes = sizeof(Pixel), unit = is_narrow ? word_bytes : cell_alignment(bytes),
                units = Columns * bytes / unit;
  constexpr int lanes = stencilkit::min(units, is_narrow && !is_one_row ? +warp_threads : Threads),
                rows = Threads / lanes;
  constexpr int tile_pitch = cell_tile<Pixel, Columns>::pitch;
  const int top = thread / lanes;
  if (top >= rows) return;
  STENCILKIT_NO_UNROLL
  for (int byte = thread % lanes * unit; byte < width * bytes; byte += lanes * unit) {
    const char* from = reinterpret_cast<const char*>(first) + byte + index_t{top} * pitch;
    char* own = to.from(0, top).data + byte;
    if constexpr (is_narrow) {
      fill_words<rows, tile_pitch>(own, from, pitch, height - top);
    } else {
      STENCILKIT_UNROLL_BY_4
      for (int y = top; y < height; y += rows, from += index_t{rows} * pitch, own += rows * tile_pitch)
        start_copy<unit>(own, from);
    }
    if constexpr (units == lanes) break;
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
