// Which node of a graph reads which value. The compiler works this out, and the planner and the kernels consult it.
//
// Values are numbered from the sources on, and a node reads only values that come before its own.
#pragma once

#include <stencilkit/core/array_ref.cuh>
#include <stencilkit/core/reach.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

enum class node_kind : unsigned char {
  map,
  window,   // it is small and flat, so it can read a tile
  fold,     // it reads one field
  direct,   // a window that reads memory: it changes the resolution, or reaches along z
  alone,    // only the engines for single stages run it
  shift,    // it starts a loop over offsets, and its result is its input at each
  combine,  // it ends that loop
  output    // the last node gives its inputs to dst
};

struct edge {
  int value;
  bool reads_centre;  // and no neighbour
};

struct node_wiring {
  node_kind kind;
  int first_result, results;
  int edges;
  bool upsamples, strides;
  bool may_be_direct;
  int first_edge = 0;
  int loop_start = -1, loop_end = -1;  // the shift and the combine that it lies between
  bool is_live = false;                // dst depends on it

  [[nodiscard]] constexpr int end_edge() const { return first_edge + edges; }
};

struct value_wiring {
  bool has_own_border = false;  // a view's border lies round it, or round the input of the maps that made it
  bool is_shifted = false;
  bool follows_offsets = false;
  int maker = -1, last_reader = -1;
};

// The same for code that is no template.
struct wiring_ref {
  array_ref<node_wiring> nodes;
  array_ref<value_wiring> values;
  const edge* edges;

  [[nodiscard]] array_ref<edge> edges_of(int node) const { return {edges + nodes[node].first_edge, nodes[node].edges}; }
};

template <int Nodes, int Values, int Edges>
struct wiring {
  static constexpr int node_count = Nodes, value_count = Values, edge_count = Edges;
  node_wiring nodes[Nodes];
  value_wiring values[Values];
  edge edges[Edges];

  [[nodiscard]] wiring_ref ref() const { return {{nodes, Nodes}, {values, Values}, edges}; }

  [[nodiscard]] constexpr bool any_input(int node, bool value_wiring::* flag) const {
    for (int e = nodes[node].first_edge; e < nodes[node].end_edge(); ++e)
      if (values[edges[e].value].*flag) return true;
    return false;
  }

  // This fills in what follows from the nodes, the edges and the sources.
  constexpr void connect() {
    for (int n = 0, next_edge = 0, loop = -1; n < Nodes; next_edge += nodes[n++].edges) {
      node_wiring& node = nodes[n];
      node.first_edge = next_edge;
      const bool shifts = node.kind == node_kind::shift;
      const bool meets_border = any_input(n, &value_wiring::has_own_border);
      const bool keeps_border = meets_border && (shifts || (node.kind == node_kind::map && comes_first(n)));
      // The engines for single stages have one border for all fields.
      if (meets_border && node.kind == node_kind::alone && node.edges > 1 && node.may_be_direct)
        node.kind = node_kind::direct;
      for (int i = 0; i < node.results; ++i) values[node.first_result + i] = {keeps_border, shifts, shifts, n};
      if (shifts) loop = n;
      if (node.kind == node_kind::combine)
        for (int inside = loop; inside <= n; ++inside) {
          nodes[inside].loop_start = loop;
          nodes[inside].loop_end = n;
        }
    }
    nodes[Nodes - 1].is_live = true;
    for (int n = Nodes - 1; n >= 0; --n)
      if (nodes[n].is_live) keep_inputs_of(n);
  }

 private:
  [[nodiscard]] constexpr bool comes_first(int n) const {
    for (int e = nodes[n].first_edge; e < nodes[n].end_edge(); ++e)
      if (const value_wiring& input = values[edges[e].value];
          input.maker >= 0 && !input.has_own_border && !input.is_shifted)
        return false;
    return true;
  }

  constexpr void keep_inputs_of(int n) {
    const node_wiring& node = nodes[n];
    if (node.loop_start >= 0) nodes[node.loop_start].is_live = true;
    for (int e = node.first_edge; e < node.end_edge(); ++e) {
      value_wiring& value = values[edges[e].value];
      // A loop reads what was made before it once for each offset.
      const int reader = value.maker < node.loop_start ? node.loop_end : n;
      value.last_reader = greatest(value.last_reader, reader);
      if (value.maker >= 0) nodes[value.maker].is_live = true;
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
