// A small fold in registers, at any pitch and any edge. A thread goes down a strip that is a few scalars wide, and
// loads each row of it once. Warps share nothing, so there is no barrier between them.
#pragma once

#include <stencilkit/core/quick_form.cuh>
#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/strip/rows.cuh>
#include <stencilkit/engines/strip/sums.cuh>
#include <stencilkit/gpu/divisor.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/planar_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A column is one thread's scalars in every row.
struct strip_work {
  int scalars, height;  // of the outputs
  int band;             // the rows of one block
  fast_divisor blocks_across;
  int columns;
  tile_span inner;  // the columns whose loads stay within the rows of the image
  int copy_pitch;   // of a warp's copy of the other columns
};

// One output of a float sum, by the slow path.
template <class Folds, class Image>
static __host__ __device__ __noinline__ auto careful_output(const Folds& folds, const Image image, point centre,
                                                            int c) {
  const auto at = [&](int dx, int dy) { return to_pixel(image(centre.x + dx, centre.y + dy, c)); };
  if constexpr (is_fold_pair<Folds>)
    return folds.column.careful_sums([&](int /*dx*/, int dy) {
      return folds.row.finish(folds.row.careful_sums([&](int dx, int /*dy*/) { return at(dx, dy); }));
    });
  else return folds.careful_sums(at);
}

template <class Tuning>
struct strip_kernel {
  static constexpr strip_shape shape = Tuning::shape;
  static constexpr int threads = usual_threads, width = shape.width;
  // Left to itself, ptxas spills the sums of floats to reach 72 registers, which takes four times as long.
  static constexpr launch_bounds bounds{threads, shape.taps > 5 ? 3 : 4};

  template <class Image>
  using stream_of = row_stream<Image, width + (shape.taps - 1) * Image::channels>;

