// A tile in shared memory whose threads each take one pixel at a time.
//
// Its pitch is an odd number of accesses, so a warp meets no bank conflict whether it lies along a row or down a
// column. Nothing needs alignment beyond a pixel's, so any number of stages can read the tile from any offset.
#pragma once

#include <stencilkit/core/reach.cuh>
#include <stencilkit/core/saturate.cuh>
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

// Registers hold a pixel like this.
template <class Pixel>
using wide_pixel = pixel<widened<scalar_of<Pixel>>, channels_of<Pixel>>;

template <class Pixel>
inline constexpr bool moves_as_words = channels_of<Pixel> > 1 && sizeof(scalar_of<Pixel>) <= 8 &&
                                       alignof(aligned_pixel<Pixel>) > alignof(Pixel) &&
                                       sizeof(Pixel) % word_bytes == 0;

template <class Pixel, space Space>
STENCILKIT_INLINE wide_pixel<Pixel> load_aligned(const void* address) {
  wide_pixel<Pixel> wide;
  if constexpr (moves_as_words<Pixel>) {
    word words[sizeof(Pixel) / word_bytes];
    load_words<Space, sizeof words>(words, address);
    STENCILKIT_UNROLL
    for (int c = 0; c < channels_of<Pixel>; ++c) wide[c] = extract<scalar_of<Pixel>>(words, c);
  } else {
    STENCILKIT_UNROLL
    for (int c = 0; c < channels_of<Pixel>; ++c) wide[c] = widen(static_cast<const scalar_of<Pixel>*>(address)[c]);
  }
  return wide;
}

// The value fits a Pixel.
template <class Pixel, class Value>
STENCILKIT_INLINE void store_aligned(void* address, const Value& value) {
  aligned_pixel<Pixel> cell;
  STENCILKIT_UNROLL
  for (int c = 0; c < channels_of<Pixel>; ++c)
    if constexpr (is_integer<scalar_of<Pixel>>) cell.value[c] = static_cast<scalar_of<Pixel>>(value[c]);
    else cell.value[c] = saturate_scalar<scalar_of<Pixel>>(value[c]);
  *static_cast<aligned_pixel<Pixel>*>(address) = cell;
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
  [[nodiscard]] STENCILKIT_INLINE wide_pixel<Pixel> load(int x, int y) const {
    return load_aligned<Pixel, space::shared>(from(x, y).data);
  }

  // It stores value(i) for each bit i of `cells`, down the column or along the row.
  template <int Run, bool Down, class Value>
  STENCILKIT_INLINE void store(unsigned cells, const Value& value_at) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Run; ++i)
      if ((cells >> i & 1) != 0) store_aligned<Pixel>(from(Down ? 0 : i, Down ? i : 0).data, value_at(i));
  }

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

  wide_pixel<Pixel> centre;
  point origin;

  STENCILKIT_INLINE auto operator()(int /*x*/, int /*y*/, int c) const { return centre[c]; }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
