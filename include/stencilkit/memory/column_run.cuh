// A thread moves a run of pixels down one column, between memory and its registers. Its warp lies along the row.
#pragma once

#include <stencilkit/core/bordered_image.cuh>
#include <stencilkit/memory/cell_tile.cuh>
#include <stencilkit/memory/view_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Memory that holds `area` of an image. Its type is known where it is used.
struct held_image {
  char* data = nullptr;
  index_t pitch = 0, plane_pitch = 0;
  cuboid area;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(data);
  }

  template <class Pixel>
  [[nodiscard]] STENCILKIT_INLINE view_sink<scalar_of<Pixel>, channels_of<Pixel>> sink() const {
    return {reinterpret_cast<scalar_of<Pixel>*>(data), pitch, plane_pitch};
  }
  // Its pixel (0, 0) is `corner`.
  template <class Pixel>
  [[nodiscard]] memory_reader_of<Pixel> reader_from(point corner) const {
    return {data == nullptr ? nullptr : sink<Pixel>().address(corner - corner_of(area)), pitch, plane_pitch};
  }
};

// An image with its borders, whose pixel (0, 0) serves the cell `corner` of a tile's frame.
template <class Pixel>
struct placed_image {
  bordered_volume<memory_reader_of<Pixel>> image;
  point corner;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(image.read);
  }
};

STENCILKIT_INLINE bool lies_within(index_t first, index_t count, index_t size) {
  return first >= 0 && first + count <= size;
}

template <class Pixel>
STENCILKIT_INLINE bool moves_whole(const void* first, index_t pitch) {
  constexpr int alignment = alignof(aligned_pixel<Pixel>);
  return alignment == alignof(Pixel) || (phase_of(first) | pitch) % alignment == 0;
}

// The run lies in its image, its pixels move whole, and the pitch fits an int.
template <class Pixel, int Run>
STENCILKIT_INLINE run_of<wide_pixel<Pixel>, Run> load_column(const scalar_of<Pixel>* from, int pitch) {
  run_of<wide_pixel<Pixel>, Run> run;
  STENCILKIT_UNROLL
  for (int i = 0; i < Run; ++i, from += in_scalars<scalar_of<Pixel>>(pitch))
    run[i] = load_aligned<Pixel, space::writable>(from);
  return run;
}

// The same for any run.
template <int Run, bool HasPlanes, class Scalar, int Channels>
STENCILKIT_INLINE auto load_column_near_edge(const bordered_volume<memory_reader<Scalar, Channels>>& image,
                                             point first) {
  using value = pixel<Scalar, Channels>;
  const auto read = image.read.on_plane({0, 0, HasPlanes ? image.z.resolve(first.z) : 0});
  const Scalar* const top = read.address(image.x.resolve(first.x), 0);
  run_of<wide_pixel<value>, Run> run;
  if (lies_within(first.y, Run, image.y.size) && fits_int(read.pitch) && moves_whole<value>(top, read.pitch)) {
    run = load_column<value, Run>(advance_bytes(top, first.y * read.pitch), static_cast<int>(read.pitch));
  } else {
    STENCILKIT_UNROLL
    for (int i = 0; i < Run; ++i) {
      const Scalar* const own = advance_bytes(top, image.y.resolve(first.y + i) * read.pitch);
      STENCILKIT_UNROLL
      for (int c = 0; c < Channels; ++c) run[i][c] = widen(own[c]);
    }
  }
  if (rarely(image.x.has_constant() || image.y.has_constant() || (HasPlanes && image.z.has_constant()))) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Run * Channels; ++i) {
      const int row = i / Channels, c = i % Channels;
      auto& own = run[row][c];
      own = image.y.overlay(image.x.overlay(own, c, first.x), c, first.y + row);
      if constexpr (HasPlanes) own = image.z.overlay(own, c, first.z);
    }
  }
  return run;
}

// The neighbourhood of a run, where no border is in the way.
template <class Scalar, int Channels, class Reach>
struct column_patch {
  using scalar = Scalar;
  using reach = Reach;
  static constexpr int channels = Channels;

  const Scalar* first_centre;
  int pitch;
  index_t plane_pitch;

  STENCILKIT_INLINE Scalar operator()(int x, int y, int z, int c) const {
    return (advance_bytes(first_centre, z * plane_pitch) + index_t{y} * in_scalars<Scalar>(pitch))[x * Channels + c];
  }
};

// This gives a bit for each cell of the run from `first` that lies in `area`.
template <int Run>
STENCILKIT_INLINE unsigned cells_within(const cuboid& area, point first) {
  static_assert(Run < 32);
  if (!lies_within(first.x - area.x, 1, area.width) || !lies_within(first.z - area.z, 1, area.depth)) return 0;
  const auto before = [&](index_t y) { return (1U << clamp<index_t>(y - first.y, 0, Run)) - 1; };
  return before(area.y + area.height) & ~before(area.y);
}

// result(i) gives each pixel whose bit of `cells` is set.
template <int Run, class Sink, class Result>
STENCILKIT_INLINE void give_cells(Sink& sink, point first, unsigned cells, const Result& result) {
  if constexpr (Sink::pixel_bytes == 0) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Run; ++i)
      if ((cells >> i & 1) != 0) sink.take(first + point(0, i), result(i));
  } else {
    Sink row = sink.from(first);
    STENCILKIT_UNROLL
    for (int i = 0; i < Run; ++i, row.data = advance_bytes(row.data, row.pitch))
      if ((cells >> i & 1) != 0) row.take({}, result(i));
  }
}

// The same, but faster where it stores a whole run.
template <int Run, class Sink, class Result>
STENCILKIT_INLINE void give_column(Sink& sink, point first, unsigned cells, const Result& result) {
  if constexpr (Sink::pixel_bytes != 0) {
    using value = pixel<typename Sink::scalar, Sink::channels>;
    constexpr unsigned all = (1U << Run) - 1;
    if (auto* to = sink.address(first);
        !rarely((cells & all) != all || !fits_int(sink.pitch) || !moves_whole<value>(to, sink.pitch))) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Run; ++i, to += in_scalars<typename Sink::scalar>(sink.pitch))
        store_aligned<value>(to, saturate<value>(result(i)));
      return;
    }
  }
  if (cells != 0) give_cells<Run>(sink, first, cells, result);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
