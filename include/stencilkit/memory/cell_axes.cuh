// These are the coordinates of kernels that give a thread to each cell.
//
// The fields of a call share their axes, so the compiler resolves each offset once for all of them, with no branch.
#pragma once

#include <stencilkit/core/bordered_image.cuh>
#include <stencilkit/core/reach.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Index>
struct cell_index {
  Index x, y, z;

  static STENCILKIT_INLINE cell_index of(point at) {
    return {static_cast<Index>(at.x), static_cast<Index>(at.y), static_cast<Index>(at.z)};
  }
  [[nodiscard]] STENCILKIT_INLINE point as_point() const { return {x, y, z}; }
};

template <class Index>
struct cell_box {
  cell_index<Index> first, end;

  static cell_box of(const cuboid& box) {
    return {cell_index<Index>::of(corner_of(box)), cell_index<Index>::of(corner_of(box) + lengths_of(box))};
  }
  [[nodiscard]] STENCILKIT_INLINE bool contains(cell_index<Index> at) const {
    return at.x >= first.x && at.x < end.x && at.y >= first.y && at.y < end.y && at.z >= first.z && at.z < end.z;
  }
};

// The host works out which indices the border repeats within Radius of each end.
template <class Index, int Radius>
struct tabled_axis {
  static constexpr int kept = greatest(Radius, 1);

  Index size;
  Index before[kept] = {}, after[kept] = {};  // from the edge outwards
  border_mode low, high;

  tabled_axis(index_t length, border_mode low_mode, border_mode high_mode)
      : size(static_cast<Index>(length)), low(low_mode), high(high_mode) {
    for (int i = 0; i < kept && length > 0; ++i) {
      before[i] = static_cast<Index>(fold_index(-1 - i, length, low));
      after[i] = static_cast<Index>(fold_index(length + i, length, high));
    }
  }

  [[nodiscard]] STENCILKIT_INLINE bool is_periodic() const {
    return low == border_mode::wrap && high == border_mode::wrap;
  }

  // Callers say on which side `at` can leave, which they know at compile time.
  [[nodiscard]] STENCILKIT_INLINE Index resolve(Index at, bool maybe_low = true, bool maybe_high = true) const {
    Index inside = at;
    if (maybe_low && at < 0) inside = before[kept == 1 ? 0 : -1 - at];
    if (maybe_high && at >= size) inside = after[kept == 1 ? 0 : at - size];
    return inside;
  }

  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE Value overlay(Value value, Index at, Value low_constant, Value high_constant,
                                                bool maybe_low = true, bool maybe_high = true) const {
    if (maybe_low && at < 0 && low == border_mode::constant) value = low_constant;
    if (maybe_high && at >= size && high == border_mode::constant) value = high_constant;
    return value;
  }
};

// A centre may lie up to Overhang cells past the last.
template <class Index, class Reach, int Overhang = 0>
struct cell_axes {
  using index = Index;
  static constexpr int overhang = Overhang;

  tabled_axis<Index, greatest(Reach::left, Reach::right + Overhang)> x;
  tabled_axis<Index, greatest(Reach::up, Reach::down + Overhang)> y;
  tabled_axis<Index, greatest(Reach::front, Reach::back + Overhang)> z;

  cell_axes(extent<3> size, const borders& border)
      : x(size.width, border.left.mode(), border.right.mode()),
        y(size.height, border.top.mode(), border.bottom.mode()),
        z(size.depth, border.front.mode(), border.back.mode()) {}

  [[nodiscard]] STENCILKIT_INLINE bool is_clear_of_edges(cell_index<Index> at) const {
    return at.x >= Reach::left && at.x + Reach::right < x.size && at.y >= Reach::up && at.y + Reach::down < y.size &&
           (Reach::depth == 1 || (at.z >= Reach::front && at.z + Reach::back < z.size));
  }
};

// What a field has beyond each side whose border is a constant.
template <class Pixel>
struct side_constants {
  Pixel left, right, top, bottom, front, back;

  static side_constants of(const borders& border) {
    const auto on = [](const border_side& side) {
      Pixel value{};
      for (int c = 0; c < channels_of<Pixel>; ++c) value[c] = side.value<scalar_of<Pixel>>(c);
      return value;
    };
    return {on(border.left), on(border.right), on(border.top), on(border.bottom), on(border.front), on(border.back)};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
