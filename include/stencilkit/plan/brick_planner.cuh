// Lays out a window's launch on a volume. A pure function: it calls nothing in CUDA.
#pragma once

#include <stencilkit/engines/patch/brick_kernel.cuh>
#include <stencilkit/plan/planner.cuh>
#include <stencilkit/plan/tuning.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Nothing if the shape needs wide accesses, and the rows do not allow them.
inline std::optional<decided<brick_work>> plan_bricks(const variant& shape, int bricks_in_block, bool marches,
                                                      const output_area& area,
                                                      std::initializer_list<placement> places) {
  cuboid room = area.computed;
  if (shape.in_registers) {
    for (const placement& place : places)
      if (place.clear_of_edges) room = clip(room, cuboid(*place.clear_of_edges, 0, area.depth));
    const std::optional<index_t> aligned = aligned_column(places, shape.patch_width, room.x);
    if (!aligned) return std::nullopt;
    room.width -= *aligned - room.x;
    room.x = *aligned;
  }
  room.width -= room.width % shape.patch_width;
  room.height -= room.height % shape.patch_height;
  room.depth -= room.depth % shape.patch_depth;

  brick_work work{
      remainder_round(room, area.width, area.height, area.depth), area.computed, 0, 1, 1, 1, 0, shape.patch_depth};
  if (!room.empty()) {
    const index_t across = room.width / shape.patch_width;
    while (1 << work.lane_bits < stencilkit::min(across, warp_threads)) ++work.lane_bits;
    const int block_height = (bricks_in_block >> work.lane_bits) * shape.patch_height;
    const auto down = ceil_div<index_t>(room.height, block_height);
    const auto bands =
        ceil_div<index_t>(down, ceil_div<index_t>(tuning::band_bytes / chunk_bytes, across * block_height));
    work.across = static_cast<unsigned>(ceil_div<index_t>(across, index_t{1} << work.lane_bits));
    work.in_band = static_cast<unsigned>(ceil_div(down, bands));
    if (marches) work.slices = tuning::marched_slices;
    work.deep = static_cast<unsigned>(ceil_div<index_t>(room.depth, work.slices));
    work.bricks = bands * work.in_band * work.across * work.deep * bricks_in_block;
  }
  kernel_launch launch{strategy_kind::grid_stride,
                       shape,
                       0,
                       0,
                       0,
                       work.rest.size(),
                       shape.in_registers ? "the window reaches along z, and the rows are aligned"
                                          : "the window reaches along z, and is read tap by tap"};
  set_grid(launch, {ceil_div<index_t>(work.bricks + work.rest.size(), bricks_in_block), bricks_in_block});
  return {{launch, work}};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
