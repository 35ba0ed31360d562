// A dot product adds a few taps of one pattern row to a thread's four outputs in one row. A warp's outputs are 128
// wide.
//
//   step, lead             the taps of one sweep, and the zeros before each row of the pattern
//   swept(width)           how far the sweeps over a band must reach
//   run, column(lane, i)   a thread's output i, in runs of neighbours
//   pixels<Whole>(...), taps<Whole>(...), add<Whole>(...)
//                          a sweep that is not Whole is the last of its band, or obeys a mask and has no lead
//
// With a mask, it adds the image's own terms too. Without one, those are sums over rectangles.
#pragma once

#include <stencilkit/core/score.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr int outputs_per_row = 4, match_tile_width = outputs_per_row * warp_threads;

struct four_per_row {
  static constexpr int step = 4, lead = 0, run = 4;
  static constexpr bool reads_mask = true, needs_whole_warp = false;

  static STENCILKIT_INLINE constexpr int swept(int width) { return width; }
  static STENCILKIT_INLINE int column(int lane, int i) { return outputs_per_row * lane + i; }
};

// A sample at a time: for any type and any score.
template <class Scoring, bool Masked>
struct scalar_dot : four_per_row {
  using scalar = typename Scoring::scalar;
  using value = typename Scoring::value;
  static constexpr bool masked = Masked, sums_values = false;
  static constexpr int most_rows = 4, taps_at_once = 1;

  template <int Count>
  struct values {
    value of[Count];
    word selected;  // a byte for each tap
  };

  template <bool Whole>
  static STENCILKIT_INLINE auto pixels(const char* row, int lane) {
    return load<2 * step>(row + column(lane, 0) * int{sizeof(scalar)}, 0);
  }
  template <bool Whole>
  static STENCILKIT_INLINE auto taps(const char* row, const char* mask, int /*lane*/) {
    return load<step>(row, Whole ? ~word{0} : *reinterpret_cast<const word*>(mask));
  }

  // A tap that the mask leaves out is skipped rather than weighted by 0, so a NaN under it does no harm.
  template <bool Whole, class Terms, int Rows, class Pixels>
  static STENCILKIT_INLINE void add(Terms (&sums)[Rows][outputs_per_row], const Scoring& scoring, const Pixels& row_of,
                                    const values<step>& pattern) {
    STENCILKIT_UNROLL
    for (int t = 0; t < step; ++t) {
      if (!Whole && (pattern.selected >> 8 * t & 1) == 0) continue;
      STENCILKIT_UNROLL
      for (int i = 0; i < Rows * outputs_per_row; ++i) {
        Terms& output = sums[i / outputs_per_row][i % outputs_per_row];
        const value found = row_of(i / outputs_per_row).of[i % outputs_per_row + t];
        output.of[0] = scoring.add_pair(output.of[0], found, pattern.of[t]);
        if (Masked) output.add_sample(found);
      }
    }
  }

 private:
  template <int Count>
  static STENCILKIT_INLINE values<Count> load(const char* from, word selected) {
    word words[Count * sizeof(scalar) / word_bytes];
    load_words<space::shared, sizeof words, access_width(step * sizeof(scalar))>(words, from);
    values<Count> loaded{{}, selected};
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) loaded.of[i] = static_cast<value>(extract<scalar>(words, i));
    return loaded;
  }
};

// `sum` plus the products of four pairs of bytes.
STENCILKIT_INLINE word add_byte_products(word sum, word a, word b) {
#ifdef __CUDA_ARCH__
  return __dp4a(a, b, sum);
#else
  for (int bit = 0; bit < 32; bit += 8) sum += (a >> bit & 0xFF) * (b >> bit & 0xFF);
  return sum;
#endif
}

// Four bytes to an instruction: for a score of sums.
template <class Scoring, bool Masked>
struct byte_dot : four_per_row {
  static constexpr bool masked = Masked, sums_values = false;
  static constexpr int most_rows = 8, taps_at_once = 4;

  struct tap_word {
    word values, selected;  // both are 0 in a byte that the mask leaves out
  };

  template <bool Whole>
  static STENCILKIT_INLINE pixel<word, outputs_per_row> pixels(const char* row, int lane) {
    const word* const words = reinterpret_cast<const word*>(row) + lane;
    return {{words[0], bytes_from(1, words[0], words[1]), bytes_from(2, words[0], words[1]),
             bytes_from(3, words[0], words[1])}};
  }
  template <bool Whole>
  static STENCILKIT_INLINE tap_word taps(const char* row, const char* mask, int /*lane*/) {
    return {*reinterpret_cast<const word*>(row), Whole ? ~word{0} : *reinterpret_cast<const word*>(mask)};
  }

  template <bool Whole, class Terms, int Rows, class Pixels>
  static STENCILKIT_INLINE void add(Terms (&sums)[Rows][outputs_per_row], const Scoring& /*scoring*/,
                                    const Pixels& row_of, tap_word pattern) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Rows * outputs_per_row; ++i) {
      word* const terms = sums[i / outputs_per_row][i % outputs_per_row].of;
      const word all = row_of(i / outputs_per_row)[i % outputs_per_row], found = all & pattern.selected;
      terms[0] = Scoring::products ? add_byte_products(terms[0], all, pattern.values)
                                   : add_byte_distances(terms[0], found, pattern.values);
      if constexpr (Masked && Scoring::squares)
        terms[Terms::squares_at] = add_byte_products(terms[Terms::squares_at], found, found);
      if constexpr (Masked && Scoring::values)
        terms[Terms::values_at] = add_byte_products(terms[Terms::values_at], all, pattern.selected & 0x01010101);
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
