// How far a functor looks from its centre.
#pragma once

#include <stencilkit/core/config.cuh>

namespace stencilkit {

/// The offsets Low..High along one axis, both included.
template <int Low, int High>
struct range {
  static_assert(Low <= 0 && High >= 0, "stencilkit: a range must include the centre, offset 0");
  static constexpr int before = -Low, after = High;
};

/// reach<range<-1, 2>, range<-1, 0>> has left 1, right 2, up 1 and down 0:
///
///     . . . .     y = -1
///     . C . .     y =  0
template <class X, class Y = range<0, 0>>
struct reach {
  static constexpr int left = X::before, right = X::after, up = Y::before, down = Y::after;
  static constexpr int width = left + 1 + right, height = up + 1 + down;
};

template <int X, int Y = 0>
using radius = reach<range<-X, X>, range<-Y, Y>>;

namespace detail {

template <class T>
inline constexpr bool is_reach = false;
template <class X, class Y>
inline constexpr bool is_reach<reach<X, Y>> = true;

// A reach as a run-time value.
struct margins {
  int left = 0, right = 0, up = 0, down = 0;

  [[nodiscard]] STENCILKIT_INLINE constexpr int width() const { return left + 1 + right; }
  [[nodiscard]] STENCILKIT_INLINE constexpr int height() const { return up + 1 + down; }

  friend STENCILKIT_INLINE constexpr margins operator+(margins a, margins b) {
    return {a.left + b.left, a.right + b.right, a.up + b.up, a.down + b.down};
  }
  friend constexpr bool operator==(margins a, margins b) {
    return a.left == b.left && a.right == b.right && a.up == b.up && a.down == b.down;
  }
};

template <class Reach>
STENCILKIT_INLINE constexpr margins margins_of() {
  return {Reach::left, Reach::right, Reach::up, Reach::down};
}

}  // namespace detail
}  // namespace stencilkit
