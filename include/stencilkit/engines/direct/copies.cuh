// The small kernels round a stage: weights on their way to the device, and the ring that border::fixed copies.
#pragma once

#include <stencilkit/engines/direct/direct.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Host values as a kernel parameter. A captured memcpy would keep the host's pointer instead.
template <class T>
struct weights_parameter {
  static constexpr int capacity = 30000 / sizeof(T);
  T values[capacity];

  STENCILKIT_INLINE T operator()(index_t x, index_t /*y*/) const { return values[x]; }
};

// A view's values, turned by half a circle if `flipped`.
template <class T>
struct view_values {
  view<const T, 2> values;
  bool flipped;

  STENCILKIT_INLINE auto operator()(index_t x, index_t y) const {
    return widen(flipped ? values(values.width() - 1 - x, values.height() - 1 - y) : values(x, y));
  }
};

struct table_copy_kernel {
  static constexpr variant shape = direct_kernel::shape;

  template <class Block, class Values, class Sink>
  static STENCILKIT_INLINE void run(const Block& block, const remainder_2d<index_t>& cells, const Values& values,
                                    Sink& sink) {
    deal_out(block, cells.size(), [&](index_t i) {
      const auto at = cells[i];
      sink.take({at.x, at.y}, to_pixel(values(at.x, at.y)));
    });
  }
};

struct ring_copy_kernel {
  static constexpr variant shape = direct_kernel::shape;

  template <class Block, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const remainder_2d<index_t>& ring, int stride, Sink& sink,
                                    const Source& source) {
    deal_out(block, ring.size(), [&](index_t i) {
      const auto at = ring[i];
      sink.take({at.x, at.y}, source.centre_pixel({at.x * stride, at.y * stride}));
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
