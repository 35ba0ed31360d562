// This source is an image of any number of channels, which lie side by side.
#pragma once

#include <stencilkit/memory/strided.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scalar, class Reach>
struct channels_source {
  using scalar = Scalar;
  using reach = Reach;  // of a window, in taps

  strided_memory memory;
  bordered_axis<Scalar, 1> x, y;
  point first_centre;
  spacing stride, dilation;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(memory);
  }

  [[nodiscard]] STENCILKIT_INLINE point centre(index_t column, index_t row) const {
    return first_centre + point(column, row) * stride;
  }

  [[nodiscard]] STENCILKIT_INLINE bool is_constant(index_t column, index_t row) const {
    return x.in_low_constant(column) || x.in_high_constant(column) || y.in_low_constant(row) || y.in_high_constant(row);
  }
  [[nodiscard]] STENCILKIT_INLINE Scalar overlay(Scalar value, index_t column, index_t row) const {
    return y.overlay(x.overlay(value, 0, column), 0, row);
  }

  // This is the slow way to one sample, anywhere.
  [[nodiscard]] STENCILKIT_INLINE Scalar at(point centre, int dx, int dy, int channel) const {
    const point to = centre + point(dx, dy) * dilation;
    return overlay(reinterpret_cast<const Scalar*>(memory.address(x.resolve(to.x), y.resolve(to.y)))[channel], to.x,
                   to.y);
  }

  [[nodiscard]] STENCILKIT_INLINE channels_source on_plane(point step) const {
    channels_source moved = *this;
    moved.first_centre.item += step.item;
    moved.memory.data = memory.address(0, 0, step.item);
    return moved;
  }

  [[nodiscard]] channels_source transposed() const {
    return {{memory.data, {memory.steps[1], memory.steps[0], memory.steps[2], memory.steps[3]}, memory.channel_count},
            y,
            x,
            {first_centre.y, first_centre.x},
            {stride.y, stride.x},
            {dilation.y, dilation.x}};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
