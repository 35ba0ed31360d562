// A separable sum of bytes as two products with banded matrices. A block marches down a strip, 16 rows at a time.
//
// A byte is a subnormal half, so it needs no conversion. The row pass gives its sums transposed, which is the layout
// that the column pass takes, so they stay in registers.
#pragma once

#include <stencilkit/core/asking.cuh>
#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/tensor/half_product.cuh>
#include <stencilkit/gpu/async_copy.cuh>
#include <stencilkit/memory/view_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct tensor_work {
  tiling strips;
  int lead;  // the columns before the first tap, back to an aligned address
};

// The weights of each axis fill Bands matrices of 16x16.
template <int Bands>
struct tensor_kernel {
  static constexpr int threads = usual_threads, side = 16, tiles = Bands <= 5 ? 4 : 2;  // for each warp
  static constexpr int width = threads / warp_threads * tiles * side, chunks = width / side + Bands - 1;
  static constexpr int most_taps = side * (Bands - 1) + 1;
  static constexpr launch_bounds bounds{threads, Bands <= 3 ? 4 : 2};

  // An odd count of chunks keeps the rows of a fragment in different banks.
  struct storage {
    uint4 pixels[2][side][chunks | 1];
    uint4 results[threads / warp_threads][side][tiles + 1];
    float weights[2][most_taps];
  };

