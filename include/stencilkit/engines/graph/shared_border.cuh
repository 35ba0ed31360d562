// A buffer in shared memory holds its border, so all its readers must want the same one.
#pragma once

#include <stencilkit/core/border.cuh>
#include <stencilkit/core/reach.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct shared_border {
  const borders* border = nullptr;  // null if no reader looks beyond the image
  cuboid image;                     // that it lies round
};

inline bool same_outside(const borders& a, const borders& b) {
  const auto same = [](const border_side& one, const border_side& other) {
    const auto repeats = [](border_mode mode) {
      return mode == border_mode::replicate || mode == border_mode::valid || mode == border_mode::fixed;
    };
    return one == other || (repeats(one.mode()) && repeats(other.mode()));
  };
  return same(a.left, b.left) && same(a.right, b.right) && same(a.top, b.top) && same(a.bottom, b.bottom);
}

// This is 1 for each edge of an image on which it depends what a reach finds outside.
inline margins edges_used(const borders& border, margins reach) {
  const auto uses = [](const border_side& own, int own_reach, const border_side& other, int other_reach) {
    const auto is = [](const border_side& side, auto... modes) { return ((side.mode() == modes) || ...); };
    return int{(own_reach > 0 && !is(own, border_mode::valid, border_mode::fixed)) ||
               (other_reach > 0 && is(other, border_mode::wrap, border_mode::reflect, border_mode::reflect_101))};
  };
  return {uses(border.left, reach.left, border.right, reach.right),
          uses(border.right, reach.right, border.left, reach.left),
          uses(border.top, reach.up, border.bottom, reach.down), uses(border.bottom, reach.down, border.top, reach.up)};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
