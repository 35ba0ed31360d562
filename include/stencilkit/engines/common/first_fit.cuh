// Buffers whose lives do not overlap share their bytes, in shared memory as in scratch.
#pragma once

#include <stencilkit/core/array_ref.cuh>
#include <stencilkit/core/geometry.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct byte_range {
  index_t begin = 0, end = 0;

  [[nodiscard]] bool overlaps(const byte_range& other) const { return begin < other.end && other.begin < end; }
};

// This gives the first `bytes` from `start` on that none of `taken` has.
inline byte_range first_fit(array_ref<byte_range> taken, index_t start, index_t bytes) {
  byte_range found{start, start + bytes};
  for (int i = 0; i < taken.size(); ++i)
    if (found.overlaps(taken[i])) {
      found = {taken[i].end, taken[i].end + bytes};
      i = -1;
    }
  return found;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
