// A block correlates a pair of 128x128 tiles without leaving the chip, so the image crosses memory once.
//
// Each axis is 32 x 4. A thread transforms 32 points of a column, a warp then takes the radix-4 steps of both axes on
// squares of 4x4 points, and a thread transforms 32 points of a row. The way back has the same steps in reverse.
//
//     shared memory    segment (k, r, a) holds points 32a to 32a + 31 of row (k, r)
//     a column         k = 0 to 31, from the points 4j + r
//     a square         r, a = 0 to 3, for one k and one place in the segments
//     a row            one segment
#pragma once

#include <stencilkit/engines/fft/guarded_results.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct on_chip_fft {
  static constexpr int radix = 32, points = 4 * radix, threads = 4 * points, warps = threads / warp_threads;
  static constexpr int segment = radix + 1;  // the padding keeps a warp's rows in different banks
  static constexpr launch_bounds bounds{threads, 1};
  using run_type = fft_run<axis::y, 4, radix>;

  // Its points are scaled for the way back, and lie in the order in which the threads meet them.
  struct spectrum {
    float2* of_threads;
    fft_summary* summary;

    template <class Finder>
    void find_scratch(Finder& find) const {
      find(of_threads, summary);
    }
  };

  struct storage {
    float2 tile[threads * segment], roots[points];
    fft_summary of_warps[warps], of_columns[points / warp_threads];
    fft_guard guard;
  };

  // As fft_cost. The weights take one block nearly as long as a pair does.
  static double cost(const device_model& device, const fft_tiling& tiles) {
    constexpr double of_point = 175;
    if (tiles.count == 0 || device.shared_per_block < index_t{sizeof(storage)}) return limits<double>::infinity();
    return of_point * points * points * device.multiprocessors *
           (ceil_div(tiles.count, 2 * device.multiprocessors) + 0.75);
  }

 protected:
  struct values {
    float2 at[radix];
  };

  template <class Block>
  static STENCILKIT_INLINE storage& start(const Block& block) {
    storage& shared = *reinterpret_cast<storage*>(block.shared());
    block.each_thread([&](int thread) {
      if (thread < points) shared.roots[thread] = fft_root(thread, points);
    });
    return shared;
  }

  static STENCILKIT_INLINE run_type column_of(storage& shared, int thread) {
    return {{thread % points, thread / points},
            shared.tile + thread / warp_threads * segment + thread % warp_threads,
            warps * segment};
  }
  static STENCILKIT_INLINE float2* row_of(storage& shared, int thread) { return shared.tile + thread * segment; }

  // The second tile is negated, so that the conjugate on the way back leaves both upright. It ends with a barrier.
  template <class Block, class Tiles>
  static STENCILKIT_INLINE void transform_columns(const Block& block, storage& shared, const Tiles& tiles, int pair) {
    typename Block::template per_thread<fft_summary, threads> seen;
    block.each_thread([&](int thread) {
      const run_type run = column_of(shared, thread);
      float parts[2][radix];
      STENCILKIT_UNROLL
      for (int part = 0; part < 2; ++part) tiles.load(2 * pair + part, run, parts[part]);
      seen[thread] = summary_of(parts);
      float2 in[radix], out[radix];
      STENCILKIT_UNROLL
      for (int k = 0; k < radix; ++k) in[k] = {parts[0][k], -parts[1][k]};
      fft_in_registers<radix>(out, in);
      STENCILKIT_UNROLL
      for (int k = 0; k < radix; ++k) run.slots[k * run.slot_step] = out[k];
    });
    sum_up_warps(block, seen, shared.of_warps);
    block.sync();
  }

  // Each warp takes the two values of k whose segments are its threads' rows.
  template <bool IsBack>
  static STENCILKIT_INLINE void transform_squares(storage& shared, int thread) {
    const int lane = thread % warp_threads;
    STENCILKIT_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int k = thread / warp_threads * 2 + half;
      float2* const square = shared.tile + 16 * k * segment + lane;
      // Index i runs along the axis that is turned before its step, and j along the one that is turned after it.
      const auto point_at = [&](int i, int j) -> float2& { return square[(IsBack ? 4 * j + i : 4 * i + j) * segment]; };
      const auto turned = [&](float2 value, int steps, int angle) {
        return steps == 0 ? value : complex_product(value, shared.roots[steps * angle]);
      };
      float2 before[4][4], between[16], after[4][4];
      STENCILKIT_UNROLL
      for (int n = 0; n < 16; ++n) before[n % 4][n / 4] = turned(point_at(n / 4, n % 4), n / 4, IsBack ? lane : k);
      STENCILKIT_UNROLL
      for (int j = 0; j < 4; ++j) fft_in_registers<4>(between + 4 * j, before[j]);
      STENCILKIT_UNROLL
      for (int i = 0; i < 4; ++i) fft_in_registers<4, 4>(after[i], between + i);
      STENCILKIT_UNROLL
      for (int n = 0; n < 16; ++n) after[n / 4][n % 4] = turned(after[n / 4][n % 4], n % 4, IsBack ? k : lane);
      STENCILKIT_UNROLL
      for (int n = 0; n < 16; ++n) point_at(n / 4, n % 4) = after[n / 4][n % 4];
    }
  }

  // This calls use(thread, spectrum) with that of each thread's row.
  template <class Block, class Use>
  static STENCILKIT_INLINE void transform_rows(const Block& block, storage& shared, const Use& use) {
    block.each_thread([&](int thread) { transform_squares<false>(shared, thread); });
    block.sync_warp();
    block.each_thread([&](int thread) {
      values row;
      fft_in_registers<radix>(row.at, row_of(shared, thread));
      use(thread, row);
    });
  }

  // One thread calls it.
  static STENCILKIT_INLINE fft_summary sum_up_columns(storage& shared) {
    constexpr int groups = points / warp_threads;
    fft_summary all{};
    STENCILKIT_NO_UNROLL
    for (int i = 0; i < groups; ++i) {
      fft_summary group = shared.of_warps[i];
      STENCILKIT_UNROLL
      for (int warp = groups; warp < warps; warp += groups) group = group + shared.of_warps[i + warp];
      all = all + (shared.of_columns[i] = group);
    }
    return all;
  }

 private:
  template <class Block, class Summaries>
  static STENCILKIT_INLINE void sum_up_warps(const Block& block, Summaries& seen, fft_summary* of_warps) {
    struct as_words {
      word of[sizeof(fft_summary) / word_bytes];
    };
    STENCILKIT_UNROLL
    for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
      typename Block::template per_thread<as_words, threads> further;
      block.each_thread([&](int thread) {
        STENCILKIT_UNROLL
        for (std::size_t i = 0; i < sizeof(as_words) / word_bytes; ++i)
          further[thread].of[i] = block.from_lane(
              seen, thread, distance, [&](const fft_summary& each) { return bit_copy<as_words>(each).of[i]; });
      });
      block.each_thread([&](int thread) { seen[thread] = seen[thread] + bit_copy<fft_summary>(further[thread]); });
    }
    block.each_thread([&](int thread) {
      if (thread % warp_threads == 0) of_warps[thread / warp_threads] = seen[thread];
    });
  }
};

