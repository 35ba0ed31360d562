// This launch gives a thread to each cell of a remainder.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/memory/patch_grid.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr launch_bounds bounds_of_cells{1024, 0, true};

template <class Cells>
proposal<Cells> thread_per_cell(const Cells& cells, const char* reason) {
  constexpr variant shape{1, 1, false, bounds_of_cells.threads, 0, 0, true};
  const index_t blocks = stencilkit::min(ceil_div<index_t>(cells.size(), usual_threads), limits<int>::max());
  return {{strategy_kind::grid_stride, shape, blocks, usual_threads, 0, cells.size(), reason}, cells};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
