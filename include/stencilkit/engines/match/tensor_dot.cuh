// Products of bytes on tensor cores. A row of the pattern, shifted 16 times, is a banded matrix:
//
//     a b c . . . . .        32 pixels from each of        16 outputs for each of
//     . a b c . . . .   x    8 places, 16 apart       =    those places: 128 in a row
//     . . a b c . . .
//
// A product does not care which row or column of its matrices stands for what. They are dealt out here so that a thread
// loads 8 neighbouring pixels at once, and its outputs are two pairs of neighbours.
#pragma once

#include <stencilkit/engines/match/dot.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The two operands of a warp's matrix product, over Words * 16 pixels. Lane 4g + t holds rows g and g + 8 of the first
// and column g of the second, from byte 4t of each word's sixteen.
template <int Words>
struct band_fragment {
  word rows[Words][2];

  // Row g is shifted by 2g, and row g + 8 by one more.
  STENCILKIT_INLINE band_fragment(const char* first_tap, int lane) {
    const int offset = lane % 4 * Words * word_bytes - lane / 4 * 2 - 1;
    const word* const words = reinterpret_cast<const word*>(first_tap + (offset & -word_bytes));
    STENCILKIT_UNROLL
    for (int i = 0; i < Words; ++i) {
      rows[i][0] = bytes_from((offset & 3) + 1, words[i], words[i + 1]);
      rows[i][1] = bytes_from(offset & 3, words[i], words[i + 1]);
    }
  }
};

template <int Words>
struct pixel_fragment {
  word column[Words];

  pixel_fragment() = default;
  // Even columns are the left half of the outputs, and odd ones the right.
  STENCILKIT_INLINE pixel_fragment(const char* row, int lane) {
    load_words<space::shared, Words * word_bytes>(
        column, row + lane / 8 * 16 + lane / 4 % 2 * 64 + lane % 4 * Words * word_bytes);
  }
};

// Under a mask the image's own sums are products too. A mask's bytes are 255, or 1 in this copy of it.
template <int Words>
struct ones_fragment : band_fragment<Words> {
  STENCILKIT_INLINE ones_fragment(const char* first_tap, int lane) : band_fragment<Words>(first_tap, lane) {
    STENCILKIT_UNROLL
    for (int i = 0; i < 2 * Words; ++i) this->rows[i / 2][i % 2] &= 0x01010101;
  }
};

// A square is 255 times its quotient plus its remainder, and each of those fits a byte.
template <int Words, bool IsQuotient>
struct square_fragment : pixel_fragment<Words> {
  square_fragment() = default;
  STENCILKIT_INLINE square_fragment(const char* row, int lane) : pixel_fragment<Words>(row, lane) {
    STENCILKIT_UNROLL
    for (word& four : this->column) {
      const auto parts = [&](word low, word high) {
        const word a = permute_bytes(four, 0, 0x4440 + low), b = permute_bytes(four, 0, 0x4440 + high);
        const word squares = a * a + b * (b << 16), raised = squares + 0x00010001 + permute_bytes(squares, 0, 0x4341);
        return IsQuotient ? raised : squares + permute_bytes(raised, 0, 0x4341);
      };
      four = permute_bytes(parts(0, 1), parts(2, 3), IsQuotient ? 0x7531 : 0x6420);
    }
  }
};

#ifdef __CUDA_ARCH__
template <int Words>
__device__ __forceinline__ void multiply(word& c0, word& c1, word& c2, word& c3, const band_fragment<Words>& a,
                                         const pixel_fragment<Words>& b) {
  // clang-format off
#if __CUDA_ARCH__ >= 800
  if constexpr (Words == 2)
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(c0), "+r"(c1), "+r"(c2), "+r"(c3)
        : "r"(a.rows[0][0]), "r"(a.rows[0][1]), "r"(a.rows[1][0]), "r"(a.rows[1][1]), "r"(b.column[0]), "r"(b.column[1]));
  else
    asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+r"(c0), "+r"(c1), "+r"(c2), "+r"(c3) : "r"(a.rows[0][0]), "r"(a.rows[0][1]), "r"(b.column[0]));
#else
  // Turing has only a smaller product, on parts of the same fragments.
  STENCILKIT_UNROLL
  for (int i = 0; i < Words; ++i)
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%4}, {%6}, {%0, %1};"
        "mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%2, %3}, {%5}, {%6}, {%2, %3};"
        : "+r"(c0), "+r"(c1), "+r"(c2), "+r"(c3) : "r"(a.rows[i][0]), "r"(a.rows[i][1]), "r"(b.column[i]));
#endif
  // clang-format on
}
#endif

// On the CPU a thread runs alone, so it loads the fragments of the lanes that it would have met.
template <class Fragment>
struct warp_of_fragments {
  const char* row;
  int lane;

  STENCILKIT_INLINE Fragment operator[](int other) const { return {row, other}; }
};

