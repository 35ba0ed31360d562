// These correlate square tiles with a table of weights in three passes: rows, columns there and back, and rows again.
// Two real tiles travel as one complex tile. They stay in scratch between the passes, in strips of a few columns.
#pragma once

#include <stencilkit/engines/common/fft_summary.cuh>
#include <stencilkit/gpu/block_reduce.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct fft_buffer {
  const float2* roots;
  float2* pairs;
  fft_summary *of_blocks, *of_pairs;
  int row_blocks;  // for each pair; the rows below those are 0

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(roots, pairs, of_blocks, of_pairs);
  }

  template <int Radix>
  [[nodiscard]] STENCILKIT_INLINE float2* address(int pair, int x, int y) const {
    constexpr int points = fft_lines<Radix>::points, lines = fft_lines<Radix>::lines;
    return pairs + ((pair * (points / lines) + x / lines) * points + y) * lines + x % lines;
  }
};

// Tiles has load(tile, run, values).
template <int Radix>
struct fft_rows_kernel : fft_lines<Radix> {
  using base = fft_lines<Radix>;
  static constexpr launch_bounds bounds{base::threads, 4};

  template <class Block, class Tiles, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, const fft_buffer& buffer, const Tiles& tiles,
                                    Unused& /*sink*/) {
    const int index = static_cast<int>(block.index()), pair = index / buffer.row_blocks,
              top = index % buffer.row_blocks * base::lines;
    typename base::template of_threads<Block> own;
    typename Block::template per_thread<fft_summary, base::threads> seen;
    block.each_thread([&](int thread) {
      const fft_place mine = base::by_points(thread);
      const typename base::run_type run{{top + mine.line, mine.first},
                                        base::template slots_of<false>(block.shared(), mine.line) + mine.first,
                                        Radix + 1};
      float parts[2][Radix];
      STENCILKIT_UNROLL
      for (int part = 0; part < 2; ++part) tiles.load(2 * pair + part, run, parts[part]);
      seen[thread] = summary_of(parts);
      STENCILKIT_UNROLL
      for (int k = 0; k < Radix; ++k) own[thread].at[k] = {parts[0][k], parts[1][k]};
    });
    base::template transform<false>(
        block, own, buffer.roots, [](int thread) { return base::by_points(thread); },
        [](int thread) { return base::by_squares(thread); });
    block.each_thread([&](int thread) {
      const fft_place mine = base::by_squares(thread);
      float2* const to = buffer.address<Radix>(pair, mine.first, top + mine.line);
      STENCILKIT_UNROLL
      for (int k = 0; k < Radix; ++k) to[k * Radix * base::points] = own[thread].at[k];
    });
    reduce<base::threads>(
        block, seen, [](const fft_summary& a, const fft_summary& b) { return a + b; },
        [&](const fft_summary& all) { buffer.of_blocks[index] = all; });
  }
};

// Without a spectrum of the weights, the tile is those weights, and its transform stays in its place.
template <int Radix>
struct fft_columns_kernel : fft_lines<Radix> {
  using base = fft_lines<Radix>;
  static constexpr launch_bounds bounds{base::threads, 4};
  static constexpr int strips = base::points / base::lines;

