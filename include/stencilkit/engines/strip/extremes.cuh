// A strip's loop for an erosion or a dilation whose rows are centred chords that mirror each other, as those of
// a disk, an ellipse or a diamond do.
//
// Each row that arrives gives the extremes of its chords of every length, of which each waiting output takes one.
#pragma once

#include <stencilkit/engines/strip/extreme_run.cuh>
#include <stencilkit/engines/strip/kernel.cuh>
#include <stencilkit/engines/strip/sums.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These are the radii of the chords, from the centre's row outwards. A row that has none has -1.
template <int Radius>
struct centred_chords {
  int radii[Radius + 1];
  unsigned used;  // a bit for each radius
};

// A thread has 16 bytes of outputs.
template <extreme Which, class Scalar, int Radius>
struct extreme_loop {
  static constexpr strip_shape shape{chunk_bytes / sizeof(Scalar), 2 * Radius + 1, true};
  using run = extreme_run<Which, Scalar, shape.width>;
  // Registers cannot be indexed at run time, and branches cost more than a trip through shared memory does.
  static constexpr int own_chunks = (Radius + 2) * sizeof(run) / chunk_bytes;
  static constexpr int resident_blocks = sizeof(Scalar) == 1 ? 3 : 4;

  static STENCILKIT_INLINE margins reach_of(const centred_chords<Radius>& /*chords*/) {
    return margins_of<radius<Radius, Radius>>();
  }

  template <class Stream, int Channels, class Image>
  static STENCILKIT_INLINE void march(const centred_chords<Radius>& chords, Stream& rows,
                                      const view_sink<Scalar, Channels>& sink, const Image& /*image*/,
                                      const strip_outputs& place) {
    const auto slot = [&](int r) { return place.own + (r + 1) * int{sizeof(run)} * usual_threads; };
    keep(run::neutral(), slot(-1));
    strip_sums<shape.taps, true, run> waiting(shape.taps, run::neutral());
    STENCILKIT_NO_UNROLL
    for (int row = 0; row < place.rows + 2 * Radius; ++row) {
      word words[Stream::words];
      rows.take_words(words, row);
      const auto at = [&](int dx) { return run::from(words, (Radius + dx) * Channels); };
      run chord = at(0);
      STENCILKIT_UNROLL
      for (int r = 0; r <= Radius; ++r) {
        if (r > 0) chord.take(at(-r), at(r));
        if ((chords.used >> r & 1) != 0) keep(chord, slot(r));
      }

      const auto add = [&](run& to, int k) {
        const run taken = kept(slot(chords.radii[k < Radius ? Radius - k : k - Radius]));
        if (k == 0) to = taken;
        else to.take(taken);
      };
      const run done = waiting.advance(add, run::neutral);
      if (const int y = row - 2 * Radius; y >= 0)
        done.store(sink.address({0, static_cast<unsigned>(place.top + y)}) + place.first, place.count);
    }
  }

 private:
  static STENCILKIT_INLINE void keep(const run& chord, char* slot) {
    word words[sizeof(run) / word_bytes];
    memcpy(words, &chord, sizeof chord);
    STENCILKIT_UNROLL
    for (int i = 0; i < int{sizeof(run)}; i += chunk_bytes)
      store_words<space::shared, chunk_bytes>(slot + i * usual_threads, words + i / word_bytes);
  }
  static STENCILKIT_INLINE run kept(const char* slot) {
    word words[sizeof(run) / word_bytes];
    STENCILKIT_UNROLL
    for (int i = 0; i < int{sizeof(run)}; i += chunk_bytes)
      load_words<space::shared, chunk_bytes>(words + i / word_bytes, slot + i * usual_threads);
    return bit_copy<run>(words);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
