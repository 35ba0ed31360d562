// The compiler sorts a group of nodes into levels. A barrier comes only between two of those.
//
//     level 0    maps of the group's inputs, and windows that read memory
//     level k    what reads the neighbours of a value of level k - 1, and the maps that follow it
//
// A value reaches the nodes of its own level in registers, and those of later levels through a buffer in shared memory.
#pragma once

#include <stencilkit/engines/graph/row_steps.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

enum class route : unsigned char { none, registers, buffer, memory };

// What the schedule needs to know of a node's types.
struct node_traits {
  int taps = 0;           // that are unrolled for each cell
  int held_bytes = 0;     // of a column's sums
  int between_bytes = 0;  // of the rows' results, if it has two steps
  int row_run = 1, rows_read_ahead = 0, factor_y = 1;
  bool has_column_fold = false, is_dense = false;
  bool has_row_positions = false;  // the rows of a user's separable window have them, beyond the image too
};

template <int Nodes, int Values, int Edges>
struct tile_schedule {
  int first, end;
  node_traits traits[Nodes];
  int level_of[Nodes] = {};
  route routes[Edges] = {};
  int level_loading[Edges] = {};  // -1 unless the edge's centres come from memory
  bool loads_first[Edges] = {};   // no edge before it loads the same value
  bool is_buffered[Values] = {}, leaves[Values] = {};
  int runs[Nodes + 1] = {};
  bool has_rows[Nodes + 1] = {};
  int levels = 1, columns = 0, resident_blocks = 0, least_width = 1, row_alignment = 1;
  int combine = -1;  // the node, if it has one
  bool has_output = false;

  [[nodiscard]] constexpr bool makes(const value_wiring& value) const { return value.maker >= first; }

  // A loop reads its inputs again for each offset, which costs fewer instructions from a buffer.
  template <class Wiring>
  [[nodiscard]] constexpr bool fills_buffer(const Wiring& wired, int n, int e) const {
    const node_wiring& node = wired.nodes[n];
    return node.kind != node_kind::direct &&
           (!wired.edges[e].reads_centre || (node.loop_end > n && node.loop_end < end));
  }

  constexpr void sort(const wiring<Nodes, Values, Edges>& wired) {
    for (int n = first; n < end; ++n) {
      const node_wiring& node = wired.nodes[n];
      if (!node.is_live) continue;
      for (int e = node.first_edge; e < node.end_edge(); ++e) {
        const value_wiring& input = wired.values[wired.edges[e].value];
        const bool needs_barrier = makes(input) ? !wired.edges[e].reads_centre : fills_buffer(wired, n, e);
        level_of[n] = greatest(level_of[n], (makes(input) ? level_of[input.maker] : 0) + (needs_barrier ? 1 : 0));
      }
      levels = greatest(levels, level_of[n] + 1);
      if (node.kind == node_kind::combine) combine = n;
      has_output = node.kind == node_kind::output;
      if (n == combine || has_output) level_of[n] = levels - 1;
      for (int v = node.first_result; v < node.first_result + node.results; ++v)
        leaves[v] = wired.values[v].last_reader >= end;
    }
  }

  // Every edge that needs a buffer gets one first. An edge that reads the same input's centres may then use it too.
  constexpr void find_routes(const wiring<Nodes, Values, Edges>& wired) {
    bool is_loaded[Values] = {};
    for (int& level : level_loading) level = -1;
    for (const bool is_final : {false, true})
      for (int n = first; n < end; ++n)
        for (int e = wired.nodes[n].first_edge; e < wired.nodes[n].end_edge() && wired.nodes[n].is_live; ++e) {
          const int v = wired.edges[e].value;
          routes[e] = route_of(wired, n, e);
          is_buffered[v] |= routes[e] == route::buffer;
          if (!is_final || routes[e] != route::memory || wired.nodes[n].kind == node_kind::direct) continue;
          level_loading[e] = level_of[n];
          loads_first[e] = !is_loaded[v];
          is_loaded[v] = true;
        }
  }

  constexpr void choose_shapes(const wiring<Nodes, Values, Edges>& wired, const int* pixel_bytes, int rank) {
    int buffer_bytes = 0, most_taps = 0, most_bytes = 0;
    for (int v = 0; v < Values; ++v) buffer_bytes += is_buffered[v] ? pixel_bytes[v] : 0;
    for (int level = 0; level < levels; ++level) {
      int bytes = 0, taps = 0;
      bool has_fold = false;
      for (int n = first; n < end; ++n) {
        if (!wired.nodes[n].is_live || level_of[n] != level) continue;
        const node_traits& own = traits[n];
        bytes += bytes_held(wired, pixel_bytes, n);
        taps += own.taps;
        has_fold |= own.has_column_fold;
        has_rows[level] |= own.between_bytes != 0;
        buffer_bytes += own.between_bytes;
        least_width = greatest(least_width, own.row_run);
        row_alignment *= own.factor_y / common_divisor(row_alignment, own.factor_y);
      }
      most_taps = greatest(most_taps, taps);
      most_bytes = greatest(most_bytes, bytes);
      runs[level] = rank == 1 ? 1 : graph_tuning::column_run(bytes, taps, has_fold);
    }
    columns = graph_tuning::columns(rank, buffer_bytes, combine >= 0);
    resident_blocks =
        graph_tuning::resident_blocks(buffer_bytes, most_bytes, most_taps, combine >= 0 || row_alignment > 1);
    // A loop's tile has one run for each thread, and must hold a run of any other level.
    if (combine >= 0 && rank > 1)
      runs[levels - 1] = greatest(runs[levels - 1], graph_tuning::longest_run * columns / graph_tuning::threads);
    runs[0] = greatest(runs[0] / row_alignment, 1) * row_alignment;
  }

