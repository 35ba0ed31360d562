// Turns bound stages into the links of one kernel, and lays out their planes.
#pragma once

#include <stencilkit/engines/tile/chain_tile_kernel.cuh>
#include <stencilkit/plan/stage_planner.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Where a stage's input and output images lie in the source.
struct stage_images {
  point input_corner;
  rect output;
};

template <axis Axis, class Stage, class Next>
tile_stage<Stage, Axis, Next> link_of(const Stage& stage, bool ends_stage, const stage_images& images,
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

// One link for a stage, or two if it is separable.
template <class Bound, class Next>
auto links_of(const Bound& stage, const stage_images& images, const borders& border, const Next& next) {
  if constexpr (is_fold_pair<Bound>)
    return link_of<axis::x>(stage.row, false, images, border,
                            link_of<axis::y>(stage.column, true, images, border, next));
  else if constexpr (is_bound_window<Bound>) return link_of<axis::y>(stage, true, images, border, next);
  else if constexpr (Bound::merges) return links_of(halves_of(stage), images, border, next);
  else return link_of<axis::x>(stage, true, images, border, next);
}

template <class Bound>
auto lone_link(const Bound& window, point first_centre, index_t width, index_t height) {
  return links_of(window, {{}, {first_centre.x, first_centre.y, width, height}}, {}, chain_end{});
}

// The largest plane at even and at odd places in the chain, since they take turns in two buffers.
struct plane_bytes {
  index_t even = 0, odd = 0;
};

// Works back from the tile. It sets each link's output, and returns what the first link reads.
template <class Link>
plane_layout lay_out_links(Link& link, const plane_layout& tile, margins mirrored, plane_bytes& most) {
  using stage = decltype(link.stage);
  plane_layout& area = link.output;
  if constexpr (Link::last) area = tile;
  else area = lay_out_links(link.next, tile, mirrored, most);
  if constexpr (Link::direction == axis::x) area.width = round_up(area.width, Link::length);
  else area.height = round_up(area.height, Link::length);
  area.pitch = plane_pitch((area.width + 2 * load_group) * Link::output_plane::pixel_bytes);
  most = {most.odd, stencilkit::max(most.even, index_t{area.pitch} * (area.height + load_group))};

  // A mirror needs as much of the image on this side of an edge as the reach has on the other.
  const margins reach = link.stage.reach;
  const auto for_mirror = [](int mirror, int across, int near) { return mirror * stencilkit::max(across - near, 0); };
  const margins halo =
      reach + margins{round_up(for_mirror(mirrored.right, reach.right, reach.left), load_group),
                      for_mirror(mirrored.left, reach.left, reach.right),
                      for_mirror(mirrored.down, reach.down, reach.up), for_mirror(mirrored.up, reach.up, reach.down)};
  return {area.x - halo.left, area.y - halo.up, (area.width - 1) * stage::stride + halo.width(),
          (area.height - 1) * stage::stride + halo.height()};
}

template <bool AnyGrid>
struct chain_tuning {
  static constexpr variant shape = tuning::chain_tile(AnyGrid);
};

// False if no tile is worth running. `mirrored` is 1 on each side whose border reflects.
template <class Schedule, class Links, class Pass>
bool try_links(const Schedule& on, Links links, const Pass& io, margins mirrored, const char* reason) {
  using tuned = chain_tuning<Schedule::any_grid>;
  using source = decltype(io.source);
  constexpr int input_bytes = sizeof(widened<typename source::scalar>) * source::channels;
  if (Schedule::automatic && io.height < tuning::shortest_chain_tile / 2)
    return false;  // most of a tile would be waste
  const index_t limit = stencilkit::min(on.where.device.shared_limit(), tuning::most_chain_bytes);
  plane_layout tile{0, 0, tuned::shape.tile_width, tuned::shape.tile_height};
  while (tile.height >= 2 * io.height && tile.height > tuning::shortest_chain_tile) tile.height /= 2;

  for (; tile.height >= tuning::shortest_chain_tile; (tile.width > tile.height ? tile.width : tile.height) /= 2) {
    plane_bytes most;
    plane_layout input = lay_out_links(links, tile, mirrored, most);
    input.pitch = plane_pitch((input.width + 2 * load_group) * input_bytes);
    most.even = stencilkit::max(most.even, index_t{input.pitch} * (input.height + load_group));
    if (most.even + most.odd > limit) continue;
    const chain_work work{{io.width, io.height, tile.width, tile.height}, input, static_cast<int>(most.even)};
    on.template launch<chain_tile_kernel<tuned>>(
        decided<chain_work>{plan_tiles(tuned::shape, work.tiles, most.even + most.odd, reason), work}, links, io.sink,
        io.source);
    return true;
  }
  return false;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
