// The sink that hands each of a functor's results to a sink of its own.
#pragma once

#include <stencilkit/core/list.cuh>
#include <stencilkit/memory/view_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class First, class... Rest>
struct zip_sink {
  using scalar = void;
  static constexpr int channels = First::channels, pixel_bytes = First::pixel_bytes;
  static constexpr bool takes_lanes = false;

  list<First, Rest...> parts;
  unsigned in_place = 0;      // a bit for each part that is a source too, and so keeps its ring under border::fixed
  unsigned unread_rings = 0;  // a bit for each part whose ring may be zeros, if no source matches it

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(parts);
  }

  template <class Results>
  STENCILKIT_INLINE void take(point at, const Results& all) const {
    take_each<0>(at, all);
  }

  [[nodiscard]] STENCILKIT_INLINE zip_sink from(point corner) const {
    return {unpack(parts, [&](const auto&... each) { return list_of(each.from(corner)...); }), in_place, unread_rings};
  }
  [[nodiscard]] STENCILKIT_INLINE zip_sink on_plane(index_t plane) const {
    return {unpack(parts, [&](const auto&... each) { return list_of(each.on_plane(plane)...); }), in_place,
            unread_rings};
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

// This gives the placements of a sink's parts, and then `more`.
template <class Sink, class... More>
auto placements_of(const Sink& sink, const More&... more) {
  return unpack(parts_of(sink), [&](const auto&... parts) { return std::array{parts.place()..., more...}; });
}

template <class Sink>
inline constexpr bool is_zip_sink = false;
template <class... Sinks>
inline constexpr bool is_zip_sink<zip_sink<Sinks...>> = true;

// border::fixed copies each output from the source in the same place of its zip, unless its bit of `in_place` is set.
template <class Parts, class... Sources>
struct ring_copy {
  static constexpr bool fits(unsigned in_place) { return in_place + 1 == 1U << Parts::size; }
  static STENCILKIT_INLINE void run([[maybe_unused]] point at, [[maybe_unused]] const Parts& parts,
                                    [[maybe_unused]] unsigned in_place, const Sources&... /*sources*/) {
    if constexpr (Parts::size > 0) {
      if (in_place % 2 == 0) parts.first.take(at, pixel<int, decltype(parts.first)::channels>{});
      ring_copy<decltype(parts.rest)>::run(at, parts.rest, in_place / 2);
    }
  }
};
template <class Part, class... Parts, class Source, class... Sources>
struct ring_copy<list<Part, Parts...>, Source, Sources...> {
  using others = ring_copy<list<Parts...>, Sources...>;

  static constexpr bool fits(unsigned in_place) {
    return (Part::channels == Source::channels || in_place % 2 == 1) && others::fits(in_place / 2);
  }

  static STENCILKIT_INLINE void run(point at, const list<Part, Parts...>& parts, unsigned in_place,
                                    [[maybe_unused]] const Source& source, const Sources&... sources) {
    if (in_place % 2 == 0) {
      if constexpr (Part::channels == Source::channels) parts.first.take(at, source.centre_pixel(at));
      else parts.first.take(at, pixel<int, Part::channels>{});
    }
    others::run(at, parts.rest, in_place / 2, sources...);
  }
};

template <class Source, class... Sources, class Sink>
bool can_copy([[maybe_unused]] const Sink& sink) {
  if constexpr (is_zip_sink<Sink>)
    return ring_copy<decltype(sink.parts), Source, Sources...>::fits(sink.in_place | sink.unread_rings);
  else return Sink::channels == Source::channels;
}

template <class Sink, class Source, class... Sources>
STENCILKIT_INLINE void copy_centre([[maybe_unused]] point at, [[maybe_unused]] Sink& sink,
                                   [[maybe_unused]] const Source& source, [[maybe_unused]] const Sources&... others) {
  if constexpr (is_zip_sink<std::remove_const_t<Sink>>)
    ring_copy<decltype(sink.parts), Source, Sources...>::run(at, sink.parts, sink.in_place, source, others...);
  else if constexpr (Sink::channels == Source::channels && Sink::pixel_bytes != 0)
    sink.take(at, source.centre_pixel(at));
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
