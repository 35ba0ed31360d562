// A rectangle of pixels in shared memory whose size is known at run time, and the ways in and out of it.
//
// Threads move scalars, side by side along a row. So any alignment and channel count is coalesced, and a plane's first
// tap is always aligned, wherever it lies in the image.
#pragma once

#include <stencilkit/gpu/async_copy.cuh>
#include <stencilkit/memory/source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Held, int Channels>
struct plane {
  using value = pixel<Held, Channels>;
  static constexpr int pixel_bytes = sizeof(value);

  char* data;
  int pitch;

  [[nodiscard]] STENCILKIT_INLINE plane from(int x, int y) const { return {data + y * pitch + x * pixel_bytes, pitch}; }
  [[nodiscard]] STENCILKIT_INLINE value& operator()(int x, int y) const {
    return *reinterpret_cast<value*>(from(x, y).data);
  }
  [[nodiscard]] STENCILKIT_INLINE plane<Held, 1> scalars() const { return {data, pitch}; }
};

// An odd number of chunks, so that threads on eight rows in turn meet no bank conflict.
STENCILKIT_INLINE constexpr int plane_pitch(int row_bytes) {
  return (ceil_div(row_bytes, chunk_bytes) | 1) * chunk_bytes;
}

// A thread moves this many rows of a column at once, to have as many accesses in flight.
inline constexpr int rows_at_once = 16;

// Calls step(column, row) for one thread's share of the cells.
template <class Step>
STENCILKIT_INLINE void share_cells(int thread, int threads, int columns, int rows, int rows_in_cell, const Step& step) {
  STENCILKIT_NO_UNROLL
  for (auto cell = static_cast<unsigned>(thread);; cell += threads) {
    const unsigned down = cell < static_cast<unsigned>(columns) ? 0 : cell / columns;
    if (static_cast<int>(down) * rows_in_cell >= rows) return;
    step(static_cast<int>(cell - down * columns), static_cast<int>(down) * rows_in_cell);
  }
}

// Calls take(i, value) with channel c of Count pixels down from `top`, anywhere. Resolving the rows first leaves the
// reads free of branches. Resolving them Together is faster, but takes more registers.
template <int Count, bool Together = true, class Image, class Take>
STENCILKIT_INLINE void read_through_border(const Image& image, point top, int c, const Take& take) {
  const index_t column = image.x.resolve(top.x);
  index_t rows[Count];
  typename Image::scalar values[Count];
  STENCILKIT_UNROLL
  for (int i = 0; i < Count; ++i) rows[i] = Together ? top.y + i : image.y.resolve(top.y + i);
  if constexpr (Together) image.y.resolve_all(rows);
  STENCILKIT_UNROLL
  for (int i = 0; i < Count; ++i) values[i] = image.stored(column, rows[i], c);
  STENCILKIT_UNROLL
  for (int i = 0; i < Count; ++i) take(i, image.y.overlay(image.x.overlay(values[i], c, top.x), c, top.y + i));
}

// The address of channel c at `top`, if `count` pixels down from there are all in memory. Else null.
template <class Image>
STENCILKIT_INLINE const typename Image::scalar* plain_column(const Image& image, point top, int c, int count) {
  const bool plain = top.y >= 0 && top.y + count <= image.y.size && !image.x.in_low_constant(top.x) &&
                     !image.x.in_high_constant(top.x) && fits_int(image.read.pitch);
  return plain ? image.read.address(image.x.resolve(top.x), top.y) + c : nullptr;
}

// Scalars that need no conversion skip the registers. The others go in batches, to have several loads in flight.
// Steps count scalars.
template <class Held, class Scalar>
STENCILKIT_INLINE void copy_scalars(const Scalar* from, int from_step, Held* to, int to_step, int count) {
  if constexpr (std::is_same_v<Held, Scalar> && sizeof(Held) >= word_bytes && sizeof(Held) <= chunk_bytes) {
    STENCILKIT_UNROLL_BY_8
    for (int i = 0; i < count; ++i, from += from_step, to += to_step) start_copy<sizeof(Held)>(to, from);
  } else {
    const auto copy_batch = [&](int wanted) {
      widened<Scalar> values[rows_at_once] = {};
      STENCILKIT_UNROLL
      for (int i = 0; i < rows_at_once; ++i, from += from_step)
        if (i < wanted) values[i] = widen(*from);
      STENCILKIT_UNROLL
      for (int i = 0; i < rows_at_once; ++i, to += to_step)
        if (i < wanted) *to = static_cast<Held>(values[i]);
    };
    STENCILKIT_NO_UNROLL
    for (; count >= rows_at_once; count -= rows_at_once) copy_batch(rows_at_once);
    if (count > 0) copy_batch(count);
  }
}

// So that only the first batch of a column waits for memory.
template <int Threads, class Image>
STENCILKIT_INLINE void prefetch_rows(int thread, const Image& image, point corner, int width, int height) {
  constexpr int sector_pixels = stencilkit::max(64 / int{sizeof(typename Image::scalar) * Image::channels}, 1);
  const index_t y = corner.y + thread, last = stencilkit::min(corner.x + width, image.x.size) - 1;
  if (thread >= height || y < 0 || y >= image.y.size || last < 0) return;
  STENCILKIT_NO_UNROLL
  for (index_t x = stencilkit::max(corner.x, 0); x < last + sector_pixels; x += sector_pixels)
    prefetch(image.read.address(stencilkit::min(x, last), y));
}

