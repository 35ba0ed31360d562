// A small fold or mask in registers, at any pitch and any edge. A thread goes down a strip that is a few scalars wide,
// and loads each row of it once. Warps share nothing, so there is no barrier between them.
#pragma once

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

// What one thread computes. `first` counts scalars from `centre`, and `count` those up to the end of the row.
struct strip_outputs {
  point centre;
  int first, count, top, rows;
  char* own;  // its first chunk of shared memory, if it has any. The next is a block's chunks further on.
};

// A Loop marches through the rows. It says its shape, the chunks of shared memory that each thread needs for itself,
// and how many blocks will fit on a multiprocessor.
template <class Loop>
struct strip_kernel {
  static constexpr strip_shape shape = Loop::shape;
  static constexpr int threads = usual_threads, width = shape.width,
                       own_bytes = Loop::own_chunks * chunk_bytes * threads;
  // Left to itself, ptxas spills the sums of floats to reach 72 registers, which takes four times as long.
  static constexpr launch_bounds bounds{threads, shape.taps > 5 ? 3 : 4};

  template <class Image>
  using stream_of = row_stream<Image, width + (shape.taps - 1) * Image::channels>;

  template <class Block, class Stage, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const strip_work& work, const Stage& stage, Sink& sink,
                                    const Source& source) {
    using stream = stream_of<decltype(source.image)>;
    constexpr int scalar_bytes = sizeof(typename Source::scalar);
    const margins reach = Loop::reach_of(stage);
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
      return block.shared() + own_bytes + thread / warp_threads * band.count * work.copy_pitch;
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
      const strip_outputs place{source.first_centre + point(0, top),
                                hide_from_optimizer(first),
                                hide_from_optimizer(work.scalars - first),
                                top,
                                height,
                                block.shared() + thread * chunk_bytes};
      Loop::march(stage, rows, sink, source.image, place);
    });
  }

 private:
  // The columns that this column's warp copies. If it has both edges, those are all of its own.
  static STENCILKIT_INLINE tile_span copied_by_warp(const strip_work& work, int column) {
    const int first = column & -warp_threads, end = stencilkit::min(first + warp_threads, work.columns);
    return {first < work.inner.begin ? first : stencilkit::max(first, work.inner.end),
            end > work.inner.end ? end : stencilkit::min(end, work.inner.begin)};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
