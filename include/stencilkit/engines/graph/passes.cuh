// This splits a group's levels into passes, picks each one's tile, and lays out its buffers in shared memory.
#pragma once

#include <stencilkit/engines/common/device_model.cuh>
#include <stencilkit/engines/common/first_fit.cuh>
#include <stencilkit/engines/common/stage_image.cuh>
#include <stencilkit/engines/graph/work.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The readers of a buffer share its border, and the image that this lies round.
struct shared_border {
  const borders* border = nullptr;  // null if no reader looks beyond the image
  cuboid image;
};

inline bool same_outside(const borders& a, const borders& b) {
  const auto same = [](const border_side& one, const border_side& other) {
    const auto repeats = [](border_mode mode) {
      return mode == border_mode::replicate || mode == border_mode::valid || mode == border_mode::fixed;
    };
    return one == other || (repeats(one.mode()) && repeats(other.mode()));
  };
  return same(a.left, b.left) && same(a.right, b.right) && same(a.top, b.top) && same(a.bottom, b.bottom);
}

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

  // Whether a value that the pass makes is read after it.
  [[nodiscard]] bool outlives(int value, int first, int last) const {
    const int level = level_made(value);
    return level >= first && level <= last && (schedule_.leaves[value] || last_read(value, schedule_.levels) > 2 * last);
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
    return maker >= schedule_.first && maker < schedule_.end && wired_.nodes[maker].is_live ? schedule_.level_of[maker] : -1;
  }

  [[nodiscard]] bool has_ring(int n) const {
    return !(where_mode_is(border_mode::fixed, bounds_.nodes[n].border, bounds_.nodes[n].reach) == margins{});
  }

  // Times count half levels: the rows of level k are filtered at 2k - 1, and its columns at 2k.
  [[nodiscard]] int last_read(int value, int last_level, bool with_neighbours = false) const {
    int time = -1;
    each_edge([&](int n, int e, int v) {
      const int level = schedule_.level_of[n];
      if (v != value || schedule_.routes[e] != route::buffer || level > last_level) return;
      if (with_neighbours && wired_.edges[e].reads_centre) return;
      time = greatest(time, 2 * level - (schedule_.traits[n].between_bytes != 0 && !has_ring(n) ? 1 : 0));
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
      if (schedule_.routes[e] != route::buffer || wired_.edges[e].reads_centre || wired_.values[v].has_own_border) return;
      const node_bounds& node = bounds_.nodes[n];
      shared_border& own = borders_of[v];
      agree &= own.border == nullptr || same_outside(*own.border, node.border);
      own.border = &node.border;
      const margins all = bounds_.reach_of_edge(e), valid = where_mode_is(border_mode::valid, node.border, all);
      const margins fixed = where_mode_is(border_mode::fixed, node.border, all);
      const cuboid beyond = clip(outset(node.inputs, all + (valid + fixed) * spacing{-1, -1, -1}), own.image);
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
      wraps_ = where_mode_is(border_mode::wrap, bounds_.nodes[n].border, repeats ? wraps_ : margins{});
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
      if (gets_border(v, first, last) && !(where_mode_is(border_mode::wrap, *borders_of[v].border, others) == margins{}))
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
    const int widest = (schedule_.columns - (halo.width() - 1)) / 8 * 8;
    if (widest < greatest(schedule_.columns / 4, schedule_.least_width)) return false;

    // The tiles across are about as wide as each other.
    const index_t across = ceil_div<index_t>(stencilkit::max(area.width, 1), widest);
    const int width = greatest(static_cast<int>(round_up<index_t>(ceil_div(area.width, across), 8)), schedule_.least_width);
    const int height = choose_height(layout, halo, across * area.depth * items, area.height);
    if (height == 0) return false;

    const index_t in_plane = across * ceil_div<index_t>(stencilkit::max(area.height, 1), height);
    if (in_plane > limits<int>::max() / stencilkit::max(area.depth, 1))
      refuse("the graph has ", in_plane * area.depth, " tiles, which are more than one launch can have");
    layout.tiles = {area, width, height, fast_divisor(static_cast<int>(across)), fast_divisor(static_cast<int>(in_plane))};
    made.shared_bytes = place_buffers(layout, height);
    made.is_efficient = SK_KNOB("EFF", 4) * (halo.width() - 1) <= schedule_.columns &&
                        (halo.height() - 1 <= height || made.shared_bytes <= graph_tuning::usual_bytes / 2);
    place_nodes(layout, halo);
    return true;
  }

  // It is 0 if no tile fits.
  int choose_height(layout_type& layout, margins halo, index_t tiles_in_a_row, index_t image_height) const {
    const int run = schedule_.runs[layout.last_level], alignment = schedule_.row_alignment;
    const int step = run / common_divisor(run, alignment) * alignment;
    int least = bounds_.rank == 1 ? 1 : graph_tuning::fill_run(bounds_.rank, 0);
    for (int level = layout.first_level; level <= layout.last_level; ++level)
      least = greatest(least, schedule_.runs[level] - (layout.halos[level].height() - 1));
    layout.least_height = least;

    const bool combines = schedule_.combine >= 0 && layout.last_level + 1 == schedule_.levels;
    const int one_run_each = run * greatest(graph_tuning::threads / schedule_.columns, 1);
    const int tallest = combines ? one_run_each : SK_KNOB("TALL", graph_tuning::tallest_tile);
    int height = round_up(least, step);
    if (combines && height > tallest) return 0;
    if (place_buffers(layout, height) > stencilkit::min(device_.shared_per_block, graph_tuning::most_bytes)) return 0;
    for (; height < image_height && height + step <= tallest; height += step) {
      const bool is_mostly_halo = height < SK_KNOB("HALO", 2) * (halo.height() - 1);
      const index_t room = stencilkit::min(device_.shared_per_block, is_mostly_halo ? graph_tuning::most_bytes : SK_KNOB("BYTES", graph_tuning::usual_bytes));
      const index_t tiles = device_.outputs_per_multiprocessor(tiles_in_a_row * ceil_div<index_t>(image_height, height + step));
      if (place_buffers(layout, height + step) > room || (height >= one_run_each && tiles < SK_KNOB("WAVES", 8))) break;
    }
    return height;
  }

  // This returns the bytes that they take.
  index_t place_buffers(layout_type& layout, int height) const {
    const int first = layout.first_level, last = layout.last_level, filled = greatest(first - 1, 0);
    byte_range live[Values + Nodes] = {}, first_written[Values] = {};
    int ends[Values + Nodes] = {};
    index_t total = 0;
    const auto place = [&](int index, int bytes, margins halo, int spare_rows, int end) {
      const int pitch = cell_pitch(bytes, schedule_.columns);
      const int size = pitch * (height + halo.height() - 1 + spare_rows) + (load_group + 1) * bytes;
      live[index] = first_fit({live, Values + Nodes}, 0, round_up(size, +chunk_bytes));
      ends[index] = end;
      total = stencilkit::max(total, live[index].end);
      return static_cast<int>(live[index].begin) + halo.up * pitch + halo.left * bytes;
    };

    for (int time = 2 * filled; time <= 2 * last; ++time) {
      for (int i = 0; i < Values + Nodes; ++i)
        if (ends[i] < time) live[i] = {};
      for (int v = 0; v < Values; ++v) {
        const int level = greatest(level_made(v), filled), end = time == 2 * level ? last_read(v, last) : -1;
        if (end <= time) continue;
        layout.buffers[v] = {place(v, pixel_bytes_[v], layout.halos[level], 0, end), true, level_made(v) < first,
                             gets_border(v, first, last)};
        if (level == filled) first_written[v] = live[v];
      }
      for (int n = schedule_.first; n < schedule_.end; ++n) {
        const node_traits& traits = schedule_.traits[n];
        if (!wired_.nodes[n].is_live || traits.between_bytes == 0 || 2 * schedule_.level_of[n] != time + 1) continue;
        const margins reach = traits.is_dense ? margins{} : bounds_.reaches[wired_.nodes[n].first_edge];
        const margins halo = layout.halos[schedule_.level_of[n]] + margins{0, 0, reach.up, reach.down};
        node_place& own = layout.nodes[n];
        own.rows_up = reach.up;
        own.rows_down = reach.down;
        own.offset = place(Values + n, traits.between_bytes, halo, traits.rows_read_ahead, time + 1);
        own.rows = fast_divisor(height + halo.height() - 1);
      }
    }
    layout.syncs_between_offsets = false;
    for (const byte_range& next : first_written)
      for (const byte_range& read : live) layout.syncs_between_offsets |= next.overlaps(read);
    return total;
  }

  void place_nodes(layout_type& layout, margins halo) const {
    constexpr index_t far = index_t{1} << 60;
    cuboid clear(-far, -far, 2 * far, 2 * far);
    for (int v = 0; v < Values; ++v) {
      layout.shifts[v] = bounds_.values[v].shift;
      layout.sizes[v] = bounds_.values[v].frame;
      if (layout.buffers[v].gets_border) clear = clip(inset(borders_of[v].image.face(), halo), clear);
    }
    layout.clear = clear.face();
    layout.wraps_x = wraps_.left != 0;
    layout.wraps_y = wraps_.up != 0;
    each_edge([&](int n, int e, int v) {
      const node_bounds& node = bounds_.nodes[n];
      node_place& own = layout.nodes[n];
      own.outputs = node.outputs;
      own.computed = node.computed;
      own.phase = node.phase;
      own.first_position = node.phase - corner_of(node.inputs);
      own.has_ring = has_ring(n);
      if (wired_.nodes[n].kind != node_kind::output) return;
      layout.outputs = node.needed;
      const value_bounds& value = bounds_.values[v];
      const cuboid counted = clip(inset(value.image, value.ring), node.needed);
      layout.rings[e] = margins_between(node.needed, counted);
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
