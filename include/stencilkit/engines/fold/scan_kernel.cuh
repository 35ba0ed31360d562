// The columns of a fold that merges, at a cost that does not depend on its height. A thread walks down a column.
//
//     |  chunk  |  chunk  | middle |  chunk  |  chunk  |
//           [ suffix . . . . . . . ][ prefix ]                one output's window
//
// A block's outputs are no more than a window is long, so every window crosses the end of the first one. Walking up
// from there leaves a mark at each chunk: the sum of what follows it. Walking down then needs only two chunks at a
// time.
#pragma once

#include <stencilkit/core/fold.cuh>
#include <stencilkit/engines/fold/tuning.cuh>
#include <stencilkit/memory/plane.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// One channel of the source, down from the first tap of a block's first output.
template <class Fold, class Image, int Chunk>
struct scanned_column {
  using sum = typename Fold::sum;
  using value = typename Fold::argument;
  using sums = pixel<sum, 1>[Chunk];

  const Fold& bound;
  const Image& image;
  point top;
  int c;

  [[nodiscard]] STENCILKIT_INLINE sum nothing() const { return bound.fold.init(value{}); }

  // Adds the values from `first`, as far as a chunk and the first window go.
  [[nodiscard]] STENCILKIT_INLINE sum add_chunk(sum so_far, int first) const {
    value values[Chunk];
    read(values, first);
    STENCILKIT_UNROLL
    for (int i = 0; i < Chunk; ++i)
      if (first + i < bound.reach.height()) so_far = bound.fold.step(so_far, values[i], tap{});
    return so_far;
  }

  // A chunk of outputs from `first`.
  STENCILKIT_INLINE void long_windows(sums& outputs, int first, sum suffix, sum& prefix) const {
    value leaving[Chunk], entering[Chunk];
    read(leaving, first);
    read(entering, first + bound.reach.height());
    STENCILKIT_UNROLL
    for (int i = Chunk - 1; i >= 0; --i) outputs[i][0] = suffix = bound.fold.step(suffix, leaving[i], tap{});
    STENCILKIT_UNROLL
    for (int i = 0; i < Chunk; ++i) {
      outputs[i][0] = bound.fold.merge(outputs[i][0], prefix);
      prefix = bound.fold.step(prefix, entering[i], tap{});
    }
  }

  // The same for windows shorter than a chunk, which have nothing in common.
  STENCILKIT_INLINE void short_windows(sums& outputs, int first) const {
    STENCILKIT_UNROLL
    for (auto& output : outputs) output[0] = nothing();
    STENCILKIT_NO_UNROLL
    for (int t = 0; t < bound.reach.height(); ++t) {
      value values[Chunk];
      read(values, first + t);
      STENCILKIT_UNROLL
      for (int i = 0; i < Chunk; ++i) outputs[i][0] = bound.fold.step(outputs[i][0], values[i], tap{});
    }
  }

 private:
  STENCILKIT_INLINE void read(value (&values)[Chunk], int first) const {
    const auto take = [&](int i, auto scalar) { values[i] = Fold::argument_from(to_pixel(scalar), 0); };
    if constexpr (decltype(image.read)::in_memory) {
      if (const auto* from = plain_column(image, top + point(0, first), c, Chunk)) {
        STENCILKIT_UNROLL
        for (int i = 0; i < Chunk; ++i, from += in_scalars<typename Fold::scalar>(image.read.pitch)) take(i, *from);
        return;
      }
    }
    read_through_border<Chunk>(image, top + point(0, first), c, take);
  }
};

// The sink takes partial sums. Threads share nothing: shared memory only holds each one's marks.
template <class Tuning>
struct scan_kernel {
  static constexpr scan_shape shape = Tuning::shape;
  static constexpr int threads = usual_threads, chunk = shape.chunk;
  static constexpr launch_bounds bounds{threads};

  template <class Block, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const tiling& work, const Fold& fold, Sink& sink,
                                    const Source& source) {
    using column = scanned_column<Fold, decltype(source.image), chunk>;
    using sum = typename Fold::sum;
    const plane<sum, 1> marks{block.shared(), threads * static_cast<int>(sizeof(sum))};

    work.each_tile<shape.any_grid>(block, [&](const output_tile_area& tile) {
      block.each_thread([&](int thread) {
        if (thread >= tile.width * Fold::channels) return;
        const point top = source.first_centre + tile.corner + point(thread / Fold::channels, -fold.reach.up);
        const column in{fold, source.image, top, thread % Fold::channels};
        const int chunks = ceil_div(tile.height, chunk);

        sum after = in.nothing(), prefix = after;
        STENCILKIT_NO_UNROLL
        for (int k = ceil_div(fold.reach.height(), chunk) - 1; k >= 0; --k) {
          if (k < chunks) marks(thread, k)[0] = after;
          if (k > 0) after = in.add_chunk(after, k * chunk);
        }
        STENCILKIT_NO_UNROLL
        for (int k = 0; k < chunks; ++k) {
          typename column::sums outputs;
          if (fold.reach.height() >= chunk) in.long_windows(outputs, k * chunk, marks(thread, k)[0], prefix);
          else in.short_windows(outputs, k * chunk);
          sink.take_scalars(tile.corner + point(0, k * chunk), thread, outputs, 1, tile.height - k * chunk);
        }
      });
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
