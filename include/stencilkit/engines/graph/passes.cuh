// This splits a group's levels into passes, picks each one's tile, and lays out its buffers in shared memory.
#pragma once

#include <stencilkit/engines/common/device_model.cuh>
#include <stencilkit/engines/common/stage_image.cuh>
#include <stencilkit/engines/graph/buffer_arena.cuh>
#include <stencilkit/engines/graph/shared_border.cuh>
#include <stencilkit/engines/graph/work.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Nodes, int Values, int Edges>
class pass_splitter {
 public:
  using layout_type = pass_layout<Nodes, Values, Edges>;

  struct tile_pass {
    layout_type layout{};
    index_t shared_bytes = 0;
    bool is_efficient = false;
  };

  shared_border borders_of[Values];

  pass_splitter(const tile_schedule<Nodes, Values, Edges>& schedule, const graph_bounds& bounds, const int* pixel_bytes,
                const device_model& device)
      : schedule_(schedule), bounds_(bounds), wired_(bounds.wired), pixel_bytes_(pixel_bytes), device_(device) {}

  // This says why no passes can serve, or gives null. It comes first.
  [[nodiscard]] const char* find_obstacle() {
    if (!share_borders()) return "two stages read one field with different borders";
    find_wraps();
    for (int level = 0; level < schedule_.levels; ++level)
      if (!fit(level, level, {0, 0, 1, 1}, 1, tried_)) return "a stage reaches too far for a tile";
    return nullptr;
  }

  // This gives the longest pass from `first` that pays, or the longest that fits. `why_not` says why it ends there.
  [[nodiscard]] const tile_pass& pass_from(int first, bool must_be_whole, index_t items, const char*& why_not) {
    why_not = nullptr;
    for (int last = schedule_.levels - 1;; --last) {
      const bool is_shortest = last == first;
      if (!is_shortest && needs_far_edges(first, last)) {
        why_not = "a border wraps, so a stage needs the far edge of the one before it";
      } else if (fit(first, last, area_of(first, last), items, tried_) &&
                 (tried_.is_efficient || must_be_whole || last <= greatest(first, 1))) {
        return tried_;
      } else {
        why_not = "the halos of the stages together would be most of a tile";
      }
    }
  }

  // A buffer that is read only at the centre is still read beyond an edge that wraps.
  [[nodiscard]] borders border_of(int value) const {
    return borders_of[value].border != nullptr ? *borders_of[value].border : with_sides({}, wraps_, border_mode::wrap);
  }

  // Whether a value that the pass makes is read after it.
  [[nodiscard]] bool outlives(int value, int first, int last) const {
    const int level = level_made(value);
    return level >= first && level <= last &&
           (schedule_.leaves[value] || last_read(value, schedule_.levels) > 2 * last);
  }

 private:
  template <class Visit>
  void each_edge(const Visit& visit) const {
    for (int n = schedule_.first; n < schedule_.end; ++n)
      for (int e = wired_.nodes[n].first_edge; e < wired_.nodes[n].end_edge() && wired_.nodes[n].is_live; ++e)
        visit(n, e, wired_.edges[e].value);
  }

  // It is -1 for the group's inputs.
  [[nodiscard]] int level_made(int value) const {
    const int maker = wired_.values[value].maker;
    return maker >= schedule_.first && maker < schedule_.end && wired_.nodes[maker].is_live ? schedule_.level_of[maker]
                                                                                            : -1;
  }

  // Times count half levels: the rows of level k are filtered at 2k - 1, and its columns at 2k.
  [[nodiscard]] int last_read(int value, int last_level, bool with_neighbours = false) const {
    int time = -1;
    each_edge([&](int n, int e, int v) {
      const int level = schedule_.level_of[n];
      if (v != value || schedule_.routes[e] != route::buffer || level > last_level) return;
      if (with_neighbours && wired_.edges[e].reads_centre) return;
      time =
          greatest(time, 2 * level - (schedule_.traits[n].between_bytes != 0 && !bounds_.nodes[n].has_ring() ? 1 : 0));
    });
    return time;
  }

