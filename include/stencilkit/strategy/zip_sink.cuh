// The sink that hands each of a functor's results to a sink of its own.
#pragma once

#include <stencilkit/core/list.cuh>
#include <stencilkit/strategy/view_sink.cuh>

namespace stencilkit::detail {

template <class First, class... Rest>
struct zip_sink {
  using scalar = void;
  static constexpr int channels = First::channels, pixel_bytes = First::pixel_bytes;
  static constexpr bool takes_lanes = false;

  list<First, Rest...> parts;

  template <class Results>
  STENCILKIT_INLINE void take(point at, const Results& all) const {
    take_each<0>(at, all);
  }

  [[nodiscard]] STENCILKIT_INLINE zip_sink from(point corner) const {
    return {unpack(parts, [&](const auto&... each) { return list_of(each.from(corner)...); })};
  }
  [[nodiscard]] STENCILKIT_INLINE zip_sink on_plane(index_t plane) const {
    return {unpack(parts, [&](const auto&... each) { return list_of(each.on_plane(plane)...); })};
  }

 private:
  template <int Part, class Results>
  STENCILKIT_INLINE void take_each(point at, const Results& all) const {
    using one = std::remove_extent_t<Results>;
    static_assert(is_list<one>, "stencilkit: dst is a zip, so the functor returns sk::results(...)");
    static_assert(one::size == 1 + sizeof...(Rest), "stencilkit: dst needs a field for each of the functor's results");
    if constexpr (std::is_array_v<Results>) {
      std::decay_t<decltype(item<Part>(all[0]))> run[std::extent_v<Results>];
      STENCILKIT_UNROLL
      for (std::size_t i = 0; i < std::extent_v<Results>; ++i) run[i] = item<Part>(all[i]);
      item<Part>(parts).take(at, run);
    } else {
      item<Part>(parts).take(at, item<Part>(all));
    }
    if constexpr (Part < int{sizeof...(Rest)}) take_each<Part + 1>(at, all);
  }
};

template <class Sink>
STENCILKIT_INLINE list<Sink> parts_of(const Sink& sink) {
  return list_of(sink);
}
template <class... Sinks>
STENCILKIT_INLINE list<Sinks...> parts_of(const zip_sink<Sinks...>& sink) {
  return sink.parts;
}

template <class Sink>
inline constexpr bool is_zip_sink = false;
template <class... Sinks>
inline constexpr bool is_zip_sink<zip_sink<Sinks...>> = true;

// border::fixed copies each output from the source in the same place of its zip.
template <class Sink, class Source, class... Sources>
STENCILKIT_INLINE constexpr bool can_copy() {
  if constexpr (is_zip_sink<Sink>) {
    return can_copy<decltype(Sink::parts), Source, Sources...>();
  } else if constexpr (!is_list<Sink>) {
    return Sink::channels == Source::channels;
  } else {
    constexpr bool first = can_copy<decltype(Sink::first), Source>();
    if constexpr (Sink::size == 1 || sizeof...(Sources) == 0) return first && Sink::size == 1;
    else return first && can_copy<decltype(Sink::rest), Sources...>();
  }
}

// Every pixel is read before the first is written, because a later source may be an earlier output.
template <class Sink, class Source, class... Sources>
STENCILKIT_INLINE void copy_centre([[maybe_unused]] point at, [[maybe_unused]] Sink& sink,
                                   [[maybe_unused]] const Source& source, [[maybe_unused]] const Sources&... others) {
  if constexpr (is_zip_sink<std::remove_const_t<Sink>>) {
    copy_centre(at, sink.parts, source, others...);
  } else if constexpr (!can_copy<std::remove_const_t<Sink>, Source, Sources...>()) {
    return;
  } else if constexpr (!is_list<std::remove_const_t<Sink>>) {
    sink.take(at, source.centre_pixel(at));
  } else {
    const auto kept = source.centre_pixel(at);
    if constexpr (Sink::size > 1) copy_centre(at, sink.rest, others...);
    sink.first.take(at, kept);
  }
}

}  // namespace stencilkit::detail
