// A plan is data: the passes of one call, with their kernels and arguments, and the layout of their scratch.
//
// The planner makes every check and sizes the scratch before the first launch, so a call that it rejects enqueues
// nothing.
#pragma once

#include <stencilkit/engines/common/device_model.cuh>
#include <stencilkit/engines/common/launch_plan.cuh>
#include <stencilkit/memory/footprint.cuh>
#include <stencilkit/plan/argument_store.cuh>
#include <stencilkit/plan/scratch_layout.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A call that only asks for its plan compiles no kernel.
enum class intent : unsigned char { plan, run };

inline constexpr index_t most_kept_scratch = 16 * 1024 + scratch_layout::line_bytes;

struct pass {
  kernel_launch launch;
  const void* entry = nullptr;  // the device knows how to launch it
  void* arguments[4] = {};      // the work, the functor, the sink and the list of sources
  bool has_callers_shape = false;

  template <class T>
  [[nodiscard]] const T& argument(int index) const {
    return *static_cast<const T*>(arguments[index]);
  }
};

struct call_plan {
  device_model device;
  small_vector<pass, 4> passes;
  argument_store arguments;
  scratch_layout scratch;
  const char* split = nullptr;

  // The first passes run several times over, so a plan does not grow with the number of time steps.
  std::size_t looped_passes = 0;
  index_t loops = 1;

  // The blocks of a reduction leave their totals here, for its last pass.
  struct {
    const void* first = nullptr;
    index_t count = 0;
    bool are_joined = false;  // by the last of those blocks
  } block_totals;

  // The first pass needs a 0 in the first word of scratch. If it is alone, it may use what its stream keeps.
  bool counts_blocks = false;
  void* (*kept_scratch)(cudaStream_t) = nullptr;

  // These checks need CUDA, so the runner makes them.
  small_vector<footprint, 2> weight_views;  // the device must reach each
  small_vector<void (*)(), 4> probes;       // each throws unless a functor can run on the device

  explicit call_plan(const device_model& model) : device(model) {}

  template <class T>
  [[gnu::noinline]] void* keep(const T& argument) {
    T* const copy = arguments.keep(argument);  // NOLINT(misc-const-correctness): CUDA wants a void*
    if (scratch.bytes() != 0) scratch(*copy);
    return static_cast<void*>(copy);
  }

  // The first reason stands for the whole call.
  void note_split(const char* reason) {
    if (split == nullptr) split = reason;
  }

  template <class Visit>
  void for_each_launch(const Visit& visit) const {
    index_t loop = 1;
    for (std::size_t i = 0; i < passes.size();) {
      visit(passes[i]);
      if (++i == looped_passes && loop++ < loops) i = 0;
    }
  }

  template <class Visit>
  void for_each_to_run(void* memory, const Visit& visit) const {
    scratch.move_to(memory);
    for_each_launch(visit);
  }
};

// This is what the caller sees of a plan. It is a template so that only those who ask compile it.
template <class Plan>
launch_plan summary_of(const Plan& plan, bool has_kernels = false) {
  launch_plan summary{{}, plan.scratch.bytes(), plan.split};
  plan.for_each_launch([&](const pass& each) {
    const kernel_launch& launch = each.launch;
    const int threads = plan.device.cpu_threads;
    summary.launches.push_back(threads == 0 ? launch
                                            : kernel_launch{strategy_kind::host,
                                                            {},
                                                            0,
                                                            threads,
                                                            0,
                                                            0,
                                                            launch.reason,
                                                            nullptr,
                                                            launch.engine,
                                                            launch.first_stage,
                                                            launch.last_stage,
                                                            launch.split});
    if (has_kernels) summary.launches.back().kernel = each.entry;
  });
  return summary;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
