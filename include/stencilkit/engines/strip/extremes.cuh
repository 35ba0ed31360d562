// A strip's loop for an erosion or a dilation whose rows are centred chords that mirror each other, as those of
// a disk, an ellipse or a diamond do.
//
// Each row that arrives gives the extremes of its chords of every length, of which each waiting output takes one.
#pragma once

#include <stencilkit/engines/common/packed_extremes.cuh>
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

// A thread has 16 bytes of outputs. Narrow scalars lie two to a register, with one from each half of those, so a step
// along the row is only another register's name.
template <extreme Which, class Scalar, int Radius>
struct extreme_loop {
  static constexpr strip_shape shape{chunk_bytes / sizeof(Scalar), 2 * Radius + 1, true};
  static constexpr int registers = sizeof(Scalar) < word_bytes ? shape.width / 2 : shape.width;
  using bits = extreme_bits<Scalar>;
  using run = fold_sums<bits, registers>;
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
    keep(neutral(), slot(-1));
    strip_sums<shape.taps, true, run> waiting(shape.taps, neutral());
    STENCILKIT_NO_UNROLL
    for (int row = 0; row < place.rows + 2 * Radius; ++row) {
      word words[Stream::words];
      rows.take_words(words, row);
      run chord;
      STENCILKIT_UNROLL
      for (int r = 0; r <= Radius; ++r) {
        STENCILKIT_UNROLL
        for (int i = 0; i < registers; ++i) {
          const auto at = [&](int dx) { return register_at(words, i + (Radius + dx) * Channels); };
          chord.of[i] = r == 0 ? at(0) : extreme_of<Which, lane>(chord.of[i], at(-r), at(r));
        }
        if ((chords.used >> r & 1) != 0) keep(chord, slot(r));
      }

      const auto add = [&](run& to, int k) {
        const run taken = kept(slot(chords.radii[k < Radius ? Radius - k : k - Radius]));
        STENCILKIT_UNROLL
        for (int i = 0; i < registers; ++i)
          to.of[i] = k == 0 ? taken.of[i] : extreme_of<Which, lane>(to.of[i], taken.of[i]);
      };
      const run done = waiting.advance(add, neutral);
      if (const int y = row - 2 * Radius; y >= 0)
        store(done, sink.address({0, static_cast<unsigned>(place.top + y)}) + place.first, place.count);
    }
  }

 private:
  using lane = extreme_lane<Scalar>;

  // Any pixel replaces these. For floats, all bits set are a NaN.
  static STENCILKIT_INLINE run neutral() {
    run all;
    STENCILKIT_UNROLL
    for (bits& each : all.of) {
      each = ~bits{0};
      if constexpr (is_integer<Scalar>) {
        constexpr bits in_every_lane = sizeof(lane) == 2 ? 0x10001 : 1;
        each = in_every_lane * static_cast<std::make_unsigned_t<lane>>(Which == extreme::least ? limits<lane>::max()
                                                                                               : limits<lane>::min());
      }
    }
    return all;
  }

  static STENCILKIT_INLINE bits register_at(const word* words, int scalar) {
    const word* const at = words + scalar * sizeof(Scalar) / word_bytes;
    if constexpr (sizeof(Scalar) == 1) return permute_bytes(at[0], at[2], 0x4400 + 0x1111 * (scalar % 4));
    else if constexpr (sizeof(Scalar) == 2) return permute_bytes(at[0], at[2], 0x5410 + 0x2222 * (scalar % 2));
    else return extract<bits>(words, scalar);
  }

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

  static STENCILKIT_INLINE void store(const run& done, Scalar* to, int count) {
    word words[chunk_words];
    if constexpr (sizeof(Scalar) >= word_bytes) {
      memcpy(words, done.of, chunk_bytes);
    } else {
      // This has two bytes of the first half of the outputs, and then two of the second.
      const auto pair = [&](int j) {
        if constexpr (sizeof(Scalar) == 2) return done.of[j];
        else return permute_bytes(done.of[2 * j], done.of[2 * j + 1], 0x7351);
      };
      STENCILKIT_UNROLL
      for (int i = 0; i < 2; ++i) {
        words[i] = permute_bytes(pair(2 * i), pair(2 * i + 1), 0x5410);
        words[i + 2] = permute_bytes(pair(2 * i), pair(2 * i + 1), 0x7632);
      }
    }
    if (!rarely(count < shape.width)) return store_shifted<Scalar, chunk_bytes>(to, words);
    STENCILKIT_UNROLL
    for (int i = 0; i < shape.width - 1; ++i)
      if (i < count) to[i] = saturate<Scalar>(extract<Scalar>(words, i));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