  // A stage whose fields were cut as they met has its border at the cut, unless that side is valid.
  bool share_borders() {
    int readers[Values] = {};
    bool agree = true;
    each_edge([&](int /*n*/, int e, int v) { readers[v] += schedule_.routes[e] == route::buffer ? 1 : 0; });
    for (int v = 0; v < Values; ++v) borders_of[v].image = bounds_.values[v].image;
    each_edge([&](int n, int e, int v) {
      const bool reads_outside =
          !wired_.edges[e].reads_centre || (level_made(v) < 0 && schedule_.fills_buffer(wired_, n, e));
      if (schedule_.routes[e] != route::buffer || !reads_outside || wired_.values[v].has_own_border) return;
      const node_bounds& node = bounds_.nodes[n];
      shared_border& own = borders_of[v];
      agree &= own.border == nullptr || same_outside(*own.border, node.border);
      own.border = &node.border;
      const cuboid beyond = clip(outset(node.inputs, edges_used(node.border, bounds_.reach_of_edge(e))), own.image);
      if (lengths_of(beyond) == lengths_of(node.inputs)) return;
      agree &= readers[v] == 1;
      own.image = node.inputs;
    });
    return agree;
  }

  // If every stage wraps along an axis, so do all the values, and a tile can compute them beyond the edge.
  void find_wraps() {
    wraps_ = every_side;
    each_edge([&](int n, int /*e*/, int v) {
      const bool repeats = wired_.nodes[n].kind != node_kind::direct && !wired_.values[v].has_own_border &&
                           !schedule_.traits[n].has_row_positions;
      const cuboid &own = bounds_.values[v].image, &met = bounds_.nodes[n].inputs;
      const margins has_one_period{own.width == met.width, 1, own.height == met.height, 1};
      wraps_ = where_mode_is(border_mode::wrap, bounds_.nodes[n].border,
                             repeats ? on_sides(has_one_period, wraps_) : margins{});
    });
    wraps_.left = wraps_.right = wraps_.left & wraps_.right;
    wraps_.up = wraps_.down = wraps_.up & wraps_.down;
  }

  [[nodiscard]] bool gets_border(int v, int first, int last) const {
    return borders_of[v].border != nullptr && level_made(v) >= first && last_read(v, last, true) >= 0;
  }

  [[nodiscard]] bool needs_far_edges(int first, int last) const {
    const margins others{1 - wraps_.left, 1 - wraps_.right, 1 - wraps_.up, 1 - wraps_.down};
    for (int v = 0; v < Values; ++v)
      if (gets_border(v, first, last) &&
          !(where_mode_is(border_mode::wrap, *borders_of[v].border, others) == margins{}))
        return true;
    return false;
  }

  [[nodiscard]] cuboid area_of(int first, int last) const {
    cuboid area = schedule_.has_output && last + 1 == schedule_.levels ? bounds_.output().needed : cuboid{};
    for (int v = 0; v < Values; ++v)
      if (outlives(v, first, last)) area = hull(area, bounds_.nodes[wired_.values[v].maker].needed);
    const index_t above = area.y - floor_div<index_t>(area.y, schedule_.row_alignment) * schedule_.row_alignment;
    return area.empty() ? area : outset(area, {0, 0, static_cast<int>(above)});
  }

  // This returns whether the halos are small enough to count.
  bool find_halos(layout_type& layout) const {
    const int first = layout.first_level, last = layout.last_level;
    for (int level = last; level >= greatest(first, 1); --level) {
      margins reach;
      each_edge([&](int n, int e, int v) {
        if (schedule_.level_of[n] != level || schedule_.routes[e] != route::buffer) return;
        const margins own = bounds_.reaches[e];
        reach = reach | (gets_border(v, first, last) ? own + room_for_mirrors(*borders_of[v].border, own) : own);
      });
      if (greatest(reach.width(), reach.height()) > schedule_.columns) return false;
      layout.halos[level - 1] = layout.halos[level] + reach;
    }
    margins& outer = layout.halos[0];
    outer.up = round_up(outer.up, schedule_.row_alignment);
    outer.down = round_up(outer.down, schedule_.row_alignment);
    return true;
  }

