// This engine runs a group of a graph's nodes in the graph kernel, in as few passes as pay.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/graph/passes.cuh>
#include <stencilkit/engines/graph/shifts_layout.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// `store` holds the values that are in memory, and has room for more: see plan/value_store.cuh.
// `offsets` are those that a loop takes now. `launcher` adds each pass: see plan/graph_launchers.cuh.
template <class Group, class Store>
class graph_engine {
  using graph_type = typename Group::graph_type;
  using splitter = pass_splitter<graph_type::node_count, graph_type::value_count, Group::edge_count>;
  static constexpr const auto& schedule = Group::schedule;
  static constexpr const auto& wired = Group::wired;

 public:
  graph_engine(graph_type& graph, Store& store, const device_model& device)
      : graph_(graph), store_(store), passes_(schedule, graph.bounds(), graph_type::pixel_bytes, device) {}

  // If it MustBeWhole, it declines rather than take several passes.
  template <class Planner, class Launcher>
  verdict propose(const Planner& planner, Launcher& launcher, array_ref<tap> offsets, bool is_last_offset,
                  bool must_be_whole) {
    const char* why_not = all_are_usual(nodes{}) ? passes_.find_obstacle() : "a stage has too many taps for a tile";
    for (int n = Group::first; n < Group::end && Launcher::is_list; ++n)
      if (graph_.nodes[n].resamples() && graph_.nodes[n].has_ring())
        why_not = "the ring that border::fixed copies differs from item to item, as the resolution changes";
    if (why_not != nullptr) return verdict::declined(why_not);
    const index_t items = launcher.items();
    const auto* pass = &passes_.pass_from(0, must_be_whole, items, why_not);
    if (must_be_whole && why_not != nullptr) return verdict::declined(why_not);

    const auto stages = bind_all(planner, nodes{});
    if (must_be_whole && add_shifts(planner, launcher, *pass, stages, offsets, is_last_offset))
      return verdict::accepted();
    for (;;) {
      const int first = pass->layout.first_level, last = pass->layout.last_level;
      if (!pass->layout.tiles.area.empty())
        add_pass<graph_kernel<Group, Planner::stacks>>(planner, launcher, *pass, stages, offsets, is_last_offset,
                                                       "the values between these stages stay on chip");
      if (last + 1 == schedule.levels) return verdict::accepted();
      if (last > first || !pass->layout.tiles.area.empty()) store_.note_split(why_not);
      pass = &passes_.pass_from(last + 1, false, items, why_not);
    }
  }

 private:
  using nodes = std::make_integer_sequence<int, Group::end - Group::first>;

  template <int Node>
  [[nodiscard]] bool is_usual() const {
    constexpr node_wiring wires = wired.nodes[Node];
    if constexpr (!wires.is_live || wires.kind != node_kind::fold) return true;
    else
      return size_class_for<scalar_of<typename Group::template pixel_on<wires.first_edge>>>(
                 graph_.template stage<Node>()) == size_class::usual;
  }
  template <int... Offset>
  [[nodiscard]] bool all_are_usual(numbers<Offset...> /*nodes*/) const {
    return (is_usual<Group::first + Offset>() && ...);
  }

  template <class Planner, int... Offset>
  [[nodiscard]] auto bind_all(const Planner& planner, numbers<Offset...> /*nodes*/) const {
    return list_of(bind_node<graph_type, Group::first + Offset, Group::rank>(
        graph_, planner, typename graph_type::template node_type<Group::first + Offset>::inputs{})...);
  }

  // This is the part of a value that a reader who wants `image` can read.
  [[nodiscard]] cuboid readable(int value, const cuboid& image) const {
    const held_image& held = store_.held[value];
    if (held.data == nullptr) return image;
    return wired.values[value].has_own_border ? held.area : clip(held.area, image);
  }

  // A value that the pass makes itself is not read from memory, but has its borders from this too.
  template <class Pixel>
  [[nodiscard]] placed_image<Pixel> place(int value, const cuboid& wanted, borders border,
                                          bool mirrors_outputs = false) const {
    const value_bounds& own = graph_.values[value];
    const cuboid image = readable(value, wanted);
    if (own.own_border != nullptr) border = mirrors_outputs ? mirrored_on_outputs(*own.own_border) : *own.own_border;
    const auto reader = store_.held[value].template reader_from<Pixel>(corner_of(image));
    return {with_depth(with_borders(reader, image.width, image.height, border), image.depth, border),
            corner_of(image) - own.shift};
  }

