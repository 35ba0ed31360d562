// One fold of any size. Each thread keeps a run of sums in registers, while the taps pass through shared memory in
// bands: usually one, else a few rows of taps at a time, else a part of one row.
#pragma once

#include <stencilkit/engines/fold/segment_totals.cuh>
#include <stencilkit/engines/fold/tuning.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct fold_tile_work {
  tiling tiles;
  int lanes;                    // runs side by side: rows of the tile for runs along x, and columns for runs along y
  int band_width, band_height;  // in taps
  int pitch, result_pitch;
  int totals_offset = 0, runs_in_band = 0;  // in shared memory, where the totals of groups follow those of the runs
  segment_totals segments{};

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(segments);
  }
};

template <class Tuning>
struct fold_tile_kernel {
  static constexpr fold_tile_shape shape = Tuning::shape;
  static constexpr axis direction = shape.direction;
  static constexpr int length = shape.length, threads = usual_threads;
  static constexpr launch_bounds bounds{threads, shape.resident_blocks};

  template <class Block, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const fold_tile_work& work, const Fold& fold, Sink& sink,
                                    const Source& source) {
    work.tiles.each_tile<shape.any_grid>(
        block, [&](const output_tile_area& tile) { run_tile(block, work, fold, sink, source, tile); });
  }

 private:
  template <class Block, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run_tile(const Block& block, const fold_tile_work& work, const Fold& fold, Sink& sink,
                                         const Source& source, const output_tile_area& tile) {
    using result = typename Fold::result;
    const plane<typename Fold::held, Fold::channels> input{block.shared(), work.pitch};
    const plane<widened<scalar_of<result>>, channels_of<result>> output{block.shared(), work.result_pitch};
    auto* const of_runs = reinterpret_cast<typename Fold::state*>(block.shared() + work.totals_offset);
    [[maybe_unused]] const run_totals<typename Fold::state> totals{of_runs, of_runs + work.runs_in_band};
    typename Block::template per_thread<fold_run<Fold, length>, threads> runs;

    const margins reach = fold.reach;
    const point origin =
        source.first_centre + point(tile.corner.x * Fold::stride - reach.left, tile.corner.y * Fold::stride - reach.up);
    const int span_x = (round_up(tile.width, direction == axis::x ? length : 1) - 1) * Fold::stride;
    const int span_y = (round_up(tile.height, direction == axis::y ? length : 1) - 1) * Fold::stride;

    // If the first band lacks the centres, they come before it, as a band of one tap.
    const bool centres_apart = work.band_width <= reach.left || work.band_height <= reach.up;
    band taps = centres_apart ? band{reach.left, reach.up, 1, 1} : band_at(0, 0, work, reach);
    STENCILKIT_NO_UNROLL
    for (bool first = true; taps.height > 0; first = false) {
      const bool adds = !(first && centres_apart);
      block.each_thread([&](int thread) {
        start_band<Fold>(input, thread, source.image, origin + point(taps.left, taps.top), span_x + taps.width,
                         span_y + taps.height, taps.left, work.segments);
        finish_copies();
      });
      block.sync();
      if constexpr (uses_totals<Fold>) find_totals(block, fold, input, span_x + taps.width, taps.width, totals);
      each_run(block, work, tile, [&](int thread, int x, int y) {
        const auto corner = input.from(x * Fold::stride, y * Fold::stride);
        if (first) runs[thread].init(fold, along<direction>(corner.from(reach.left - taps.left, reach.up - taps.top)));
        if (!adds) return;
        if constexpr (uses_totals<Fold>)
          runs[thread].add_taps(fold, along<direction>(corner), totals, x / length, taps.width, first);
        else runs[thread].template add_band<direction>(fold, corner, taps);
      });
      taps = adds ? band_after(taps, work, reach) : band_at(0, 0, work, reach);
    }

    if constexpr (uses_totals<Fold>) add_segments(block, work, fold, tile, runs);

    each_run(block, work, tile, [&](int thread, int x, int y) {
      runs[thread].redo_suspects(fold, [&](int i, int dx, int dy) {
        const point output_at = direction == axis::x ? point(x + i, y) : point(x, y + i);
        return source.image.at(origin.x + output_at.x * Fold::stride + reach.left + dx,
                               origin.y + output_at.y * Fold::stride + reach.up + dy);
      });
      runs[thread].store(fold, along<direction>(output.from(x, y)));
    });
    block.each_thread([&](int thread) { drain<threads>(output, thread, sink, tile.corner, tile.width, tile.height); });
  }

  // Calls step(thread, x, y) for each run that has outputs, and ends with a barrier.
  template <class Block, class Step>
  static STENCILKIT_INLINE void each_run(const Block& block, const fold_tile_work& work, const output_tile_area& tile,
                                         const Step& step) {
    block.each_thread([&](int thread) {
      const int lane = thread & (work.lanes - 1), start = thread / work.lanes * length;
      const int x = direction == axis::x ? start : lane, y = direction == axis::x ? lane : start;
      if (x < tile.width && y < tile.height) step(thread, x, y);
    });
    block.sync();
  }

  // In one long row, the total of each run's length of values makes the cost of a merge the same at any width.
  template <class Fold>
  static constexpr bool uses_totals = Fold::merges && shape.lanes == 1;

  template <class Block, class Fold, class Input, class Totals>
  static STENCILKIT_INLINE void find_totals(const Block& block, const Fold& fold, Input row, int width, int taps,
                                            const Totals& totals) {
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int i = thread; (i + 1) * length <= width; i += threads)
        totals.of_runs[i] = fold_run<Fold, length>::total(fold, along<direction>(row.from(i * length, 0)));
    });
    block.sync();
    if (taps / length <= Totals::fewest_for_groups) return;
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int i = thread; (i + 1) * Totals::group * length <= width; i += threads)
        totals.of_groups[i] = merged(fold, totals.of_runs, i * Totals::group, (i + 1) * Totals::group, 1);
    });
    block.sync();
  }

  template <class Fold, class Input, class Image>
  static STENCILKIT_INLINE void start_band(Input input, int thread, const Image& image, point first, int width,
                                           [[maybe_unused]] int height, [[maybe_unused]] int done,
                                           [[maybe_unused]] const segment_totals& segments) {
    if constexpr (uses_totals<Fold>) start_filling_row(input, thread, image, first, width, done, segments);
    else start_filling<threads>(input, thread, image, first, width, height);
  }

  // The skipped segments follow the tile's own. `done` counts the pixels of the row that lie before this band.
  template <class Input, class Image>
  static STENCILKIT_INLINE void start_filling_row(Input row, int thread, const Image& image, point first, int width,
                                                  int done, const segment_totals& segments) {
    const int before_gap = clamp(segments.length - done, 0, width);
    STENCILKIT_NO_UNROLL
    for (int begin = 0, end = before_gap > 0 ? before_gap : width; begin < width; begin = end, end = width) {
      const int gap = begin < before_gap ? 0 : segments.skipped * segments.length;
      start_filling<threads>(row.from(begin, 0), thread, image, first + point(index_t{gap} + begin), end - begin, 1);
    }
  }

  template <class Block, class Fold, class Runs>
  static STENCILKIT_INLINE void add_segments(const Block& block, const fold_tile_work& work, const Fold& fold,
                                             const output_tile_area& tile, Runs& runs) {
    const segment_totals& segments = work.segments;
    if (segments.skipped <= 0) return;
    auto* const partials = reinterpret_cast<typename Fold::state*>(block.shared());
    const auto* const first = segments.from<Fold>(tile.corner.x / (threads * length), tile.corner.y);
    block.each_thread([&](int thread) { partials[thread] = merged(fold, first, thread, segments.skipped, threads); });
    block.sync();
    each_run(block, work, tile, [&](int thread, int /*x*/, int /*y*/) {
      runs[thread].add_to_each(fold, merged(fold, partials, 0, stencilkit::min(segments.skipped, +threads), 1));
    });
  }

  static STENCILKIT_INLINE band band_at(int left, int top, const fold_tile_work& work, margins reach) {
    return {left, top, stencilkit::min(work.band_width, reach.width() - left),
            stencilkit::min(work.band_height, reach.height() - top)};
  }
  static STENCILKIT_INLINE band band_after(band taps, const fold_tile_work& work, margins reach) {
    if (taps.left + taps.width < reach.width()) return band_at(taps.left + taps.width, taps.top, work, reach);
    return band_at(0, taps.top + taps.height, work, reach);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
