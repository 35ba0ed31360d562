// This plans a graph group by group. Values pass between the groups through scratch, which holds only what is needed.
#pragma once

#include <stencilkit/core/remapped.cuh>
#include <stencilkit/plan/graph_groups.cuh>
#include <stencilkit/plan/graph_launchers.cuh>
#include <stencilkit/plan/stage.cuh>
#include <stencilkit/plan/value_store.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Device>
struct fallback_device : Device {
  using engines = fallback_engines;
};

template <class Options, intent Intent>
auto fallback_of(const planner<Options, Intent>& usual) {
  using options = call_options<fallback_device<typename Options::device_type>, strategy_kind::passes, false,
                               planned_shape, Options::view_rank, Options::stacks>;
  return planner<options, Intent>{{}, usual.plan, usual.fixed_grid, usual.planes};
}

template <class Options>
inline constexpr bool fuses_graphs = !Options::is_cpu && Options::may_fuse && !Options::has_shape &&
                                     !Options::any_grid && Options::allows(strategy_kind::tile);

// Whether a result of the graph is stored or read by a stage, and is not just reduced.
template <class Outputs, class Wiring>
constexpr bool needs_its_ring(const Wiring& wired, int value) {
  const node_wiring& output = wired.nodes[Wiring::node_count - 1];
  for (int e = 0; e < output.end_edge(); ++e)
    if (wired.edges[e].value == value && (e < output.first_edge || Outputs::is_stored[e - output.first_edge]))
      return wired.values[value].last_reader >= 0;
  return false;
}

template <class Graph, class Launcher>
class graph_planner {
  static constexpr const auto& wired = Graph::wired;
  using store_type = value_store<Graph::value_count>;
  using outputs_type = decltype(Launcher::outputs);

 public:
  graph_planner(Graph& graph, array_ref<held_image> sources, Launcher& launcher, call_plan& plan)
      : graph_(graph), launcher_(launcher), store_(plan, graph.bounds(), Graph::pixel_bytes) {
    for (int v = 0; v < sources.size(); ++v) store_.held[v] = sources[v];
  }

  // `why_apart` says why the nodes are not fused, unless they are.
  template <bool Fuses, int Next = 0, int Limit = Graph::node_count, class Planner>
  void plan(const Planner& planner, [[maybe_unused]] const char* why_apart) {
    constexpr int first = next_live(wired, Next);
    if constexpr (first >= Limit) {
    } else if constexpr (wired.nodes[first].kind == node_kind::shift) {
      constexpr int end = end_of_loop<first>(Limit, Fuses);
      plan_loop<Fuses, first, end>(planner, why_apart);
      store_.note_split("the loop over the offsets ends");
      plan<Fuses, end, Limit>(planner, why_apart);
    } else {
      constexpr node_group group = group_from(wired, first, Limit, Fuses);
      constexpr bool writes_dst =
          outputs_type::are_stored && gives_all_outputs(wired, first) && Limit == Graph::node_count;
      constexpr bool is_alone = !needs_graph_kernel(wired, first) && (group.end == first + 1 || writes_dst);
      constexpr int end = is_alone && writes_dst ? Graph::node_count : group.end;
      if constexpr (is_alone) plan_alone<first, writes_dst>(planner);
      else plan_group<first, end, group.stages>(planner);
      store_.release_before(end, unfinished_loop(end));
      store_.note_split(Fuses ? group.split : why_apart);
      plan<Fuses, end, Limit>(planner, why_apart);
    }
  }

  // A list takes all its items in one pass, or none.
  template <class Planner>
  [[nodiscard]] verdict offer_whole(const Planner& planner) {
    constexpr int first = next_live(wired, 0);
    if constexpr (wired.nodes[first].kind != node_kind::shift) {
      return offer<first, Graph::node_count>(planner, true);
    } else {
      const auto& offsets = graph_.template stage<first>();
      if (offsets.size() > offset_batch::capacity) return verdict::declined("one launch takes up to 256 offsets");
      start_loop<first>();
      offsets_ = {offsets.data(), static_cast<int>(offsets.size())};
      return offer<next_live(wired, first + 1), Graph::node_count>(planner, true);
    }
  }

 private:
  template <int Shift>
  static constexpr int end_of_loop(int limit, bool fuses) {
    return group_from(wired, wired.nodes[Shift].loop_end, limit, fuses).end;
  }

  // This gives the start of the loop that the nodes before `end` leave unfinished, or -1.
  [[nodiscard]] int unfinished_loop(int end) const {
    return loop_ >= 0 && (!is_last_offset_ || end <= wired.nodes[loop_].loop_end) ? loop_ : -1;
  }

  template <int First, int End, class Planner>
  [[nodiscard]] verdict offer(const Planner& planner, bool must_be_whole) {
    using group = scheduled_group<tile_group<Graph, First, End, Planner::rank>>;
    return graph_engine<group, store_type>(graph_, store_, planner.device())
        .propose(planner, launcher_, offsets_, is_last_offset_, must_be_whole);
  }

  template <int First, int End, int Stages, class Planner>
  void plan_group(const Planner& planner) {
    const verdict fused = offer<First, End>(planner, false);
    if (fused.is_accepted) return;
    if constexpr (Stages > 1 || !needs_graph_kernel(wired, First))
      plan<false, First, End>(fallback_of(planner), fused.why_not);
    else refuse(graph_.nodes[First].title(), " has more fields or taps than shared memory holds");
  }

