// An image continued past its edges by its borders. Every kernel reads the outside through this.
#pragma once

#include <stencilkit/core/border.cuh>
#include <stencilkit/core/view.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Reads pixels in memory. A view's type is reduced to this, so uchar4 and pixel<uint8_t, 4> share their kernels.
template <class Scalar, int Channels>
struct memory_reader {
  using scalar = Scalar;
  static constexpr int channels = Channels;
  static constexpr bool in_memory = true;

  const Scalar* data;
  index_t pitch;
  index_t plane_pitch = 0;  // between the slices of a volume, or the items of a batch

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(data);
  }

  [[nodiscard]] STENCILKIT_INLINE const Scalar* address(index_t x, index_t y) const {
    return advance_bytes(data, y * pitch) + x * Channels;
  }
  // The slice or item in which `at` lies.
  [[nodiscard]] STENCILKIT_INLINE memory_reader on_plane(point at) const {
    return {advance_bytes(data, (at.z + at.item) * plane_pitch), pitch};
  }
  STENCILKIT_INLINE pixel<Scalar, Channels> operator()(index_t x, index_t y) const {
    pixel<Scalar, Channels> value{};
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) value[c] = address(x, y)[c];
    return value;
  }
};

// Such a reader has on_plane, and so serves a batch or a volume.
template <class Reader>
inline constexpr bool has_planes = Reader::in_memory;

template <class T>
using memory_reader_of = memory_reader<read_as<scalar_of<T>>, channels_of<T>>;

template <class T, int Rank>
STENCILKIT_INLINE memory_reader_of<T> reader_of(const view<T, Rank>& image) {
  return {reinterpret_cast<const read_as<scalar_of<T>>*>(image.data()), image.pitch(), image.slice_pitch()};
}

// The index in [0, size) that an index outside repeats. Modes that repeat nothing give the nearest one, so that the
// result is always safe to read. Out of line, because it is rare and is called from unrolled code.
__host__ __device__ __noinline__ inline index_t fold_index(index_t index, index_t size, border_mode mode) {
  const index_t beyond = index < 0 ? -index : index - size + 1;  // 1 for the first index outside
  const auto modulo = [](index_t steps, index_t period) { return steps < period ? steps : steps % period; };
  index_t depth = 0;  // from the edge that was crossed
  if (mode == border_mode::wrap) {
    depth = size - 1 - modulo(beyond - 1, size);
  } else if (mode == border_mode::reflect) {
    depth = modulo(beyond - 1, 2 * size);
    if (depth >= size) depth = 2 * size - 1 - depth;
  } else if (mode == border_mode::reflect_101 && size > 1) {
    depth = modulo(beyond, 2 * size - 2);
    if (depth >= size) depth = 2 * size - 2 - depth;
  }
  return index < 0 ? depth : size - 1 - depth;
}

template <class Scalar, int Channels>
struct bordered_axis {
  index_t size;
  border_mode low, high;
  pixel<Scalar, Channels> low_constant{}, high_constant{};

