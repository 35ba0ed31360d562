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

// The sides that have `mode` keep their reach, and the others have none.
inline margins where_mode_is(border_mode mode, const borders& border, margins reach) {
  const auto keep = [&](const border_side& side, int length) { return side.mode() == mode ? length : 0; };
  return {keep(border.left, reach.left),   keep(border.right, reach.right), keep(border.top, reach.up),
          keep(border.bottom, reach.down), keep(border.front, reach.front), keep(border.back, reach.back)};
}

// The sides that are not 0 in `which` get another border.
inline borders with_sides(const borders& border, margins which, const border_side& other) {
  const auto pick = [&](int flag, const border_side& own) { return flag != 0 ? other : own; };
  return border.x(pick(which.left, border.left), pick(which.right, border.right))
      .y(pick(which.up, border.top), pick(which.down, border.bottom))
      .z(pick(which.front, border.front), pick(which.back, border.back));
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

// This gives `area` as an image that starts at `origin` sees it.
inline cuboid seen_from(point origin, const cuboid& area) {
  return {area.x - origin.x, area.y - origin.y, area.z - origin.z, area.width, area.height, area.depth};
}

inline point least_of(point a, point b) {
  return {stencilkit::min(a.x, b.x), stencilkit::min(a.y, b.y), stencilkit::min(a.z, b.z)};
}

inline cuboid outset(const cuboid& area, margins by) { return inset(area, by * spacing{-1, -1, -1}); }

// Unlike `clip`, it keeps a length that is negative, which says by how much the two miss each other.
inline cuboid common_part(const cuboid& a, const cuboid& b) {
  const point low = corner_of(a) + corner_of(b) - least_of(corner_of(a), corner_of(b));
  return cuboid_at(low, least_of(corner_of(a) + lengths_of(a), corner_of(b) + lengths_of(b)) - low);
}

// No edge of `inner` lies beyond that of `outer`.
inline margins margins_between(const cuboid& outer, const cuboid& inner) {
  const point low = corner_of(inner) - corner_of(outer), high = lengths_of(outer) - lengths_of(inner) - low;
  const auto side = [](index_t length) { return static_cast<int>(length); };
  return {side(low.x), side(high.x), side(low.y), side(high.y), side(low.z), side(high.z)};
}

// This is the least box that holds both.
inline cuboid hull(const cuboid& a, const cuboid& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  const point low(stencilkit::min(a.x, b.x), stencilkit::min(a.y, b.y), stencilkit::min(a.z, b.z));
  return {low.x,
          low.y,
          low.z,
          stencilkit::max(a.x + a.width, b.x + b.width) - low.x,
          stencilkit::max(a.y + a.height, b.y + b.height) - low.y,
          stencilkit::max(a.z + a.depth, b.z + b.depth) - low.z};
}

// The part of `image` that gives all of `wanted`, with what its borders mirror or wrap.
inline cuboid pixels_behind(const cuboid& wanted, const cuboid& image, const borders& border) {
  cuboid part = wanted;
  const auto fold = [](index_t& first, index_t& length, index_t start, index_t size, const border_side& low,
                       const border_side& high) {
    const index_t end = start + size, before = start - first, after = first + length - end;
    index_t from = first, to = first + length;
    if (before > 0) to = low.mode() == border_mode::wrap ? end : stencilkit::max(to, start + before + 1);
    if (after > 0) from = high.mode() == border_mode::wrap ? start : stencilkit::min(from, end - after - 1);
    first = stencilkit::max(from, start);
    length = stencilkit::min(to, end) - first;
  };
  fold(part.x, part.width, image.x, image.width, border.left, border.right);
  fold(part.y, part.height, image.y, image.height, border.top, border.bottom);
  fold(part.z, part.depth, image.z, image.depth, border.front, border.back);
  return part;
}

// The part that leaves out the ring which border::fixed copies for this reach.
inline image_part without_fixed_ring(image_part image, const borders& border, margins reach) {
  image.asked = clip(inset(image.whole().asked, where_mode_is(border_mode::fixed, border, reach)), image.asked);
  return image;
}

// Of the outputs whose centres start at `first`, these are the ones that have theirs in `area`.
inline cuboid outputs_centred_in(const cuboid& area, point first, spacing stride) {
  const auto before = [](index_t offset, int step) {
    return offset <= 0 ? 0 : (step == 1 ? offset : ceil_div<index_t>(offset, step));
  };
  const point low(before(area.x - first.x, stride.x), before(area.y - first.y, stride.y),
                  before(area.z - first.z, stride.z));
  const point high(before(area.x + area.width - first.x, stride.x), before(area.y + area.height - first.y, stride.y),
                   before(area.z + area.depth - first.z, stride.z));
  return {low.x, low.y, low.z, high.x - low.x, high.y - low.y, high.z - low.z};
}

// This is the least region that gives just these outputs.
inline cuboid centres_of(const cuboid& outputs, point first, spacing stride) {
  const point low = first + point(outputs.x, outputs.y, outputs.z) * stride;
  const point last = point(outputs.width - 1, outputs.height - 1, outputs.depth - 1) * stride;
  return {low.x, low.y, low.z, last.x + 1, last.y + 1, last.z + 1};
}

inline output_area outputs_of(int rank, const image_part& image, margins reach, spacing stride, const borders& border,
                              bool full) {
  const cuboid &asked = image.asked, all = image.whole().asked;
  const margins valid = where_mode_is(border_mode::valid, border, reach);
  const margins fixed = where_mode_is(border_mode::fixed, border, reach);
  if (asked.empty() || (!full && inset(all, valid).empty())) return {0, 0, {}, {}, rank == 3 ? 0 : asked.depth};
  if (full && !(valid + fixed == margins{}))
    refuse("border::full reads outside src, so no side of it may be valid or fixed");

  const margins outwards{-reach.right, -reach.left, -reach.down, -reach.up, -reach.back, -reach.front};
  const cuboid centres = full ? inset(asked, outwards) : clip(inset(all, valid), asked);
  const point first(centres.x, centres.y, centres.z);
  const cuboid outputs = outputs_centred_in(centres, first, stride);
  const cuboid computed =
      fixed == margins{} ? outputs : outputs_centred_in(clip(inset(all, fixed), centres), first, stride);
  return {outputs.width, outputs.height, computed, first, outputs.depth};
}

// A stage with a stride counts from a region's first centre. This is as much of the image as keeps that phase.
inline image_part all_in_phase(const image_part& image, margins reach, spacing stride, const borders& border) {
  const margins valid = where_mode_is(border_mode::valid, border, reach);
  const auto start = [](index_t asked, int least, int step) {
    return asked <= least ? 0 : least + (asked - least) % step;
  };
  const point first(start(image.asked.x, valid.left, stride.x), start(image.asked.y, valid.up, stride.y),
                    start(image.asked.z, valid.front, stride.z));
  return {image.width,
          image.height,
          {first.x, first.y, first.z, image.width - first.x, image.height - first.y, image.depth - first.z},
          image.depth};
}

// The image that a stage makes of all of `image`, and the part of that which was asked about.
inline image_part image_after(int rank, const image_part& image, margins reach, spacing stride, const borders& border,
                              bool full) {
  const output_area all = outputs_of(rank, all_in_phase(image, reach, stride, border), reach, stride, border, full);
  const output_area part = outputs_of(rank, image, reach, stride, border, full);
  const point &from = all.first_centre, &at = part.first_centre;
  return {all.width,
          all.height,
          {(at.x - from.x) / stride.x, (at.y - from.y) / stride.y, (at.z - from.z) / stride.z, part.width, part.height,
           part.depth},
          all.depth};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
