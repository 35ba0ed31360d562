// A thread moves a run of pixels down one column, between memory and its registers. Its warp lies along the row.
#pragma once

#include <stencilkit/core/patch.cuh>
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

// Unless it HasPlanes, first.z is 0.
template <int Run, bool HasPlanes, class Scalar, int Channels>
STENCILKIT_INLINE auto load_column(const bordered_volume<memory_reader<Scalar, Channels>>& image, point first) {
  using value = pixel<Scalar, Channels>;
  run_of<value, Run> run;
  const bool in_plane = !HasPlanes || lies_within(first.z, 1, image.z.size);
  if (!rarely(!lies_within(first.x, 1, image.x.size) || !lies_within(first.y, Run, image.y.size) || !in_plane)) {
    const Scalar* from = advance_bytes(image.read.address(first.x, first.y), first.z * image.read.plane_pitch);
    if (!rarely(!moves_whole<value>(from, image.read.pitch))) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Run; ++i, from = advance_bytes(from, image.read.pitch)) run[i] = load_aligned<value>(from);
      return run;
    }
  }

  index_t rows[Run];
  STENCILKIT_UNROLL
  for (int i = 0; i < Run; ++i) rows[i] = first.y + i;
  if (!lies_within(first.y, Run, image.y.size)) image.y.resolve_all(rows);
  const auto plane = image.read.on_plane({0, 0, in_plane ? first.z : image.z.resolve(first.z)});
  const index_t x = image.x.resolve_inline(first.x);
  STENCILKIT_UNROLL
  for (int i = 0; i < Run; ++i) run[i] = plane(x, rows[i]);
  if (rarely(image.x.has_constant() || image.y.has_constant() || !in_plane)) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Run * Channels; ++i) {
      const int row = i / Channels, c = i % Channels;
      Scalar& own = run[row][c];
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
  index_t pitch, plane_pitch;

  STENCILKIT_INLINE Scalar operator()(int x, int y, int z, int c) const {
    return advance_bytes(first_centre, y * pitch + z * plane_pitch)[x * Channels + c];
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
STENCILKIT_INLINE void give_column(Sink& sink, point first, unsigned cells, const Result& result) {
  if (cells == 0) return;
  if constexpr (Sink::pixel_bytes == 0) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Run; ++i)
      if ((cells >> i & 1) != 0) sink.take(first + point(0, i), result(i));
  } else {
    using value = pixel<typename Sink::scalar, Sink::channels>;
    auto* to = sink.address(first);
    const auto store_each = [&](const auto& store) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Run; ++i, to = advance_bytes(to, sink.pitch))
        if (const auto narrow = saturate<value>(result(i)); (cells >> i & 1) != 0) store(narrow);
    };
    if (rarely(!moves_whole<value>(to, sink.pitch))) store_each([&](const value& one) { Sink{to, 0}.take({}, one); });
    else store_each([&](const value& one) { store_aligned(to, one); });
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
