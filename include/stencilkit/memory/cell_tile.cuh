// A tile in shared memory whose threads each take one pixel at a time.
//
// Its pitch is an odd number of accesses, so a warp meets no bank conflict whether it lies along a row or down a
// column. Nothing needs alignment beyond a pixel's, so any number of stages can read the tile from any offset.
#pragma once

#include <stencilkit/core/reach.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

STENCILKIT_INLINE constexpr int cell_alignment(int pixel_bytes) {
  return stencilkit::min(pixel_bytes & -pixel_bytes, +chunk_bytes);
}
STENCILKIT_INLINE constexpr int cell_pitch(int pixel_bytes, int columns) {
  return columns * pixel_bytes + greatest(cell_alignment(pixel_bytes), word_bytes);
}

// A pixel that moves in as few accesses as its size allows.
template <class Pixel>
struct alignas(cell_alignment(sizeof(Pixel))) aligned_pixel {
  Pixel value;
};

template <class Value, int Count>
struct run_of {
  Value values[Count];

  STENCILKIT_INLINE Value& operator[](int i) { return values[i]; }
  STENCILKIT_INLINE const Value& operator[](int i) const { return values[i]; }
};

template <class Pixel>
STENCILKIT_INLINE Pixel load_aligned(const void* address) {
  aligned_pixel<Pixel> cell;
  if constexpr (constexpr int bytes = sizeof cell; channels_of<Pixel> > 1 && bytes % word_bytes == 0)
    cell = bit_copy<aligned_pixel<Pixel>>(*static_cast<const aligned_pixel<pixel<word, bytes / word_bytes>>*>(address));
  else cell = *static_cast<const aligned_pixel<Pixel>*>(address);
  return cell.value;
}

template <class Pixel>
STENCILKIT_INLINE void store_aligned(void* address, const Pixel& value) {
  *static_cast<aligned_pixel<Pixel>*>(address) = aligned_pixel<Pixel>{value};
}

template <class Pixel, int Columns>
struct cell_tile {
  using value = Pixel;
  using scalar = scalar_of<Pixel>;
  static constexpr int channels = channels_of<Pixel>, pitch = cell_pitch(sizeof(Pixel), Columns);

  char* data;

  [[nodiscard]] STENCILKIT_INLINE cell_tile from(int x, int y) const {
    return {data + y * pitch + x * int{sizeof(Pixel)}};
  }
  [[nodiscard]] STENCILKIT_INLINE Pixel load(int x, int y) const { return load_aligned<Pixel>(from(x, y).data); }
  STENCILKIT_INLINE void store(int x, int y, const Pixel& next) const { store_aligned(from(x, y).data, next); }

  STENCILKIT_INLINE scalar& operator()(int x, int y, int c) const {
    return reinterpret_cast<aligned_pixel<Pixel>*>(from(x, y).data)->value[c];
  }
};

// The patch round one cell.
template <class Tile, class Reach>
struct cell_patch {
  using scalar = typename Tile::scalar;
  using reach = Reach;
  static constexpr int channels = Tile::channels;

  Tile centre;
  point origin;

  STENCILKIT_INLINE scalar operator()(int x, int y, int c) const { return centre(x, y, c); }
};

// The same for a field that is read only at the centre, and is in registers.
template <class Pixel, class Reach>
struct pixel_patch {
  using scalar = scalar_of<Pixel>;
  using reach = Reach;
  static constexpr int channels = channels_of<Pixel>;

  Pixel centre;
  point origin;

  STENCILKIT_INLINE scalar operator()(int /*x*/, int /*y*/, int c) const { return centre[c]; }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
