// This checks the arguments of a call on a graph, and plans it. `apply`, `iterate` and `reduce` all come here.
#pragma once

#include <stencilkit/calls/adapt.cuh>
#include <stencilkit/calls/checks.cuh>
#include <stencilkit/calls/host_probe.cuh>
#include <stencilkit/plan/graph_plan.cuh>
#include <stencilkit/plan/packer.cuh>
#include <stencilkit/runtime/run_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Sources>
struct graph_sources;
template <class... Sources>
struct graph_sources<std::tuple<Sources...>> {
  using first = std::tuple_element_t<0, std::tuple<Sources...>>;
  using pixels = list<typename Sources::as_field::value...>;
  using start = graph_of_sources<typename Sources::as_field::value...>;
  using flags = numbers<(has_own_border<Sources> ? 1 : 0) + (Sources::as_field::is_shifted ? 2 : 0)...>;
  static constexpr bool any_own_border = (has_own_border<Sources> || ...);
  static constexpr bool in_memory = (Sources::as_field::reader_type::in_memory && ...);
  static constexpr bool are_alike = ((Sources::rank == first::rank && Sources::stacks == first::stacks) && ...);
};

template <class Functor, class Sources>
using graph_on = graph_for<Functor, typename graph_sources<Sources>::start, typename graph_sources<Sources>::flags>;

// The types alone make it a graph. A chain may still be one, if several fields pass between its stages.
template <class Functor, class Sources>
inline constexpr bool names_a_graph =
    is_functor<Functor>::value && (has_graph_pieces<Functor> || graph_sources<Sources>::any_own_border);

template <class Functor, class Sources>
constexpr bool is_graph_of_chain() {
  if constexpr (!is_functor<Functor>::value) return false;
  else if constexpr (!is_chain<Functor> && std::tuple_size_v<Sources> == 1) return false;  // NOLINT(bugprone-branch-clone)
  else
    return passes_several(static_cast<as_chain<Functor>*>(nullptr),
                          static_cast<typename graph_sources<Sources>::pixels*>(nullptr));
}

// One field of dst, which gets values of this pixel type. calls/reduce.cuh has the same for reductions.
template <class Output, class Pixel, class = void>
struct graph_output_field {
  static constexpr bool is_stored = true;

  template <class First>
  static constexpr bool fits() {
    constexpr int channels = channels_of<typename Output::element>;
    if constexpr (Output::rank != First::rank) static_cast<void>(refuse_ranks<First::rank, Output::rank>{});
    else if constexpr (Output::stacks != First::stacks)
      static_assert(never<Output>, "stencilkit: src and dst need the same number of dimensions, and are both batches or neither");
    else if constexpr (std::is_const_v<typename Output::element>)
      static_assert(never<Output>, "stencilkit: dst is a view of const pixels");
    else if constexpr (Output::has_any_count || channels != channels_of<Pixel>)
      static_assert(never<Output>, "stencilkit: each field of dst needs as many channels as the graph gives it");
    else return true;
    return false;
  }

  static auto memory(const Output& own, index_t /*answers*/) { return own.memory; }

  template <stack Stack, class Packer, class Executor>
  static auto part(const Output& own, Packer& copies, const Executor& /*where*/) {
    const auto sink = into_rows(copies, sink_of(own.memory), size_of_parent(own.part));
    return stored_part<std::decay_t<decltype(sink)>>{sink};
  }
};

template <class Graph, class Outputs, std::size_t Index>
using output_field_of = graph_output_field<
    std::tuple_element_t<Index, Outputs>,
    typename Graph::template pixel_type<Graph::wired.edges[Graph::wired.nodes[Graph::node_count - 1].first_edge + Index].value>>;

template <class Graph, class First, class Outputs, std::size_t... Index>
constexpr bool outputs_fit(std::index_sequence<Index...> /*fields*/) {
  return (output_field_of<Graph, Outputs, Index>::template fits<First>() && ...);
}

template <class Graph, int... Node>
constexpr bool any_reaches_along_z(numbers<Node...> /*nodes*/) {
  return (reaches_along_z<inner_stage<typename Graph::template stage_type<Node>>> || ...);
}

