// Picks a strategy and its grid. A pure function: it calls nothing in CUDA.
#pragma once

#include <initializer_list>
#include <optional>
#include <stencilkit/graph/extents.cuh>
#include <stencilkit/memory/source.cuh>
#include <stencilkit/plan/tuning.cuh>
#include <stencilkit/runtime/executor.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

enum class source_kind : unsigned char { memory, pitched_texture, cuda_array };

struct candidates {
  variant grid_stride, short_grid_stride, column, texture, narrow_texture, tile;
  index_t tile_bytes;
  size_limits up_to{};
};

struct request {
  output_area area;
  std::initializer_list<placement> places;  // of the sinks, then the sources
  source_kind sources;
  candidates shapes;
  strategy_kind forced;
  std::optional<grid> fixed_grid;
  index_t shared_limit;  // of the device
  index_t share;         // the outputs for each multiprocessor
};

template <class Work>
struct decided {
  kernel_launch launch;
  Work work;
};
using decision = decided<patch_grid>;

// The first column from `first` at which every buffer is aligned for a patch's wide accesses, in every row.
[[gnu::noinline]] inline std::optional<index_t> aligned_column(std::initializer_list<placement> places, int patch_width,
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

struct choice {
  strategy_kind strategy;
  variant shape;
  const char* reason;
};

inline void require_readable(strategy_kind forced, source_kind sources) {
  if (forced == strategy_kind::tensor) refuse("strategy::tensor cannot serve: it is for match alone");
  if (forced == strategy_kind::pipeline) refuse("strategy::pipeline cannot serve: it is for apply, iterate and reduce");
  if (forced == strategy_kind::texture && sources == source_kind::memory)
    refuse("strategy::texture cannot serve: src is not an sk::texture");
  if (forced != strategy_kind::texture && forced != strategy_kind::automatic && sources == source_kind::cuda_array)
    refuse("strategy::", name(forced), " cannot serve: src is a CUDA array, which only strategy::texture reads");
}

inline void set_grid(kernel_launch& launch, grid size) {
  const bool tiled = launch.strategy == strategy_kind::tile || launch.strategy == strategy_kind::tensor;
  if (tiled && size.threads != launch.variant.threads)
    refuse("strategy::", name(launch.strategy), " cannot serve: the grid has ", size.threads,
           " threads in a block, but a tile needs ", launch.variant.threads);
  if (size.blocks < 1 || size.blocks > limits<int>::max() || size.threads < 1 || size.threads > 1024)
    refuse("the grid has ", size.blocks, " blocks of ", size.threads,
           " threads, but needs 1 to 2147483647 blocks of 1 to 1024");
  if (size.threads > launch.variant.threads)
    refuse("the grid has ", size.threads, " threads in a block, but the variant's block has ", launch.variant.threads);
  launch.blocks = size.blocks;
  launch.threads = static_cast<int>(size.threads);
}

// The shape that a strategy has whatever the image's size.
inline choice by_strategy(const request& asked, strategy_kind strategy, const char* reason) {
  const candidates& shapes = asked.shapes;
  const auto fits = [&](const variant& shape) { return aligned_column(asked.places, shape.patch_width).has_value(); };
  if (strategy == strategy_kind::tile) return {strategy, shapes.tile, reason};
  if (strategy != strategy_kind::texture)
    return {strategy, fits(shapes.grid_stride) ? shapes.grid_stride : shapes.column, reason};
  const bool wide = asked.sources == source_kind::pitched_texture && fits(shapes.texture);
  return {strategy, wide ? shapes.texture : shapes.narrow_texture, reason};
}

inline choice honour_forced(const request& asked) {
  require_readable(asked.forced, asked.sources);
  if (asked.forced == strategy_kind::tile && asked.shapes.tile_bytes > asked.shared_limit)
    refuse("strategy::tile cannot serve: the reach needs ", asked.shapes.tile_bytes,
           " bytes of shared memory, but the device has ", asked.shared_limit);
  return by_strategy(asked, asked.forced, "the caller chose it");
}

inline choice choose(const request& asked) {
  constexpr auto grid_stride = strategy_kind::grid_stride, tile = strategy_kind::tile;
  const candidates& shapes = asked.shapes;
  if (asked.forced != strategy_kind::automatic) return honour_forced(asked);
  if (asked.sources == source_kind::cuda_array)
    return by_strategy(asked, strategy_kind::texture, "only a texture reads a CUDA array");
  if (asked.fixed_grid) return by_strategy(asked, grid_stride, "it runs on any grid, and the caller fixed one");
  const bool aligned = aligned_column(asked.places, shapes.grid_stride.patch_width).has_value();
  if (asked.share <= (aligned ? shapes.up_to.aligned_pixels : shapes.up_to.unaligned_pixels))
    return {grid_stride, {1, 1, false, shapes.column.threads}, "the image is so small that each pixel gets a thread"};
  if (shapes.tile_bytes > asked.shared_limit)
    return by_strategy(asked, grid_stride, "the reach is too wide for shared memory");
  if (!shapes.grid_stride.in_registers) return {tile, shapes.tile, "the window is too large for registers"};

  if (!aligned) {
    if (asked.share <= shapes.up_to.columns)
      return {grid_stride, shapes.column, "the rows are not aligned, and narrow accesses cost less than a tile"};
    return {tile, shapes.tile, "the rows are not aligned for wide accesses, and a tile realigns them"};
  }
  if (asked.share <= shapes.up_to.short_patches)
    return {grid_stride, shapes.short_grid_stride, "the image is small, and short patches keep more threads busy"};
  return {grid_stride, shapes.grid_stride, "the window fits in registers and the rows are aligned"};
}

// The largest rectangle that whole patches cover.
inline rect patched_area(const request& asked, const variant& shape, strategy_kind strategy) {
  const bool tiled = strategy == strategy_kind::tile;
  rect room = asked.area.computed;
  if (shape.clear_of_edges)
    for (const placement& place : asked.places) room = clip(place.clear_of_edges.value_or(room), room);

  std::optional<index_t> aligned = aligned_column(asked.places, shape.patch_width, room.x);
  if (!aligned && strategy == strategy_kind::texture)
    aligned = aligned_column(asked.places, shape.patch_width, room.x, true);
  if (!tiled && (shape.in_registers ? !aligned : shape.patch_height == 1)) return {};
  index_t left = aligned.value_or(room.x), right = room.x + room.width;
  if (shape.clear_of_edges) {
    // Two warps that each write half of a 32-byte sector cost more than a few more single pixels do.
    const placement& sink = *asked.places.begin();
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

[[gnu::noinline]] inline decision decide(const request& asked) {
  const auto [strategy, shape, reason] = choose(asked);
  const bool tiled = strategy == strategy_kind::tile;
  const rect patches = patched_area(asked, shape, strategy);
  patch_grid work{{asked.area.width, asked.area.height, patches.x, patches.y, patches.width, patches.height},
                  asked.area.computed};
  const bool by_blocks = shape.block_height > 1;
  const int unit_width = tiled ? shape.tile_width : shape.patch_width * (by_blocks ? shape.block_width() : 1);
  const int unit_height = tiled ? shape.tile_height : shape.patch_height * shape.block_height;
  work.across = ceil_div<index_t>(patches.width, unit_width);
  work.units = work.across * ceil_div<index_t>(patches.height, unit_height);

  // One unit or pixel each: the hardware balances short blocks better than a loop would.
  // A warp with both patches and pixels would do one after the other, which a small launch would wait for.
  const index_t threads = shape.threads, pixels = work.rest.size();
  if (tiled || by_blocks) work.first_pixel = work.units * threads;
  else work.first_pixel = shape.any_grid ? work.units : round_up<index_t>(work.units, warp_threads);
  kernel_launch launch{strategy, shape, 0, 0, tiled ? asked.shapes.tile_bytes : 0, pixels, reason};
  set_grid(launch, asked.fixed_grid.value_or(grid(ceil_div(work.first_pixel + pixels, threads), threads)));
  return {launch, work};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
