// A strip's loop for a fold, or for a separable pair of them.
#pragma once

#include <stencilkit/core/quick_form.cuh>
#include <stencilkit/engines/strip/kernel.cuh>
#include <stencilkit/engines/strip/sums.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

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
struct fold_loop {
  static constexpr strip_shape shape = Tuning::shape;
  static constexpr int width = shape.width, own_chunks = 0, resident_blocks = 4;

  template <class Folds>
  static STENCILKIT_INLINE margins reach_of([[maybe_unused]] const Folds& folds) {
    if constexpr (shape.is_exact) return margins_of<radius<shape.taps / 2, shape.taps / 2>>();
    else if constexpr (is_fold_pair<Folds>) return folds.reach();
    else return folds.reach;
  }

  template <class Row, class Column, class Stream, class Sink, class Image>
  static STENCILKIT_INLINE void march(const fold_pair<Row, Column>& pair, Stream& rows, Sink& sink, const Image& image,
                                      const strip_outputs& place) {
    const margins reach = reach_of(pair);
    const auto start = [&] { return started(pair.column, [](int) { return pixel<typename Column::held, 1>{}; }); };
    strip_sums<shape.taps, shape.is_exact, row_of_sums<Column>> sums(reach.height(), start());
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
                                      const strip_outputs& place) {
    const margins reach = reach_of(fold);
    // The compiler drops these loads for a fold that ignores its centre.
    const auto start_row = [&](int y) {
      const auto* const centres =
          image.read.address(place.centre.x, place.centre.y + stencilkit::min(y, place.rows - 1)) + place.first;
      return started(fold, [&](int i) { return to_pixel(centres[stencilkit::min(i, place.count - 1)]); });
    };
    strip_sums<shape.taps, shape.is_exact, row_of_sums<Fold>> sums(reach.height(), start_row(0));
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

 private:
  // Shuffles pay only where the L2 cache is the limit, and not the fold's own instructions.
  template <class Sink>
  static constexpr row_store store_for =
      shape.taps <= 5 && Sink::pixel_bytes == 2 * Sink::channels ? row_store::across_warp : row_store::by_thread;

  template <class Fold>
  using row_of_sums = fold_sums<typename Fold::template sums<1>, width>;

  template <class Fold, class Centre>
  static STENCILKIT_INLINE auto started(const Fold& fold, const Centre& centre) {
    row_of_sums<Fold> sums;
    STENCILKIT_UNROLL
    for (int i = 0; i < width; ++i) sums.of[i] = fold.init(centre(i));
    return sums;
  }

  template <class Folds, class Last, class Sums, class Sink, class Image>
  static STENCILKIT_INLINE void give([[maybe_unused]] const Folds& folds, const Last& last, Sums& done, Sink& sink,
                                     [[maybe_unused]] const Image& image, const strip_outputs& place, int y) {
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
    sink.template take_row<store_for<Sink>>({0, static_cast<unsigned>(place.top + y)}, place.first, results,
                                            place.count);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