// This gives the first thing that is wrong with a call's types, and no other message.
template <class Functor, class Sources, class Outputs>
constexpr bool graph_fits() {
  using sources = graph_sources<Sources>;
  if constexpr (!is_functor<Functor>::value) {
    return sources_fit<Functor, false>(static_cast<Sources*>(nullptr));
  } else if constexpr (!sources::are_alike) {
    static_assert(never<Functor>, "stencilkit: all fields need the same number of dimensions, and are all batches or none");
  } else if constexpr (!sources::in_memory || field_kinds<Sources>::any_count) {
    static_assert(never<Functor>, "stencilkit: a graph reads no texture, and needs channel counts that are known at compile time");
  } else if constexpr (names_a_graph<Functor, Sources> && field_kinds<Sources>::any_complex) {
    static_assert(never<Functor>, "stencilkit: a graph takes no complex numbers; give it their parts as two channels");
  } else if constexpr (!std::is_same_v<graph_on<Functor, Sources>, broken_graph>) {
    using graph = graph_on<Functor, Sources>;
    constexpr std::size_t results = graph::wired.nodes[graph::node_count - 1].edges;
    if constexpr (sources::first::rank != 3 && any_reaches_along_z<graph>(std::make_integer_sequence<int, graph::node_count>{}))
      static_assert(never<Functor>, "stencilkit: a functor that reaches along z needs 3-D views");
    else if constexpr (std::tuple_size_v<Outputs> == 0) return true;
    else if constexpr (results != std::tuple_size_v<Outputs>)
      static_assert(never<Functor>, "stencilkit: dst needs a field for each of the functor's results");
    else return outputs_fit<graph, typename sources::first, Outputs>(std::make_index_sequence<results>{});
  }
  return false;
}

template <class Graph, int Node, int... Input>
auto probe_node_on_host(numbers<Input...> /*inputs*/) {
  using stage = inner_stage<typename Graph::template stage_type<Node>>;
  using input = stage_input<field<memory_reader_of<typename Graph::template pixel_type<Input>>>...>;
  if constexpr (is_stage<stage> && Graph::wired.nodes[Node].kind != node_kind::combine)
    probe_stages_on_host<input>(static_cast<const chain<stage>*>(nullptr));
}
template <class Where, class Graph, int... Node>
auto probe_graph_on_host(numbers<Node...> /*nodes*/) {
  if constexpr (is_host<Where>) (probe_node_on_host<Graph, Node>(typename Graph::template node_type<Node>::inputs{}), ...);
}

// With no Outputs, it only gives the bounds.
template <class Functor, class Sources, class Outputs>
class graph_call {
  using first = typename graph_sources<Sources>::first;
  using fields = std::make_index_sequence<std::tuple_size_v<Outputs>>;

 public:
  using graph_type = graph_on<Functor, Sources>;
  static constexpr int rank = first::rank;
  static constexpr stack stacks = first::stacks;
  template <std::size_t Index>
  using output_field = output_field_of<graph_type, Outputs, Index>;

  graph_type graph;

  // It refers to all its arguments, and checks their sizes and borders.
  graph_call(const Functor& functor, const field_names& from, const Sources& sources, const field_names& to,
             const Outputs& outputs, const borders& border)
      : graph(typename graph_sources<Sources>::start{}, functor, border, rank), from_(from), to_(to), sources_(sources), outputs_(outputs) {
    each_field(sources, [&](const auto& one, std::size_t index) { this->take_source(one, index); });
    for_each_index<0, graph_type::node_count>([&](auto node) { this->check_axes<decltype(node)::value>(); });
    point dst;
    each_stored([&](const auto& one, std::size_t index) {
      require_well_formed(to_[index], one.memory);
      dst = lengths_of(one.part.asked);
    });
    graph.bounds().infer(dst);
    for_each_index<0, graph_type::node_count>([&](auto node) {
      constexpr int n = decltype(node)::value;
      this->check_borders<n>(typename graph_type::template node_type<n>::inputs{});
    });
    each_stored([&](const auto& one, std::size_t index) { this->require_size(one, index); });
  }

  [[nodiscard]] const cuboid& area() const { return graph.nodes[graph_type::node_count - 1].needed; }
  [[nodiscard]] index_t answers() const { return stacks == stack::items ? std::get<0>(sources_).part.depth : 1; }

  [[nodiscard]] auto written() const { return written(fields{}); }