template <class Band, class Pixels>
STENCILKIT_INLINE void multiply(word& c0, word& c1, word& c2, word& c3, const warp_of_fragments<Band>& a,
                                const warp_of_fragments<Pixels>& b) {
  for (int t = 0; t < 4; ++t) {
    const auto band = a[a.lane / 4 * 4 + t];
    const auto even = b[a.lane % 4 * 8 + t], odd = b[a.lane % 4 * 8 + 4 + t];
    for (std::size_t i = 0; i < sizeof even.column / word_bytes; ++i) {
      c0 = add_byte_products(c0, band.rows[i][0], even.column[i]);
      c1 = add_byte_products(c1, band.rows[i][0], odd.column[i]);
      c2 = add_byte_products(c2, band.rows[i][1], even.column[i]);
      c3 = add_byte_products(c3, band.rows[i][1], odd.column[i]);
    }
  }
}

// The last sweep is half as wide, where that is enough.
template <class Scoring>
struct tensor_dot {
  static constexpr int step = 32, lead = 16, run = 2, most_rows = 8, taps_at_once = 16;
  static constexpr bool masked = false, reads_mask = false, needs_whole_warp = true, sums_values = Scoring::values;

#ifdef __CUDA_ARCH__
  template <class Fragment>
  using held = Fragment;
#else
  template <class Fragment>
  using held = warp_of_fragments<Fragment>;
#endif

  static STENCILKIT_INLINE constexpr int swept(int width) { return round_up(width + 15, step / 2); }
  static STENCILKIT_INLINE int column(int lane, int i) { return lane % 4 * 16 + lane / 4 * 2 + i % 2 + i / 2 * 64; }

  template <bool Whole>
  static STENCILKIT_INLINE auto pixels(const char* row, int lane) {
    return held<pixel_fragment<Whole ? 2 : 1>>{row, lane};
  }
  template <bool Whole>
  static STENCILKIT_INLINE auto taps(const char* row, const char* /*mask*/, int lane) {
    return held<band_fragment<Whole ? 2 : 1>>{row, lane};
  }

  template <bool Whole, class Terms, int Rows, class Pixels, class Band>
  static STENCILKIT_INLINE void add(Terms (&sums)[Rows][outputs_per_row], const Scoring& /*scoring*/,
                                    const Pixels& row_of, const Band& band) {
    STENCILKIT_UNROLL
    for (int y = 0; y < Rows; ++y)
      multiply(sums[y][0].of[0], sums[y][2].of[0], sums[y][1].of[0], sums[y][3].of[0], band, row_of(y));
  }

  // A running sum of the rows, each times a band of ones. A window's values are the difference of two such sums.
  template <bool Whole>
  struct value_sums {
    held<ones_fragment<Whole ? 2 : 1>> ones;
    word so_far[outputs_per_row] = {};

    template <class Pixels>
    STENCILKIT_INLINE void add(const Pixels& row) {
      multiply(so_far[0], so_far[2], so_far[1], so_far[3], ones, row);
    }

    // Row y of the outputs gets the sum after y more rows, times `sign`.
    template <class Terms, int Rows, class Pixels>
    STENCILKIT_INLINE void give(Terms (&sums)[Rows][outputs_per_row], const Pixels (&rows)[Rows], int sign) {
      STENCILKIT_UNROLL
      for (int y = 0; y < Rows; ++y) {
        STENCILKIT_UNROLL
        for (int x = 0; x < outputs_per_row; ++x)
          sums[y][x].of[Terms::values_at] += static_cast<word>(sign) * so_far[x];
        if (y + 1 < Rows) add(rows[y]);
      }
    }
  };
};

// A row of pixels takes three times the registers, so a warp has half as many rows.
template <class Scoring>
struct masked_tensor_dot : tensor_dot<Scoring> {
  static constexpr int most_rows = 4;
  static constexpr bool masked = true, reads_mask = true, sums_values = false;

  template <class Fragment>
  using held = typename tensor_dot<Scoring>::template held<Fragment>;

  template <int Words>
  struct pixel_parts {
    held<pixel_fragment<Words>> values;
    held<square_fragment<Words, true>> quotients;
    held<square_fragment<Words, false>> remainders;
  };
  template <int Words>
  struct tap_parts {
    held<band_fragment<Words>> pattern, mask;
    held<ones_fragment<Words>> ones;
  };

  template <bool Whole>
  static STENCILKIT_INLINE pixel_parts<Whole ? 2 : 1> pixels(const char* row, int lane) {
    return {{row, lane}, {row, lane}, {row, lane}};
  }
  template <bool Whole>
  static STENCILKIT_INLINE tap_parts<Whole ? 2 : 1> taps(const char* row, const char* mask, int lane) {
    return {{row, lane}, {mask, lane}, {mask, lane}};
  }

  template <bool Whole, class Terms, int Rows, class Pixels, class Taps>
  static STENCILKIT_INLINE void add(Terms (&sums)[Rows][outputs_per_row], const Scoring& /*scoring*/,
                                    const Pixels& row_of, const Taps& band) {
    STENCILKIT_UNROLL
    for (int y = 0; y < Rows; ++y) {
      const auto add_to = [&](int term, const auto& left, const auto& right) {
        multiply(sums[y][0].of[term], sums[y][2].of[term], sums[y][1].of[term], sums[y][3].of[term], left, right);
      };
      add_to(0, band.pattern, row_of(y).values);
      if constexpr (Scoring::values) add_to(Terms::values_at, band.ones, row_of(y).values);
      if constexpr (Scoring::squares) {
        add_to(Terms::squares_at, band.mask, row_of(y).quotients);
        add_to(Terms::squares_at, band.ones, row_of(y).remainders);
      }
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
