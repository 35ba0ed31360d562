// Points, extents and rectangles. They take any integer type and hold 64 bits.
#pragma once

#include <cstdint>
#include <stencilkit/core/config.cuh>
#include <stencilkit/core/error.cuh>
#include <string>
#include <type_traits>

STENCILKIT_BEGIN_NAMESPACE

using index_t = std::int64_t;

namespace detail {

// A parameter that takes any integer, so that {width, height} may mix int and size_t.
struct integer {
  index_t value;

  template <class I, std::enable_if_t<std::is_integral_v<I>, int> = 0>
  STENCILKIT_INLINE constexpr integer(I number) : value(static_cast<index_t>(number)) {}
};

// CCCL has these, but its headers for them would add a third to a user's compile time.
template <class I>
STENCILKIT_INLINE constexpr I ceil_div(I dividend, I divisor) {
  return (dividend + divisor - 1) / divisor;
}
template <class I>
STENCILKIT_INLINE constexpr I floor_div(I dividend, I divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}
template <class I>
STENCILKIT_INLINE constexpr I round_up(I number, I multiple) {
  return ceil_div(number, multiple) * multiple;
}
STENCILKIT_INLINE constexpr int ceil_log2(int count) {
  int bits = 0;
  while ((1 << bits) < count) ++bits;
  return bits;
}

template <class I>
constexpr I common_divisor(I a, I b) {
  while (b != 0) {
    const I rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}
template <class T>
STENCILKIT_INLINE constexpr T clamp(T value, T low, T high) {
  return value < low ? low : (high < value ? high : value);
}

}  // namespace detail

/// A place in an image. `z` and `item` (the place in a batch) are 0 in one and two dimensions.
struct point {
  index_t x = 0, y = 0, z = 0, item = 0;

  point() = default;
  STENCILKIT_INLINE constexpr point(detail::integer column, detail::integer row = 0, detail::integer slice = 0,
                                    detail::integer batch_item = 0)
      : x(column.value), y(row.value), z(slice.value), item(batch_item.value) {}

  friend STENCILKIT_INLINE constexpr point operator+(point a, point b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.item + b.item};
  }
  friend STENCILKIT_INLINE constexpr point operator-(point a, point b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z, a.item - b.item};
  }
  friend STENCILKIT_INLINE constexpr bool operator==(point a, point b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.item == b.item;
  }
  friend STENCILKIT_INLINE constexpr bool operator!=(point a, point b) { return !(a == b); }
};

/// A stride or a dilation along each axis, in pixels.
struct spacing {
  int x = 1, y = 1, z = 1;

  friend STENCILKIT_INLINE constexpr point operator*(point a, spacing by) {
    return {a.x * by.x, a.y * by.y, a.z * by.z, a.item};
  }
  friend constexpr bool operator==(spacing a, spacing b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
};

/// A size in pixels, x first. It is 1 along the axes that Rank lacks.
template <int Rank>
struct extent {
  index_t width = 0, height = Rank < 2 ? 1 : 0, depth = Rank < 3 ? 1 : 0;

  extent() = default;
  template <class I, std::enable_if_t<std::is_integral_v<I> && Rank == 1, int> = 0>
  STENCILKIT_INLINE constexpr extent(I count) : width(static_cast<index_t>(count)) {}
  template <int R = Rank, std::enable_if_t<R == 2, int> = 0>
  STENCILKIT_INLINE constexpr extent(detail::integer columns, detail::integer rows)
      : width(columns.value), height(rows.value) {}
  template <int R = Rank, std::enable_if_t<R == 3, int> = 0>
  STENCILKIT_INLINE constexpr extent(detail::integer columns, detail::integer rows, detail::integer slices)
      : width(columns.value), height(rows.value), depth(slices.value) {}

  friend STENCILKIT_INLINE constexpr bool operator==(extent a, extent b) {
    return a.width == b.width && a.height == b.height && a.depth == b.depth;
  }
  friend STENCILKIT_INLINE constexpr bool operator!=(extent a, extent b) { return !(a == b); }
};

/// `{x, y, width, height}`, or `{x, width}` in one dimension.
struct rect {
  index_t x = 0, y = 0, width = 0, height = 0;

