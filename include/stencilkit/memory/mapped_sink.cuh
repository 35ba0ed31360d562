// A per-channel map in front of a sink. So a map after any stage costs no pass, and no kernel knows of it.
#pragma once

#include <stencilkit/core/map.cuh>
#include <stencilkit/memory/view_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Scalar is the result type of the stage before.
template <class Sink, class Scalar, class Function>
struct mapped_sink {
  using scalar = Scalar;
  static constexpr int channels = Sink::channels, pixel_bytes = Sink::pixel_bytes;
  static constexpr bool takes_lanes = false;

  Sink inner;
  Function function;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(inner);
  }

  [[nodiscard]] placement place() const { return inner.place(); }

  template <class Result, int N>
  STENCILKIT_INLINE void take(point at, const pixel<Result, N>& result) {
    inner.take(at, mapped(result));
  }

  template <class Result, int N, int Count>
  STENCILKIT_INLINE void take(point at, const pixel<Result, N> (&run)[Count]) {
    pass_on(inner, at, run);
  }

  // The same for whatever stands in for the inner sink.
  template <class Inner, class Result, int N, int Count>
  STENCILKIT_INLINE void pass_on(Inner& to, point at, const pixel<Result, N> (&run)[Count]) const {
    decltype(mapped(run[0])) changed[Count];
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) changed[i] = mapped(run[i]);
    to.take(at, changed);
  }

  // What lies beyond width and height may be anything, so the function does not see it.
  template <class Result, int Width, int Height>
  STENCILKIT_INLINE void take_scalars(point at, int first, const pixel<Result, Width> (&block)[Height], int width,
                                      int height) {
    decltype(mapped(block[0])) changed[Height] = {};
    STENCILKIT_UNROLL
    for (int i = 0; i < Width * Height; ++i)
      if (i % Width < width && i / Width < height) changed[i / Width][i % Width] = of(block[i / Width][i % Width]);
    inner.take_scalars(at, first, changed, width, height);
  }

  template <row_store How, class Result, int Count>
  STENCILKIT_INLINE void take_row(point at, int first, const pixel<Result, 1> (&run)[Count], int count) {
    decltype(mapped(run[0])) changed[Count] = {};
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i)
      if (i < count) changed[i] = mapped(run[i]);
    inner.template take_row<How>(at, first, changed, count);
  }

  [[nodiscard]] STENCILKIT_INLINE bool is_aligned(point at) const { return inner.is_aligned(at); }

  [[nodiscard]] STENCILKIT_INLINE mapped_sink from(point corner) const { return {inner.from(corner), function}; }
  [[nodiscard]] mapped_sink swap_yz() const { return {inner.swap_yz(), function}; }
  [[nodiscard]] STENCILKIT_INLINE mapped_sink on_plane(index_t plane) const {
    return {inner.on_plane(plane), function};
  }

  template <class Result>
  [[nodiscard]] STENCILKIT_INLINE auto of(Result result) const {
    const auto value = call_narrowing(places_of<Result>{}, function, widen(saturate<Scalar>(result)));
    return static_cast<passed_scalar<std::decay_t<decltype(value)>>>(value);
  }

 private:
  template <class Result, int N>
  [[nodiscard]] STENCILKIT_INLINE auto mapped(const pixel<Result, N>& result) const {
    pixel<decltype(of(result[0])), N> changed{};
    STENCILKIT_UNROLL
    for (int c = 0; c < N; ++c) changed[c] = of(result[c]);
    return changed;
  }
};

template <class Sink>
inline constexpr bool is_mapped_sink = false;
template <class Sink, class Scalar, class Function>
inline constexpr bool is_mapped_sink<mapped_sink<Sink, Scalar, Function>> = true;

// The sink behind any maps.
template <class Sink>
STENCILKIT_INLINE auto& innermost(Sink& sink) {
  if constexpr (is_mapped_sink<std::remove_const_t<Sink>>) return innermost(sink.inner);
  else return sink;
}

// This is sink = sink.from(corner), which would not compile with a lambda in a map.
template <class Sink>
STENCILKIT_INLINE void advance_sink(Sink& sink, point corner) {
  innermost(sink) = innermost(sink).from(corner);
}

// What reaches that sink of one channel's result.
template <class Sink, class Result>
STENCILKIT_INLINE auto through_maps([[maybe_unused]] const Sink& sink, Result result) {
  if constexpr (is_mapped_sink<Sink>) return through_maps(sink.inner, sink.of(result));
  else return result;
}

// A sink that reduces has `reserve_totals`, and its kernel's body is wrapped in this one. See reduce_sink.cuh.
template <class Body>
struct reducing_kernel;

template <class Sink>
inline constexpr bool is_reduce_sink = false;
template <class Sink>
inline constexpr bool reduces = is_reduce_sink<std::decay_t<decltype(innermost(std::declval<Sink&>()))>>;

}  // namespace detail
STENCILKIT_END_NAMESPACE
