// What the host tells the graph kernel, and what a block makes of that for one tile.
#pragma once

#include <stencilkit/engines/graph/schedule.cuh>
#include <stencilkit/memory/column_run.cuh>
#include <stencilkit/memory/item_maps.cuh>
#include <stencilkit/memory/per_plane.cuh>
#include <stencilkit/memory/planar_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// An offset leads from the start of shared memory to a buffer's cell for the tile's first output.
struct buffer_place {
  int offset = 0;
  bool is_used = false, is_filled = false, gets_border = false;
};

struct node_place {
  cuboid outputs, computed;
  point phase;           // of a stride
  point first_position;  // of the centre of frame cell 0
  bool has_ring;
  int rows_up, rows_down;  // the rows' results reach this far beyond the level's cells
  int offset;              // of those results
  fast_divisor rows;
};

template <int Nodes, int Values, int Edges>
struct pass_layout {
  tiled_area tiles;
  int first_level, last_level;
  int least_height;
  cuboid inner;  // a tile that starts here is whole, meets no edge of any image, and has only real outputs
  bool wraps_x, wraps_y, syncs_between_offsets;
  margins halos[Nodes + 1];
  node_place nodes[Nodes];
  buffer_place buffers[Values];
  held_image spills[Values];  // where a value leaves the kernel, if it does
  point shifts[Values];
  point sizes[Values];  // of the sources

  // These are for the last node.
  cuboid outputs;
  margins rings[Edges];

  template <class Finder>
  void find_scratch(Finder& find) const {
    for (const held_image& spill : spills) find(spill);
  }
};

// A launch takes these offsets. Its sums wait in scratch if another launch takes more.
struct offset_batch {
  static constexpr int capacity = 256;
  int first_index = 0, count = 1;
  bool is_last = true;
  void* sums = nullptr;
  rect range{0, 0, 1, 1};  // it holds those of all the launches
  int dx[capacity] = {}, dy[capacity] = {};

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(sums);
  }
  [[nodiscard]] STENCILKIT_INLINE tap operator[](int i) const { return {dx[i], dy[i], first_index + i}; }
};

struct one_offset {
  static constexpr int count = 1;
  static constexpr bool is_last = true;
  tap offset{};

  [[nodiscard]] STENCILKIT_INLINE tap operator[](int /*i*/) const { return offset; }
};

struct unused {};

template <class Group, class Values = std::make_integer_sequence<int, Group::graph_type::value_count>,
          class Edges = std::make_integer_sequence<int, Group::edge_count>>
struct graph_work;

template <class Group, int... Value, int... Edge>
struct graph_work<Group, numbers<Value...>, numbers<Edge...>> {
  pass_layout<Group::graph_type::node_count, sizeof...(Value), sizeof...(Edge)> layout;
  list<std::conditional_t<Group::schedule.is_buffered[Value], placed_image<typename Group::template pixel_type<Value>>,
                          unused>...>
      buffered;
  list<std::conditional_t<Group::schedule.routes[Edge] == route::memory,
                          placed_image<typename Group::template pixel_on<Edge>>, unused>...>
      unbuffered;
  std::conditional_t<(Group::schedule.combine >= 0), offset_batch, one_offset> offsets;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(layout, buffered, unbuffered, offsets);
  }
};

// Cells are counted from the tile's first output, so those of its halo may be negative.
template <class Group, stack Stack, class Item>
struct graph_tile {
  using group = Group;
  static constexpr int columns = Group::schedule.columns;
  static constexpr bool has_planes = Stack != stack::none, is_volume = Stack == stack::slices;

  const graph_work<Group>& work;
  char* shared;
  point corner;
  tile_extent size;
  bool is_inner;
  const Item& item;
  tap offset;

  [[nodiscard]] STENCILKIT_INLINE point in_frame(int x, int y) const { return corner + point(x, y); }

  [[nodiscard]] STENCILKIT_INLINE cuboid grown(cuboid area) const {
    area.width += item.growth().x;
    area.height += item.growth().y;
    return area;
  }