  bool fit(int first, int last, const cuboid& area, index_t items, tile_pass& made) const {
    layout_type& layout = made.layout = {};
    layout.first_level = first;
    layout.last_level = last;
    if (!find_halos(layout)) return false;
    const margins halo = layout.halos[greatest(first - 1, 0)];
    const int widest = (schedule_.columns - (halo.width() - 1)) / 4 * 4;
    if (widest < greatest(schedule_.columns / 4, schedule_.least_width)) return false;

    // The tiles across are about as wide as each other.
    const auto across = ceil_div<index_t>(stencilkit::max(area.width, 1), widest);
    const int width =
        greatest(static_cast<int>(round_up<index_t>(ceil_div(area.width, across), 4)), schedule_.least_width);
    const int height = choose_height(layout, halo, across * area.depth * items, area.height);
    if (height == 0) return false;

    const index_t in_plane = across * ceil_div<index_t>(stencilkit::max(area.height, 1), height);
    if (in_plane > limits<int>::max() / stencilkit::max(area.depth, 1))
      refuse("the graph has ", in_plane * area.depth, " tiles, which are more than one launch can have");
    layout.tiles = {area, width, height, fast_divisor(static_cast<int>(across)),
                    fast_divisor(static_cast<int>(in_plane))};
    made.shared_bytes = place_buffers(layout, height);
    made.is_efficient = 4 * (halo.width() - 1) <= schedule_.columns &&
                        (halo.height() - 1 <= height || area.height <= height) &&
                        blocks_that_fit(made.shared_bytes) >= 2;
    place_nodes(layout);
    return true;
  }

  // It is 0 if no tile fits. Of the heights that leave room for enough blocks, it takes the one that computes least.
  int choose_height(layout_type& layout, margins halo, index_t tiles_in_a_row, index_t image_height) const {
    const int alignment = schedule_.row_alignment, first = layout.first_level, last = layout.last_level;
    int least = graph_tuning::fill_run(bounds_.rank, 0);
    for (int level = first; level <= last; ++level)
      least = greatest(least, schedule_.runs[level] - (layout.halos[level].height() - 1));
    layout.least_height = least;

    const int one_run_each = schedule_.runs[last] * greatest(graph_tuning::threads / schedule_.columns, 1);
    const bool combines = schedule_.combine >= 0 && last + 1 == schedule_.levels;
    const int tallest =
        combines ? one_run_each
                 : greatest(last == 0 ? one_run_each : graph_tuning::tallest_tile, round_up(least, alignment));
    const index_t first_bytes = place_buffers(layout, least),
                  row_bytes = place_buffers(layout, least + 8) - first_bytes;
    int best = 0;
    double least_cost = 0;
    for (int height = round_up(least, alignment); height <= tallest; height += alignment) {
      const index_t bytes = first_bytes + ceil_div<index_t>(row_bytes * (height - least), 8);
      const auto down = ceil_div<index_t>(stencilkit::max(image_height, 1), height);
      const double cost =
          static_cast<double>(down) * rows_computed(layout, halo, height) *
          graph_tuning::slowdown(stencilkit::min(blocks_that_fit(bytes), greatest(schedule_.resident_blocks, 3)),
                                 static_cast<double>(stencilkit::max(tiles_in_a_row, 1) * down) *
                                     static_cast<double>(device_.size_factor) / device_.multiprocessors);
      if (bytes > device_.shared_per_block - reserved_shared) break;
      if (best == 0 || cost < least_cost) best = height, least_cost = cost;
      if (height >= image_height) break;
    }
    return best != 0 && place_buffers(layout, best) <= device_.shared_per_block ? best : 0;
  }

  [[nodiscard]] int blocks_that_fit(index_t bytes) const { return static_cast<int>(device_.blocks_with(bytes)); }

