// This divides a window's outputs among whole patches and single pixels, for the patch and tile engines.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/graph/extents.cuh>
#include <stencilkit/memory/patch_grid.cuh>
#include <stencilkit/memory/placement.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This finds the largest rectangle that whole patches cover. The first of `places` is a sink's.
inline rect patched_area(rect room, array_ref<placement> places, strategy_kind strategy, const variant& shape) {
  if (shape.clear_of_edges)
    for (const placement& place : places) room = clip(place.clear_of_edges.value_or(room), room);

  plain_optional<index_t> aligned = aligned_column(places, shape.patch_width, room.x);
  if (!aligned && strategy == strategy_kind::texture) aligned = aligned_column(places, shape.patch_width, room.x, true);
  if (strategy != strategy_kind::tile && (shape.in_registers ? !aligned : shape.patch_height == 1)) return {};
  index_t left = aligned.value_or(room.x), right = room.x + room.width;
  if (shape.clear_of_edges) {
    // Two warps that each write half of a 32-byte sector cost more than a few more single pixels do.
    const placement& sink = *places.begin();
    const auto mid_sector = [&](index_t x) {
      return (static_cast<index_t>(sink.address) + x * sink.pixel_bytes) % 32 == 16;
    };
    if (mid_sector(left)) left += shape.patch_width;
    right -= (right - left) % (2 * shape.patch_width);
  }
  const index_t width = right - left;
  const rect patches(left, room.y, width - width % shape.patch_width, room.height - room.height % shape.patch_height);
  return patches.empty() ? rect{} : patches;
}

[[gnu::noinline]] inline proposal<patch_grid> lay_out_patches(const output_area& area, array_ref<placement> places,
                                                              strategy_kind strategy, const variant& shape,
                                                              const char* reason) {
  const bool tiled = strategy == strategy_kind::tile, by_blocks = shape.block_height > 1;
  const rect computed = area.computed.face(), patches = patched_area(computed, places, strategy, shape);
  patch_grid work{{area.width, area.height, patches.x, patches.y, patches.width, patches.height}, computed};
  const int unit_width = tiled ? shape.tile_width : shape.patch_width * (by_blocks ? shape.block_width() : 1);
  const int unit_height = tiled ? shape.tile_height : shape.patch_height * shape.block_height;
  work.across = ceil_div<index_t>(patches.width, unit_width);
  work.units = work.across * ceil_div<index_t>(patches.height, unit_height);

  // A thread gets one patch or pixel, because the hardware balances short blocks better than a loop would.
  // A warp gets only one of the two kinds, because a small launch would wait while it did one after the other.
  const index_t threads = shape.threads, pixels = work.rest.size();
  if (tiled || by_blocks) work.first_pixel = work.units * threads;
  else work.first_pixel = shape.any_grid ? work.units : round_up<index_t>(work.units, warp_threads);
  kernel_launch launch = launch_of(strategy, shape, ceil_div(work.first_pixel + pixels, threads), reason);
  launch.single_pixels = pixels;
  return {launch, work};
}

inline constexpr const char* no_patch_fits = "no whole patch fits, or none is aligned";

// A suggested patch is not worth timing if single pixels would do all the work.
template <class Shape>
bool is_idle_suggestion(const proposal<patch_grid>& pass) {
  return Shape::is_suggestion && pass.launch.variant.in_registers && pass.work.units == 0;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
