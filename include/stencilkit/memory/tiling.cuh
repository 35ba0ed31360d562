// A launch's outputs as a grid of tiles whose size is known at run time. Those at the right and bottom are cut short.
#pragma once

#include <stencilkit/core/geometry.cuh>
#include <stencilkit/core/pixel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct output_tile_area {
  point corner;
  int width, height;
};

// Calls step(index) for each of `count` tiles that this block takes. On the planner's own grids that is one, and no
// loop is compiled.
template <bool AnyGrid, class Block, class Step>
STENCILKIT_INLINE void each_tile_index(const Block& block, index_t count, const Step& step) {
  STENCILKIT_NO_UNROLL
  for (index_t index = block.index(); index < count; index += block.count()) {
    step(index);
    if (!AnyGrid) return;
    block.sync();
  }
}

struct tiling {
  index_t width, height;
  int tile_width, tile_height;
  index_t across, down, count;  // of tiles

  constexpr tiling(index_t columns, index_t rows, int tile_columns, int tile_rows)
      : width(columns),
        height(rows),
        tile_width(tile_columns),
        tile_height(tile_rows),
        across(ceil_div<index_t>(columns, tile_columns)),
        down(ceil_div<index_t>(rows, tile_rows)),
        count(across * down) {}

  template <bool AnyGrid, class Block, class Step>
  STENCILKIT_INLINE void each_tile(const Block& block, const Step& step) const {
    each_tile_index<AnyGrid>(block, count, [&](index_t index) {
      const index_t row = AnyGrid ? index / across : static_cast<unsigned>(index) / static_cast<unsigned>(across);
      const point corner((index - row * across) * tile_width, row * tile_height);
      step(output_tile_area{corner, static_cast<int>(stencilkit::min(width - corner.x, tile_width)),
                            static_cast<int>(stencilkit::min(height - corner.y, tile_height))});
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
