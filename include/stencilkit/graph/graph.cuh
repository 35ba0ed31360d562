// A graph's type lists its nodes and the pixels of its values. An object of it has the stages and the bounds of a call.
#pragma once

#include <stencilkit/core/by_slices.cuh>
#include <stencilkit/core/remapped.cuh>
#include <stencilkit/graph/bounds.cuh>
#include <stencilkit/graph/lower.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Calls step(index) for each from First to before End, as a constant.
STENCILKIT_NO_EXEC_CHECK
template <int First, class Step, int... Offset>
STENCILKIT_INLINE void for_each_of([[maybe_unused]] const Step& step, numbers<Offset...> /*offsets*/) {
  (step(std::integral_constant<int, First + Offset>{}), ...);
}
template <int First, int End, class Step>
STENCILKIT_INLINE void for_each_index(const Step& step) {
  for_each_of<First>(step, std::make_integer_sequence<int, End - First>{});
}

// The compiler spells the type after "T = ". An error shows it without namespaces or template arguments.
template <class T>
[[gnu::cold]] std::string name_of_type() {
  std::string name = __PRETTY_FUNCTION__;
  name.erase(0, name.find("T = ") + 4);
  name.erase(name.find_first_of("<;]"));
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

template <class Stage>
struct named_type {
  using type = inner_stage<Stage>;
};
template <class Functor, class Frame>
struct named_type<remapped<Functor, Frame>> : named_type<Functor> {};
template <class Function>
struct named_type<mapping<Function>> {
  using type = Function;
};

struct graph_output {};

// Flags has the source_flags of each source.
template <class Flags, class Values, class... Nodes>
class graph;

template <int... Flags, class... Values, class... Nodes>
class graph<numbers<Flags...>, list<Values...>, Nodes...> {
  static constexpr auto connected() {
    wiring<sizeof...(Nodes), sizeof...(Values), (Nodes::wired.edges + ...)> all{
        {Nodes::wired...}, {value_wiring{(Flags & source_has_border) != 0, (Flags & source_is_shifted) != 0}...}, {}};
    edge* next = all.edges;
    (Nodes::write_edges(next), ...);
    all.connect();
    return all;
  }

 public:
  static constexpr int source_count = sizeof...(Flags), node_count = sizeof...(Nodes), value_count = sizeof...(Values);
  static constexpr auto wired = connected();
  static constexpr int pixel_bytes[] = {int{sizeof(Values)}...}, scalar_bytes[] = {int{sizeof(scalar_of<Values>)}...};

  template <int Value>
  using pixel_type = std::tuple_element_t<Value, std::tuple<Values...>>;
  template <int Node>
  using node_type = std::tuple_element_t<Node, std::tuple<Nodes...>>;
  template <int Node>
  using stage_type = typename node_type<Node>::stage;

  value_bounds values[value_count];
  node_bounds nodes[node_count];

  // It refers to the functor and the border. `start` is the graph of the sources alone.
  template <class Start, class Functor>
  graph(Start start, const Functor& functor, const borders& border, int rank) : rank_(rank) {
    node_records records{records_};
    lower(start, functor, &border, records);
    *records.next = {nullptr, &border, 0};
    for_each_index<0, node_count>([&](auto node) { this->describe<node>(); });
  }
  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;
  ~graph() = default;

  [[nodiscard]] graph_bounds bounds() { return {wired.ref(), rank_, values, nodes, reaches_}; }

  template <int Node>
  [[nodiscard]] const stage_type<Node>& stage() const {
    return *static_cast<const stage_type<Node>*>(records_[Node].stage);
  }

 private:
  template <int Node>
  void describe() {
    using own = stage_type<Node>;
    using up = factor_of<own>;
    constexpr node_wiring wires = wired.nodes[Node];
    node_bounds& node = nodes[Node];
    node = {name_of_type<typename named_type<own>::type>,
            records_[Node].number,
            records_[Node].border,
            {},
            {up::x, up::y, up::z},
            mirrors_outputs<own>};
    if constexpr (wires.kind == node_kind::shift) {
      cuboid all;
      for (const tap& offset : stage<Node>()) all = hull(all, {offset.dx, offset.dy, 1, 1});
      node.offsets = all.face();
    } else if constexpr (wires.is_live && wires.kind != node_kind::combine && wires.kind != node_kind::output) {
      node.stride = strides_of(stage<Node>());
      for (int field = 0; field < wires.edges; ++field)
        reaches_[wires.first_edge + field] = reach_in_field(stage<Node>(), static_cast<std::size_t>(field));
    }
  }

  int rank_;
  node_record records_[node_count];
  margins reaches_[decltype(wired)::edge_count];
};

template <class Sources, class Values, int... Field, class... Nodes>
graph<Sources, Values, Nodes..., node<node_kind::output, graph_output, Values::size, 0, Field...>>* with_output(
    partial_graph<Sources, Values, numbers<Field...>, Nodes...>);
broken_graph* with_output(broken_graph);

// It is broken_graph if the pieces do not fit.
template <class Functor, class Start>
using graph_for = std::remove_pointer_t<decltype(with_output(
    lower(Start{}, std::declval<const Functor&>(), nullptr, std::declval<node_records&>())))>;

}  // namespace detail
STENCILKIT_END_NAMESPACE
