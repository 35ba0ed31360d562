// The runner allocates the scratch once, and enqueues the passes. It decides nothing.
#pragma once

#include <stencilkit/plan/planner.cuh>
#include <stencilkit/runtime/executor.cuh>
#include <stencilkit/runtime/nvtx_range.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <intent Intent, int Rank, stack Stack = stack::none, class Executor>
static planner<typename Executor::template options<Rank, Stack>, Intent> planner_for(call_plan& plan,
                                                                                     const Executor& where) {
  return {{}, plan, where.fixed_grid()};
}

inline const void* first_byte(const footprint& bytes) {
  return reinterpret_cast<const void*>(bytes.origin);  // NOLINT(performance-no-int-to-ptr)
}

[[gnu::cold, gnu::noinline]] inline void require_scratch_fits(const view<char, 1>& scratch, index_t needed,
                                                              array_ref<footprint> src, array_ref<footprint> dst) {
  constexpr int alignment = 16;
  if (scratch.width() < needed) refuse("the scratch has ", scratch.width(), " bytes, but the plan needs ", needed);
  require_well_formed("the scratch", scratch);
  if (const auto excess = reinterpret_cast<std::uintptr_t>(scratch.data()) % alignment; excess != 0)
    refuse("the scratch starts ", excess, " bytes past a multiple of ", alignment);
  const footprint used(scratch.crop({0, needed}));
  if (overlap(src, used) || overlap(dst, used))
    refuse("the scratch shares bytes with ", overlap(src, used) ? "src" : "dst");
}

template <class Executor>
void require_weights_readable(const call_plan& plan, const Executor& where, array_ref<footprint> dst) {
  for (const footprint& weights : plan.weight_views) {
    if (overlap(dst, weights)) refuse("the view of weights lies in dst, which would overwrite it");
    if (where.given_scratch && overlap(weights, footprint(*where.given_scratch)))
      refuse("the view of weights lies in the scratch");
    where.device.require_reachable("the view of weights", first_byte(weights));
  }
}

template <class Plan, class Device>
static void enqueue_passes(const Plan& plan, const Device& device, void* scratch, bool is_cleared = false) {
  if constexpr (!Device::is_cpu)
    if (plan.counts_blocks && !is_cleared) device.clear_word(scratch);
  plan.for_each_to_run(scratch, [&](const pass& each) { device.launch(each); });
}

// This returns whether the plan could run on what its stream keeps.
template <class Plan, class Device>
static bool enqueue_on_kept_scratch([[maybe_unused]] const Plan& plan, [[maybe_unused]] const Device& device) {
  if constexpr (Device::is_cuda) {
    if (!plan.counts_blocks || plan.passes.size() != 1 || plan.scratch.bytes() > most_kept_scratch) return false;
    if (void* const kept = plan.kept_scratch(device.stream)) {
      enqueue_passes(plan, device, kept, true);
      return true;
    }
  }
  return false;
}

// This makes the checks that need the device. If only the plan is wanted, it returns that and runs nothing.
template <intent Intent, class Plan, class Executor>
static launch_plan run_plan(const Plan& plan, const Executor& where, [[maybe_unused]] array_ref<footprint> src,
                            array_ref<footprint> dst) {
  require_weights_readable(plan, where, dst);
  if constexpr (Intent == intent::plan) {
    return summary_of<call_plan>(plan);
  } else {
    for (const auto probe : plan.probes) probe();
    const index_t bytes = plan.scratch.bytes();
    const bool is_given = bytes != 0 && where.given_scratch;
    if (is_given) {
      require_scratch_fits(*where.given_scratch, bytes, src, dst);
      where.device.require_reachable("the scratch", where.given_scratch->data());
    }

    if (where.observer != nullptr) where.observer->runs(plan, where.device.is_cuda);
    else if (is_given) enqueue_passes(plan, where.device, where.given_scratch->data());
    else if (bytes == 0) enqueue_passes(plan, where.device, nullptr);
    else if (!enqueue_on_kept_scratch(plan, where.device))
      enqueue_passes(plan, where.device, where.device.allocate(bytes).get());
    return {};
  }
}

// A call that only asks for its plan has no observer.
template <intent Intent, class Executor>
call_observer* observer_of(const Executor& where) {
  return Intent == intent::run ? where.observer : nullptr;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
