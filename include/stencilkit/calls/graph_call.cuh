// This checks the arguments of a call on a graph, and plans it.
#pragma once

#include <stencilkit/calls/checks.cuh>
#include <stencilkit/calls/graph_types.cuh>
#include <stencilkit/engines/cells/reducing_engine.cuh>
#include <stencilkit/plan/graph_plan.cuh>
#include <stencilkit/runtime/run_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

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

  // It refers to all its arguments, and checks their sizes and borders. `number` is the image's place in a list.
  graph_call(const Functor& functor, const field_names& from, const Sources& sources, const field_names& to,
             const Outputs& outputs, const borders& border, index_t number = 0)
      : graph(typename graph_sources<Sources>::start{}, functor, border, rank),
        functor_(functor),
        border_(border),
        from_(from),
        to_(to),
        sources_(sources),
        outputs_(outputs),
        number_(number) {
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
  [[nodiscard]] bool resamples() { return graph.bounds().resamples(); }
  [[nodiscard]] index_t answers() const { return stacks == stack::items ? std::get<0>(sources_).part.depth : 1; }

  [[nodiscard]] auto read() const { return footprints_of(sources_); }
  [[nodiscard]] auto written() const { return written(fields{}); }
  [[nodiscard]] bool writes() const {
    bool any = false;
    for (const footprint& each : written()) any |= !each.empty();
    return any;
  }

  // Without `in_place`, no source may be an output.
  template <class Executor>
  void check_memory(const Executor& where, bool in_place) const {
    const auto outputs = written();
    each_field(sources_, [&](const auto& src, std::size_t index) {
      if (src.memory.empty() || graph.values[index].needed.empty()) return;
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
    for (const node_bounds& node : graph.nodes) has_ring |= node.has_ring();
    return !own.is_read_off_centre && (own.needed.empty() || !has_ring);
  }

  template <class Describe>
  void each_item(const Describe& describe) const {
    describe(*this);
  }
  void describe_reads(call_observer& observer, index_t steps) const {
    describe_sources(observer, sources_, steps);
    observer.computes(cells_in(area()) * steps);
  }
  template <class Visit>
  void each_written(const Visit& visit) const {
    each_output([&](auto field, const auto& one) { visit(samples(field.memory(one, answers(), number_))); }, fields{});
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
      held[index] = {const_cast<char*>(reinterpret_cast<const char*>(rows.data)), rows.pitch, rows.plane_pitch,
                     one.part.whole().asked};
    });
    return held;
  }

  template <class Planner, class Executor>
  void plan(const Planner& planner, const Executor& where, const char* why_apart = nullptr) {
    packer copies(planner, 0);
    image_launcher<decltype(parts(copies, where))> launcher{parts(copies, where), number_, answers()};
    if (area().empty()) {
      if (answers() > 0) launcher.outputs.finish(planner, number_, answers());
      return;
    }
    if constexpr (is_one_window && fuses_graphs<Planner> && !decltype(launcher.outputs)::are_stored)
      if (why_apart == nullptr && number_ == 0 &&
          reducing_cell_engine::propose(planner, stage_input_of(sources_), border_, functor_, launcher.outputs)
              .is_accepted)
        return copies.finish();
    if (why_apart == nullptr) why_apart = Planner::is_cpu ? loops_on_cpu : "the caller chose a strategy or a grid";
    [[maybe_unused]] const auto held = held_sources(copies);
    if constexpr (Planner::forced == strategy_kind::pipeline)
      refuse("strategy::pipeline cannot serve: it is for a chain on one image or batch");
    else
      graph_planner(graph, array_ref(held), launcher, planner.plan)
          .template plan<fuses_graphs<Planner>>(planner, why_apart);
    copies.finish();
  }

 private:
  // Only its reductions make such a call a graph.
  template <class... Fields>
  static constexpr bool is_window_on(const std::tuple<Fields...>* /*sources*/) {
    if constexpr (!has_reach<Functor> || stride_of<Functor> != 1 || is_window_pair<Functor> ||
                  names_a_graph<Functor, Sources>)
      return false;
    else
      return graph_type::node_count == 2 && stacks != stack::items && !has_quick_form<Functor> &&
             ((!Fields::as_field::is_shifted && declared_channels<typename Fields::as_field::reader_type> == 0) && ...);
  }
  static constexpr bool is_one_window = is_window_on(static_cast<const Sources*>(nullptr));

  template <class Visit, std::size_t... Index>
  void each_output([[maybe_unused]] const Visit& visit, std::index_sequence<Index...> /*fields*/) const {
    (visit(output_field<Index>{}, std::get<Index>(outputs_)), ...);
  }
  template <class Visit>
  void each_stored(const Visit& visit) const {
    std::size_t index = 0;
    each_output(
        [&](auto field, [[maybe_unused]] const auto& one) {
          if constexpr (decltype(field)::is_stored) visit(one, index);
          ++index;
        },
        fields{});
  }

  template <std::size_t... Index>
  [[nodiscard]] auto written(std::index_sequence<Index...> /*fields*/) const {
    return std::array{footprint(output_field<Index>::memory(std::get<Index>(outputs_), answers(), number_))...};
  }

  template <class Packer, class Executor, std::size_t... Index>
  [[nodiscard]] auto parts(Packer& copies, const Executor& where, std::index_sequence<Index...> /*fields*/) const {
    return graph_outputs<decltype(output_field<Index>::template part<stacks>(std::get<Index>(outputs_), copies,
                                                                             where))...>{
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
      require_outside_only(name, border);
      require_constants_fit<typename Source::element>(border);
      own.own_border = &border;
      own.follows_border = false;
    }
  }

  template <int Node>
  void check_axes() const {
    using stage = typename graph_type::template stage_type<Node>;
    const node_bounds& node = graph.nodes[Node];
    if constexpr (is_stage<stage> && graph_type::wired.nodes[Node].is_live &&
                  graph_type::wired.nodes[Node].kind != node_kind::combine) {
      const stage& own = graph.template stage<Node>();
      if (rank == 1 && (reach_of(own).height() > 1 || node.factor.y > 1))
        refuse(node.title(),
               " works along y, but a 1-D view has no rows above or below; give its size or sigma as {x, y}");
      if constexpr (rank == 3) require_axes_for_volume(inner_of(own));
      else if (node.stride.z != 1)
        refuse(node.title(), " has a stride of ", node.stride.z, " along z, but src is no volume");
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

      if (!node.has_ring()) return;
      for_each_index<0, wires.results>([&](auto result) {
        constexpr int i = decltype(result)::value, value = graph_type::wired.nodes[Node].first_result + i;
        constexpr bool has_twin = i < int{sizeof...(Input)};
        if ((!has_twin || channels[has_twin ? i : 0] != channels_of<typename graph_type::template pixel_type<value>>) &&
            needs_its_ring<stored_fields<fields>>(graph_type::wired, value))
          refuse("border::fixed copies result ", +i, " of ", node.title(), " from its field ", +i,
                 ", which needs as many channels");
      });
    }
  }

  template <class Indices>
  struct stored_fields;
  template <std::size_t... Index>
  struct stored_fields<std::index_sequence<Index...>> {
    static constexpr bool is_stored[graph_type::wired.nodes[graph_type::node_count - 1].edges] = {
        output_field<Index>::is_stored...};
  };

  template <class Output>
  void require_size(const Output& dst, std::size_t index) const {
    const point found = lengths_of(dst.part.asked), given = lengths_of(std::get<0>(sources_).part.asked),
                made = lengths_of(area());
    if (area().empty() ? dst.memory.empty() : found == made) return;
    const auto size = [](point lengths) { return Output::size(lengths.x, lengths.y, lengths.z); };
    for (int n = 0; n < graph_type::node_count && area().empty(); ++n)
      if (const node_bounds& node = graph.nodes[n];
          node.outputs.empty() && !node.inputs.empty() && !(node.reach == margins{}))
        refuse("border::valid leaves no output: the window of ", node.title(), " does not fit in an image of ",
               size(lengths_of(node.inputs)));
    refuse(to_[index], " is ", size(found), ", but the functor on a ", size(given), " ", from_[0], " gives ",
           size(made));
  }

  const Functor& functor_;
  const borders& border_;
  field_names from_, to_;
  const Sources& sources_;
  const Outputs& outputs_;
  index_t number_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
