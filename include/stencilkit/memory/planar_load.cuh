// A block loads a planar_tile from an image of any pitch, through its borders.
//
//     f f [ words ][ words ][ words ] f     [ words ]: a transfer, shifted by its own row's offset
//     f f [ words ][ words ][ words ] f     f: the columns at an edge of the image, which come a scalar at a time
//
// A row above or below the image is loaded from the row that it repeats, so only the left and right edges cost more.
#pragma once

#include <stencilkit/gpu/shifted_words.cuh>
#include <stencilkit/memory/planar_tile.cuh>
#include <stencilkit/memory/plane.cuh>
#include <stencilkit/memory/tile_grid.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Tile, class Image>
class planar_loader {
  using scalar = typename Image::scalar;
  using held = typename Tile::scalar;
  static constexpr int channels = Image::channels, scalar_bytes = sizeof(scalar);
  static constexpr bool has_words = decltype(Image::read)::in_memory && scalar_bytes <= 8;

 public:
  // Wider stores of converted scalars would meet in the same banks.
  static constexpr int transfer =
      stencilkit::min(pixels_per_transfer(scalar_bytes, channels), greatest(2 * chunk_bytes / Tile::scalar_bytes, 1));

  static column_walk walk_for(int width, int threads) { return {ceil_div(width, transfer), threads}; }

  // Cell (0, 0) is `corner` of the image. The tile has room for whole transfers.
  STENCILKIT_INLINE planar_loader(Tile tile, const Image& image, point corner, tile_extent size)
      : tile_(tile), image_(image), corner_(corner), size_(size) {}

  // One thread's share. `walk` is that of the widest tile of the launch.
  STENCILKIT_INLINE void load(int thread, int threads, [[maybe_unused]] const column_walk& walk) const {
    const tile_span inside = tile_span::inside(corner_.y, size_.height, image_.y.size);
    tile_span wide{0, 0};
    if constexpr (has_words) {
      // The words round a transfer reach up to four bytes past its ends.
      constexpr int slack = scalar_bytes < word_bytes ? ceil_div(word_bytes, scalar_bytes * channels) : 0;
      wide = tile_span::inside(corner_.x - slack, whole_steps(size_.width, transfer), image_.x.size - 2 * slack)
                 .in_steps_of(transfer);
      walk.each_column(thread, wide.end / transfer, [&](int column, int first_row) {
        if (column * transfer < wide.begin) return;
        load_rows(column * transfer, inside.begin + first_row, inside.end, walk.row_step);
        if (rarely(inside.size() != size_.height))
          load_rows_outside(column * transfer, first_row, inside, walk.row_step);
      });
    }
    if (rarely(wide.begin > 0 || wide.end < size_.width)) load_edges(thread, threads, wide);
  }

 private:
  static constexpr int words = transfer * channels * scalar_bytes / word_bytes;

  // A thread issues a batch of loads before it waits for the first. The last batch repeats a row, because the compiler
  // would move a load into the branch that stores it.
  STENCILKIT_INLINE void load_rows(int x, int first, int end, int step) const {
    constexpr int batch = 5;
    const scalar* const top = hide_from_optimizer(image_.read.address(corner_.x + x, corner_.y));
    STENCILKIT_NO_UNROLL
    for (int y = first; y < end; y += batch * step) {
      const auto row = [&](int i) { return y + i * step < end ? y + i * step : y; };
      shifted_words<scalar, words> loaded[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i)
        loaded[i].template load<space::writable>(advance_bytes(top, static_cast<unsigned>(row(i)) * image_.read.pitch));
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) store_planes(loaded[i], x, row(i));
    }
  }

  STENCILKIT_INLINE void load_rows_outside(int x, int first, tile_span inside, int step) const {
    STENCILKIT_NO_UNROLL
    for (int row = first; row < size_.height - inside.size(); row += step) {
      const int y = row < inside.begin ? row : row + inside.size();
      const bool is_low = image_.y.in_low_constant(corner_.y + y);
      if (is_low || image_.y.in_high_constant(corner_.y + y)) {
        STENCILKIT_UNROLL
        for (int c = 0; c < channels; ++c) {
          const held constant = as_held<held>(is_low ? image_.y.low_constant[c] : image_.y.high_constant[c]);
          STENCILKIT_UNROLL
          for (int i = 0; i < transfer; ++i) tile_(x + i, y, c) = constant;
        }
      } else {
        shifted_words<scalar, words> loaded;
        loaded.template load<space::writable>(image_.read.address(corner_.x + x, image_.y.resolve(corner_.y + y)));
        store_planes(loaded, x, y);
      }
    }
  }

  template <class Loaded>
  STENCILKIT_INLINE void store_planes(const Loaded& loaded, int x, int y) const {
    word interleaved[words], planes[words];
    loaded.shift_to(interleaved);
    if constexpr (std::is_same_v<held, scalar>) {
      constexpr int bytes = transfer * scalar_bytes, access = stencilkit::min(access_width(bytes), +Tile::alignment);
      transpose_scalars<scalar, transfer, channels>(planes, interleaved);
      STENCILKIT_UNROLL
      for (int c = 0; c < channels; ++c)
        store_words<space::shared, bytes, access>(tile_.address(x, y, c), planes + c * words / channels);
    } else {
      STENCILKIT_UNROLL
      for (int c = 0; c < channels; ++c) {
        pixel<held, 1> run[transfer];
        STENCILKIT_UNROLL
        for (int i = 0; i < transfer; ++i)
          run[i][0] = static_cast<held>(extract<scalar>(interleaved, i * channels + c));
        tile_.store(run, x, y, c);
      }
    }
  }

  // A thread takes a few rows of one channel of a column, so it resolves the column once for them.
  STENCILKIT_INLINE void load_edges(int thread, int threads, tile_span wide) const {
    constexpr int batch = 4;
    const int left = stencilkit::min(wide.begin, size_.width), skipped = stencilkit::min(wide.end, size_.width) - left;
    share_cells(thread, threads, (size_.width - skipped) * channels, size_.height, batch, [&](int column, int y) {
      const int x = column / channels + (column / channels < left ? 0 : skipped), c = column % channels;
      const point top = corner_ + point(x, y);
      if constexpr (has_words) {
        if (const scalar* from = y + batch <= size_.height ? plain_column(image_, top, c, batch) : nullptr) {
          scalar values[batch];
          STENCILKIT_UNROLL
          for (int i = 0; i < batch; ++i) values[i] = from[i * index_t{in_scalars<scalar>(image_.read.pitch)}];
          STENCILKIT_UNROLL
          for (int i = 0; i < batch; ++i) tile_(x, y + i, c) = as_held<held>(values[i]);
          return;
        }
      }
      read_through_border<batch>(image_, top, c, [&](int i, scalar value) {
        if (y + i < size_.height) tile_(x, y + i, c) = as_held<held>(value);
      });
    });
  }

  Tile tile_;
  const Image& image_;
  point corner_;
  tile_extent size_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