 private:
  [[nodiscard]] constexpr route route_of(const wiring<Nodes, Values, Edges>& wired, int n, int e) const {
    const value_wiring& input = wired.values[wired.edges[e].value];
    if (makes(input)) return level_of[input.maker] == level_of[n] ? route::registers : route::buffer;
    const bool shares_buffer = is_buffered[wired.edges[e].value] && level_of[n] > 0 && !input.is_shifted;
    return fills_buffer(wired, n, e) || shares_buffer ? route::buffer : route::memory;
  }

  // A thread holds this much of a node for each cell. A map's results mostly take the registers of its inputs.
  [[nodiscard]] constexpr int bytes_held(const wiring<Nodes, Values, Edges>& wired, const int* pixel_bytes,
                                         int n) const {
    const node_wiring& node = wired.nodes[n];
    int made = 0, loaded = 0;
    for (int i = 0; i < node.results; ++i) made += pixel_bytes[node.first_result + i];
    for (int e = node.first_edge; e < node.end_edge(); ++e)
      if (routes[e] == route::memory) loaded += greatest(pixel_bytes[wired.edges[e].value], word_bytes);
    return loaded +
           (node.kind == node_kind::map && !is_buffered[node.first_result] ? 0 : greatest(made, traits[n].held_bytes));
  }
};

struct no_stage {};

// This gives a node's stage as the kernel runs it.
template <class Graph, int Node, int Rank, class Tables, int... Input>
auto bind_node([[maybe_unused]] const Graph& all, [[maybe_unused]] const Tables& tables, numbers<Input...> /*inputs*/) {
  using stage = typename Graph::template stage_type<Node>;
  using first = typename Graph::template pixel_type<number_at<0>(numbers<Input...>{})>;
  constexpr node_wiring wires = Graph::wired.nodes[Node];
  if constexpr (!wires.is_live || wires.kind == node_kind::output) {
    return no_stage{};
  } else if constexpr (wires.kind == node_kind::combine) {
    return bound_combine<stage, typename Graph::template pixel_type<Input>...>{all.template stage<Node>()};
  } else if constexpr (wires.kind == node_kind::fold) {
    return steps_of_fold<Rank>(detail::bind<scalar_of<first>, channels_of<first>>(all.template stage<Node>(), tables));
  } else {
    tables.template require_runnable<window_call<stage, typename Graph::template pixel_type<Input>...>>();
    if constexpr (wires.kind == node_kind::window && is_window_pair<stage> &&
                  !Graph::wired.edges[wires.first_edge].reads_centre)
      return steps_of_pair<first>(all.template stage<Node>());
    else return all.template stage<Node>();
  }
}

template <class Graph, int Node, int Rank>
using bound_node = decltype(bind_node<Graph, Node, Rank>(std::declval<const Graph&>(), no_tables{},
                                                         typename Graph::template node_type<Node>::inputs{}));

template <class Graph, int Node, int Rank>
constexpr node_traits traits_of_node() {
  using bound = bound_node<Graph, Node, Rank>;
  using stage = typename Graph::template stage_type<Node>;
  node_traits traits;
  if constexpr (has_two_steps<bound>) {
    using columns = decltype(bound::columns);
    if constexpr (has_reach<stage> && !has_quick_form<stage>) traits.taps = stage::reach::height;
    traits.held_bytes = columns::bytes;
    traits.between_bytes = sizeof(typename bound::between);
    traits.row_run = graph_tuning::row_run(Rank, decltype(bound::rows)::bytes);
    traits.rows_read_ahead = columns::rows_read_ahead;
    traits.has_column_fold = columns::is_fold;
    traits.is_dense = bound::is_dense;
    traits.has_row_positions = has_reach<stage> && !has_quick_form<stage>;
  } else if constexpr (has_reach<bound>) {
    using reach = typename bound::reach;
    traits.taps = is_mapping<bound> ? 0 : stencilkit::min(reach::width * reach::height, 81) + reach::depth - 1;
    traits.factor_y = factor_of<bound>::y;
  }
  return traits;
}

// The nodes from First to before End run in one kernel.
template <class Graph, int First, int End, int Rank>
struct tile_group {
  using graph_type = Graph;
  static constexpr int first = First, end = End, rank = Rank, edge_count = decltype(Graph::wired)::edge_count;

  static constexpr auto scheduled() {
    tile_schedule<Graph::node_count, Graph::value_count, edge_count> made{First, End, {}};
    fill_traits(made.traits, std::make_integer_sequence<int, End - First>{});
    made.sort(Graph::wired);
    made.find_routes(Graph::wired);
    made.choose_shapes(Graph::wired, Graph::pixel_bytes, Rank);
    return made;
  }

 private:
  template <int... Offset>
  static constexpr void fill_traits(node_traits* traits, numbers<Offset...> /*nodes*/) {
    ((traits[First + Offset] = traits_of_node<Graph, First + Offset, Rank>()), ...);
  }
};

// Device code reads the schedule and the wiring only in constant expressions, through this.
template <class Group>
struct scheduled_group : Group {
  using graph_type = typename Group::graph_type;
  static constexpr auto schedule = Group::scheduled();
  static constexpr auto wired = graph_type::wired;

  template <int Value>
  using pixel_type = typename graph_type::template pixel_type<Value>;
  template <int Edge>
  using pixel_on = pixel_type<wired.edges[Edge].value>;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
