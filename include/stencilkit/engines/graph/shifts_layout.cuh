// This lays out the tiles and the buffers of shifts_kernel, in a pass that was made for graph_kernel.
#pragma once

#include <stencilkit/engines/graph/shifts_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// `range` holds all the offsets of the loop. It returns the shared bytes, or 0 if the kernel cannot serve.
template <class Kernel, class Graph, int Fold, class Layout>
index_t lay_out_shifts(Layout& layout, const rect& range) {
  const margins halo = layout.halos[0];
  const cuboid area = layout.tiles.area;
  const int widest = Kernel::columns - (halo.width() - 1);
  if (widest < Kernel::columns / 2) return 0;
  const auto across = ceil_div<index_t>(area.width, widest);
  const index_t in_plane = across * ceil_div<index_t>(area.height, Kernel::height);
  if (in_plane > limits<int>::max() / area.depth) return 0;
  layout.tiles = {area, greatest(static_cast<int>(ceil_div(area.width, across)), Kernel::length), Kernel::height,
                  fast_divisor(static_cast<int>(across)), fast_divisor(static_cast<int>(in_plane))};

  index_t bytes = 0;
  const auto place = [&](int pixel_bytes, int columns, int up, index_t rows) {
    const index_t pitch = cell_pitch(pixel_bytes, columns), start = bytes;
    bytes += round_up<index_t>(rows * pitch, chunk_bytes);
    return static_cast<int>(start + up * pitch + halo.left * pixel_bytes);
  };
  layout.nodes[Fold].offset = place(sizeof(typename Kernel::steps::between), Kernel::columns, 0, Kernel::height);
  for (int v = 0; v < Graph::value_count; ++v) {
    const int columns = Kernel::columns_of(v);
    const bool moves = Graph::wired.values[v].follows_offsets;
    if (columns == 0) continue;
    if (moves && layout.tiles.tile_width + halo.width() + range.width - 2 > columns) return 0;
    layout.buffers[v].offset = place(Graph::pixel_bytes[v], columns, halo.up,
                                     Kernel::height + halo.height() - 1 + (moves ? range.height - 1 : 0));
  }
  return bytes;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
