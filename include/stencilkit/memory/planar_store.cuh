// A block gives a planar_tile of results to a sink.
//
//     h h h [ 16 ][ 16 ][ 16 ] t     [ 16 ]: a transfer, which starts where this row of dst is aligned
//     h [ 16 ][ 16 ][ 16 ] t t t     h, t: the head and the tail of the row, which leave a pixel at a time
#pragma once

#include <stencilkit/gpu/shifted_words.cuh>
#include <stencilkit/memory/planar_tile.cuh>
#include <stencilkit/memory/plane.cuh>
#include <stencilkit/memory/tile_grid.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Tile>
class planar_storer {
  using scalar = typename Tile::scalar;
  static constexpr int channels = Tile::channels, scalar_bytes = sizeof(scalar), pixel_bytes = scalar_bytes * channels;
  static constexpr int transfer = pixels_per_transfer(scalar_bytes, channels);
  static constexpr int bytes = transfer * pixel_bytes, access = access_width(bytes);

 public:
  static column_walk walk_for(int width, int threads) { return {ceil_div(width, transfer), threads}; }

  // Cell (0, 0) is output `corner`.
  STENCILKIT_INLINE planar_storer(Tile tile, point corner, tile_extent size)
      : tile_(tile), corner_(corner), size_(size) {}

  // One thread's share. `walk` is that of the widest tile of the launch.
  template <class Sink>
  STENCILKIT_INLINE void store(int thread, int threads, [[maybe_unused]] const column_walk& walk, Sink& sink) const {
    static_assert(channels == Sink::channels, "stencilkit: dst needs as many channels as the functor gives");
    if constexpr (std::is_same_v<Sink, view_sink<scalar, channels>> && scalar_bytes <= 8) {
      const Sink moved = sink.from(corner_);
      const auto phases = static_cast<int>(phase_of(moved.data) | moved.pitch);
      if (phases % access == 0) store_transfers<true>(thread, threads, walk, moved);
      else if (phases % access_width(pixel_bytes) == 0) store_transfers<false>(thread, threads, walk, moved);
      else store_pixels(thread, threads, sink);
    } else {
      store_pixels(thread, threads, sink);
    }
  }

 private:
  // The pixels before the first aligned one. Each pixel of three channels moves the address back by one scalar.
  static STENCILKIT_INLINE int head_of(const scalar* row) {
    const auto phase = static_cast<unsigned>(phase_of(row));
    return static_cast<int>(channels == 3 ? phase % access / scalar_bytes : -phase % access / pixel_bytes);
  }

  template <bool Aligned, class Sink>
  STENCILKIT_INLINE void store_transfers(int thread, int threads, const column_walk& walk, const Sink& sink) const {
    constexpr int words = bytes / word_bytes, in_plane = words / channels;
    walk.each_column(thread, size_.width / transfer, [&](int column, int y) {
      scalar* row = sink.address({column * transfer, y});
      STENCILKIT_NO_UNROLL
      for (; y < size_.height; y += walk.row_step, row = advance_bytes(row, walk.row_step * sink.pitch)) {
        const int head = Aligned ? 0 : head_of(row), x = column * transfer + head;
        if (!Aligned && x + transfer > size_.width) continue;
        word planes[words], interleaved[words];
        STENCILKIT_UNROLL
        for (int c = 0; c < channels; ++c) load_run<Aligned, in_plane>(planes + c * in_plane, tile_.address(x, y, c));
        transpose_scalars<scalar, channels, transfer>(interleaved, planes);
        store_words<space::global, bytes>(row + head * channels, interleaved);
      }
    });
    if (transfer > 1 && (!Aligned || size_.width % transfer != 0)) store_ends<Aligned>(thread, threads, sink);
  }

  template <bool Aligned, class Sink>
  STENCILKIT_INLINE void store_ends(int thread, int threads, const Sink& sink) const {
    STENCILKIT_NO_UNROLL
    for (auto index = static_cast<unsigned>(thread); index < size_.height * unsigned{transfer}; index += threads) {
      const auto y = static_cast<int>(index / transfer), i = static_cast<int>(index % transfer);
      const int head = Aligned ? 0 : stencilkit::min(head_of(sink.address({0, y})), size_.width);
      const int in_tail = size_.width - ((size_.width - head) & (transfer - 1)) + i;
      if (i < head) sink.take({i, y}, pixel_at(i, y));
      if (in_tail < size_.width) sink.take({in_tail, y}, pixel_at(in_tail, y));
    }
  }

  template <bool Aligned, int Words>
  static STENCILKIT_INLINE void load_run(word* to, const char* from) {
    if constexpr (Aligned) {
      load_words<space::shared, Words * word_bytes,
                 stencilkit::min(access_width(Words * word_bytes), +Tile::alignment)>(to, from);
    } else {
      shifted_words<scalar, Words> run;
      run.template load<space::shared>(from);
      run.shift_to(to);
    }
  }

  template <class Sink>
  STENCILKIT_INLINE void store_pixels(int thread, int threads, Sink& sink) const {
    share_cells(thread, threads, size_.width, size_.height, 1,
                [&](int x, int y) { sink.take(corner_ + point(x, y), pixel_at(x, y)); });
  }

  [[nodiscard]] STENCILKIT_INLINE pixel<scalar, channels> pixel_at(int x, int y) const {
    pixel<scalar, channels> value{};
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) value[c] = tile_(x, y, c);
    return value;
  }

  Tile tile_;
  point corner_;
  tile_extent size_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
