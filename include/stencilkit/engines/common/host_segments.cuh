// On the CPU a block is a rectangle of outputs, which one thread takes row by row.
#pragma once

#include <stencilkit/engines/common/engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct host_segment {
  index_t plane, x, y;
  int width, height;
};

struct host_segments {
  index_t width, height;  // of one plane
  int segment_width, segment_height;

  [[nodiscard]] index_t across() const { return ceil_div<index_t>(width, segment_width); }
  [[nodiscard]] index_t down() const { return ceil_div<index_t>(height, segment_height); }

  host_segment operator[](index_t index) const {
    const index_t row = index / across(), x = index % across() * segment_width, y = row % down() * segment_height;
    return {row / down(), x, y, static_cast<int>(stencilkit::min(width - x, segment_width)),
            static_cast<int>(stencilkit::min(height - y, segment_height))};
  }

  [[nodiscard]] kernel_launch launch(index_t planes, index_t shared_bytes, const char* reason) const {
    return {strategy_kind::host, {}, across() * down() * planes, 1, shared_bytes, 0, reason};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