  // Without `in_place`, no source may be an output.
  template <class Executor>
  void check_memory(const Executor& where, bool in_place) const {
    const auto outputs = written();
    each_field(sources_, [&](const auto& src, std::size_t index) {
      if (src.memory.empty() || area().empty()) return;
      const bool may_be_output = in_place && may_be_replaced(static_cast<int>(index));
      const footprint read(may_be_output ? crop_of(src.memory, area()) : src.memory);
      for (std::size_t i = 0; i < outputs.size(); ++i)
        if (!may_be_output || !(read == outputs[i])) require_apart(from_, index, read, to_, i, outputs[i], in_place);
      where.device.require_reachable(from_[index], src.memory.data());
    });
    each_stored([&](const auto& dst, std::size_t index) { require_own_elements(to_[index], dst.memory); });
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) require_apart(to_, j, outputs[j], to_, i, outputs[i], false);
      if (!outputs[i].empty()) where.device.require_reachable(to_[i], first_byte(outputs[i]));
    }
  }

  [[nodiscard]] bool may_be_replaced(int source) const {
    const value_bounds& own = graph.values[source];
    bool has_ring = false;
    for (const value_bounds& value : graph.values) has_ring |= !(value.ring == margins{});
    return !own.is_read_off_centre && !own.needed.empty() && !has_ring;
  }

  void describe(call_observer& observer, index_t steps = 1) const {
    describe_sources(observer, sources_, steps);
    each_output([&](auto field, const auto& one) { observer.gives(samples(field.memory(one, answers())), steps); }, fields{});
    observer.computes(cells_in(area()) * steps);
  }

  template <class Packer, class Executor>
  [[nodiscard]] auto parts(Packer& copies, const Executor& where) const {
    return parts(copies, where, fields{});
  }

  template <class Packer>
  [[nodiscard]] auto held_sources(const Packer& copies) const {
    std::array<held_image, std::tuple_size_v<Sources>> held;
    each_field(sources_, [&](const auto& one, std::size_t index) {
      const auto rows = as_rows(copies, one.reader, size_of_parent(one.part));
      held[index] = {const_cast<char*>(reinterpret_cast<const char*>(rows.data)), rows.pitch, rows.plane_pitch, one.part.whole().asked};
    });
    return held;
  }

  // `number` is the image's place in a list.
  template <class Planner, class Executor>
  void plan(const Planner& planner, const Executor& where, index_t number = 0, const char* why_apart = nullptr) {
    packer copies(planner, 0);
    image_launcher<decltype(parts(copies, where))> launcher{parts(copies, where), number, answers()};
    if (area().empty()) {
      if (answers() > 0) launcher.outputs.finish(planner, number, answers());
      return;
    }
    if (why_apart == nullptr)
      why_apart = Planner::is_cpu ? "on the CPU, each stage has a faster loop of its own" : "the caller chose a strategy or a grid";
    const auto held = held_sources(copies);
    graph_planner(graph, array_ref(held), launcher, planner.plan).template plan<fuses_graphs<Planner>>(planner, why_apart);
    copies.finish();
  }

 private:
  template <class Visit, std::size_t... Index>
  void each_output([[maybe_unused]] const Visit& visit, std::index_sequence<Index...> /*fields*/) const {
    (visit(output_field<Index>{}, std::get<Index>(outputs_)), ...);
  }
  template <class Visit>
  void each_stored(const Visit& visit) const {
    std::size_t index = 0;
    each_output([&](auto field, [[maybe_unused]] const auto& one) {
      if constexpr (decltype(field)::is_stored) visit(one, index);
      ++index;
    }, fields{});
  }

  template <std::size_t... Index>
  [[nodiscard]] auto written(std::index_sequence<Index...> /*fields*/) const {
    return std::array{footprint(output_field<Index>::memory(std::get<Index>(outputs_), answers()))...};
  }

  template <class Packer, class Executor, std::size_t... Index>
  [[nodiscard]] auto parts(Packer& copies, const Executor& where, std::index_sequence<Index...> /*fields*/) const {
    return graph_outputs<decltype(output_field<Index>::template part<stacks>(std::get<Index>(outputs_), copies, where))...>{
        {output_field<Index>::template part<stacks>(std::get<Index>(outputs_), copies, where)...}};
  }

  template <class Source>
  void take_source(const Source& one, std::size_t index) {
    const argument_name name = from_[index];
    require_well_formed(name, one.memory);
    require_shift_fits(name, one.shift, rank);
    const image_part &part = one.part, &of_first = std::get<0>(sources_).part;
    if (size_of_parent(part) == size_of_parent(of_first)) require_same_part(name, one, from_[0], of_first);

    value_bounds& own = graph.values[index];
    own = {lengths_of(part.whole().asked), {}, part.whole().asked, part.asked};
    own.shift = one.shift;
    if constexpr (has_own_border<Source>) {
      const borders& border = one.border;
      if (!(where_mode_is(border_mode::valid, border, every_side) + where_mode_is(border_mode::fixed, border, every_side) == margins{}))
        refuse("the border of ", name, " says what lies outside it, so no side may be valid or fixed; give those to the call or to a stage");
      require_constants_fit<typename Source::element>(border);
      own.own_border = &border;
      own.follows_border = false;
    }
  }

  template <int Node>
  void check_axes() const {
    using stage = typename graph_type::template stage_type<Node>;
    const node_bounds& node = graph.nodes[Node];
    if constexpr (is_stage<stage> && graph_type::wired.nodes[Node].is_live && graph_type::wired.nodes[Node].kind != node_kind::combine) {
      const stage& own = graph.template stage<Node>();
      if (rank == 1 && (reach_of(own).height() > 1 || node.factor.y > 1))
        refuse(node.title(), " works along y, but a 1-D view has no rows above or below; give its size or sigma as {x, y}");
      if constexpr (rank == 3) require_axes_for_volume(inner_of(own));
      else if (node.stride.z != 1) refuse(node.title(), " has a stride of ", node.stride.z, " along z, but src is no volume");
    } else if (rank == 1 && (node.offsets.y != 0 || node.offsets.height > 1)) {
      refuse("an offset of over_shifts moves along y, but a 1-D view has no rows above or below");
    }
  }

  template <int Node, int... Input>
  void check_borders(numbers<Input...> /*inputs*/) {
    constexpr node_wiring wires = graph_type::wired.nodes[Node];
    if constexpr (wires.is_live && wires.kind != node_kind::shift) {
      const node_bounds& node = graph.nodes[Node];
      constexpr int channels[] = {channels_of<typename graph_type::template pixel_type<Input>>...};
      using check = void (*)(const borders&);
      constexpr check checks[] = {require_constants_fit<typename graph_type::template pixel_type<Input>>...};
      for (int i = 0; i < wires.edges; ++i)
        if (const int e = wires.first_edge + i; graph.values[graph_type::wired.edges[e].value].follows_border &&
                                                !(graph.bounds().reach_of_edge(e) == margins{}))
          checks[i](node.border);

      if (where_mode_is(border_mode::fixed, node.border, node.reach) == margins{}) return;
      for_each_index<0, wires.results>([&](auto result) {
        constexpr int i = decltype(result)::value, value = graph_type::wired.nodes[Node].first_result + i;
        constexpr bool has_twin = i < int{sizeof...(Input)};
        if ((!has_twin || channels[has_twin ? i : 0] != channels_of<typename graph_type::template pixel_type<value>>) &&
            needs_its_ring<stored_fields<fields>>(graph_type::wired, value))
          refuse("border::fixed copies result ", +i, " of ", node.title(), " from its field ", +i, ", which needs as many channels");
      });
    }
  }

  template <class Indices>
  struct stored_fields;
  template <std::size_t... Index>
  struct stored_fields<std::index_sequence<Index...>> {
    static constexpr bool is_stored[graph_type::wired.nodes[graph_type::node_count - 1].edges] = {output_field<Index>::is_stored...};
  };

  template <class Output>
  void require_size(const Output& dst, std::size_t index) const {
    const point found = lengths_of(dst.part.asked), given = lengths_of(std::get<0>(sources_).part.asked), made = lengths_of(area());
    if (area().empty() ? dst.memory.empty() : found == made) return;
    const auto size = [](point lengths) { return Output::size(lengths.x, lengths.y, lengths.z); };
    for (int n = 0; n < graph_type::node_count && area().empty(); ++n)
      if (const node_bounds& node = graph.nodes[n]; node.outputs.empty() && !node.inputs.empty() && !(node.reach == margins{}))
        refuse("border::valid leaves no output: the window of ", node.title(), " does not fit in an image of ", size(lengths_of(node.inputs)));
    refuse(to_[index], " is ", size(found), ", but the functor on a ", size(given), " ", from_[0], " gives ", size(made));
  }

  field_names from_, to_;
  const Sources& sources_;
  const Outputs& outputs_;
};

