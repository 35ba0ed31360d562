// A step of the planar kernel takes one tile in shared memory to another. This is what its two kinds have in common.
#pragma once

#include <stencilkit/engines/common/stage_image.cuh>
#include <stencilkit/gpu/divisor.cuh>
#include <stencilkit/memory/mapped_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// What the host works out for a step, from the size of the launch's tiles.
struct step_layout {
  planar_layout output;
  tile_extent skipped;  // of the input, before the first output's first tap
  tile_extent halo;     // the input is this much larger than the span of the centres
  fast_divisor lanes;   // the patches along the axis that neighbouring threads follow
};

// A step writes its results here. The last one's pass through the sink's maps, which must see only real outputs.
template <class Tile, class Sink>
struct step_output {
  static constexpr bool has_maps = is_mapped_sink<Sink>;

  Tile tile;
  const Sink& sink;
  tile_extent real;

  // Count results along x, of which result(i) gives each.
  template <int Count, class Result>
  STENCILKIT_INLINE void store(int x, int y, int c, const Result& result) const {
    pixel<decltype(through_maps(sink, result(0))), 1> run[Count] = {};
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i)
      if (!has_maps || (x + i < real.width && y < real.height)) run[i][0] = through_maps(sink, result(i));
    tile.store(run, x, y, c);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
