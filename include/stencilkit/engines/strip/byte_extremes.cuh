// A strip's loop for the least or the greatest byte under a rectangle. One instruction serves two outputs.
#pragma once

#include <stencilkit/engines/strip/extreme_run.cuh>
#include <stencilkit/engines/strip/kernel.cuh>
#include <stencilkit/engines/strip/sums.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <extreme Which, class Tuning>
struct byte_extreme_loop {
  static constexpr strip_shape shape = Tuning::shape;
  static constexpr int own_chunks = 0, resident_blocks = 4;

  static STENCILKIT_INLINE margins reach_of([[maybe_unused]] margins reach) {
    if constexpr (shape.is_exact) return margins_of<radius<shape.taps / 2, shape.taps / 2>>();
    else return reach;
  }

  template <class Stream, class Scalar, int Channels, class Image>
  static STENCILKIT_INLINE void march(margins rectangle, Stream& rows, const view_sink<Scalar, Channels>& sink,
                                      const Image& /*image*/, const strip_outputs& place) {
    using run = extreme_run<Which, Scalar, shape.width>;
    const margins reach = reach_of(rectangle);
    strip_sums<shape.taps, shape.is_exact, run> waiting(reach.height(), run::neutral());
    STENCILKIT_NO_UNROLL
    for (int row = 0; row < place.rows + reach.height() - 1; ++row) {
      word words[Stream::words];
      rows.take_words(words, row);
      run along = run::from(words, 0);
      STENCILKIT_UNROLL
      for (int tap = 1; tap < shape.taps; tap += 2) {
        if (tap + 1 < reach.width())
          along.take(run::from(words, tap * Channels), run::from(words, (tap + 1) * Channels));
        else if (tap < reach.width()) along.take(run::from(words, tap * Channels));
      }
      const auto add = [&](run& to, int k) {
        if (shape.is_exact && k == 0) to = along;
        else to.take(along);
      };
      const run done = waiting.advance(add, run::neutral);
      if (const int y = row - (reach.height() - 1); y >= 0)
        done.store(sink.address({0, static_cast<unsigned>(place.top + y)}) + place.first, place.count);
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