  template <class Block, class Pair, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const tensor_work& work, const Pair& pair,
                                    view_sink<std::uint8_t, 1>& sink, const Source& source) {
    auto& shared = *reinterpret_cast<storage*>(block.shared());
    work.strips.each_tile<false>(block, [&](const output_tile_area& strip) {
      const point first =
          source.first_centre + strip.corner - point(pair.row.reach.left + work.lead, pair.column.reach.up);
      const int steps = ceil_div(strip.height, +side) + Bands - 1,
                columns = work.lead + strip.width + pair.row.reach.width() - 1;
      const auto fetch = [&](int thread, int step) {
        start_rows(shared.pixels[step % 2], thread, source.image, first + point(0, step * side), columns);
      };

      typename Block::template per_thread<registers, threads> own;
      block.each_thread([&](int thread) {
        fetch(thread, 0);
        STENCILKIT_NO_UNROLL
        for (int i = thread; i < most_taps; i += threads) {
          const int x = i - work.lead;
          shared.weights[0][i] = x >= 0 && x < pair.row.reach.width() ? weight_at(pair.row, x, 0) : 0;
          shared.weights[1][i] = i < pair.column.reach.height() ? weight_at(pair.column, 0, i) : 0;
        }
      });
      block.sync();
      block.each_thread([&](int thread) { own[thread].start(shared.weights, thread % warp_threads); });

      STENCILKIT_NO_UNROLL
      for (int step = 0; step < steps; ++step) {
        block.each_thread([](int /*thread*/) { finish_copies(); });
        block.sync();
        block.each_thread([&](int thread) {
          if (step + 1 < steps) fetch(thread, step + 1);
          own[thread].load(shared.pixels[step % 2], thread);
        });
        block.each_thread([&](int thread) { sum_rows(block, thread, own); });
        if (step < Bands - 1) continue;
        block.each_thread([&](int thread) { sum_columns(block, thread, own, shared.results[thread / warp_threads]); });
        block.sync_warp();
        block.each_thread([&](int thread) {
          store(shared.results[thread / warp_threads], thread, sink, strip, (step - Bands + 1) * side);
        });
      }
    });
  }

 private:
  struct registers {
    left_fragment along[Bands], down[Bands];
    right_fragment pixels[tiles + Bands - 1][2];  // by chunk, and then by half of the rows
    right_fragment sums[Bands][tiles][2];         // by step, by tile, and then by half of the columns
    float scale;

    // The row pass numbers its columns so that a thread reads, and at last writes, four neighbouring bytes.
    STENCILKIT_INLINE void start(const float (&weights)[2][most_taps], int lane) {
      const int g = lane / 4, t = lane % 4;
      const float factors[] = {factor_for(weights[0]), factor_for(weights[1])};
      const auto pair_from = [&](int axis, int tap) {
        const auto weight = [&](int i) { return i >= 0 && i < most_taps ? weights[axis][i] * factors[axis] : 0; };
        return half_pair(weight(tap), weight(tap + 1));
      };
      STENCILKIT_UNROLL
      for (int i = 0; i < 4 * Bands; ++i) {
        const int band = i / 4, column = i / 2 % 2, row = i % 2;
        along[band].pairs[column][row] = pair_from(0, side * band + 4 * t + 2 * column - (g / 2 * 4 + g % 2 + 2 * row));
        down[band].pairs[column][row] = pair_from(1, side * band + 2 * t + 8 * column - (g + 8 * row));
      }
      scale = 0x1p24F / factors[0] / factors[1];
      memset(sums, 0, sizeof sums);
    }

    template <class Rows>
    STENCILKIT_INLINE void load(const Rows& rows, int thread) {
      const int lane = thread % warp_threads;
      STENCILKIT_UNROLL
      for (int i = 0; i < 2 * (tiles + Bands - 1); ++i) {
        const word bytes =
            reinterpret_cast<const word*>(&rows[i % 2 * 8 + lane / 4][thread / warp_threads * tiles + i / 2])[lane % 4];
        pixels[i / 2][i % 2] = {{permute_bytes(bytes, 0, 0x4140), permute_bytes(bytes, 0, 0x4342)}};
      }
    }
  };

  // This power of two brings the weights' magnitudes to a sum of at most 2^15, so no half overflows and few are small.
  static STENCILKIT_INLINE float factor_for(const float (&weights)[most_taps]) {
    float gain = 0x1p-40F;
    STENCILKIT_UNROLL_BY_8
    for (const float each : weights) gain += std::fabs(each);
    return 0x1p14F / bit_copy<float>(bit_copy<word>(gain) & 0x7F800000);
  }

  template <class Block, class Own>
  static STENCILKIT_INLINE void sum_rows(const Block& block, int thread, Own& own) {
    STENCILKIT_UNROLL
    for (int tile = 0; tile < tiles; ++tile) {
      float sums[2][4] = {};
      STENCILKIT_UNROLL
      for (int i = 0; i < 2 * Bands; ++i)
        add_half_product(
            block, thread, sums[i % 2], own, [i](const registers& of) { return of.along[i / 2]; },
            [i, tile](const registers& of) { return of.pixels[tile + i / 2][i % 2]; });
      auto& kept = own[thread].sums;
      STENCILKIT_UNROLL
      for (int half = 0; half < 2; ++half) {
        STENCILKIT_UNROLL
        for (int band = 1; band < Bands; ++band) kept[band - 1][tile][half] = kept[band][tile][half];
        kept[Bands - 1][tile][half] = {
            {half_pair(sums[0][2 * half], sums[0][2 * half + 1]), half_pair(sums[1][2 * half], sums[1][2 * half + 1])}};
      }
    }
  }

  template <class Block, class Own, class Results>
  static STENCILKIT_INLINE void sum_columns(const Block& block, int thread, const Own& own, Results& results) {
    const int lane = thread % warp_threads;
    STENCILKIT_UNROLL
    for (int tile = 0; tile < tiles; ++tile) {
      float sums[2][4] = {};
      STENCILKIT_UNROLL
      for (int i = 0; i < 2 * Bands; ++i)
        add_half_product(
            block, thread, sums[i % 2], own, [i](const registers& of) { return of.down[i / 2]; },
            [i, tile](const registers& of) { return of.sums[i / 2][tile][i % 2]; });
      STENCILKIT_UNROLL
      for (int half = 0; half < 2; ++half) {
        const auto whole = [&](int x) { return saturate<int>(sums[x / 2][2 * half + x % 2] * own[thread].scale); };
        reinterpret_cast<word*>(&results[8 * half + lane / 4][tile])[lane % 4] =
            pack_bytes(whole(0), whole(1), whole(2), whole(3));
      }
    }
  }

  // Whole chunks are copied where they lie in the image. Columns that no output needs keep what they had.
  template <class Rows, class Image>
  static STENCILKIT_INLINE void start_rows(Rows& rows, int thread, const Image& image, point first, int columns) {
    constexpr int per_row = threads / side;
    const index_t y = first.y + thread / per_row;
    const bool is_constant = image.y.in_low_constant(y) || image.y.in_high_constant(y);
    const std::uint8_t* const row = image.read.address(0, image.y.resolve_inline(y));
    const int begin = static_cast<int>(clamp<index_t>(ceil_div<index_t>(-first.x, side), 0, chunks));
    const int end =
        is_constant
            ? begin
            : static_cast<int>(clamp<index_t>((image.x.size - first.x) / side, begin, ceil_div(columns, +side)));
    uint4* const to = rows[thread / per_row];
    STENCILKIT_UNROLL
    for (int i = 0; i < chunks; i += per_row)
      if (const int chunk = i + thread % per_row; chunk >= begin && chunk < end)
        start_copy(to + chunk, row + first.x + side * chunk);

    const int copied = side * stencilkit::max(end - begin, 0);
    STENCILKIT_UNROLL_BY_4
    for (int i = thread % per_row; i < stencilkit::max(columns - copied, side * begin); i += per_row) {
      const int x = i < side * begin ? i : i + copied;
      reinterpret_cast<std::uint8_t*>(to)[x] =
          image.y.overlay(image.x.overlay(row[image.x.resolve_inline(first.x + x)], 0, first.x + x), 0, y);
    }
  }

  template <class Results>
  static STENCILKIT_INLINE void store(const Results& results, int thread, const view_sink<std::uint8_t, 1>& sink,
                                      const output_tile_area& strip, int top) {
    STENCILKIT_UNROLL
    for (int first = 0; first < side * tiles; first += warp_threads) {
      const int i = first + thread % warp_threads, x = (thread / warp_threads * tiles + i % tiles) * side,
                y = top + i / tiles;
      if (y >= strip.height) continue;
      const uint4& chunk = results[i / tiles][i % tiles];
      std::uint8_t* const to = sink.address(strip.corner + point(x, y));
      if (x + side <= strip.width) {
        *reinterpret_cast<uint4*>(to) = chunk;
      } else {
        STENCILKIT_NO_UNROLL
        for (int byte = 0; byte < strip.width - x; ++byte)
          to[byte] = reinterpret_cast<const std::uint8_t*>(&chunk)[byte];
      }
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
