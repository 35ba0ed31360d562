// How a launch's outputs are divided.
//
//     +---------------------+
//     | f f f f f f f f f f |     P: whole patches, with wide accesses and no test per pixel
//     | f +-----+-----+ f f |     f: the remainder that they leave, a pixel per thread
//     | f |  P  |  P  | f f |
//     | f +-----+-----+ f f |     No patch hangs over an edge, so a functor runs exactly once for each output.
//     | f f f f f f f f f f |
//     +---------------------+
#pragma once

#include <stencilkit/core/geometry.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Numbers the cells of a width x height area that lie outside a hole in it.
template <class Int>
struct remainder_2d {
  struct cell {
    Int x, y;
  };

  Int width, height;
  Int hole_x, hole_y, hole_width, hole_height;

  [[nodiscard]] STENCILKIT_INLINE Int size() const { return width * height - hole_width * hole_height; }

  // For a cell that is not left of the hole or above it.
  [[nodiscard]] STENCILKIT_INLINE bool in_hole(Int x, Int y) const {
    return x < hole_x + hole_width && y < hole_y + hole_height;
  }

  // First the cells beside the hole, then the rows above and below it.
  STENCILKIT_INLINE cell operator[](Int index) const {
    const Int beside = (width - hole_width) * hole_height;
    const bool is_beside = index < beside;
    const Int per_row = is_beside ? width - hole_width : width;
    if (!is_beside) index -= beside;
    const Int y = index / per_row, x = index - y * per_row;
    if (is_beside) return {x < hole_x ? x : x + hole_width, hole_y + y};
    return {x, y < hole_y ? y : y + hole_height};
  }
};

inline remainder_2d<index_t> all_cells(index_t width, index_t height) { return {width, height, 0, 0, 0, 0}; }

// The same in three dimensions: first the remainders of the hole's slices, then the slices in front and behind.
struct remainder_3d {
  remainder_2d<index_t> ring;
  index_t depth, hole_z, hole_depth;

  [[nodiscard]] STENCILKIT_INLINE cuboid hole() const {
    return {ring.hole_x, ring.hole_y, hole_z, ring.hole_width, ring.hole_height, hole_depth};
  }
  [[nodiscard]] STENCILKIT_INLINE index_t size() const {
    return ring.size() * hole_depth + ring.width * ring.height * (depth - hole_depth);
  }

  STENCILKIT_INLINE point operator[](index_t index) const {
    const bool is_beside = index < ring.size() * hole_depth;
    const remainder_2d<index_t> slice = is_beside ? ring : remainder_2d<index_t>{ring.width, ring.height, 0, 0, 0, 0};
    if (!is_beside) index -= ring.size() * hole_depth;
    const index_t z = index / slice.size();
    const auto at = slice[index - z * slice.size()];
    return {at.x, at.y, is_beside ? hole_z + z : (z < hole_z ? z : z + hole_depth)};
  }
};

inline remainder_3d remainder_round(const cuboid& hole, index_t width, index_t height, index_t depth) {
  const cuboid kept = hole.empty() ? cuboid(0, 0, 0, 0, 0, 0) : hole;
  return {{width, height, kept.x, kept.y, kept.width, kept.height}, depth, kept.z, kept.depth};
}

struct patch_grid {
  remainder_2d<index_t> rest;  // its hole is what the patches cover
  rect computed;               // outputs outside it are copied from the source: border::fixed
  index_t across = 0;          // units in a row: tiles, patches, or the rectangles of patches that blocks take
  index_t units = 0;
  index_t first_pixel = 0;    // the thread that takes the first cell of the remainder
  int prefetch_distance = 0;  // a tile's block asks the L2 cache for the tile this far below, unless that is 0

  // The first output of a unit of Width x Height.
  template <int Width, int Height>
  [[nodiscard]] STENCILKIT_INLINE point corner(index_t unit) const {
    const index_t row = units == across ? 0 : unit / across;
    return {rest.hole_x + (unit - row * across) * Width, rest.hole_y + row * Height};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
