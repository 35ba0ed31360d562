// A tile and its halo in shared memory, with borders applied and every row aligned, whatever the image's alignment.
//
//     f f ( 16 )( 16 )( 16 )    f: the fringe, which comes a scalar at a time, through the border
//     f f [ 16 ][ 16 ][ 16 ]    [ 16 ]: chunks that lie wholly in the image; ( 16 ): those that a border repeats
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
    const auto copy = [&](auto walk) { aligned ? copy_chunks(walk) : realign_chunks(walk); };
    box wide = whole_chunks(image, used_columns, used_rows, aligned);
    each_walk<Threads>(thread, image, wide, copy);
    const bool has_all_rows = wide.bottom - wide.top == used_rows;
    if (rarely(!has_all_rows || wide.left > 0 || wide.right * chunk_bytes < halo_start + used_columns * pixel_bytes)) {
      if (rows > 1 && !has_all_rows && !image.y.has_constant()) {
        each_repeated_chunk<Threads>(thread, image, wide, used_rows, copy);
        wide = {wide.left, wide.right, 0, used_rows};
      }
      fill_fringe<Threads>(thread, image, used_columns, used_rows, wide);
    }
    finish_copies();
  }

  // The threads ask the L2 cache for the tile that lies `down` rows below.
  template <int Threads, class Image>
  STENCILKIT_INLINE void ask_for(int thread, const Image& image, int down) const {
    constexpr int line_bytes = 128, lines = ceil_div(Width * pixel_bytes, line_bytes);
    if (down == 0) return;
    STENCILKIT_NO_UNROLL
    for (int i = thread; i < lines * Height; i += Threads) {
      const index_t y = corner_.y + down + i / lines, byte = corner_.x * pixel_bytes + i % lines * line_bytes;
      if (y < image.y.size && byte < image.x.size * pixel_bytes)
        prefetch(advance_bytes(image.read.address(0, y), byte));
    }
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
  };

  // A thread takes every Stride-th of `count` chunks in a line. Each is then one addition from the last.
  template <int Stride, int Turns, int SharedStep>
  struct chunk_walk {
    static constexpr int stride = Stride, turns = Turns, to_step = SharedStep;
    char* to;
    const char* from;
    index_t from_step;
    int count;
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
    // A shifted chunk reads a little past each of its ends.
    const bool may_overrun = image.rows_touch() && first_row() > 0 && first_row() + used_rows < image.y.size;
    const int slack = aligned || may_overrun || scalar_bytes >= word_bytes ? 0 : word_bytes;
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

  // The walks go down the columns of the box, or along a tile of one row.
  template <int Threads, class Image, class Copy>
  STENCILKIT_INLINE void each_walk(int thread, const Image& image, box wide, const Copy& copy) const {
    constexpr int across = rows == 1 ? Threads : stencilkit::min(+chunks_per_row, Threads), down = Threads / across;
    const int y = wide.top + thread / across;
    if (thread >= across * down || y >= wide.bottom) return;
    const char* const row = reinterpret_cast<const char*>(image.read.address(0, first_row() + y)) + first_byte();
    STENCILKIT_NO_UNROLL
    for (int x = wide.left + thread % across; x < wide.right; x += across) {
      char* const to = storage_ + y * pitch + x * chunk_bytes;
      if constexpr (rows == 1)
        copy(chunk_walk<across, ceil_div(+chunks_per_row, across), across * chunk_bytes>{
            to, row + x * chunk_bytes, across * chunk_bytes, wide.right - x});
      else
        copy(chunk_walk<down, ceil_div(+rows, down), down * pitch>{to, row + x * chunk_bytes, down * image.read.pitch,
                                                                   wide.bottom - y});
      if (rows == 1 || across == chunks_per_row) break;
    }
  }

  // These lie above and below the box, and are each a walk of their own.
  template <int Threads, class Image, class Copy>
  STENCILKIT_INLINE void each_repeated_chunk(int thread, const Image& image, box wide, int used_rows,
                                             const Copy& copy) const {
    const int inside = wide.bottom - wide.top;
    STENCILKIT_NO_UNROLL
    for (int i = thread; i < (used_rows - inside) * chunks_per_row; i += Threads) {
      const int x = i % chunks_per_row, outer = i / chunks_per_row, y = outer < wide.top ? outer : outer + inside;
      if (x < wide.left || x >= wide.right) continue;
      const auto* const row = reinterpret_cast<const char*>(image.read.address(0, image.y.resolve(first_row() + y)));
      copy(chunk_walk<1, 1, 0>{storage_ + y * pitch + x * chunk_bytes, row + first_byte() + x * chunk_bytes, 0, 1});
    }
  }

  template <class Walk>
  static STENCILKIT_INLINE void copy_chunks(Walk walk) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Walk::turns; ++i, walk.from += walk.from_step)
      if (i * Walk::stride < walk.count) start_copy(walk.to + i * Walk::to_step, walk.from);
  }

  // A thread issues a batch of loads before it waits for the first. Past its last chunk, it loads that one again.
  template <class Walk>
  static STENCILKIT_INLINE void realign_chunks(Walk walk) {
    constexpr int largest_batch = 9, batch = ceil_div(Walk::turns, ceil_div(Walk::turns, largest_batch));
    STENCILKIT_NO_UNROLL
    for (; walk.count > 0; walk.count -= batch * Walk::stride, walk.to += batch * Walk::to_step) {
      shifted_words<Scalar, chunk_words> chunks[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) {
        chunks[i].template load<space::global>(walk.from);
        if ((i + 1) * Walk::stride < walk.count) walk.from += walk.from_step;
      }
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) {
        word aligned[chunk_words];
        chunks[i].shift_to(aligned);
        if (i * Walk::stride < walk.count)
          store_words<space::shared, chunk_bytes>(walk.to + i * Walk::to_step, aligned);
      }
      if (batch == Walk::turns) break;
    }
  }

  char* storage_;
  point corner_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
