// Rows in shared memory, of which the newest take the places of the oldest.
#pragma once

#include <stencilkit/engines/common/fold_run.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// It yields the pixels of a column. Every load starts at a multiple of `load_group` rows, so no group wraps.
template <class Held, int Channels>
struct row_ring {
  using value = pixel<Held, Channels>;
  static constexpr axis direction = axis::y;

  char* data;
  int pitch;
  unsigned bytes, offset;  // The offset is less than twice the bytes.

  // Rows are counted from the offset.
  [[nodiscard]] STENCILKIT_INLINE row_ring from(int y) const { return {data, pitch, bytes, offset + y * pitch}; }
  [[nodiscard]] STENCILKIT_INLINE row_ring wrapped() const {
    return {data, pitch, bytes, stencilkit::min(offset, offset - bytes)};
  }
  [[nodiscard]] STENCILKIT_INLINE plane<Held, Channels> row(int y) const {
    return {data + from(y).wrapped().offset, pitch};
  }

  // This takes the rows as pixels of Count channels.
  template <int Count>
  [[nodiscard]] STENCILKIT_INLINE row_ring<Held, Count> column(int x) const {
    return {data, pitch, bytes, offset + x * int{sizeof(Held)} * Count};
  }

  STENCILKIT_INLINE value operator[](int y) const { return row(y)(0, 0); }

  template <int Count>
  STENCILKIT_INLINE void load(value* to, int first) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; i += load_group) along<axis::y>(row(first + i)).template load<load_group>(to + i, 0);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
