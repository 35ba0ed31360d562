// Sources -> functor -> sink, for one patch and for one pixel. Strategies differ only in who takes which step.
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/strategy/cover.cuh>
#include <stencilkit/strategy/register_patch.cuh>

namespace stencilkit::detail {

template <class Patch>
inline constexpr bool holds_byte_pairs = false;
template <int Channels, class Reach, int Width, int Height>
inline constexpr bool holds_byte_pairs<register_patch<std::uint8_t, Channels, Reach, Width, Height>> =
    Width % 2 == 0 && (Width * Channels) % (2 * word_bytes) == 0;

template <int Width, int Height, class Functor, class Sink, class... Patches>
STENCILKIT_INLINE void compute_patch(point at, const Functor& functor, Sink& sink, const Patches&... patches) {
  if constexpr (fits_lanes<Functor> && Sink::takes_lanes && (holds_byte_pairs<Patches> && ...)) {
    compute_patch<Width / 2, Height>(at, functor, sink, paired_patch<Patches>{patches}...);
  } else {
    STENCILKIT_UNROLL
    for (int y = 0; y < Height; ++y) {
      decltype(evaluate(functor, 0, 0, patches...)) run[Width];
      STENCILKIT_UNROLL
      for (int x = 0; x < Width; ++x) run[x] = evaluate(functor, x, y, patches...);
      sink.take(at + point(0, y), run);
    }
  }
}

// All results come before the first store, which lets the compiler load each shared tap once.
template <int Height, class Functor, class Sink, class... Patches>
STENCILKIT_INLINE void compute_column(point at, const Functor& functor, Sink& sink, const Patches&... patches) {
  decltype(evaluate(functor, 0, 0, patches...)) results[Height];
  STENCILKIT_UNROLL
  for (int y = 0; y < Height; ++y) results[y] = evaluate(functor, 0, y, patches...);
  STENCILKIT_UNROLL
  for (int y = 0; y < Height; ++y) sink.take(at + point(0, y), results[y]);
}

template <class Functor, class Sink, class Source, class... Sources>
STENCILKIT_INLINE void compute_pixel(point at, const rect& computed, const Functor& functor, Sink& sink,
                                     const Source& source, const Sources&... others) {
  if (computed.contains(at)) sink.take(at, evaluate(functor, 0, 0, source.around(at), others.around(at)...));
  else if constexpr (Source::channels == Sink::channels) sink.take(at, source.centre_pixel(at));
}

template <class Functor, class Sink, class... Sources>
STENCILKIT_INLINE void compute_frame_pixel(index_t index, const cover& work, const Functor& functor, Sink& sink,
                                           const Sources&... sources) {
  const auto cell = work.rest[index];
  compute_pixel({cell.x, cell.y}, work.computed, functor, sink, sources...);
}

}  // namespace stencilkit::detail
