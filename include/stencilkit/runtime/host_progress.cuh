// A long call on the CPU says how far it has come. Each pass runs in parts, and the calling thread reports after each.
#pragma once

#include <stencilkit/engines/direct/copies.cuh>
#include <stencilkit/runtime/host_device.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Report>
struct reporting_host : host_device {
  Report report;
};

template <class Plan, class Report>
static void enqueue_passes(const Plan& plan, const reporting_host<Report>& device, void* scratch,
                           bool /*is_cleared*/ = false) {
  constexpr index_t most_parts = 32;
  double passes = 0, passes_done = 0;
  // The copies of weights and of an image's edge take next to no time.
  const auto counts = [](const pass& each) { return each.launch.engine != copy_engine_name; };
  plan.for_each_launch([&](const pass& each) { passes += counts(each) ? 1 : 0; });
  plan.for_each_to_run(scratch, [&](const pass& each) {
    if (!counts(each)) return device.launch(each);
    // Every thread gets as many blocks of a part, so that none waits long for the others.
    const index_t blocks = each.launch.blocks, part = round_up<index_t>(ceil_div(blocks, most_parts), device.threads());
    for (index_t begin = 0; begin < blocks; begin += part) {
      const index_t end = stencilkit::min(begin + part, blocks);
      device.launch(each, begin, end);
      device.report((passes_done + static_cast<double>(end) / static_cast<double>(blocks)) / passes);
    }
    ++passes_done;
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