  template <int Shift>
  void start_loop() {
    constexpr node_wiring wires = wired.nodes[Shift];
    store_.held[wires.first_result] = store_.held[wired.edges[wires.first_edge].value];
    loop_ = Shift;
  }

  // One launch takes many offsets if the loop is one pass. Otherwise each offset has all the passes.
  template <bool Fuses, int Shift, int End, class Planner>
  void plan_loop(const Planner& planner, const char* why_apart) {
    constexpr int first = next_live(wired, Shift + 1);
    const auto& offsets = graph_.template stage<Shift>();
    const auto count = static_cast<int>(offsets.size());
    start_loop<Shift>();
    for (int done = 0, most = offset_batch::capacity; done < count; done += offsets_.size()) {
      const auto take = [&] {
        offsets_ = {offsets.data() + done, stencilkit::min(most, count - done)};
        is_last_offset_ = done + offsets_.size() == count;
      };
      if constexpr (Fuses && group_from(wired, first, End, true).end == End) {
        take();
        if (const verdict fused = most == 1 ? verdict::declined() : offer<first, End>(planner, true);
            fused.is_accepted) {
          store_.release_before(End, unfinished_loop(End));
          if (!is_last_offset_) store_.note_split("one launch takes up to 256 offsets");
          continue;
        }
      }
      most = 1;
      take();
      plan<Fuses, first, End>(planner, why_apart);
      store_.note_split("the stages of the loop are not one pass, so each offset has its own");
    }
    offsets_ = {};
    loop_ = -1;
  }

  template <int Value>
  [[nodiscard]] auto field_from(point corner) const {
    using pixel_type = typename Graph::template pixel_type<Value>;
    const bool follows = wired.values[Value].follows_offsets;
    return field<memory_reader_of<pixel_type>, wired.values[Value].is_shifted>{
        store_.held[Value].template reader_from<pixel_type>(corner),
        graph_.values[Value].shift + (follows ? point(offsets_[0].dx, offsets_[0].dy) : point())};
  }

  template <int First, int... Index>
  [[nodiscard]] auto scratch_for(numbers<Index...> /*results*/) {
    const auto sinks =
        list_of(store_.reserve(First + Index).template sink<typename Graph::template pixel_type<First + Index>>()...);
    if constexpr (sizeof...(Index) == 1) return sinks.first;
    else
      return zip_sink<type_at<Index, decltype(sinks)>...>{
          sinks, 0, ((needs_its_ring<outputs_type>(wired, First + Index) ? 0U : 1U << Index) | ...)};
  }

  // The part that the node reads is an image of its own, which has a halo wherever the whole goes on.
  template <int Node, bool WritesDst, class Planner>
  void plan_alone(const Planner& planner) {
    constexpr node_wiring wires = wired.nodes[Node];
    constexpr bool meets_border = wired.any_input(Node, &value_wiring::has_own_border);
    static_assert(!meets_border || !is_ruled<typename Graph::template stage_type<Node>>,
                  "stencilkit: border::ignore and border::extrapolate cannot meet a view that has its own border; give "
                  "them to the later stages with sk::with_border");
    static_assert(
        !meets_border || wires.edges == 1,
        "stencilkit: a fold, and a stage that is strided or dilated, take a view that has its own border only "
        "as their one field");
    static_assert(!wired.any_input(Node, &value_wiring::is_shifted) ||
                      !std::is_base_of_v<unbound_volume_stage, inner_stage<typename Graph::template stage_type<Node>>>,
                  "stencilkit: a built-in for volumes takes no shifted field; put sk::as<T> before it");
    const node_bounds& node = graph_.nodes[Node];
    const point corner = corner_of(node.read);
    const image_part part{node.read.width, node.read.height, seen_from(corner, node.centres_of_needed()),
                          node.read.depth};
    const auto input = input_from(corner, part, typename Graph::template node_type<Node>::inputs{});
    const moved_frame frame{{}, corner - corner_of(node.inputs) + point(0, 0, 0, launcher_.number)};
    const auto stage = stage_in_frame(graph_.template stage<Node>(), frame);

    const std::size_t before = planner.plan.passes.size();
    if constexpr (WritesDst) plan_stage<false>(planner, input, node.border, launcher_.outputs.sink(), stage);
    else
      plan_stage<false>(planner, input, node.border,
                        scratch_for<wires.first_result>(std::make_integer_sequence<int, wires.results>{}), stage);
    store_.label_passes(before, node.number, node.number);
  }

  template <int... Value>
  [[nodiscard]] auto input_from(point corner, const image_part& part, numbers<Value...> /*inputs*/) const {
    return stage_input<decltype(field_from<Value>(corner))...>{{field_from<Value>(corner)...}, part};
  }

  Graph& graph_;
  Launcher& launcher_;
  store_type store_;
  array_ref<tap> offsets_;
  bool is_last_offset_ = true;
  int loop_ = -1;
};

// This says why the graph is not one pass of the graph kernel whatever its sizes, or gives null.
template <class Wiring>
constexpr const char* why_not_one_pass(const Wiring& wired) {
  const node_group group = group_from(wired, first_computed(wired), Wiring::node_count, true);
  return group.end == Wiring::node_count ? nullptr : group.split;
}

// Unless it is one small window, its sizes or borders could make it more than one.
template <class Wiring>
constexpr bool may_be_several_passes(const Wiring& wired) {
  const int first = next_live(wired, 0);
  const node_kind kind = wired.nodes[first].kind;
  return (kind != node_kind::map && kind != node_kind::window && kind != node_kind::output) ||
         next_live(wired, first + 1) < Wiring::node_count - 1;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
