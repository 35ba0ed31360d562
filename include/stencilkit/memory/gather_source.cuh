// These sources give one pixel at a time, from anywhere. A place is counted from the centre of output (0, 0).
//
// Each has `inside(place)`, which needs no border if `holds` says so, and `at(place)`, which is right everywhere.
#pragma once

#include <stencilkit/core/fold_on_fields.cuh>
#include <stencilkit/core/gaps.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Unless it Is3d, it stays in one slice or item.
template <class Reader, class Reach, bool Is3d>
struct gather_source {
  using scalar = typename Reader::scalar;
  using reach = Reach;  // of a window, in taps
  using value = pixel<scalar, Reader::channels>;
  static constexpr int channels = Reader::channels;
  static constexpr bool in_memory = Reader::in_memory, has_rows = in_memory && !Is3d;

  bordered_volume<Reader> image;
  point first_centre;
  spacing stride;
  margins halo;  // in pixels

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(image.read);
  }

  STENCILKIT_INLINE void move_to(point output) { first_centre = first_centre + output * stride; }

  void respace(point by, spacing new_stride, margins new_halo) {
    first_centre = first_centre + by;
    stride = new_stride;
    halo = new_halo;
  }

  STENCILKIT_INLINE void move_to_plane(point step) {
    move_to(step);
    if constexpr (has_rows) image.read = image.read.on_plane(first_centre);
  }

  // Whether the windows from one centre to another all lie in the image.
  [[nodiscard]] STENCILKIT_INLINE bool holds(point first, point last) const {
    const point low = first_centre + first, high = first_centre + last;
    return low.x >= halo.left && high.x + halo.right < image.x.size && low.y >= halo.up &&
           high.y + halo.down < image.y.size && (!Is3d || (low.z >= halo.front && high.z + halo.back < image.z.size));
  }

  // This is for a source in memory.
  [[nodiscard]] STENCILKIT_INLINE index_t bytes_to(point place) const {
    return place.x * index_t{sizeof(value)} + place.y * image.read.pitch +
           (Is3d ? place.z * image.read.plane_pitch : 0);
  }

  [[nodiscard]] STENCILKIT_INLINE value inside(point place) const { return stored(first_centre + place); }

  [[nodiscard]] STENCILKIT_INLINE value at(point place) const {
    const point to = first_centre + place;
    value found = stored({image.x.resolve(to.x), image.y.resolve(to.y), Is3d ? image.z.resolve(to.z) : 0});
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) {
      found[c] = image.y.overlay(image.x.overlay(found[c], c, to.x), c, to.y);
      if constexpr (Is3d) found[c] = image.z.overlay(found[c], c, to.z);
    }
    return found;
  }

  [[nodiscard]] STENCILKIT_INLINE gather_source on_plane(point step) const {
    gather_source moved = *this;
    moved.move_to_plane(step);
    return moved;
  }

  // This is for the copies of border::fixed, which cover all planes in one list.
  [[nodiscard]] STENCILKIT_INLINE value centre_pixel(point output) const {
    return on_plane({0, 0, output.z}).at(point(output.x, output.y) * stride);
  }

 private:
  [[nodiscard]] STENCILKIT_INLINE value stored(point to) const {
    if constexpr (Is3d) return image.read.on_plane(to)(to.x, to.y);
    else return image.read(to.x, to.y);
  }
};

// A fold over several fields gets a list of their values.
template <class First, class... Rest>
struct zipped_source : First {
  using scalar = zipped_values<typename First::scalar, typename Rest::scalar...>;
  static constexpr int channels = greatest(First::channels, Rest::channels...);
  static constexpr bool in_memory = false, has_rows = false;

  list<Rest...> others;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(static_cast<const First&>(*this), others);
  }

  STENCILKIT_INLINE void move_to(point output) {
    change_each([&](auto& each) { each.move_to(output); });
  }
  void respace(point by, spacing new_stride, margins new_halo) {
    const auto change = [&](auto& each) { each.respace(by, new_stride, new_halo); };
    change(static_cast<First&>(*this));
    change_items(others, change);
  }
  STENCILKIT_INLINE void move_to_plane(point step) {
    change_each([&](auto& each) { each.move_to_plane(step); });
  }

  [[nodiscard]] STENCILKIT_INLINE bool holds(point first, point last) const {
    return First::holds(first, last) &&
           unpack(others, [&](const Rest&... each) { return (each.holds(first, last) && ...); });
  }
  [[nodiscard]] STENCILKIT_INLINE auto inside(point place) const {
    return unpack(others, [&](const Rest&... each) { return zipped(First::inside(place), each.inside(place)...); });
  }
  [[nodiscard]] STENCILKIT_INLINE auto at(point place) const {
    return unpack(others, [&](const Rest&... each) { return zipped(First::at(place), each.at(place)...); });
  }

  [[nodiscard]] STENCILKIT_INLINE zipped_source on_plane(point step) const {
    zipped_source moved = *this;
    moved.move_to_plane(step);
    return moved;
  }

 private:
  template <class Change>
  STENCILKIT_INLINE void change_each(const Change& change) {
    change(static_cast<First&>(*this));
    change_items(others, change);
  }

  template <class... Pixels>
  static STENCILKIT_INLINE pixel<scalar, channels> zipped(const Pixels&... each) {
    pixel<scalar, channels> all{};
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) all[c] = as_channel(list_of(widen(each[channels_of<Pixels> == 1 ? 0 : c])...));
    return all;
  }
};

template <class First, class... Rest>
auto zip_sources(const list<First, Rest...>& sources) {
  if constexpr (sizeof...(Rest) == 0) return sources.first;
  else return zipped_source<First, Rest...>{sources.first, sources.rest};
}

// The engines for folds read such a source as an image that is just large enough to need no border.
template <class Source>
struct gathering_reader {
  using scalar = scalar_of<decltype(std::declval<const Source&>().at({}))>;
  static constexpr int channels = Source::channels;
  static constexpr bool in_memory = false;

  Source source;
  point corner;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(source);
  }

  [[nodiscard]] STENCILKIT_INLINE gathering_reader on_plane(point at) const {
    return {source.on_plane({0, 0, at.z, at.item}), corner};
  }
  STENCILKIT_INLINE pixel<scalar, channels> operator()(index_t x, index_t y) const {
    return source.at(corner + point(x, y));
  }
};

template <class Source>
inline constexpr bool has_planes<gathering_reader<Source>> = true;

}  // namespace detail
STENCILKIT_END_NAMESPACE