  [[nodiscard]] const node_bounds& reader_of(int edge_number) const {
    int reader = Group::first;
    while (wired.nodes[reader].end_edge() <= edge_number) ++reader;
    return graph_.nodes[reader];
  }
  [[nodiscard]] const cuboid& image_on(int edge_number) const {
    const int value = wired.edges[edge_number].value;
    return wired.values[value].has_own_border ? graph_.values[value].image : reader_of(edge_number).inputs;
  }

  template <int Value>
  [[nodiscard]] auto buffered() const {
    if constexpr (!schedule.is_buffered[Value]) return unused{};
    else
      return place<typename Group::template pixel_type<Value>>(Value, passes_.borders_of[Value].image,
                                                               passes_.border_of(Value));
  }

  template <int Edge>
  [[nodiscard]] auto unbuffered() const {
    if constexpr (schedule.routes[Edge] != route::memory) return unused{};
    else
      return place<typename Group::template pixel_on<Edge>>(wired.edges[Edge].value, image_on(Edge),
                                                            reader_of(Edge).border, reader_of(Edge).mirrors_outputs);
  }

  // These are the cells that read a value within `image`, however it is shifted.
  [[nodiscard]] cuboid cells_inside(int value, const cuboid& image) const {
    const value_bounds& own = graph_.values[value];
    const cuboid moved = seen_from(own.shift + point(own.offsets.x, own.offsets.y), readable(value, image));
    return cuboid_at(corner_of(moved), lengths_of(moved) - point(own.offsets.width - 1, own.offsets.height - 1));
  }

  // These are the cells whose windows on an edge stay in its memory.
  [[nodiscard]] cuboid cells_clear_of_edges(int edge_number) const {
    const node_bounds& node = reader_of(edge_number);
    const cuboid centres = inset(cells_inside(wired.edges[edge_number].value, image_on(edge_number)),
                                 graph_.bounds().reaches[edge_number]);
    const cuboid cells =
        node.stride == spacing{} || centres.empty() ? centres : outputs_centred_in(centres, node.phase, node.stride);
    return cuboid_at(corner_of(cells) * node.factor, lengths_of(cells) * node.factor);
  }

  template <class Layout>
  [[nodiscard]] cuboid inner_corners(const Layout& layout) const {
    const int first = layout.first_level, last = layout.last_level;
    cuboid inner = layout.tiles.area;
    const auto keep = [&](const cuboid& cells, margins halo) { inner = common_part(inset(cells, halo), inner); };
    for (int v = 0; v < graph_type::value_count; ++v) {
      const cuboid cells = cells_inside(v, passes_.borders_of[v].image);
      const margins halo = layout.halos[greatest(first - 1, 0)];
      if (layout.buffers[v].is_filled)
        keep(cells, halo + overshoot_of_fill(graph_type::scalar_bytes[v], graph_type::pixel_bytes[v]));
      if (layout.buffers[v].gets_border) keep(cells, halo);
      if (layout.spills[v].data != nullptr) keep(layout.spills[v].area, {});
    }
    for (int n = Group::first; n < Group::end; ++n) {
      const int level = schedule.level_of[n];
      for (int e = wired.nodes[n].first_edge; e < wired.nodes[n].end_edge() && level >= first && level <= last; ++e) {
        if (wired.nodes[n].kind == node_kind::output) keep(layout.outputs, layout.rings[e]);
        if (schedule.routes[e] == route::memory) keep(cells_clear_of_edges(e), layout.halos[level]);
      }
    }
    return inset(inner, {0, layout.tiles.tile_width - 1, 0, layout.tiles.tile_height - 1});
  }

  template <int... Value, int... Edge>
  [[nodiscard]] graph_work<Group> work_for(const typename splitter::layout_type& layout, numbers<Value...> /*values*/,
                                           numbers<Edge...> /*edges*/) const {
    return {layout, list_of(buffered<Value>()...), list_of(unbuffered<Edge>()...), {}};
  }

  [[nodiscard]] rect range_of_offsets() const { return graph_.nodes[wired.nodes[schedule.combine].loop_start].offsets; }

  template <class Launcher>
  static constexpr bool suits_shifts_kernel() {
    constexpr int fold = fold_of_loop<Group>();
    constexpr bool reduces = schedule.has_output && !decltype(Launcher::outputs)::are_stored;
    if constexpr (fold < 0 || Launcher::is_list || reduces) return false;
    else return has_any_order<bound_node<graph_type, fold, Group::rank>>;
  }

