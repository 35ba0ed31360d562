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

struct tiling {
  index_t width, height;
  int tile_width, tile_height;
  index_t across, tall_rows, count;  // of tiles
  int short_height;                  // of the tiles below the tall rows

  constexpr tiling(index_t columns, index_t rows, int tile_columns, int tile_rows)
      : width(columns),
        height(rows),
        tile_width(tile_columns),
        tile_height(tile_rows),
        across(ceil_div<index_t>(columns, tile_columns)),
        tall_rows(ceil_div<index_t>(rows, tile_rows)),
        count(across * tall_rows),
        short_height(tile_rows) {}

  // With shorter tiles in place of the last `rows` of them.
  [[nodiscard]] constexpr tiling ending_in(int shorter, index_t rows) const {
    tiling changed = *this;
    changed.short_height = shorter;
    changed.tall_rows = stencilkit::max(height / tile_height - rows, 0);
    changed.count = across * (changed.tall_rows + ceil_div<index_t>(height - changed.tall_rows * tile_height, shorter));
    return changed;
  }

  // Calls step(tile) for each tile of this block. On the planner's own grids that is one, and no loop is compiled.
  template <bool AnyGrid, bool EdgesFirst = false, class Block, class Step>
  STENCILKIT_INLINE void each_tile(const Block& block, const Step& step) const {
    STENCILKIT_NO_UNROLL
    for (index_t turn = block.index(); turn < count; turn += block.count()) {
      const index_t index = EdgesFirst && !AnyGrid ? with_edges_first(static_cast<unsigned>(turn)) : turn;
      const index_t row = AnyGrid ? index / across : static_cast<unsigned>(index) / static_cast<unsigned>(across);
      const index_t short_rows = stencilkit::max(row - tall_rows, 0);
      const point corner((index - row * across) * tile_width,
                         (row - short_rows) * tile_height + short_rows * short_height);
      step(output_tile_area{
          corner, static_cast<int>(stencilkit::min(width - corner.x, tile_width)),
          static_cast<int>(stencilkit::min(height - corner.y, row < tall_rows ? tile_height : short_height))});
      if (!AnyGrid) return;
      block.sync();
    }
  }

 private:
  // Tiles at the left and right edges are slower, and would run alone at the end if they did not start first.
  [[nodiscard]] STENCILKIT_INLINE unsigned with_edges_first(unsigned turn) const {
    const auto columns = static_cast<unsigned>(across);
    if (columns <= 2) return turn;
    const unsigned edges = static_cast<unsigned>(count) / columns * 2, inner = turn - edges;
    return turn < edges ? turn / 2 * columns + turn % 2 * (columns - 1) : inner + inner / (columns - 2) * 2 + 1;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
