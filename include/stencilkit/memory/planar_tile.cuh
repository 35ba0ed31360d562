// A tile in shared memory with a plane for each channel. Its rows are aligned, wherever the tile lies in its image.
//
// So the code that reads it knows neither the image's pitch nor its edges, and a thread can take one channel of a
// colour image as it would take a grey one.
#pragma once

#include <stencilkit/core/bordered_image.cuh>
#include <stencilkit/gpu/words.cuh>
#include <stencilkit/memory/patch_grid.cuh>
#include <stencilkit/memory/view_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct tile_extent {
  int width, height;
};

// These count bytes.
struct planar_layout {
  int pitch = 0, plane_pitch = 0;
};

// Each row starts at a multiple of Alignment bytes.
template <class Scalar, int Channels, int Alignment = chunk_bytes>
struct planar_tile {
  using scalar = Scalar;
  static constexpr int channels = Channels, scalar_bytes = sizeof(Scalar), alignment = Alignment;

  char* data;
  planar_layout layout;

  [[nodiscard]] STENCILKIT_INLINE char* address(int x, int y, int c = 0) const {
    return data + c * layout.plane_pitch + y * layout.pitch + x * scalar_bytes;
  }
  [[nodiscard]] STENCILKIT_INLINE planar_tile from(int x, int y, int c = 0) const { return {address(x, y, c), layout}; }
  STENCILKIT_INLINE Scalar& operator()(int x, int y, int c) const {
    return *reinterpret_cast<Scalar*>(address(x, y, c));
  }

  // Count scalars, widened. x is a multiple of Count.
  template <int Count>
  STENCILKIT_INLINE void load(widened<Scalar> (&run)[Count], int x, int y, int c) const {
    if constexpr (is_words<Count>) {
      word words[Count * scalar_bytes / word_bytes];
      load_words<space::shared, sizeof words>(words, address(x, y, c));
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i) run[i] = extract<Scalar>(words, i);
    } else {
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i) run[i] = widen((*this)(x + i, y, c));
    }
  }

  // Count results, each saturated. x is a multiple of Count.
  template <class Result, int Count>
  STENCILKIT_INLINE void store(const pixel<Result, 1> (&run)[Count], int x, int y, int c) const {
    if constexpr (is_words<Count>) {
      view_sink<Scalar, 1, space::shared>{&(*this)(x, y, c), 0}.take({}, run);
    } else {
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i) (*this)(x + i, y, c) = saturate<Scalar>(run[i][0]);
    }
  }

 private:
  template <int Count>
  static constexpr bool is_words = scalar_bytes <= 8 && Count * scalar_bytes % word_bytes == 0;
};

// A tile may hold an image's scalars converted to a wider type.
template <class Held, class Scalar>
STENCILKIT_INLINE Held as_held(Scalar value) {
  if constexpr (std::is_same_v<Held, Scalar>) return value;
  else return static_cast<Held>(widen(value));
}

// A thread moves this many pixels at once between an image and a tile: whole words in each plane, and about a chunk.
STENCILKIT_INLINE constexpr int pixels_per_transfer(int scalar_bytes, int channels) {
  return greatest(chunk_bytes / (scalar_bytes * (channels == 3 ? 4 : channels)), word_bytes / scalar_bytes, 1);
}

// This rounds up to a power of two. The compiler cannot tell that a size is not negative, and would allow for that.
STENCILKIT_INLINE constexpr int whole_steps(int size, int step) { return (size + step - 1) & -step; }

// The cells of a tile that lie in its image. `first` is where its cell 0 lies along the axis.
struct tile_span {
  int begin, end;

  static STENCILKIT_INLINE tile_span inside(index_t first, int cells, index_t image_size) {
    if (!rarely(first < 0 || first + cells > image_size)) return {0, cells};
    const auto begin = static_cast<int>(clamp<index_t>(-first, 0, cells));
    return {begin, static_cast<int>(clamp<index_t>(image_size - first, begin, cells))};
  }

  [[nodiscard]] STENCILKIT_INLINE int size() const { return end - begin; }
  [[nodiscard]] STENCILKIT_INLINE bool contains(int cell) const { return cell >= begin && cell < end; }

  // The part that is whole steps from cell 0.
  [[nodiscard]] STENCILKIT_INLINE tile_span in_steps_of(int step) const {
    const int first = stencilkit::min(whole_steps(begin, step), end);
    return {first, stencilkit::max(end & -step, first)};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
