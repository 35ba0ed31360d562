// This keeps what the library's calls say of themselves, for `measure` and `tune`.
#pragma once

#include <stencilkit/runtime/call_observer.cuh>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct call_record final : call_observer {
  launch_plan plan;
  std::vector<variant> shapes;  // that a forced patch or block came to, in each call
  std::vector<footprint> inputs;
  std::vector<samples> written, results;  // they differ for `iterate`, which writes both of its fields
  index_t pixels = 0, bytes = 0;          // the outputs computed, and the least that must be read and written

  void reads(const footprint& memory, index_t needed) override {
    inputs.push_back(memory);
    bytes += needed;
  }
  void gives(const samples& result, index_t times) override {
    written.push_back(result);
    results.push_back(result);
    bytes += result.total_bytes() * times;
  }
  void overwrites(const samples& no_result) override { written.push_back(no_result); }
  void computes(index_t outputs) override { pixels += outputs; }

  void runs(const call_plan& planned, bool has_kernels) override {
    for (const footprint& weights : planned.weight_views) inputs.push_back(weights);
    for (const pass& each : planned.passes)
      if (each.has_callers_shape) shapes.push_back(each.launch.variant);
    const launch_plan call = summary_of(planned, has_kernels);
    plan.launches.insert(plan.launches.end(), call.launches.begin(), call.launches.end());
    plan.scratch_bytes = stencilkit::max(plan.scratch_bytes, call.scratch_bytes);
    if (plan.split == nullptr) plan.split = call.split;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
