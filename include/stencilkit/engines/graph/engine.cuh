// This engine runs a group of a graph's nodes in the graph kernel, in as few passes as pay.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/graph/kernel.cuh>
#include <stencilkit/engines/graph/passes.cuh>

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
    if (why_not != nullptr) return verdict::declined(why_not);
    const index_t items = launcher.items();
    const auto* pass = &passes_.pass_from(0, must_be_whole, items, why_not);
    if (must_be_whole && why_not != nullptr) return verdict::declined(why_not);

    const auto stages = bind_all(planner, nodes{});
    for (;;) {
      const int first = pass->layout.first_level, last = pass->layout.last_level;
      if (!pass->layout.tiles.area.empty()) add_pass(planner, launcher, *pass, stages, offsets, is_last_offset);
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
      return size_class_for<scalar_of<typename Group::template pixel_on<wires.first_edge>>>(graph_.template stage<Node>()) ==
             size_class::usual;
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

  // A value that the pass makes itself is not read from memory, but has its borders from this too.
  template <class Pixel>
  [[nodiscard]] placed_image<Pixel> place(int value, cuboid image, borders border, bool mirrors_outputs = false) const {
    const value_bounds& own = graph_.values[value];
    const held_image& held = store_.held[value];
    if (wired.values[value].has_own_border) {
      image = held.data == nullptr ? own.image : held.area;
      if (own.own_border != nullptr) border = mirrors_outputs ? mirrored_on_outputs(*own.own_border) : *own.own_border;
    } else if (held.data != nullptr) {
      image = clip(held.area, image);
    }
    const auto reader = held.template reader_from<Pixel>(corner_of(image));
    return {with_depth(with_borders(reader, image.width, image.height, border), image.depth, border),
            corner_of(image) - own.shift};
  }

  template <int Value>
  [[nodiscard]] auto buffered() const {
    [[maybe_unused]] const shared_border& own = passes_.borders_of[Value];
    if constexpr (!schedule.is_buffered[Value]) return unused{};
    else return place<typename Group::template pixel_type<Value>>(Value, own.image, own.border != nullptr ? *own.border : borders{});
  }

  template <int Edge>
  [[nodiscard]] auto unbuffered() const {
    if constexpr (schedule.routes[Edge] != route::memory) {
      return unused{};
    } else {
      int reader = Group::first;
      while (wired.nodes[reader].end_edge() <= Edge) ++reader;
      const node_bounds& node = graph_.nodes[reader];
      return place<typename Group::template pixel_on<Edge>>(wired.edges[Edge].value, node.inputs, node.border, node.mirrors_outputs);
    }
  }

  template <int... Value, int... Edge>
  [[nodiscard]] graph_work<Group> work_for(const typename splitter::layout_type& layout, numbers<Value...> /*values*/,
                                           numbers<Edge...> /*edges*/) const {
    return {layout, list_of(buffered<Value>()...), list_of(unbuffered<Edge>()...), {}};
  }

  template <class Planner, class Launcher, class Stages>
  void add_pass(const Planner& planner, Launcher& launcher, const typename splitter::tile_pass& pass, const Stages& stages,
                array_ref<tap> offsets, [[maybe_unused]] bool is_last_offset) {
    auto work = work_for(pass.layout, std::make_integer_sequence<int, graph_type::value_count>{},
                         std::make_integer_sequence<int, Group::edge_count>{});
    const auto& layout = work.layout;
    const int first = layout.first_level, last = layout.last_level;
    const bool ends_group = last + 1 == schedule.levels;
    for (int v = 0; v < graph_type::value_count; ++v)
      if (passes_.outlives(v, first, last)) work.layout.spills[v] = store_.reserve(v);

    if constexpr (schedule.combine >= 0) {
      using sums = run_of<typename type_at<schedule.combine - Group::first, Stages>::state, schedule.runs[schedule.levels - 1]>;
      work.offsets = {offsets[0].index, offsets.size(), is_last_offset};
      for (int i = 0; i < offsets.size(); ++i) {
        work.offsets.dx[i] = offsets[i].dx;
        work.offsets.dy[i] = offsets[i].dy;
      }
      if (ends_group && (offsets[0].index != 0 || !is_last_offset))
        work.offsets.sums = store_.reserve_sums(layout.tiles.count() * graph_tuning::threads * index_t{sizeof(sums)});
    } else if (offsets.size() != 0) {
      work.offsets.offset = offsets[0];
    }

    const variant shape{1, schedule.runs[last], false, graph_tuning::threads, layout.tiles.tile_width, layout.tiles.tile_height};
    kernel_launch launch = launch_of(strategy_kind::tile, shape, layout.tiles.count(), "the values between these stages stay on chip");
    launch.shared_bytes = pass.shared_bytes;
    launch.engine = "graph";
    const std::size_t before = planner.plan.passes.size();
    launcher.template add<graph_kernel<Group, Planner::stacks>, schedule.has_output>(
        planner, launch, work, stages, ends_group && work.offsets.is_last);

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
