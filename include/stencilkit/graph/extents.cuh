// These work out which outputs a stage gives, from its reach, its stride and the border.
#pragma once

#include <stencilkit/core/border.cuh>
#include <stencilkit/core/error.cuh>
#include <stencilkit/core/reach.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// An image, and the part of it that the caller asks about. The items of a batch count as its depth.
struct image_part {
  index_t width, height;
  cuboid asked;
  index_t depth = 1;

  [[nodiscard]] image_part whole() const { return {width, height, {0, 0, 0, width, height, depth}, depth}; }
};

struct output_area {
  index_t width, height;
  cuboid computed;              // the rest is copied from the source
  point first_centre = {0, 0};  // in the source
  index_t depth = 1;

  [[nodiscard]] bool empty() const { return width == 0 || height == 0 || depth == 0; }
  [[nodiscard]] bool copies() const {
    return computed.width != width || computed.height != height || computed.depth != depth;
  }
};

inline constexpr margins every_side{1, 1, 1, 1, 1, 1};

// The sides that have `mode` keep their reach, and the others have none.
inline margins where_mode_is(border_mode mode, const borders& border, margins reach) {
  const auto keep = [&](const border_side& side, int length) { return side.mode() == mode ? length : 0; };
  return {keep(border.left, reach.left),   keep(border.right, reach.right), keep(border.top, reach.up),
          keep(border.bottom, reach.down), keep(border.front, reach.front), keep(border.back, reach.back)};
}

// Whether a side of a field with `rank` dimensions is valid.
inline bool shrinks(const borders& border, int rank) {
  const int y = rank > 1 ? 1 : 0, z = rank > 2 ? 1 : 0;
  return !(where_mode_is(border_mode::valid, border, {1, 1, y, y, z, z}) == margins{});
}

// A fused stage can get the far edge's values only by computing them, which needs the image to repeat both ways.
inline constexpr const char* needs_far_edge = "wrap on one side alone needs the far edge of each stage's image";
inline bool wraps_on_one_side(const borders& border) {
  const margins wraps = where_mode_is(border_mode::wrap, border, every_side);
  return wraps.left != wraps.right || wraps.up != wraps.down || wraps.front != wraps.back;
}

inline cuboid inset(const cuboid& area, margins by) {
  return {area.x + by.left,
          area.y + by.up,
          area.z + by.front,
          area.width - by.left - by.right,
          area.height - by.up - by.down,
          area.depth - by.front - by.back};
}

inline cuboid clip(const cuboid& area, const cuboid& bounds) {
  const rect slices = clip(rect(area.z, area.depth), rect(bounds.z, bounds.depth));
  return {clip(area.face(), bounds.face()), slices.x, slices.width};
}

// The part that leaves out the ring which border::fixed copies for this reach.
inline image_part without_fixed_ring(image_part image, const borders& border, margins reach) {
  image.asked = clip(inset(image.whole().asked, where_mode_is(border_mode::fixed, border, reach)), image.asked);
  return image;
}

// A stride holds along x and y.
inline output_area outputs_of(int rank, const image_part& image, margins reach, int stride, const borders& border,
                              bool full) {
  const cuboid &asked = image.asked, all = image.whole().asked;
  if (asked.empty()) return {0, 0, {}, {}, rank == 3 ? 0 : asked.depth};
  const margins valid = where_mode_is(border_mode::valid, border, reach);
  const margins fixed = where_mode_is(border_mode::fixed, border, reach);
  if (full) {
    if (!(valid + fixed == margins{})) refuse("border::full reads outside src, so no side of it may be valid or fixed");
    const cuboid touching(0, 0, 0, ceil_div<index_t>(asked.width + reach.width() - 1, stride),
                          ceil_div<index_t>(asked.height + reach.height() - 1, stride),
                          asked.depth + reach.depth() - 1);
    return {touching.width,
            touching.height,
            touching,
            {asked.x - reach.right, asked.y - reach.down, asked.z - reach.back},
            touching.depth};
  }
  if (inset(all, valid).empty())
    refuse("border::valid leaves no output: the window or weights of ",
           size_text(rank, reach.width(), reach.height(), reach.depth()), " do not fit in an image of ",
           size_text(rank, image.width, image.height, image.depth));

  const cuboid centres = clip(inset(all, valid), asked), kept = clip(inset(all, fixed), centres);
  const auto before = [&](index_t offset) { return stride == 1 ? offset : ceil_div<index_t>(offset, stride); };
  const index_t left = before(kept.x - centres.x), top = before(kept.y - centres.y);
  return {before(centres.width),
          before(centres.height),
          {left, top, kept.z - centres.z, before(kept.x + kept.width - centres.x) - left,
           before(kept.y + kept.height - centres.y) - top, kept.depth},
          {centres.x, centres.y, centres.z},
          centres.depth};
}

// A region's centres need not be among those of the whole image.
inline void require_no_strided_region(const image_part& image, int stride) {
  if (stride != 1 && (image.asked.width != image.width || image.asked.height != image.height))
    refuse("src is a region, but a stage with a stride is followed by another; use a crop");
}

// The image that a stage makes of all of `image`, and the part of that which was asked about.
inline image_part image_after(int rank, const image_part& image, margins reach, int stride, const borders& border,
                              bool full) {
  const output_area all = outputs_of(rank, image.whole(), reach, stride, border, full);
  const output_area part = outputs_of(rank, image, reach, stride, border, full);
  const point &from = all.first_centre, &at = part.first_centre;
  return {all.width,
          all.height,
          {at.x - from.x, at.y - from.y, at.z - from.z, part.width, part.height, part.depth},
          all.depth};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