  STENCILKIT_INLINE bordered_axis(index_t length, const border_side& low_side, const border_side& high_side)
      : size(length), low(low_side.mode()), high(high_side.mode()) {
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) {
      low_constant[c] = low_side.value<Scalar>(c);
      high_constant[c] = high_side.value<Scalar>(c);
    }
  }

  // Callers say on which sides `index` can leave. That is known at compile time, and halves the comparisons.
  [[nodiscard]] STENCILKIT_INLINE index_t resolve(index_t index, bool maybe_low = true, bool maybe_high = true) const {
    const bool below = maybe_low && index < 0, above = maybe_high && index >= size;
    return below || above ? fold_index(index, size, below ? low : high) : index;
  }

  // This resolves several indices with no call and no branch between them, unless one lies over a whole axis outside.
  template <int Count>
  STENCILKIT_INLINE void resolve_all(index_t (&indices)[Count]) const {
    index_t repeated[Count];
    bool is_far = false;
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) {
      repeated[i] = folded_once(indices[i]);
      is_far |= static_cast<std::uint64_t>(repeated[i]) >= static_cast<std::uint64_t>(size);
    }
    if (rarely(is_far)) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i) repeated[i] = resolve(indices[i]);
    }
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) indices[i] = repeated[i];
  }

  // This is faster than resolve() where indices outside are not rare.
  [[nodiscard]] STENCILKIT_INLINE index_t resolve_inline(index_t index) const {
    index_t one[] = {index};
    resolve_all(one);
    return one[0];
  }

  [[nodiscard]] STENCILKIT_INLINE bool has_constant() const {
    return low == border_mode::constant || high == border_mode::constant;
  }
  [[nodiscard]] STENCILKIT_INLINE bool in_low_constant(index_t index) const {
    return index < 0 && low == border_mode::constant;
  }
  [[nodiscard]] STENCILKIT_INLINE bool in_high_constant(index_t index) const {
    return index >= size && high == border_mode::constant;
  }

  // `value`, which may be widened already, unless a constant border lies at `index`.
  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE Value overlay(Value value, int c, index_t index, bool maybe_low = true,
                                                bool maybe_high = true) const {
    if (maybe_low && in_low_constant(index)) value = saturate<Value>(low_constant[c]);
    if (maybe_high && in_high_constant(index)) value = saturate<Value>(high_constant[c]);
    return value;
  }

 private:
  // Beside the image, each mode repeats indices that rise, fall or stay the same.
  [[nodiscard]] STENCILKIT_INLINE index_t folded_once(index_t index) const {
    const auto slope = [](border_mode mode) {
      const bool reflects = mode == border_mode::reflect || mode == border_mode::reflect_101;
      return mode == border_mode::wrap ? 1 : (reflects ? -1 : 0);
    };
    const index_t before = low == border_mode::wrap ? size - 1 : index_t{low == border_mode::reflect_101};
    const index_t after = high == border_mode::wrap ? 0 : size - 1 - index_t{high == border_mode::reflect_101};
    return index < 0 ? before + slope(low) * (index + 1)
                     : (index < size ? index : after + slope(high) * (index - size));
  }
};

template <class Reader>
struct bordered_image {
  using scalar = typename Reader::scalar;
  static constexpr int channels = Reader::channels;

  Reader read;
  bordered_axis<scalar, channels> x, y;

  // One channel. In a corner between two constants, the one above or below wins.
  STENCILKIT_INLINE scalar operator()(index_t column, index_t row, int c) const {
    return y.overlay(x.overlay(stored(x.resolve(column), y.resolve(row), c), c, column), c, row);
  }

  // Rows have no padding, so a load that runs past the end of one stays in the image, unless it is the first or last.
  [[nodiscard]] STENCILKIT_INLINE bool rows_touch() const {
    return read.pitch == x.size * index_t{sizeof(scalar)} * channels;
  }

  // One channel of a pixel inside.
  [[nodiscard]] STENCILKIT_INLINE scalar stored(index_t column, index_t row, int c) const {
    if constexpr (Reader::in_memory) return read.address(column, row)[c];
    else return read(column, row)[c];
  }

  [[nodiscard]] STENCILKIT_INLINE pixel<scalar, channels> at(index_t column, index_t row) const {
    return overlay(read(x.resolve(column), y.resolve(row)), column, row);
  }

  // This gives `value`, unless a constant border lies at that place.
  [[nodiscard]] STENCILKIT_INLINE pixel<scalar, channels> overlay(pixel<scalar, channels> value, index_t column,
                                                                  index_t row) const {
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) value[c] = y.overlay(x.overlay(value[c], c, column), c, row);
    return value;
  }
};

template <class Reader>
STENCILKIT_INLINE bordered_image<Reader> with_borders(Reader reader, index_t width, index_t height,
                                                      const borders& border) {
  return {reader, {width, border.left, border.right}, {height, border.top, border.bottom}};
}

template <class Reader>
struct bordered_volume : bordered_image<Reader> {
  bordered_axis<typename Reader::scalar, Reader::channels> z;
};

template <class Reader>
STENCILKIT_INLINE bordered_volume<Reader> with_depth(const bordered_image<Reader>& slice, index_t depth,
                                                     const borders& border) {
  return {slice, {depth, border.front, border.back}};
}

template <class T, int Rank>
STENCILKIT_INLINE auto with_borders(const view<T, Rank>& image, const borders& border) {
  return with_borders(reader_of(image), image.width(), image.height(), border);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
