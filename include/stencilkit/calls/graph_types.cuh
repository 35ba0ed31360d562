// These say whether a call is on a graph, and check its types.
#pragma once

#include <stencilkit/calls/adapt.cuh>
#include <stencilkit/calls/host_probe.cuh>
#include <stencilkit/plan/graph_launchers.cuh>
#include <stencilkit/plan/packer.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Sources>
struct graph_sources;
template <class... Sources>
struct graph_sources<std::tuple<Sources...>> {
  using first = std::tuple_element_t<0, std::tuple<Sources...>>;
  using pixels = list<typename Sources::as_field::value...>;
  using flags = numbers<(has_own_border<Sources> ? source_has_border : 0) +
                        (Sources::as_field::is_shifted ? source_is_shifted : 0)...>;
  using start = partial_graph<flags, pixels, places_of<Sources...>>;
  static constexpr bool any_own_border = (has_own_border<Sources> || ...);
  static constexpr bool any_list = ((list_kind_of<Sources> != list_kind::none) || ...);
  static constexpr bool in_memory = (Sources::as_field::reader_type::in_memory && ...);
  static constexpr bool are_alike = ((Sources::rank == first::rank && Sources::stacks == first::stacks) && ...);
};

template <class Functor, class Sources>
using graph_on = graph_for<Functor, typename graph_sources<Sources>::start>;

// The types alone make it a graph. A chain may still be one, if several fields pass between its stages.
template <class Functor, class Sources>
inline constexpr bool names_a_graph =
    is_functor<Functor>::value &&
    (has_graph_pieces<Functor> || graph_sources<Sources>::any_own_border || graph_sources<Sources>::any_list);

// A chain's types are known only once it has been adapted to complex numbers, if it must be.
template <class Functor, class Sources, bool MustAdapt, class Given = list<>>
constexpr bool runs_as_graph() {
  if constexpr (names_a_graph<Functor, Sources> || MustAdapt || !is_functor<Functor>::value ||
                (!is_chain<Functor> && std::tuple_size_v<Sources> == 1))
    return names_a_graph<Functor, Sources>;
  else
    return passes_several<Given>(static_cast<as_chain<Functor>*>(nullptr),
                                 static_cast<typename graph_sources<Sources>::pixels*>(nullptr));
}

// One field of dst, which gets values of this pixel type. calls/reductions.cuh has the same for reductions.
template <class Output, class Pixel, class = void>
struct graph_output_field {
  static constexpr bool is_stored = true;

  template <class First>
  static constexpr bool fits() {
    constexpr int channels = channels_of<typename Output::element>;
    if constexpr (Output::rank != First::rank) static_cast<void>(refuse_ranks<First::rank, Output::rank>{});
    else if constexpr (Output::stacks != First::stacks)
      static_assert(never<Output>,
                    "stencilkit: src and dst need the same number of dimensions, and are both batches or neither");
    else if constexpr (std::is_const_v<typename Output::element>)
      static_assert(never<Output>, "stencilkit: dst is a view of const pixels");
    else if constexpr (Output::has_any_count || channels != channels_of<Pixel>)
      static_assert(never<Output>, "stencilkit: each field of dst needs as many channels as the graph gives it");
    else return true;
    return false;
  }

  static auto memory(const Output& own, index_t /*answers*/, index_t /*first*/) { return own.memory; }

  template <stack Stack, class Packer, class Executor>
  static auto part(const Output& own, Packer& copies, const Executor& /*where*/) {
    const auto sink = into_rows(copies, sink_of(own.memory), size_of_parent(own.part));
    return stored_part<std::decay_t<decltype(sink)>>{sink};
  }
};

template <class Graph, class Outputs, std::size_t Index>
using output_field_of =
    graph_output_field<std::tuple_element_t<Index, Outputs>,
                       typename Graph::template pixel_type<
                           Graph::wired.edges[Graph::wired.nodes[Graph::node_count - 1].first_edge + Index].value>>;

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
    static_assert(never<Functor>,
                  "stencilkit: all fields need the same number of dimensions, and are all batches or none");
  } else if constexpr (!sources::in_memory || field_kinds<Sources>::any_count) {
    static_assert(never<Functor>,
                  "stencilkit: a graph reads no texture, and needs channel counts that are known at compile time");
  } else if constexpr (names_a_graph<Functor, Sources> && field_kinds<Sources>::any_complex) {
    static_assert(never<Functor>, "stencilkit: a graph takes no complex numbers; give it their parts as two channels");
  } else if constexpr (!std::is_same_v<graph_on<Functor, Sources>, broken_graph>) {
    using graph = graph_on<Functor, Sources>;
    constexpr std::size_t results = graph::wired.nodes[graph::node_count - 1].edges;
    if constexpr (sources::first::rank != 3 &&
                  any_reaches_along_z<graph>(std::make_integer_sequence<int, graph::node_count>{}))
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
template <class Graph, int... Node>
auto probe_nodes_on_host(numbers<Node...> /*nodes*/) {
  (probe_node_on_host<Graph, Node>(typename Graph::template node_type<Node>::inputs{}), ...);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