  rect() = default;
  STENCILKIT_INLINE constexpr rect(detail::integer left, detail::integer count) : rect(left, 0, count, 1) {}
  STENCILKIT_INLINE constexpr rect(detail::integer left, detail::integer top, detail::integer columns,
                                   detail::integer rows)
      : x(left.value), y(top.value), width(columns.value), height(rows.value) {}

  [[nodiscard]] STENCILKIT_INLINE constexpr bool empty() const { return width <= 0 || height <= 0; }
  [[nodiscard]] STENCILKIT_INLINE constexpr bool contains(point p) const {
    return p.x >= x && p.x < x + width && p.y >= y && p.y < y + height;
  }
};

/// `{x, y, z, width, height, depth}`. A rectangle is one that lies in slice 0.
struct cuboid {
  index_t x = 0, y = 0, width = 0, height = 0, z = 0, depth = 1;

  cuboid() = default;
  STENCILKIT_INLINE constexpr cuboid(rect area, detail::integer front = 0, detail::integer slices = 1)
      : x(area.x), y(area.y), width(area.width), height(area.height), z(front.value), depth(slices.value) {}
  STENCILKIT_INLINE constexpr cuboid(detail::integer left, detail::integer top, detail::integer columns,
                                     detail::integer rows)
      : cuboid(rect(left, top, columns, rows)) {}
  STENCILKIT_INLINE constexpr cuboid(detail::integer left, detail::integer top, detail::integer front,
                                     detail::integer columns, detail::integer rows, detail::integer slices)
      : cuboid({left, top, columns, rows}, front, slices) {}

  [[nodiscard]] STENCILKIT_INLINE constexpr rect face() const { return {x, y, width, height}; }
  [[nodiscard]] STENCILKIT_INLINE constexpr bool empty() const { return face().empty() || depth <= 0; }
  [[nodiscard]] STENCILKIT_INLINE constexpr bool contains(point p) const {
    return face().contains(p) && p.z >= z && p.z < z + depth;
  }
};

namespace detail {

template <int Rank>
using area_of_rank = std::conditional_t<Rank == 3, cuboid, rect>;

template <int Rank>
STENCILKIT_INLINE constexpr extent<Rank> extent_of(index_t width, [[maybe_unused]] index_t height,
                                                   [[maybe_unused]] index_t depth) {
  if constexpr (Rank == 1) return width;
  else if constexpr (Rank == 2) return {width, height};
  else return {width, height, depth};
}

STENCILKIT_INLINE constexpr point corner_of(const cuboid& area) { return {area.x, area.y, area.z}; }
STENCILKIT_INLINE constexpr point lengths_of(const cuboid& area) { return {area.width, area.height, area.depth}; }
STENCILKIT_INLINE constexpr cuboid cuboid_at(point corner, point lengths) {
  return {corner.x, corner.y, corner.z, lengths.x, lengths.y, lengths.z};
}

// The part of `area` that lies in `bounds`. Even when empty, it starts within `bounds`.
constexpr rect clip(rect area, rect bounds) {
  const index_t left = clamp(area.x, bounds.x, bounds.x + bounds.width);
  const index_t top = clamp(area.y, bounds.y, bounds.y + bounds.height);
  return {left, top, clamp(area.x + area.width, left, bounds.x + bounds.width) - left,
          clamp(area.y + area.height, top, bounds.y + bounds.height) - top};
}

// "640", "640x480" or "640x480x3".
[[gnu::cold]] inline std::string size_text(int rank, index_t width, index_t height, index_t depth = 1) {
  return rank < 2 ? text(width) : (rank < 3 ? text(width, "x", height) : text(width, "x", height, "x", depth));
}
template <int Rank>
std::string size_text(extent<Rank> size) {
  return size_text(Rank, size.width, size.height, size.depth);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
