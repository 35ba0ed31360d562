// When stages are fused in a tile, each one's results are an image with borders of its own.
#pragma once

#include <stencilkit/graph/extents.cuh>
#include <stencilkit/memory/planar_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The image that a stage makes of `input`. Both are placed in the source.
inline rect image_made_of(rect input, const borders& border, margins reach) {
  return inset(input, where_mode_is(border_mode::valid, border, reach)).face();
}

// A mirror needs as much of the image on this side of an edge as the reach has on the other. A tile that holds a
// stage's results gets this much more than the next stage's reach.
inline margins room_for_mirrors(const borders& border, margins reach) {
  const margins across{reach.right - reach.left, reach.left - reach.right, reach.down - reach.up,
                       reach.up - reach.down};
  const auto room = [](const border_side& far_side, int missing) {
    const bool mirrors = far_side.mode() == border_mode::reflect || far_side.mode() == border_mode::reflect_101;
    return mirrors ? stencilkit::max(missing, 0) : 0;
  };
  return {room(border.right, across.left), room(border.left, across.right), room(border.bottom, across.up),
          room(border.top, across.down)};
}

// This says why tiles cannot fuse stages under this border, or gives null.
inline const char* obstacle_in(const borders& border, margins reach) {
  if (wraps_on_one_side(border)) return needs_far_edge;
  const bool copies = !(where_mode_is(border_mode::fixed, border, reach) == margins{});
  return copies ? "border::fixed needs each stage's input, which a tile does not keep" : nullptr;
}

template <class Scalar, int Channels>
struct stage_image {
  bordered_axis<Scalar, Channels> x, y;
  point offset{0, 0};  // cell (0, 0) of a tile lies this far from the tile's first output

  // Along an axis that wraps, the source goes on for ever, and so does every stage's image.
  static STENCILKIT_INLINE tile_span computed(const bordered_axis<Scalar, Channels>& axis, index_t first, int cells) {
    return axis.low == border_mode::wrap ? tile_span{0, cells} : tile_span::inside(first, cells, axis.size);
  }

  // This fills the cells outside the image, and ends with a barrier if there are any. Those that no output needs may
  // mirror a cell beyond the tile, and take the nearest one instead.
  template <class Block, class Tile>
  STENCILKIT_INLINE void apply_border(const Block& block, Tile tile, point first_output, tile_extent size) const {
    const point first = first_output + offset;
    const tile_span columns = computed(x, first.x, size.width), rows = computed(y, first.y, size.height);
    const remainder_2d<int> outside{size.width, size.height, columns.begin, rows.begin, columns.size(), rows.size()};
    if (outside.size() == 0 || columns.size() == 0 || rows.size() == 0) return;

    const auto repeated = [](const auto& axis, index_t start, int cell, tile_span kept) {
      if (kept.contains(cell)) return cell;
      return static_cast<int>(clamp<index_t>(axis.resolve(start + cell) - start, kept.begin, kept.end - 1));
    };
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int i = thread; i < outside.size(); i += block.threads()) {
        const auto cell = outside[i];
        const Tile from = tile.from(repeated(x, first.x, cell.x, columns), repeated(y, first.y, cell.y, rows));
        STENCILKIT_UNROLL
        for (int c = 0; c < Channels; ++c)
          tile(cell.x, cell.y, c) = y.overlay(x.overlay(from(0, 0, c), c, first.x + cell.x), c, first.y + cell.y);
      }
    });
    block.sync();
  }
};

template <class Scalar, int Channels>
stage_image<Scalar, Channels> stage_image_of(rect made, const borders& border) {
  return {{made.width, border.left, border.right}, {made.height, border.top, border.bottom}};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
