// This knows where each value of a graph is in memory. Those whose lives do not overlap share their scratch.
#pragma once

#include <stencilkit/engines/common/first_fit.cuh>
#include <stencilkit/graph/bounds.cuh>
#include <stencilkit/memory/column_run.cuh>
#include <stencilkit/plan/call_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Values>
class value_store {
 public:
  held_image held[Values];

  value_store(call_plan& plan, const graph_bounds& bounds, const int* pixel_bytes)
      : plan_(plan), bounds_(bounds), pixel_bytes_(pixel_bytes), start_(plan.scratch.here().next), top_(start_) {}

  // It has room for all that the value's node computes. In a loop, it may have that already.
  held_image reserve(int value) {
    if (held[value].data != nullptr) return held[value];
    const cuboid& area = bounds_.nodes[bounds_.wired.values[value].maker].needed;
    const index_t pitch = scratch_pitch(area.width * pixel_bytes_[value]);
    return held[value] = {take(value, pitch * area.height * area.depth), pitch, pitch * area.height, area};
  }

  // The launches of one loop all get the same.
  void* reserve_sums(index_t bytes) { return sums_ != nullptr ? sums_ : sums_ = take(sums, bytes); }

  // The nodes before `end` are planned. Unless `loop` is -1, the loop that starts at that node goes on.
  void release_before(int end, int loop) {
    const wiring_ref& wired = bounds_.wired;
    for (int v = 0; v < Values; ++v) {
      const value_wiring& value = wired.values[v];
      if (value.maker < 0 || value.maker <= loop || last_use(v) >= end) continue;
      held[v] = {};
      taken_[v] = {};
    }
    if (loop < 0) {
      taken_[sums] = {};
      sums_ = nullptr;
    }
    taken_[tables] = {};
    top_ = start_;
    for (const byte_range& each : taken_) top_ = stencilkit::max(top_, each.end);
    plan_.scratch.reuse(top_);
  }

  // The reason goes with the next pass, unless that is the first.
  void note_split(const char* reason) {
    if (split_ == nullptr && has_passes_) split_ = reason;
  }

  void label_passes(std::size_t first_pass, int first_stage, int last_stage) {
    for (std::size_t i = first_pass; i < plan_.passes.size(); ++i) {
      kernel_launch& launch = plan_.passes[i].launch;
      launch.first_stage = first_stage;
      launch.last_stage = last_stage;
      launch.split = std::exchange(split_, nullptr);
      plan_.note_split(launch.split);
      has_passes_ = true;
    }
  }

 private:
  static constexpr int sums = Values, tables = Values + 1;

  // A shift's result is its input's memory.
  [[nodiscard]] int last_use(int value) const {
    const wiring_ref& wired = bounds_.wired;
    int last = wired.values[value].last_reader;
    for (const node_wiring& node : wired.nodes)
      if (node.is_live && node.kind == node_kind::shift && wired.edges[node.first_edge].value == value)
        last = greatest(last, node.loop_end);
    return last;
  }

  // What the planner has reserved since the last release lies above the values, and stays.
  char* take(int index, index_t bytes) {
    const index_t next = plan_.scratch.here().next;
    taken_[tables] = {top_, next};
    taken_[index] = first_fit({taken_, Values + 2}, start_, round_up(bytes, +scratch_layout::line_bytes));
    plan_.scratch.reuse(taken_[index].begin);
    void* const first = plan_.scratch.reserve(bytes);
    plan_.scratch.reuse(stencilkit::max(next, taken_[index].end));
    return static_cast<char*>(first);
  }

  call_plan& plan_;
  graph_bounds bounds_;
  const int* pixel_bytes_;
  index_t start_, top_;
  byte_range taken_[Values + 2];
  void* sums_ = nullptr;
  const char* split_ = nullptr;
  bool has_passes_ = false;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
