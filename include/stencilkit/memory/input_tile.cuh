// A tile and its halo in shared memory, with borders applied and every row aligned, whatever the image's alignment.
//
//     f f f f f f f f f f f     f: the fringe, which comes a scalar at a time, through the border
//     f f [ 16 ][ 16 ][ 16 ]    [ 16 ]: chunks that lie wholly in the image
//     f f [ 16 ][ 16 ][ 16 ]    A tile away from the image's edges has no fringe.
#pragma once

#include <stencilkit/gpu/async_copy.cuh>
#include <stencilkit/memory/patch_grid.cuh>
#include <stencilkit/memory/register_patch.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scalar, int Channels, class Reach, int Width, int Height>
class input_tile {
  static constexpr int scalar_bytes = sizeof(Scalar), pixel_bytes = scalar_bytes * Channels;
  static constexpr int left_bytes = round_up(Reach::left * pixel_bytes, chunk_bytes);
  static constexpr int pitch = left_bytes + round_up((Width + Reach::right) * pixel_bytes, chunk_bytes);
  static constexpr int rows = Reach::up + Height + Reach::down, chunks_per_row = pitch / chunk_bytes;

 public:
  static constexpr index_t bytes = index_t{rows} * pitch;

  // `corner` is the first centre, in the image.
  STENCILKIT_INLINE input_tile(char* storage, point corner) : storage_(storage), corner_(corner) {}

  // One thread's share of loading the neighbourhood of the first width x height centres.
  template <int Threads, class Image>
  STENCILKIT_INLINE void stage(int thread, const Image& image, int width, int height) const {
    const int used_columns = Reach::left + width + Reach::right, used_rows = Reach::up + height + Reach::down;
    const bool aligned = ((phase_of(image.read.data) + first_byte()) | image.read.pitch) % chunk_bytes == 0;
    const box wide = whole_chunks(image, used_columns, used_rows, aligned);
    if (wide.left < wide.right && wide.top < wide.bottom) {
      const index_t offset = (first_row() + wide.top) * image.read.pitch + first_byte() + wide.left * chunk_bytes;
      const char* first = reinterpret_cast<const char*>(image.read.data) + offset;
      if (aligned) copy_chunks<Threads>(thread, first, image.read.pitch, wide);
      else realign_chunks<Threads>(thread, first, image.read.pitch, wide);
    }
    fill_fringe<Threads>(thread, image, used_columns, used_rows, wide);
    finish_copies();
  }

  // The patch at (x, y) of the tile, read tap by tap.
  [[nodiscard]] STENCILKIT_INLINE memory_patch<Scalar, Channels, Reach> at(int x, int y) const {
    const char* centre = storage_ + (Reach::up + y) * pitch + left_bytes + x * pixel_bytes;
    return {reinterpret_cast<const Scalar*>(centre), pitch, corner_ + point(x, y)};
  }

  // The same in registers. x is a multiple of PatchWidth.
  template <int PatchWidth, int PatchHeight>
  [[nodiscard]] STENCILKIT_INLINE auto load(int x, int y) const {
    register_patch<Scalar, Channels, Reach, PatchWidth, PatchHeight> patch;
    patch.origin = at(x, y).origin;
    patch.template load<space::shared>(at(x, y).centre, pitch);
    return patch;
  }

 private:
  static constexpr int halo_start = left_bytes - Reach::left * pixel_bytes;

  // The chunks that are copied whole, in chunks and rows of the tile.
  struct box {
    int left, right, top, bottom;

    struct chunk {
      index_t offset;  // in the image, from the box's first
      bool inside;
    };