  template <int Value>
  [[nodiscard]] STENCILKIT_INLINE cell_tile<typename Group::template pixel_type<Value>, columns> buffer() const {
    return {shared + work.layout.buffers[Value].offset};
  }

  // This is the image as this item and this offset see it.
  template <int Value, class Pixel>
  [[nodiscard]] STENCILKIT_INLINE placed_image<Pixel> as_seen(placed_image<Pixel> placed) const {
    constexpr int maker = Group::wired.values[Value].maker;
    constexpr bool follows_offsets = Group::wired.values[Value].follows_offsets;
    constexpr int source = follows_offsets ? Group::wired.edges[Group::wired.nodes[maker].first_edge].value : Value;
    if constexpr (Item::is_listed) {
      point growth = item.growth();  // NOLINT(misc-const-correctness): only a source has its own
      if constexpr (source < Group::graph_type::source_count) {
        const listed_view& own = item.views[source];
        const point skipped = placed.corner + work.layout.shifts[Value];
        placed.image.read = {reinterpret_cast<const scalar_of<Pixel>*>(own.data), own.pitch};
        placed.image.read.data = placed.image.read.address(skipped.x, skipped.y);
        growth = point(own.width, own.height) - work.layout.sizes[source];
      }
      placed.image.x.size += growth.x;
      placed.image.y.size += growth.y;
    }
    if constexpr (follows_offsets) placed.corner = placed.corner - point(offset.dx, offset.dy);
    return placed;
  }

  template <int Value, int Run, class Pixel>
  [[nodiscard]] STENCILKIT_INLINE run_of<wide_pixel<Pixel>, Run> load(const placed_image<Pixel>& planned, int x,
                                                                      int y) const {
    const placed_image<Pixel> placed = as_seen<Value>(planned);
    if (!rarely(!is_inner || !is_plain(placed)))
      return load_column<Pixel, Run>(address(placed, corner, x, y), static_cast<int>(placed.image.read.pitch));
    return load_column_near_edge<Run, has_planes>(placed.image, in_frame(x, y) - placed.corner);
  }

  template <class Pixel>
  static STENCILKIT_INLINE bool is_plain(const placed_image<Pixel>& placed) {
    const auto& read = placed.image.read;
    return fits_int(read.pitch) && moves_whole<Pixel>(read.data, read.pitch | read.plane_pitch);
  }

  // The block works out the address of `origin` once, and a thread adds its own cell's in 32 bits.
  template <class Pixel>
  static STENCILKIT_INLINE const scalar_of<Pixel>* address(const placed_image<Pixel>& placed, point origin, int x,
                                                           int y) {
    const auto& read = placed.image.read;
    const point at = origin - placed.corner;
    const auto* const first = read.on_plane({0, 0, has_planes ? at.z : 0}).address(at.x, at.y);
    return advance_bytes(first, index_t{y} * static_cast<int>(read.pitch)) + x * channels_of<Pixel>;
  }

  // A cell beyond a node's outputs is computed as one of them, so that a functor sees only real positions.
  [[nodiscard]] STENCILKIT_INLINE point real_output(const node_place& node, int x, int y) const {
    const auto along = [](index_t at, index_t first, index_t count, bool wraps) {
      return first +
             (wraps ? at - first - floor_div(at - first, count) * count : clamp<index_t>(at - first, 0, count - 1));
    };
    const cuboid all = grown(node.outputs);
    const point at = in_frame(x, y);
    return {along(at.x, all.x, all.width, work.layout.wraps_x), along(at.y, all.y, all.height, work.layout.wraps_y),
            along(at.z, all.z, all.depth, false)};
  }

  // This is what `position()` gives for a centre in the frame of a node's inputs.
  template <int Value>
  [[nodiscard]] STENCILKIT_INLINE point position(const node_place& node, point centre) const {
    constexpr bool follows_offsets = Group::wired.values[Value].follows_offsets;
    const point at = centre + node.first_position + work.layout.shifts[Value] +
                     (follows_offsets ? point(offset.dx, offset.dy) : point(0));
    return {at.x, at.y, is_volume ? at.z : 0, item.number + (is_volume ? 0 : at.z)};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