  template <class Block, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, const fft_buffer& buffer, const float2* spectrum,
                                    Unused& /*sink*/) {
    const int index = static_cast<int>(block.index()), pair = index / strips, strip = index % strips;
    const int rows = buffer.row_blocks * base::lines;
    float2* const column = buffer.address<Radix>(pair, strip * base::lines, 0);
    const auto place = [](int thread) { return base::by_lines(thread); };
    if (strip == 0) sum_up(block, buffer, pair);

    typename base::template of_threads<Block> own;
    block.each_thread([&](int thread) {
      STENCILKIT_UNROLL
      for (int k = 0; k < Radix; ++k)
        own[thread].at[k] = place(thread).first + Radix * k < rows ? column[thread + k * base::threads] : float2{};
    });
    base::template transform<true>(block, own, buffer.roots, place, place);

    // The inverse is the conjugate of the transform of the conjugate. Only the last pass has to conjugate again.
    if (spectrum != nullptr) {
      block.each_thread([&](int thread) {
        const float2* const weights = spectrum + strip * base::points * base::lines + thread;
        STENCILKIT_UNROLL
        for (int k = 0; k < Radix; ++k)
          own[thread].at[k] = complex_product({own[thread].at[k].x, -own[thread].at[k].y}, weights[k * base::threads]);
      });
      block.sync();
      base::template transform<true>(block, own, buffer.roots, place, place);
    }
    block.each_thread([&](int thread) {
      STENCILKIT_UNROLL
      for (int k = 0; k < Radix; ++k)
        if (spectrum == nullptr || place(thread).first + Radix * k < rows)
          column[thread + k * base::threads] = own[thread].at[k];
    });
  }

 private:
  template <class Block>
  static STENCILKIT_INLINE void sum_up(const Block& block, const fft_buffer& buffer, int pair) {
    typename Block::template per_thread<fft_summary, base::threads> seen;
    block.each_thread([&](int thread) {
      seen[thread] = {};
      STENCILKIT_NO_UNROLL
      for (int i = thread; i < buffer.row_blocks; i += base::threads)
        seen[thread] = seen[thread] + buffer.of_blocks[pair * buffer.row_blocks + i];
    });
    reduce<base::threads>(
        block, seen, [](const fft_summary& a, const fft_summary& b) { return a + b; },
        [&](const fft_summary& all) { buffer.of_pairs[pair] = all; });
  }
};

struct fft_results_work {
  fft_buffer buffer;
  int row_blocks;  // of outputs, for each pair

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(buffer);
  }
};

// Results has guard_for(summary of a pair), and take(sink, guard, summaries, tile, run, values).
template <int Radix>
struct fft_results_kernel : fft_lines<Radix> {
  using base = fft_lines<Radix>;
  static constexpr launch_bounds bounds{base::threads, 4};

  template <class Block, class Results, class Sink>
  static STENCILKIT_INLINE void run(const Block& block, const fft_results_work& work, const Results& results,
                                    Sink& sink) {
    const int index = static_cast<int>(block.index()), pair = index / work.row_blocks,
              top = index % work.row_blocks * base::lines;
    typename base::template of_threads<Block> own;
    block.each_thread([&](int thread) {
      const fft_place mine = base::by_squares(thread);
      const float2* const from = work.buffer.address<Radix>(pair, mine.first, top + mine.line);
      STENCILKIT_UNROLL
      for (int k = 0; k < Radix; ++k) own[thread].at[k] = from[k * Radix * base::points];
    });
    base::template transform<false>(
        block, own, work.buffer.roots, [](int thread) { return base::by_squares(thread); },
        [](int thread) { return base::by_points(thread); });
    block.each_thread([&](int thread) {
      constexpr float scale = 1.0F / (base::points * base::points);
      const fft_place mine = base::by_points(thread);
      const typename base::run_type run{
          {top + mine.line, mine.first},
          base::template slots_of<false>(block.shared(), mine.line) + mine.first * (Radix + 1),
          1};
      const auto guard = results.guard_for(work.buffer.of_pairs[pair]);
      const fft_summaries summaries{work.buffer.of_blocks + pair * work.buffer.row_blocks, ceil_log2(base::lines)};
      STENCILKIT_UNROLL
      for (int part = 0; part < 2; ++part) {
        float values[Radix];
        STENCILKIT_UNROLL
        for (int k = 0; k < Radix; ++k)
          values[k] = part == 0 ? own[thread].at[k].x * scale : own[thread].at[k].y * -scale;
        results.take(sink, guard, summaries, 2 * pair + part, run, values);
      }
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