    // Chunk `index` of the tile if it is in the box. Else another, which is safe to load.
    [[nodiscard]] STENCILKIT_INLINE chunk locate(int index, index_t image_pitch) const {
      const unsigned y = static_cast<unsigned>(index) / chunks_per_row - top;  // wraps to a large number above the box
      const unsigned x = static_cast<unsigned>(index) % chunks_per_row - left;
      const unsigned row = stencilkit::min(y, bottom - top - 1), column = stencilkit::min(x, right - left - 1);
      return {row * image_pitch + column * chunk_bytes, row == y && column == x};
    }
  };

  // Where the storage starts, in the image.
  [[nodiscard]] STENCILKIT_INLINE index_t first_row() const { return corner_.y - Reach::up; }
  [[nodiscard]] STENCILKIT_INLINE index_t first_byte() const { return corner_.x * pixel_bytes - left_bytes; }

  template <class Image>
  [[nodiscard]] STENCILKIT_INLINE box whole_chunks(const Image& image, int used_columns, int used_rows,
                                                   bool aligned) const {
    const auto limit = [](index_t value, int low, int high) {
      return static_cast<int>(clamp<index_t>(value, low, high));
    };
    const int used_bytes = round_up(halo_start + used_columns * pixel_bytes, chunk_bytes);
    const int slack = aligned ? 0 : chunk_bytes - 1;  // what a straddling chunk reads past each of its ends
    const int begin = round_up(limit(slack - first_byte(), 0, used_bytes), chunk_bytes);
    const int end = limit(image.x.size * pixel_bytes - slack - first_byte(), begin, used_bytes);
    const int top = limit(-first_row(), 0, used_rows);
    return {begin / chunk_bytes, end / chunk_bytes, top, limit(image.y.size - first_row(), top, used_rows)};
  }

  // Scalars are counted from the first of the halo.
  template <int Threads, class Image>
  STENCILKIT_INLINE void fill_fringe(int thread, const Image& image, int used_columns, int used_rows, box wide) const {
    const int scalars = used_columns * Channels;
    const auto scalar_at = [&](int chunk) {
      return clamp((chunk * chunk_bytes - halo_start) / scalar_bytes, 0, scalars);
    };
    const int left = scalar_at(wide.left), right = scalar_at(wide.right);
    const remainder_2d<int> fringe{scalars, used_rows, left, wide.top, right - left, wide.bottom - wide.top};
    STENCILKIT_NO_UNROLL
    for (int i = thread; i < fringe.size(); i += Threads) {
      const auto cell = fringe[i];
      reinterpret_cast<Scalar*>(storage_ + cell.y * pitch + halo_start)[cell.x] =
          image(corner_.x - Reach::left + cell.x / Channels, first_row() + cell.y, cell.x % Channels);
    }
  }

  template <int Threads>
  STENCILKIT_INLINE void copy_chunks(int thread, const char* first, index_t image_pitch, box wide) const {
    STENCILKIT_UNROLL
    for (int turn = 0; turn < ceil_div(rows * chunks_per_row, Threads); ++turn) {
      const int index = turn * Threads + thread;
      const auto chunk = wide.locate(index, image_pitch);
      if (chunk.inside) start_copy(storage_ + index * chunk_bytes, first + chunk.offset);
    }
  }

  // A thread issues a batch of loads before it waits for the first.
  template <int Threads>
  STENCILKIT_INLINE void realign_chunks(int thread, const char* first, index_t image_pitch, box wide) const {
    constexpr int turns = ceil_div(rows * chunks_per_row, Threads), largest_batch = 6;
    constexpr int batch = ceil_div(turns, ceil_div(turns, largest_batch));
    STENCILKIT_NO_UNROLL
    for (int turn = 0; turn < turns; turn += batch) {
      straddling_chunk<Scalar> chunks[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i)
        chunks[i].template load<space::global>(first + wide.locate((turn + i) * Threads + thread, image_pitch).offset);
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int index = (turn + i) * Threads + thread;
        if (wide.locate(index, image_pitch).inside)
          chunks[i].template store<space::shared>(storage_ + index * chunk_bytes);
      }
    }
  }

  char* storage_;
  point corner_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
