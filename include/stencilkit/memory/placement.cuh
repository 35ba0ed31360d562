// The planner judges alignment from these, and never touches the memory.
#pragma once

#include <stencilkit/core/array_ref.cuh>
#include <stencilkit/core/geometry.cuh>
#include <stencilkit/core/plain_optional.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This says where the pixel of output (0, 0) lies in one source or sink.
struct placement {
  std::uintptr_t address = 0;
  index_t pitch = 0;
  int pixel_bytes = 0;                                 // 0 for what touches no memory
  plain_optional<rect> clear_of_edges = std::nullopt;  // the outputs whose patches need no border, for a source
  bool fetched = false;                                // through a texture, which needs no alignment
};

// This finds the first column from `first` at which every row of every buffer is aligned for a patch's wide accesses.
[[gnu::noinline]] inline plain_optional<index_t> aligned_column(array_ref<placement> places, int patch_width,
                                                                index_t first = 0, bool by_texture = false) {
  const auto aligned_at = [&](index_t x) {
    index_t excess = 0;
    for (const placement& place : places) {
      const auto start = static_cast<index_t>(place.address) + x * place.pixel_bytes;
      if (place.pixel_bytes != 0 && !(by_texture && place.fetched))
        excess |= (start | place.pitch) & (access_width(patch_width * place.pixel_bytes) - 1);
    }
    return excess == 0;
  };
  for (index_t x = first; x < first + patch_width; ++x)
    if (aligned_at(x)) return x;
  return std::nullopt;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
