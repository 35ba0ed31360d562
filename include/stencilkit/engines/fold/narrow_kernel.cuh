// A separable pair on a narrow image. A block takes whole rows, and lays them end to end with their borders.
//
//     b 0 0 0 b b 1 1 1 b b 2 2 2 b      The row fold takes these for one long row, so no thread is idle at any width.
//       0 0 0 . .   1 1 1 . .   2 2 2    The results between two rows are dropped.
#pragma once

#include <stencilkit/core/separable.cuh>
#include <stencilkit/engines/fold/tuning.cuh>
#include <stencilkit/memory/tile_grid.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct narrow_work {
  index_t height;
  fast_divisor width;
  int tile_height;
  column_walk loads, stores;
  int second_buffer;  // its offset in shared memory
};

// Length is that of a thread's run, along either axis.
template <int Length>
struct narrow_kernel {
  static constexpr int threads = fold_tuning::narrow_threads;
  static constexpr launch_bounds bounds{threads};

  // The last run passes the end of the last row, and its taps must be real pixels too.
  static STENCILKIT_INLINE constexpr int rows_loaded(int rows, int padded_width) {
    return rows + (padded_width < Length ? Length : 1);
  }

  template <class Block, class Row, class Column, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const narrow_work& work, const fold_pair<Row, Column>& pair,
                                    Sink& sink, const Source& source) {
    const margins reach = pair.reach();
    const index_t top = block.index() * work.tile_height;
    const int width = work.width.value(), padded_width = width + reach.width() - 1;
    const auto height = static_cast<int>(stencilkit::min(work.height - top, work.tile_height));
    const int runs_down = ceil_div(height, Length), rows = runs_down * Length + reach.height() - 1;

    using result = typename Column::result;
    const auto input = packed<typename Row::held, Row::channels>(block.shared(), padded_width);
    const auto between =
        packed<typename Column::held, Column::channels>(block.shared() + work.second_buffer, padded_width);
    const auto results = packed<scalar_of<result>, channels_of<result>>(block.shared(), width);

    block.each_thread([&](int thread) {
      const point corner = source.first_centre + point(-reach.left, top - reach.up);
      work.loads.each_column(thread, padded_width * Row::channels, [&](int column, int row) {
        load_column(&input.scalars()(column, 0)[0], padded_width * Row::channels, source.image,
                    corner + point(column / Row::channels), column % Row::channels, row,
                    rows_loaded(rows, padded_width), work.loads.row_step);
      });
      finish_copies();
    });
    block.sync();
    each_run(block, ceil_div(rows * padded_width - reach.width() + 1, Length), [&](int number) {
      fold_run<Row, Length> run;
      run.add_all(pair.row, along<axis::x>(input.from(number * Length, 0)));
      run.store(pair.row, along<axis::x>(between.from(number * Length, 0)));
    });
    each_run(block, runs_down * width, [&](int number) {
      const int x = number % work.width, y = number / work.width * Length;
      fold_run<Column, Length> run;
      run.add_all(pair.column, along<axis::y>(between.from(x, y)));
      STENCILKIT_UNROLL
      for (int i = 0; i < Length; ++i) results(x, y + i) = run.result(pair.column, i);
    });
    block.each_thread([&](int thread) {
      work.stores.each_column(thread, width, [&](int x, int row) {
        STENCILKIT_NO_UNROLL
        for (int y = row; y < height; y += work.stores.row_step) sink.take({x, top + y}, results(x, y));
      });
    });
  }

 private:
  template <class Held, int Channels>
  static STENCILKIT_INLINE plane<Held, Channels> packed(char* data, int width) {
    return {data, width * plane<Held, Channels>::pixel_bytes};
  }

  template <class Block, class Step>
  static STENCILKIT_INLINE void each_run(const Block& block, int runs, const Step& step) {
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int number = thread; number < runs; number += threads) step(number);
    });
    block.sync();
  }

  // This takes channel c of every step-th pixel down from `top`, from `row` up to `rows`. `pitch` counts scalars.
  template <class Held, class Image>
  static STENCILKIT_INLINE void load_column(Held* to, int pitch, const Image& image, point top, int c, int row,
                                            int rows, int step) {
    const auto through_border = [&](int end) {
      STENCILKIT_NO_UNROLL
      for (; row < end; row += step) to[row * pitch] = static_cast<Held>(widen(image(top.x, top.y + row, c)));
    };
    const auto rows_before = [&](index_t y) { return static_cast<int>(clamp<index_t>(y - top.y, 0, rows)); };
    through_border(rows_before(0));
    if (const int end = rows_before(image.y.size); image.x.in_low_constant(top.x) || image.x.in_high_constant(top.x)) {
      const auto constant = static_cast<Held>(widen(image.x.overlay(typename Image::scalar{}, c, top.x)));
      STENCILKIT_NO_UNROLL
      for (; row < end; row += step) to[row * pitch] = constant;
    } else if (row < end) {
      const int count = ceil_div(end - row, step);
      copy_scalars(image.read.address(image.x.resolve_inline(top.x), top.y + row) + c,
                   step * in_scalars<typename Image::scalar>(image.read.pitch), to + row * pitch, step * pitch, count);
      row += count * step;
    }
    through_border(rows);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