template <intent Intent, class Functor, class Sources, class Outputs, class Executor>
static launch_plan run_graph(const Functor& functor, const Sources& sources, const Outputs& outputs, const char* dst_name,
                             const borders& border, const Executor& where) {
  using call_type = graph_call<Functor, Sources, Outputs>;
  call_type call(functor, {"src", std::tuple_size_v<Sources>}, sources, {dst_name, std::tuple_size_v<Outputs>}, outputs, border);
  bool writes = false;
  for (const footprint& each : call.written()) writes |= !each.empty();
  if (!writes) return {};
  call.check_memory(where, true);
  if (call_observer* const observer = observer_of<Intent>(where)) call.describe(*observer);

  call_plan plan(where.device.model());
  call.plan(planner_for<Intent, call_type::rank, call_type::stacks>(plan, where), where);
  return run_plan<Intent>(plan, where, footprints_of(sources), call.written());
}

template <intent Intent, class Functor, class Sources, class Outputs, class Where>
static auto apply_graph(const Functor& functor, const Sources& sources, const Outputs& outputs, const borders& border,
                        const Where& where, [[maybe_unused]] const char* dst_name = "dst") {
  if constexpr (graph_fits<Functor, Sources, Outputs>()) {
    using graph = graph_on<Functor, Sources>;
    probe_graph_on_host<Where, graph>(std::make_integer_sequence<int, graph::node_count>{});
    return with_executor(where, [&](const auto& on) { return run_graph<Intent>(functor, sources, outputs, dst_name, border, on); });
  } else {
    return launch_plan{};
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
