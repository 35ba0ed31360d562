// Where a tile's results go on their way to the sink.
#pragma once

#include <stencilkit/memory/mapped_sink.cuh>
#include <stencilkit/memory/zip_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A sink that stores nothing takes results as they come.
template <class Sink, int Width, int Height>
struct output_tile {
  static constexpr index_t bytes = 0;
  static constexpr bool takes_lanes = Sink::takes_lanes;

  Sink& sink;
  char* storage;
  point corner;

  template <class Run>
  STENCILKIT_INLINE void take(point in_tile, const Run& run) const {
    sink.take(corner + in_tile, run);
  }
  template <int Threads>
  STENCILKIT_INLINE void flush(int /*thread*/, int /*width*/, int /*height*/) const {}
};

// Stores wait in shared memory, and leave as whole aligned chunks wherever a row of dst happens to start.
template <class Scalar, int Channels, int Width, int Height>
struct output_tile<view_sink<Scalar, Channels>, Width, Height> {
  using sink_type = view_sink<Scalar, Channels>;
  static constexpr int pitch = Width * sink_type::pixel_bytes;
  static constexpr int channels = Channels, pixel_bytes = sink_type::pixel_bytes;
  static constexpr index_t bytes = index_t{Height} * pitch + chunk_bytes;  // a shifted load reads a word further
  static constexpr bool takes_lanes = sink_type::takes_lanes, only_stores = true;
  static_assert(pitch % chunk_bytes == 0, "stencilkit: a tile is a whole number of chunks wide");

  const sink_type& sink;
  char* storage;
  point corner;

  template <class Run>
  STENCILKIT_INLINE void take(point in_tile, const Run& run) const {
    view_sink<Scalar, Channels, space::shared>{reinterpret_cast<Scalar*>(storage), pitch}.take(in_tile, run);
  }

  // One thread's share of writing the first width x height results.
  template <int Threads>
  STENCILKIT_INLINE void flush(int thread, int width, int height) const {
    const int row_bytes = width * sink_type::pixel_bytes;
    if ((phase_of(sink.address(corner)) | sink.pitch | row_bytes) % chunk_bytes == 0) {
      share<Threads, pitch / chunk_bytes>(thread, height, [&](char* to, const char* from, int chunk) {
        word results[chunk_words];
        const int byte = chunk * chunk_bytes;
        if (byte >= row_bytes) return;
        load_words<space::shared, chunk_bytes>(results, from + byte);
        store_words<space::global, chunk_bytes>(to + byte, results);
      });
      return;
    }

    const auto head_of = [](const char* row) { return -phase_of(row) & (chunk_bytes - 1); };

    share<Threads, pitch / chunk_bytes>(thread, height, [&](char* to, const char* from, int chunk) {
      const int byte = head_of(to) + chunk * chunk_bytes;
      if (byte + chunk_bytes > row_bytes) return;
      shifted_words<Scalar, chunk_words> loaded;
      loaded.template load<space::shared>(from + byte);
      word results[chunk_words];
      loaded.shift_to(results);
      store_words<space::global, chunk_bytes>(to + byte, results);
    });

    constexpr int scalar_bytes = sizeof(Scalar);
    share<Threads, chunk_bytes / scalar_bytes>(thread, height, [&](char* to, const char* from, int scalar) {
      const auto copy = [&](int byte) {
        *reinterpret_cast<Scalar*>(to + byte) = *reinterpret_cast<const Scalar*>(from + byte);
      };
      const int head = stencilkit::min(head_of(to), row_bytes), tail = (row_bytes - head) & (chunk_bytes - 1);
      const int byte = scalar * scalar_bytes;
      if (byte < head) copy(byte);
      if (byte < tail) copy(row_bytes - tail + byte);
    });
  }

 private:
  // This calls step(row of dst, row of the tile, column) for a thread's share of Columns x height cells. A thread keeps
  // to its columns, so each address is one addition from the last.
  template <int Threads, int Columns, class Step>
  STENCILKIT_INLINE void share(int thread, int height, const Step& step) const {
    constexpr int across = stencilkit::min(Columns, Threads), down = Threads / across;
    const int x = thread % across, top = thread / across;
    if (top >= down) return;
    char* to = reinterpret_cast<char*>(sink.address(corner + point(0, top)));
    const char* const from = hide_shared_from_optimizer(storage + top * pitch);
    STENCILKIT_UNROLL
    for (int y = 0; y < Height; y += down, to += down * sink.pitch) {
      STENCILKIT_UNROLL
      for (int left = 0; left < Columns; left += across)
        if (top + y < height && (Columns % across == 0 || left + x < Columns)) step(to, from + y * pitch, left + x);
    }
  }
};

template <class Inner, class Scalar, class Function, int Width, int Height>
struct output_tile<mapped_sink<Inner, Scalar, Function>, Width, Height> {
  using inner_tile = output_tile<Inner, Width, Height>;
  static constexpr index_t bytes = inner_tile::bytes;
  static constexpr bool takes_lanes = false;

  mapped_sink<Inner, Scalar, Function>& sink;
  char* storage;
  point corner;

  template <class Run>
  STENCILKIT_INLINE void take(point in_tile, const Run& run) const {
    const inner_tile inner{sink.inner, storage, corner};
    sink.pass_on(inner, in_tile, run);
  }
  template <int Threads>
  STENCILKIT_INLINE void flush(int thread, int width, int height) const {
    inner_tile{sink.inner, storage, corner}.template flush<Threads>(thread, width, height);
  }
};

// A tile for each part, one after another.
template <class... Parts, int Width, int Height>
struct output_tile<zip_sink<Parts...>, Width, Height> {
  static constexpr index_t bytes = (output_tile<Parts, Width, Height>::bytes + ...);
  static constexpr bool takes_lanes = false;

  zip_sink<output_tile<Parts, Width, Height>...> tiles;

  STENCILKIT_INLINE output_tile(const zip_sink<Parts...>& sink, char* storage, point corner)
      : tiles{tiles_of(sink.parts, storage, corner)} {}

  template <class Run>
  STENCILKIT_INLINE void take(point in_tile, const Run& run) const {
    tiles.take(in_tile, run);
  }
  template <int Threads>
  STENCILKIT_INLINE void flush(int thread, int width, int height) const {
    unpack(tiles.parts, [&](const auto&... each) { (each.template flush<Threads>(thread, width, height), ...); });
  }

 private:
  template <class First, class... Rest>
  static STENCILKIT_INLINE list<output_tile<First, Width, Height>, output_tile<Rest, Width, Height>...> tiles_of(
      const list<First, Rest...>& parts, char* storage, point corner) {
    const output_tile<First, Width, Height> first{parts.first, storage, corner};
    if constexpr (sizeof...(Rest) == 0) return {first, {}};
    else return {first, tiles_of(parts.rest, storage + first.bytes, corner)};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
