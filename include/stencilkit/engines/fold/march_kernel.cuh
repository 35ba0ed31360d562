// A separable pair in one pass. A block marches down a strip, so that no row is loaded or filtered twice.
//
//      source rows          a ring of row results
//                           +-------------+
//                           | kept        |  the last height - 1 rows of the step before
//     +----------------+    +-------------+
//     | h | this step | h| -> | new         | -> column fold -> sink
//     +----------------+    +-------------+
//
// The next step's rows arrive while the columns are folded.
#pragma once

#include <stencilkit/core/separable.cuh>
#include <stencilkit/engines/fold/march_strips.cuh>
#include <stencilkit/engines/fold/raw_row.cuh>
#include <stencilkit/engines/fold/row_ring.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct march_work {
  march_strips strips;
  int pitch;  // of the source rows
  unsigned ring_bytes;
};

template <class Tuning>
struct march_kernel {
  static constexpr march_shape shape = Tuning::shape;
  static constexpr int threads = shape.threads(), step_rows = shape.step_rows;
  static constexpr launch_bounds bounds{threads, shape.resident_blocks};

  template <class Block, class Row, class Column, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const march_work& work, const fold_pair<Row, Column>& pair,
                                    Sink& sink, const Source& source) {
    using between = row_ring<typename Column::held, Column::channels>;
    between rows{block.shared() + step_rows * work.pitch,
                 plane_pitch(shape.strip_width * int{sizeof(typename between::value)}), work.ring_bytes, 0};
    const margins reach = pair.reach();
    const int kept = reach.height() - 1;

    each_tile_index<shape.any_grid>(block, work.strips.blocks(), [&](index_t index) {
      const output_tile_area strip = work.strips.part<shape.strip_width, step_rows, shape.any_grid>(index);
      const point origin = source.first_centre + strip.corner + point(-reach.left, reach.down);
      const int source_width = round_up(strip.width, shape.run_length) + reach.width() - 1;

      using row = raw_row<decltype(source.image)>;
      const auto input = [&](int y) {
        return row(source.image, origin + point(0, y), source_width, block.shared() + y * work.pitch);
      };

      const auto near = [&](index_t y) { return static_cast<int>(clamp<index_t>(y, -kept - step_rows, strip.height)); };
      const int first_inside =
          row::has_no_fringe(source.image, origin.x, source_width) ? near(-origin.y) : strip.height;
      const int last_inside = hide_from_optimizer(near(source.image.y.size - step_rows - origin.y));
      const auto is_inside = [&](int top) { return top >= first_inside && top <= last_inside; };

      typename Block::template per_thread<int, threads> phases{};

      // Steps above the strip only gather its halo, and the first only fetches.
      STENCILKIT_NO_UNROLL
      for (int top = -round_up(kept, step_rows) - step_rows; top < strip.height; top += step_rows) {
        const bool started = top + step_rows > -kept;
        if (started) {
          finish_copies();
          block.sync();
          block.each_thread([&](int thread) {
            const int x = sharer_of(thread) / shape.threads_per_run * shape.run_length, y = row_of(thread);
            if (x < strip.width && top + y >= -kept)
              fold_row(pair.row, input(y), phases[thread], x, sharer_of(thread) % shape.threads_per_run,
                       rows.row(kept + y).from(x, 0));
          });
          block.sync();
        }
        if (top + step_rows < strip.height) start_fetching(block, input, is_inside, top + step_rows, kept, phases);
        if (top >= 0) fold_columns(block, pair.column, rows, sink, strip, top);
        rows = rows.from(step_rows).wrapped();
      }
    });
  }

 private:
  static constexpr int warp = warp_threads;
  static constexpr int across = threads / step_rows;  // the threads that share a row
  static_assert(step_rows % chunk_bytes == 0, "stencilkit: a raw_row keeps its phase from step to step");

  static STENCILKIT_INLINE int row_of(int thread) { return thread / (8 * across) * 8 + thread % 8; }
  static STENCILKIT_INLINE int sharer_of(int thread) { return thread / 8 % across; }

  template <class Block, class Input, class IsInside, class Phases>
  static STENCILKIT_INLINE void start_fetching(const Block& block, const Input& input, const IsInside& is_inside,
                                               int top, int kept, Phases& phases) {
    const bool inside = is_inside(top);
    block.each_thread([&](int thread) {
      const int y = row_of(thread);
      if (top + y >= -kept) phases[thread] = input(y).template start_filling<across>(top, sharer_of(thread), inside);
      // A step above the strip has no columns to fold while the next one arrives.
      if (top < 0 && is_inside(top + step_rows)) input(y).template ask_for<across>(top + step_rows, sharer_of(thread));
    });
  }

  // A thread that keeps to one channel has the registers for a longer run, so it converts less of a halo.
  template <class Row, class Input, class Held, int Channels>
  static STENCILKIT_INLINE void fold_row(const Row& fold, const Input& from, int phase, int x,
                                         [[maybe_unused]] int channel, plane<Held, Channels> to) {
    constexpr bool converts = sizeof(typename Row::scalar) < word_bytes && steps_by_fma<typename Row::fold_type>;
    constexpr unrolling taps = converts ? unrolling::longer : unrolling::usual;
    if constexpr (shape.threads_per_run > 1) {
      fold_run<Row, shape.run_length, 1, taps> run;
      run.add_all(fold, from.template channel<typename Row::held>(phase, channel).from(x));
      run.store(fold, channel_line<Held, Channels>{reinterpret_cast<Held*>(to.data) + channel});
    } else {
      fold_run<Row, shape.run_length, Row::channels, taps> run;
      run.add_all(fold, from.template line<typename Row::held>(phase).from(x));
      run.store(fold, along<axis::x>(to));
    }
  }

  // A per-channel fold takes scalars as they come. For a narrow sink it takes four per row, which make one store.
  template <class Block, class Column, class Between, class Sink>
  static STENCILKIT_INLINE void fold_columns(const Block& block, const Column& fold, Between rows, Sink& sink,
                                             const output_tile_area& strip, int top) {
    static_assert(channels_of<typename Column::result> == Sink::channels,
                  "stencilkit: dst needs as many channels as the functor gives");
    constexpr bool whole = Column::whole_pixel;
    constexpr int per_row = !whole && step_rows == warp && Sink::pixel_bytes < word_bytes * Sink::channels ? 4 : 1;
    constexpr int channels = whole ? Column::channels : per_row,
                  length = whole ? shape.run_length : step_rows / per_row;
    const int width = whole ? strip.width : strip.width * Column::channels;

    const auto fold_column = [&](int x, int y) {
      fold_run<Column, length, channels, (per_row > 1 ? unrolling::rotating : unrolling::usual)> run;
      run.add_all(fold, rows.template column<channels>(x).from(y));
      decltype(run.result(fold, 0)) results[length];
      STENCILKIT_UNROLL
      for (int i = 0; i < length; ++i) results[i] = run.result(fold, i);
      const int first = x * (whole ? Sink::channels : per_row);
      sink.take_scalars(strip.corner + point(0, top + y), first, results, strip.width * Sink::channels - first,
                        strip.height - top - y);
    };
    // A warp keeps to a row, so that a store touches few sectors even where the row is not aligned.
    block.each_thread([&](int thread) {
      constexpr unsigned in_row = threads / per_row;
      const auto run = static_cast<int>(thread / in_row);
      STENCILKIT_NO_UNROLL
      for (int x = static_cast<int>(thread % in_row); x * per_row < width; x += in_row) {
        STENCILKIT_NO_UNROLL
        for (int y = 0; y < step_rows; y += per_row * length) fold_column(x, y + run * length);
        if (shape.strip_width * Column::channels <= threads) break;
      }
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
