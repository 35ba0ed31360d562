// `apply`, `reduce` and `generate` come here with a graph or with lists.
#pragma once

#include <stencilkit/calls/list_call.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <intent Intent, class Functor, class Sources, class Outputs, class Executor>
static launch_plan run_graph(const Functor& functor, const Sources& sources, const Outputs& outputs,
                             const char* dst_name, const borders& border, const Executor& where) {
  using call_type = call_on_graph<Functor, Sources, Outputs>;
  call_type call(functor, {"src", std::tuple_size_v<Sources>}, sources, {dst_name, std::tuple_size_v<Outputs>}, outputs,
                 border);
  if (!call.writes()) return {};
  call.check_memory(where, true);
  if (call_observer* const observer = observer_of<Intent>(where))
    call.each_item([&](const auto& item) {
      item.describe_reads(*observer, 1);
      item.each_written([&](const samples& result) { observer->gives(result, 1); });
    });

  call_plan plan(where.device.model());
  call.plan(planner_for<Intent, call_type::rank, call_type::stacks>(plan, where), where);
  return run_plan<Intent>(plan, where, call.read(), call.written());
}

template <class Where, class Functor, class Sources>
auto probe_graph_on_host() {
  using graph = graph_on<Functor, Sources>;
  if constexpr (is_host<Where>) probe_nodes_on_host<graph>(std::make_integer_sequence<int, graph::node_count>{});
}

template <intent Intent, class Functor, class Sources, class Outputs, class Where>
static auto apply_graph(const Functor& functor, const Sources& sources, const Outputs& outputs, const borders& border,
                        const Where& where, [[maybe_unused]] const char* dst_name = "dst") {
  if constexpr (graph_fits<Functor, Sources, Outputs>()) {
    probe_graph_on_host<Where, Functor, Sources>();
    return with_executor(
        where, [&](const auto& on) { return run_graph<Intent>(functor, sources, outputs, dst_name, border, on); });
  } else {
    return launch_plan{};
  }
}

// A chain on complex numbers that comes here for the sake of its reductions is adapted as it would be elsewhere.
template <intent Intent, class Functor, class Sources, class Outputs, class Where>
static auto reduce_in_graph(const Functor& functor, const Sources& sources, const Outputs& outputs,
                            const borders& border, const Where& where, const char* dst_name) {
  if constexpr (is_functor<Functor>::value && !names_a_graph<Functor, Sources> && field_kinds<Sources>::any_complex) {
    using adapted = adapter<Functor, Sources, std::tuple<>>;
    return apply_graph<Intent>(adapted::functor(functor), sources, outputs, adapted::border(border), where, dst_name);
  } else {
    return apply_graph<Intent>(functor, sources, outputs, border, where, dst_name);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