  template <class Block, class Folds, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const strip_work& work, const Folds& folds, Sink& sink,
                                    const Source& source) {
    using stream = stream_of<decltype(source.image)>;
    constexpr int scalar_bytes = sizeof(typename Source::scalar);
    const margins reach = reach_of(folds);
    const point first_tap = source.first_centre + point(-reach.left, -reach.up);
    const auto& read = source.image.read;
    const auto pitch = static_cast<int>(read.pitch);
    const int top = static_cast<int>(block.index()) / work.blocks_across * work.band,
              height = stencilkit::min(work.band, work.height - top);
    const band_rows band(static_cast<int>(first_tap.y) + top, height + reach.height() - 1, source.image.y.size);
    const auto column_of = [&](int thread) {
      return static_cast<int>(block.index()) % work.blocks_across * threads + thread;
    };
    const auto start_of = [&](int column) {
      return reinterpret_cast<const char*>(read.address(first_tap.x, band.top) + column * width);
    };
    const auto copy_of = [&](int thread) {
      return block.shared() + thread / warp_threads * band.count * work.copy_pitch;
    };

    block.each_thread([&](int thread) {
      const int column = column_of(thread);
      const tile_span copied = copied_by_warp(work, column);
      if (work.inner.contains(column)) band.ask_for_first(start_of(column), pitch, copied.size() > 0);
      if (rarely(copied.size() > 0))
        copy_edge(copy_of(thread), work.copy_pitch, thread % warp_threads, source.image, {first_tap.x, band.top},
                  copied.begin * width, (copied.size() - 1) * width + stream::scalars, band.count);
    });
    block.sync_warp();

    block.each_thread([&](int thread) {
      const int column = column_of(thread), first = column * width;
      if (column >= work.columns) return;
      const tile_span copied = copied_by_warp(work, column);
      const bool is_copy = copied.contains(column);
      stream rows(source.image, band, first,
                  is_copy ? copy_of(thread) + (column - copied.begin) * width * scalar_bytes : start_of(column),
                  is_copy ? work.copy_pitch : pitch, is_copy);
      const outputs place{source.first_centre + point(0, top), hide_from_optimizer(first),
                          hide_from_optimizer(work.scalars - first), top, height};
      march(folds, rows, sink, source.image, place);
    });
  }

 private:
  // The columns that this column's warp copies. If it has both edges, those are all of its own.
  static STENCILKIT_INLINE tile_span copied_by_warp(const strip_work& work, int column) {
    const int first = column & -warp_threads, end = stencilkit::min(first + warp_threads, work.columns);
    return {first < work.inner.begin ? first : stencilkit::max(first, work.inner.end),
            end > work.inner.end ? end : stencilkit::min(end, work.inner.begin)};
  }

  // What one thread computes. `first` counts scalars from `centre`, and `count` those up to the end of the row.
  struct outputs {
    point centre;
    int first, count, top, rows;
  };

  template <class Folds>
  static STENCILKIT_INLINE margins reach_of([[maybe_unused]] const Folds& folds) {
    if constexpr (shape.is_exact) return margins_of<radius<shape.taps / 2, shape.taps / 2>>();
    else if constexpr (is_fold_pair<Folds>) return folds.reach();
    else return folds.reach;
  }

  template <class Fold, class Centre>
  static STENCILKIT_INLINE auto started(const Fold& fold, const Centre& centre) {
    typename strip_sums<Tuning, Fold>::row_of_sums sums;
    STENCILKIT_UNROLL
    for (int i = 0; i < width; ++i) sums.of[i] = fold.init(centre(i));
    return sums;
  }

  template <class Row, class Column, class Stream, class Sink, class Image>
  static STENCILKIT_INLINE void march(const fold_pair<Row, Column>& pair, Stream& rows, Sink& sink, const Image& image,
                                      const outputs& place) {
    const margins reach = reach_of(pair);
    const auto start = [&] { return started(pair.column, [](int) { return pixel<typename Column::held, 1>{}; }); };
    strip_sums<Tuning, Column> sums(reach.height(), start());
    STENCILKIT_NO_UNROLL
    for (int row = 0; row < place.rows + reach.height() - 1; ++row) {
      pixel<typename Row::held, 1> values[Stream::scalars];
      rows.take(values, row);
      auto along = started(pair.row, [](int) { return pixel<typename Row::held, 1>{}; });
      step_along_row<Tuning, Image::channels>(pair.row, along, values, {-reach.left, 0, 0}, reach.width());

      pixel<typename Column::held, 1> between[width];
      STENCILKIT_UNROLL
      for (int i = 0; i < width; ++i) between[i] = convert<typename Column::held>(pair.row.finish(along.of[i]));
      const auto add = [&](auto& to, int k) {
        STENCILKIT_UNROLL
        for (int i = 0; i < width; ++i) pair.column.step(to.of[i], between[i], {0, k - reach.up, k});
      };
      auto done = sums.advance(add, start);
      if (const int y = row - (reach.height() - 1); y >= 0) give(pair, pair.column, done, sink, image, place, y);
    }
  }

  template <class Fold, class Stream, class Sink, class Image>
  static STENCILKIT_INLINE void march(const Fold& fold, Stream& rows, Sink& sink, const Image& image,
                                      const outputs& place) {
    const margins reach = reach_of(fold);
    // The compiler drops these loads for a fold that ignores its centre.
    const auto start_row = [&](int y) {
      const auto* const centres =
          image.read.address(place.centre.x, place.centre.y + stencilkit::min(y, place.rows - 1)) + place.first;
      return started(fold, [&](int i) { return to_pixel(centres[stencilkit::min(i, place.count - 1)]); });
    };
    strip_sums<Tuning, Fold> sums(reach.height(), start_row(0));
    STENCILKIT_NO_UNROLL
    for (int row = 0; row < place.rows + reach.height() - 1; ++row) {
      pixel<typename Fold::held, 1> values[Stream::scalars];
      rows.take(values, row);
      const auto add = [&](auto& to, int k) {
        step_along_row<Tuning, Image::channels>(fold, to, values, {-reach.left, k - reach.up, k * reach.width()},
                                                reach.width());
      };
      auto done = sums.advance(add, [&] { return start_row(row + 1); });
      if (const int y = row - (reach.height() - 1); y >= 0) give(fold, fold, done, sink, image, place, y);
    }
  }

  template <class Folds, class Last, class Sums, class Sink, class Image>
  static STENCILKIT_INLINE void give([[maybe_unused]] const Folds& folds, const Last& last, Sums& done, Sink& sink,
                                     [[maybe_unused]] const Image& image, const outputs& place, int y) {
    static_assert(Image::channels == Sink::channels, "stencilkit: dst needs as many channels as the functor gives");
    if constexpr (Last::sums_floats)
      if (rarely(is_suspect(done)))
        change_in_a_loop(done.of, [&](int i, const auto& found) {
          const int scalar = place.first + i;
          return is_suspect(found) ? careful_output(folds, image, place.centre + point(scalar / Image::channels, y),
                                                    scalar % Image::channels)
                                   : found;
        });
    decltype(last.finish(done.of[0])) results[width];
    STENCILKIT_UNROLL
    for (int i = 0; i < width; ++i) results[i] = last.finish(done.of[i]);
    assume(place.first >= 0);
    sink.take_row({0, static_cast<unsigned>(place.top + y)}, place.first, results, place.count);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
