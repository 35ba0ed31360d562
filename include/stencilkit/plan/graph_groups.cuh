// The compiler groups a graph's nodes once, greedily and in order. At run time a group is fused, or runs node by node.
#pragma once

#include <stencilkit/graph/wiring.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Only the graph kernel can run such a node.
template <class Wiring>
constexpr bool needs_graph_kernel(const Wiring& wired, int n) {
  const node_wiring& node = wired.nodes[n];
  return node.kind == node_kind::combine || node.kind == node_kind::output || node.upsamples ||
         (node.kind != node_kind::alone && wired.any_input(n, &value_wiring::has_own_border) &&
          (node.kind == node_kind::map || node.edges > 1));
}

template <class Wiring>
constexpr int next_live(const Wiring& wired, int n) {
  while (n < Wiring::node_count && !wired.nodes[n].is_live) ++n;
  return n;
}

// A loop that starts the graph computes nothing itself.
template <class Wiring>
constexpr int first_computed(const Wiring& wired) {
  const int first = next_live(wired, 0);
  return wired.nodes[first].kind == node_kind::shift ? next_live(wired, first + 1) : first;
}

// This says why node `n` cannot join the group that starts at `first`, or gives null. Node `last` ends that so far.
template <class Wiring>
constexpr const char* why_not_joined(const Wiring& wired, int first, int last, int n) {
  const node_wiring &node = wired.nodes[n], &before = wired.nodes[last];
  if (node.kind == node_kind::shift) return "the loop over the offsets starts";
  if (before.kind == node_kind::combine && node.kind != node_kind::output) return "the loop over the offsets ends";
  if (node.kind == node_kind::alone || before.kind == node_kind::alone)
    return "no tile fuses a stage that is this wide, or has a run-time stride, gaps or a rule at its edges";
  if (node.strides) return "a stride changes the resolution";
  for (int e = node.first_edge; e < node.end_edge() && node.kind == node_kind::direct; ++e)
    if (wired.values[wired.edges[e].value].maker >= first)
      return node.upsamples ? "a window that upsamples reads memory" : "a window that reaches along z reads memory";
  return nullptr;
}

struct node_group {
  int end;
  int stages;         // its live nodes, without the output
  const char* split;  // why it ends there
};

// Unless it `fuses`, a group is one node, and takes the output only if the graph kernel runs it anyway.
template <class Wiring>
constexpr node_group group_from(const Wiring& wired, int first, int limit, bool fuses) {
  node_group group{first + 1, wired.nodes[first].kind == node_kind::output ? 0 : 1, nullptr};
  for (int n = next_live(wired, first + 1); n < limit; n = next_live(wired, n + 1)) {
    const bool is_output = wired.nodes[n].kind == node_kind::output;
    group.split = why_not_joined(wired, first, group.end - 1, n);
    if (group.split != nullptr || !(fuses || (is_output && needs_graph_kernel(wired, first)))) break;
    group.end = n + 1;
    group.stages += is_output ? 0 : 1;
  }
  return group;
}

// Whether dst gets just the results of node `n`, which is the last.
template <class Wiring>
constexpr bool gives_all_outputs(const Wiring& wired, int n) {
  const node_wiring &node = wired.nodes[n], &output = wired.nodes[Wiring::node_count - 1];
  bool same = next_live(wired, n + 1) == Wiring::node_count - 1 && node.results == output.edges;
  for (int i = 0; same && i < node.results; ++i)
    same = wired.edges[output.first_edge + i].value == node.first_result + i;
  return same;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
