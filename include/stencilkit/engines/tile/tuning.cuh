// These are the shapes of the tile kernels. Every number was measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include <stencilkit/engines/common/window_tuning.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct tile_shape {
  int patch_width, patch_height;  // the outputs that a thread computes together
  bool in_registers;              // else taps are read straight from shared memory
  int threads, block_height;
  int tile_width, tile_height;
  bool any_grid;  // blocks loop, which they need not on the planner's own grids
  int resident_blocks = 0;

  [[nodiscard]] constexpr variant described() const {
    variant all{patch_width, patch_height, in_registers, threads, tile_width, tile_height, any_grid};
    all.block_height = block_height;
    all.resident_blocks = resident_blocks;
    return all;
  }
};

namespace tile_tuning {

inline constexpr int for_registers = 160;  // a limit on window_traits::unpacked

constexpr tile_shape uncapped(const window_traits& traits, bool any_grid) {
  const int width = window_tuning::patch_width(traits);
  const bool in_registers = traits.unpacked(width) <= for_registers;
  const int height = in_registers ? window_tuning::patch_height(traits, width, 4, false) : 1;
  if (traits.rank == 1) return {width, height, in_registers, usual_threads, 1, width * 4 * usual_threads, 1, any_grid};

  // Floats do so little with a halo of four rows that a block of twice the height, which halves its share, is faster.
  const bool doubles = in_registers && !any_grid && traits.reach_height > 3 && traits.reach_height <= 5 &&
                       traits.source_bytes == word_bytes && traits.source_registers == 1;
  const int threads = (doubles ? 2 : 1) * usual_threads;
  const int rows = doubles || traits.reach_height > 5 ? 32 : 16;
  return {width, height, in_registers, threads, threads / warp_threads, width * warp_threads, rows, any_grid};
}

constexpr tile_shape usual(const window_traits& traits, bool any_grid) {
  tile_shape shape = uncapped(traits, any_grid);
  if (shape.in_registers && !any_grid)
    shape.resident_blocks =
        window_tuning::resident_blocks(traits, shape.patch_width, shape.patch_height, shape.threads);
  return shape;
}

// A block has no load in flight while it computes and stores. So it prefetches a tile that will start at about the time
// when it ends. The L2 cache would drop large tiles that came so early, so those come later.
constexpr int prefetch_distance(const tile_shape& shape, index_t tile_bytes, index_t tiles_across,
                                int multiprocessors) {
  constexpr index_t most_tiles = 5, most_bytes = index_t{120} * 1024;  // for each multiprocessor
  const index_t ahead =
      stencilkit::min(multiprocessors * most_tiles, multiprocessors * most_bytes / stencilkit::max(tile_bytes, 1));
  return static_cast<int>(ahead / stencilkit::max(tiles_across, 1)) * shape.tile_height;
}

// A thread takes as many patches from the caller's tile as it would from the planner's.
template <class Shape>
constexpr fitted<tile_shape> with_callers_shape(const window_traits& traits, bool any_grid) {
  const variant own = uncapped(traits, any_grid).described(), asked = Shape::from(own);
  const int across = own.tile_width / (own.patch_width * own.block_width());
  const int down = own.tile_height / (own.patch_height * own.block_height);
  const tile_shape shape{asked.patch_width,
                         asked.patch_height,
                         asked.in_registers,
                         asked.threads,
                         asked.block_height,
                         across * asked.patch_width * asked.block_width(),
                         down * asked.patch_height * asked.block_height,
                         any_grid};
  if (shape.tile_width % (traits.word_pixels * chunk_words) != 0)
    return {shape, "a row of the tile must be whole chunks of 16 bytes, in src and in dst"};
  return {shape, window_tuning::obstacle_to_patch<Shape>(traits, own, asked)};
}

}  // namespace tile_tuning

}  // namespace detail
STENCILKIT_END_NAMESPACE
