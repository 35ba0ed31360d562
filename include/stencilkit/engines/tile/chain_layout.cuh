// These turn bound stages into those of the chain kernel, and lay out their planes in shared memory.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/tile/chain_tile_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These say where a stage's input and output images lie in the source.
struct stage_images {
  point input_corner;
  rect output;
};

template <axis Axis, class Stage, class Next>
tile_stage<Stage, Axis, Next> tile_stage_of(const Stage& stage, bool ends_stage, const stage_images& images,
                                            const borders& border, const Next& next) {
  const rect& made = images.output;
  return {stage,
          ends_stage,
          images.input_corner,
          {made.x, made.y},
          {made.width, border.left, border.right},
          {made.height, border.top, border.bottom},
          next};
}

// A separable stage becomes two.
template <class Bound, class Next>
auto tile_stages_of(const Bound& stage, const stage_images& images, const borders& border, const Next& next) {
  if constexpr (is_fold_pair<Bound>)
    return tile_stage_of<axis::x>(stage.row, false, images, border,
                                  tile_stage_of<axis::y>(stage.column, true, images, border, next));
  else if constexpr (is_bound_window<Bound>) return tile_stage_of<axis::y>(stage, true, images, border, next);
  else if constexpr (Bound::merges) return tile_stages_of(halves_of(stage), images, border, next);
  else return tile_stage_of<axis::x>(stage, true, images, border, next);
}

// The planes take turns in two buffers, so each buffer needs room for the largest at its places in the chain.
struct plane_bytes {
  index_t even = 0, odd = 0;
};

// This works back from the tile. It sets each stage's output, and returns what the first one reads.
template <class Fused>
plane_layout lay_out_planes(Fused& fused, const plane_layout& tile, margins mirrored, plane_bytes& most) {
  using stage = decltype(fused.stage);
  plane_layout& area = fused.output;
  if constexpr (Fused::last) area = tile;
  else area = lay_out_planes(fused.next, tile, mirrored, most);
  if constexpr (Fused::direction == axis::x) area.width = round_up(area.width, Fused::length);
  else area.height = round_up(area.height, Fused::length);
  area.pitch = plane_pitch((area.width + 2 * load_group) * Fused::output_plane::pixel_bytes);
  most = {most.odd, stencilkit::max(most.even, index_t{area.pitch} * (area.height + load_group))};

  // A mirror needs as much of the image on this side of an edge as the reach has on the other.
  const margins reach = fused.stage.reach;
  const auto for_mirror = [](int mirror, int across, int near) { return mirror * stencilkit::max(across - near, 0); };
  const margins halo =
      reach + margins{round_up(for_mirror(mirrored.right, reach.right, reach.left), load_group),
                      for_mirror(mirrored.left, reach.left, reach.right),
                      for_mirror(mirrored.down, reach.down, reach.up), for_mirror(mirrored.up, reach.up, reach.down)};
  return {area.x - halo.left, area.y - halo.up, (area.width - 1) * stage::stride + halo.width(),
          (area.height - 1) * stage::stride + halo.height()};
}

// This adds a pass with the largest tile that fits, if any does. `mirrored` is 1 on each side whose border reflects.
template <class Planner, class Stages, class Reader, class Sink>
bool add_chain_tiles(const Planner& planner, Stages stages, const stage_io<Reader, Sink>& io, margins mirrored,
                     const char* reason) {
  using tile_tuning::largest_chain_tile, tile_tuning::shortest_chain_tile;
  using body = chain_tile_kernel<Planner::any_grid>;
  constexpr variant shape{1, 8, true, body::threads, 0, 0, Planner::any_grid};
  constexpr int input_bytes = sizeof(widened<typename Reader::scalar>) * Reader::channels;
  const index_t limit = stencilkit::min(planner.device().shared_per_block, tile_tuning::most_chain_bytes);
  plane_layout tile{0, 0, largest_chain_tile, largest_chain_tile};
  while (tile.height >= 2 * io.height && tile.height > shortest_chain_tile) tile.height /= 2;

  for (; tile.height >= shortest_chain_tile; (tile.width > tile.height ? tile.width : tile.height) /= 2) {
    plane_bytes most;
    plane_layout input = lay_out_planes(stages, tile, mirrored, most);
    input.pitch = plane_pitch((input.width + 2 * load_group) * input_bytes);
    most.even = stencilkit::max(most.even, index_t{input.pitch} * (input.height + load_group));
    if (most.even + most.odd > limit) continue;
    const chain_work work{{io.width, io.height, tile.width, tile.height}, input, static_cast<int>(most.even)};
    const proposal<chain_work> pass{launch_of_tiles(shape, work.tiles, most.even + most.odd, reason), work};
    planner.template add<body>(pass, stages, io.sink, list_of(io.source));
    return true;
  }
  return false;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
