// Which outputs a stage gives, from its reach, its stride and the border.
#pragma once

#include <stencilkit/core/border.cuh>
#include <stencilkit/core/error.cuh>
#include <stencilkit/core/reach.cuh>

namespace stencilkit::detail {

// An image, and the part of it that the caller asks about.
struct image_part {
  index_t width, height;
  rect asked;

  [[nodiscard]] image_part whole() const { return {width, height, {0, 0, width, height}}; }
};

struct output_area {
  index_t width, height;
  rect computed;                // the rest is copied from the source
  point first_centre = {0, 0};  // in the source

  [[nodiscard]] bool empty() const { return width == 0 || height == 0; }
  [[nodiscard]] bool copies() const { return computed.width != width || computed.height != height; }
};

// The sides that have `mode` keep their reach, and the others have none.
inline margins where_mode_is(border_mode mode, const borders& border, margins reach) {
  const auto keep = [&](const border_side& side, int length) { return side.mode() == mode ? length : 0; };
  return {keep(border.left, reach.left), keep(border.right, reach.right), keep(border.top, reach.up),
          keep(border.bottom, reach.down)};
}

inline rect inset(const image_part& image, margins by) {
  return {by.left, by.up, image.width - by.left - by.right, image.height - by.up - by.down};
}

inline output_area outputs_of(int rank, const image_part& image, margins reach, int stride, const borders& border,
                              bool full) {
  const rect& asked = image.asked;
  if (asked.empty()) return {0, 0, {}};
  const margins valid = where_mode_is(border_mode::valid, border, reach);
  const margins fixed = where_mode_is(border_mode::fixed, border, reach);
  if (full) {
    if (!(valid + fixed == margins{})) refuse("border::full reads outside src, so no side of it may be valid or fixed");
    const rect all(0, 0, ceil_div<index_t>(asked.width + reach.width() - 1, stride),
                   ceil_div<index_t>(asked.height + reach.height() - 1, stride));
    return {all.width, all.height, all, {asked.x - reach.right, asked.y - reach.down}};
  }
  if (inset(image, valid).empty())
    refuse("border::valid leaves no output: the window or weights of ", size_text(rank, reach.width(), reach.height()),
           " do not fit in an image of ", size_text(rank, image.width, image.height));

  const rect centres = clip(inset(image, valid), asked), kept = clip(inset(image, fixed), centres);
  const auto before = [&](index_t offset) { return stride == 1 ? offset : ceil_div<index_t>(offset, stride); };
  const index_t left = before(kept.x - centres.x), top = before(kept.y - centres.y);
  return {before(centres.width),
          before(centres.height),
          {left, top, before(kept.x + kept.width - centres.x) - left, before(kept.y + kept.height - centres.y) - top},
          {centres.x, centres.y}};
}

// The image that a stage makes of all of `image`, and the part of that which was asked about.
inline image_part image_after(int rank, const image_part& image, margins reach, int stride, const borders& border,
                              bool full) {
  const output_area all = outputs_of(rank, image.whole(), reach, stride, border, full);
  const output_area part = outputs_of(rank, image, reach, stride, border, full);
  return {
      all.width,
      all.height,
      {part.first_centre.x - all.first_centre.x, part.first_centre.y - all.first_centre.y, part.width, part.height}};
}

}  // namespace stencilkit::detail
