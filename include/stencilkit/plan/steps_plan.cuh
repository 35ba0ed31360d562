// This is the plan of any number of time steps. Its first passes repeat, so it does not grow with that number.
#pragma once

#include <stencilkit/engines/common/steps_problem.cuh>
#include <stencilkit/plan/call_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A trip starts from this buffer, after `done` steps.
struct trip_start {
  std::size_t from;
  index_t done, left;
};

// plan_trip(plan, start) adds the passes of a trip. If it CountsSteps, their arguments depend on the steps before.
template <bool CountsSteps, class PlanTrip>
class steps_plan : public call_plan {
 public:
  steps_plan(const device_model& model, index_t steps, const PlanTrip& plan_trip)
      : call_plan(model), plan_trip_(plan_trip), steps_(steps) {
    trip_start start{0, 0, steps};
    if (add_trips(*this, start, true)) {
      round_trip_ = start.done;
      looped_passes = passes.size();
      loops = steps / round_trip_;
      start = {0, loops * round_trip_, steps % round_trip_};
      add_trips(*this, start, false);
    }
    result_ = start.from;
  }

  // This numbers the buffer that holds the last step.
  [[nodiscard]] std::size_t result() const { return result_; }

  // Each later loop is planned afresh. It differs only in its step, so it passes the checks that the first has.
  template <class Visit>
  void for_each_to_run(void* memory, const Visit& visit) const {
    if (!CountsSteps || loops == 1) return call_plan::for_each_to_run(memory, visit);
    scratch.move_to(memory);
    for (std::size_t i = 0; i < looped_passes; ++i) visit(passes[i]);
    for (index_t loop = 1; loop < loops; ++loop) {
      call_plan later(device);
      trip_start start{0, loop * round_trip_, steps_};
      add_trips(later, start, true);
      later.for_each_to_run(memory, visit);
    }
    for (std::size_t i = looped_passes; i < passes.size(); ++i) visit(passes[i]);
  }

 private:
  // This returns whether it stopped because the steps were back in the first buffer.
  bool add_trips(call_plan& plan, trip_start& start, bool one_round_trip) const {
    while (start.left > 0) {
      plan.scratch.reuse();
      const trip made = plan_trip_(plan, start);
      start = {made.returns ? start.from : 1 - start.from, start.done + made.steps, start.left - made.steps};
      if (one_round_trip && start.from == 0) return true;
    }
    return false;
  }

  const PlanTrip& plan_trip_;
  index_t steps_, round_trip_ = 0;
  std::size_t result_ = 0;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