// Channel c of `count` pixels down from `top`.
template <bool ResolvesTogether = true, class Held, class Image>
STENCILKIT_INLINE void fill_column(Held* first, int pitch, const Image& image, point top, int c, int count) {
  int begin = 0, end = 0;  // the rows that need no border
  if constexpr (decltype(image.read)::in_memory) {
    const auto rows_before = [&](index_t y) { return static_cast<int>(clamp<index_t>(y - top.y, 0, count)); };
    const int above = rows_before(0), inside = rows_before(image.y.size) - above;
    if (const auto* from = plain_column(image, top + point(0, above), c, inside)) {
      copy_scalars(from, in_scalars<typename Image::scalar>(image.read.pitch), advance_bytes(first, above * pitch),
                   in_scalars<Held>(pitch), inside);
      begin = above;
      end = above + inside;
    }
  }
  constexpr int batch = rows_at_once / 2;
  STENCILKIT_NO_UNROLL
  for (int done = begin == 0 ? end : 0; done < count; done = done < begin && done + batch >= begin ? end : done + batch)
    read_through_border<batch, ResolvesTogether>(image, top + point(0, done), c, [&](int i, auto value) {
      if (done + i < (done < begin ? begin : count))
        *advance_bytes(first, (done + i) * pitch) = static_cast<Held>(widen(value));
    });
}

// One thread's share of filling width x height pixels from `corner` of the image. They are there after finish_copies().
template <int Threads, class Image, class Held, int Channels>
STENCILKIT_INLINE void start_filling(plane<Held, Channels> to, int thread, const Image& image, point corner, int width,
                                     int height) {
  constexpr bool in_memory = decltype(image.read)::in_memory;
  const int columns = width * Channels;
  if constexpr (in_memory) {
    // A lone row has no columns to batch, so a thread takes every Threads-th scalar along it.
    if (height == 1 && corner.x >= 0 && corner.x + width <= image.x.size && plain_column(image, corner, 0, 1)) {
      if (thread < columns)
        copy_scalars(image.read.address(corner.x, corner.y) + thread, Threads, &to.scalars()(thread, 0)[0], Threads,
                     ceil_div(columns - thread, Threads));
      return;
    }
  }
  if constexpr (in_memory && !std::is_same_v<Held, typename Image::scalar>)
    prefetch_rows<Threads>(thread, image, corner, width, height);
  // A cell costs some fifty instructions, so it is a whole column unless that leaves half of the threads idle.
  const int rows_in_cell = 2 * columns > Threads ? height : (8 * columns > Threads ? (height + 1) / 2 : rows_at_once);
  share_cells(thread, Threads, columns, height, rows_in_cell, [&](int column, int row) {
    const point top = corner + point(static_cast<unsigned>(column) / Channels, row);
    const int c = static_cast<int>(static_cast<unsigned>(column) % Channels);
    fill_column(&to.scalars()(column, row)[0], to.pitch, image, top, c, stencilkit::min(height - row, rows_in_cell));
  });
}

template <int Threads, int Width, int Height, class Held, int Channels, class Sink>
STENCILKIT_INLINE void drain_in_blocks(plane<Held, Channels> from, int thread, Sink& sink, point corner, int scalars,
                                       int height) {
  constexpr int bytes = Width * sizeof(Held);
  share_cells(thread, Threads, ceil_div(scalars, Width), height, Height, [&](int column, int row) {
    word words[Height][bytes / word_bytes];
    STENCILKIT_UNROLL
    for (int i = 0; i < Height; ++i)
      load_words<space::shared, bytes>(words[i], from.scalars().from(column * Width, row + i).data);
    pixel<Held, Width> results[Height];
    memcpy(results, words, sizeof results);
    sink.take_scalars(corner + point(0, row), column * Width, results, scalars - column * Width, height - row);
  });
}

// One thread's share of giving width x height results to the sink, from its output `corner`.
// Unless it has fewer, the plane has room for a multiple of rows_at_once rows.
template <int Threads, class Held, int Channels, class Sink>
STENCILKIT_INLINE void drain(plane<Held, Channels> from, int thread, Sink& sink, point corner, int width, int height) {
  static_assert(Channels == Sink::channels, "stencilkit: dst needs as many channels as the functor gives");
  if (height < rows_at_once) {
    STENCILKIT_NO_UNROLL
    for (int y = 0; y < height; ++y) {
      STENCILKIT_UNROLL_BY_8
      for (int x = thread; x < width; x += Threads) sink.take(corner + point(x, y), from(x, y));
    }
    return;
  }
  if (sink.is_aligned(corner))
    drain_in_blocks<Threads, 4, rows_at_once / 2>(from, thread, sink, corner, width * Channels, height);
  else drain_in_blocks<Threads, 1, rows_at_once>(from, thread, sink, corner, width * Channels, height);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
