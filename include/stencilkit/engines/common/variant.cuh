// Callers and plans describe a kernel by its strategy and a variant. Each engine converts its own shape to one.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE

enum class strategy_kind : unsigned char { automatic, grid_stride, tile, texture, tensor, pipeline, passes, host };

constexpr const char* name(strategy_kind kind) {
  constexpr const char* names[] = {"auto", "grid_stride", "tile", "texture", "tensor", "pipeline", "passes", "host"};
  return names[static_cast<int>(kind)];
}

struct variant {
  int patch_width = 1, patch_height = 1;  ///< the outputs that a thread computes together
  bool in_registers = false;              ///< fed by wide loads, or else read tap by tap
  int threads = 0;                        ///< the most that a block may have
  int tile_width = 0, tile_height = 0;    ///< the outputs of a block, for the tile strategy
  bool any_grid = false;                  ///< threads loop, which they need not on the planner's own grids
  bool clear_of_edges = false;            ///< patches leave the edges to single pixels, and have no border code
  int resident_blocks = 0;                ///< if not 0, registers are capped so that a multiprocessor holds this many
  int patch_depth = 1;                    ///< in a volume
  int steps = 1;                          ///< the time steps of one pass of `iterate`
  int block_height = 1;                   ///< the rows in which a block's threads lie

  [[nodiscard]] STENCILKIT_INLINE constexpr int block_width() const { return threads / block_height; }
};

namespace detail {

constexpr bool have_one_patch(const variant& a, const variant& b) {
  return a.patch_width == b.patch_width && a.patch_height == b.patch_height && a.patch_depth == b.patch_depth &&
         a.in_registers == b.in_registers;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
