// These share out tiles of one size among blocks, and the rows of a tile among threads.
#pragma once

#include <stencilkit/gpu/divisor.cuh>
#include <stencilkit/memory/planar_tile.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A block that has little to do feels each instruction that finds its tile, so the host works out all that it can.
class tile_grid {
 public:
  explicit tile_grid(const tiling& tiles)
      : usual_{tiles.tile_width, tiles.tile_height},
        last_{static_cast<int>((tiles.width - 1) % tiles.tile_width) + 1,
              static_cast<int>((tiles.height - 1) % tiles.tile_height) + 1},
        across_(static_cast<int>(tiles.across)),
        down_(static_cast<int>(tiles.down)) {}

  // Calls step(corner, size) for each tile of this block. On the planner's own grids that is one.
  template <bool AnyGrid, class Block, class Step>
  STENCILKIT_INLINE void each_tile(const Block& block, const Step& step) const {
    STENCILKIT_NO_UNROLL
    for (index_t index = block.index(); !AnyGrid || index < across_.value() * down_; index += block.count()) {
      const int row = static_cast<int>(index) / across_, column = static_cast<int>(index) % across_;
      step(point(index_t{column} * usual_.width, index_t{row} * usual_.height),
           tile_extent{column + 1 < across_.value() ? usual_.width : last_.width,
                       row + 1 < down_ ? usual_.height : last_.height});
      if (!AnyGrid) return;
      block.sync();
    }
  }

 private:
  tile_extent usual_, last_;
  fast_divisor across_;
  int down_;
};

// A thread keeps to a column and steps down the rows, so its addresses change by constants.
class column_walk {
 public:
  int row_step = 1;

  column_walk() = default;
  column_walk(int columns, int threads)
      : row_step(greatest(threads / columns, 1)), lanes_(stencilkit::min(columns, threads)) {}

  // Calls step(column, first_row) for each of this thread's columns before `end`.
  template <class Step>
  STENCILKIT_INLINE void each_column(int thread, int end, const Step& step) const {
    const int first_row = thread / lanes_;
    if (first_row >= row_step) return;
    STENCILKIT_NO_UNROLL
    for (int column = thread % lanes_; column < end; column += lanes_.value()) step(column, first_row);
  }

 private:
  fast_divisor lanes_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