struct on_chip_spectrum_kernel : on_chip_fft {
  template <class Block, class Weights, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, const spectrum& to, const Weights& weights, Unused& /*sink*/) {
    storage& shared = start(block);
    transform_columns(block, shared, weights, 0);
    transform_rows(block, shared, [&](int thread, const values& row) {
      constexpr float scale = 1.0F / (points * points);
      STENCILKIT_UNROLL
      for (int k = 0; k < radix; ++k) to.of_threads[k * threads + thread] = {row.at[k].x * scale, row.at[k].y * scale};
      if (thread == 0) *to.summary = sum_up_columns(shared);
    });
  }
};

// One block fills a multiprocessor, so it stays for many pairs, and asks for the next while it transforms one.
struct on_chip_fft_kernel : on_chip_fft {
  template <class Block, class Results, class Sink>
  static STENCILKIT_INLINE void run(const Block& block, const spectrum& weights, const Results& results, Sink& sink) {
    storage& shared = start(block);
    const auto blocks = static_cast<int>(block.count());
    STENCILKIT_NO_UNROLL
    for (auto pair = static_cast<int>(block.index()); 2 * pair < results.source.tiles.count; pair += blocks) {
      transform_columns(block, shared, results.source, pair);
      block.each_thread([&](int thread) {
        const int quarter = thread / points;
        results.source.template ask_for<2>(2 * (pair + blocks) + quarter / 2, {quarter % 2 * 64 + 16, thread % points});
        if (thread == 0) shared.guard = results.guard_for(sum_up_columns(shared));
      });

      // The inverse is the conjugate of the transform of the conjugate.
      transform_rows(block, shared, [&](int thread, values& row) {
        STENCILKIT_UNROLL
        for (int k = 0; k < radix; ++k) {
          word weight[2];
          load_words<space::global, sizeof weight>(weight, weights.of_threads + k * threads + thread);
          row.at[k] = complex_product({row.at[k].x, -row.at[k].y}, bit_copy<float2>(weight));
        }
        values back;
        fft_in_registers<radix>(back.at, row.at);
        STENCILKIT_UNROLL
        for (int k = 0; k < radix; ++k) row_of(shared, thread)[k] = back.at[k];
      });
      block.sync_warp();
      block.each_thread([&](int thread) { transform_squares<true>(shared, thread); });
      block.sync();

      block.each_thread([&](int thread) {
        const run_type run = column_of(shared, thread);
        values column;
        fft_in_registers<radix, warps * segment>(column.at, run.slots);
        STENCILKIT_UNROLL
        for (int part = 0; part < 2; ++part) {
          float sums[radix];
          STENCILKIT_UNROLL
          for (int k = 0; k < radix; ++k) sums[k] = part == 0 ? column.at[k].x : column.at[k].y;
          results.take(sink, shared.guard, {shared.of_columns, ceil_log2(warp_threads)}, 2 * pair + part, run, sums);
        }
      });
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