  // A level computes whole runs, and its threads wait for those that have one more.
  [[nodiscard]] double rows_computed(const layout_type& layout, margins halo, int height) const {
    const int groups = greatest(graph_tuning::threads / schedule_.columns, 1);
    const auto rows_of = [&](margins own, int run) {
      const int runs = ceil_div(height + own.height() - 1, run);
      return run * (3 * runs + round_up(runs, groups)) / 4.0;
    };
    double rows = graph_tuning::rows_to_start_a_block + (layout.last_level > 0 ? rows_of(halo, 8) / 2 : 0);
    for (int level = greatest(layout.first_level, layout.last_level > 0 ? 1 : 0); level <= layout.last_level; ++level)
      rows += rows_of(layout.halos[level], schedule_.runs[level]) +
              (schedule_.has_rows[level] ? height + layout.halos[level - 1].height() - 1 : 0);
    return rows;
  }

  using arena_type = buffer_arena<Values + Nodes>;

  // This returns the bytes that they take.
  index_t place_buffers(layout_type& layout, int height) const {
    arena_type arena(schedule_.columns, height);
    for (int time = 2 * greatest(layout.first_level - 1, 0); time <= 2 * layout.last_level; ++time) {
      arena.advance_to(time);
      if (time % 2 == 0) place_values(layout, arena, time / 2);
      else place_rows(layout, arena, (time + 1) / 2, height);
    }
    layout.syncs_between_offsets = arena.start_overlaps_end();
    return arena.bytes();
  }

  // The buffers that are filled from memory go with the level before the first that reads them.
  void place_values(layout_type& layout, arena_type& arena, int level) const {
    const int first = layout.first_level, last = layout.last_level, filled = greatest(first - 1, 0);
    for (int v = 0; v < Values; ++v) {
      const int end = greatest(level_made(v), filled) == level ? last_read(v, last) : -1;
      if (end <= 2 * level) continue;
      // A loop fills a buffer only once, unless the offsets move it.
      const bool is_filled = level_made(v) < first,
                 stays = schedule_.combine >= 0 && is_filled && !wired_.values[v].follows_offsets;
      layout.buffers[v] = {
          arena.place(pixel_bytes_[v], layout.halos[level], 0, stays ? 2 * last : end, level == filled && !stays), true,
          is_filled, gets_border(v, first, last)};
    }
  }

  void place_rows(layout_type& layout, arena_type& arena, int level, int height) const {
    for (int n = schedule_.first; n < schedule_.end; ++n) {
      const node_traits& traits = schedule_.traits[n];
      if (traits.between_bytes == 0 || schedule_.level_of[n] != level) continue;
      const margins reach = traits.is_dense ? margins{} : bounds_.reaches[wired_.nodes[n].first_edge];
      const margins halo = layout.halos[level] + margins{0, 0, reach.up, reach.down};
      node_place& own = layout.nodes[n];
      own.rows_up = reach.up;
      own.rows_down = reach.down;
      own.offset = arena.place(traits.between_bytes, halo, traits.rows_read_ahead, 2 * level);
      own.rows = fast_divisor(height + halo.height() - 1);
    }
  }

  void place_nodes(layout_type& layout) const {
    for (int v = 0; v < Values; ++v) {
      layout.shifts[v] = bounds_.values[v].shift;
      layout.sizes[v] = bounds_.values[v].frame;
    }
    layout.wraps_x = wraps_.left != 0;
    layout.wraps_y = wraps_.up != 0;
    each_edge([&](int n, int e, int v) {
      const node_bounds& node = bounds_.nodes[n];
      node_place& own = layout.nodes[n];
      own.outputs = node.outputs;
      own.computed = node.computed;
      own.phase = node.phase;
      own.first_position = node.phase - corner_of(node.inputs);
      own.has_ring = bounds_.nodes[n].has_ring();
      if (wired_.nodes[n].kind != node_kind::output) return;
      layout.outputs = node.needed;
      layout.rings[e] = margins_between(node.needed, common_part(bounds_.values[v].counted, node.needed));
    });
  }

  const tile_schedule<Nodes, Values, Edges>& schedule_;
  graph_bounds bounds_;
  wiring_ref wired_;
  const int* pixel_bytes_;
  const device_model& device_;
  margins wraps_;
  tile_pass tried_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