  // It looks only at the whole loop, so all the launches of one take the same kernel.
  template <class Planner, class Launcher, class Stages>
  bool add_shifts(const Planner& planner, Launcher& launcher, const typename splitter::tile_pass& whole,
                  const Stages& stages, array_ref<tap> offsets, bool is_last_offset) {
    if constexpr (suits_shifts_kernel<Launcher>()) {
      constexpr int fold = fold_of_loop<Group>();
      using body = shifts_kernel<Group, Planner::stacks, fold>;
      if (whole.layout.tiles.area.empty()) return false;
      for (int n = Group::first; n < Group::end; ++n)
        if (graph_.nodes[n].has_ring()) return false;
      auto pass = whole;
      pass.shared_bytes = lay_out_shifts<body, graph_type, fold>(pass.layout, range_of_offsets());
      const bool has_few = graph_.template stage<wired.nodes[fold].loop_start>().size() < graph_tuning::fewest_shifts;
      if (has_few || pass.shared_bytes == 0 || planner.device().blocks_with(pass.shared_bytes) < 2) return false;
      Stages turned = stages;
      auto& steps = item<fold - Group::first>(turned);
      std::swap(steps.rows.fold.reach, steps.columns.fold.reach);
      add_pass<body>(planner, launcher, pass, turned, offsets, is_last_offset,
                     "the inputs stay on chip for all the offsets");
      return true;
    }
    return false;
  }

  template <class Body, class Planner, class Launcher, class Stages>
  void add_pass(const Planner& planner, Launcher& launcher, const typename splitter::tile_pass& pass,
                const Stages& stages, array_ref<tap> offsets, [[maybe_unused]] bool is_last_offset,
                const char* reason) {
    auto work = work_for(pass.layout, std::make_integer_sequence<int, graph_type::value_count>{},
                         std::make_integer_sequence<int, Group::edge_count>{});
    const auto& layout = work.layout;
    const int first = layout.first_level, last = layout.last_level;
    const bool ends_group = last + 1 == schedule.levels;
    for (int v = 0; v < graph_type::value_count; ++v)
      if (passes_.outlives(v, first, last)) work.layout.spills[v] = store_.reserve(v);
    // The items of a list grow alike only at one resolution.
    work.layout.inner =
        Launcher::is_list && graph_.bounds().resamples() ? cuboid(0, 0, 0, 0, 0, 0) : inner_corners(layout);

    if constexpr (schedule.combine >= 0) {
      using sums = run_of<typename type_at<schedule.combine - Group::first, Stages>::state, Body::length>;
      work.offsets = {offsets[0].index, offsets.size(), is_last_offset, nullptr, range_of_offsets()};
      for (int i = 0; i < offsets.size(); ++i) {
        work.offsets.dx[i] = offsets[i].dx;
        work.offsets.dy[i] = offsets[i].dy;
      }
      if (ends_group && (offsets[0].index != 0 || !is_last_offset))
        work.offsets.sums = store_.reserve_sums(layout.tiles.count() * graph_tuning::threads * index_t{sizeof(sums)});
    } else if (offsets.size() != 0) {
      work.offsets.offset = offsets[0];
    }

    const variant shape{
        1, schedule.runs[last], false, graph_tuning::threads, layout.tiles.tile_width, layout.tiles.tile_height};
    kernel_launch launch = launch_of(strategy_kind::tile, shape, layout.tiles.count(), reason);
    launch.shared_bytes = pass.shared_bytes;
    launch.engine = "graph";
    const std::size_t before = planner.plan.passes.size();
    launcher.template add<Body, schedule.has_output>(planner, launch, work, stages, ends_group && work.offsets.is_last);

    int first_stage = limits<int>::max(), last_stage = 0;
    for (int n = Group::first; n < Group::end; ++n)
      if (const int number = graph_.nodes[n].number;
          wired.nodes[n].is_live && number != 0 && schedule.level_of[n] >= first && schedule.level_of[n] <= last) {
        first_stage = stencilkit::min(first_stage, number);
        last_stage = greatest(last_stage, number);
      }
    store_.label_passes(before, last_stage == 0 ? 0 : first_stage, last_stage);
  }

  graph_type& graph_;
  Store& store_;
  splitter passes_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
