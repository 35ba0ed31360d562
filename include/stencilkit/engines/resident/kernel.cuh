// One launch takes many time steps. Its blocks stay resident, and meet at a barrier after each round.
#pragma once

#include <stencilkit/engines/resident/watch.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Steps is tile_steps or cell_steps.
template <class Steps>
struct resident_kernel {
  static constexpr launch_bounds bounds{Steps::threads};

  template <class Block, class Work, class Stages, class... Fields>
  static STENCILKIT_INLINE void run(const Block& block, const Work& work, const Stages& stages, no_watch& watch,
                                    const Fields&... fields) {
    STENCILKIT_NO_UNROLL
    for (round_of_steps round{0, 0, 0}; round.before < work.steps; round = after(round)) {
      if (round.before != 0) sync_grid(block);
      round.steps = steps_from(round.before, work.steps, work);
      Steps::take(block, work, round, watch, stages, fields...);
    }
  }

  // A round that goes past the step to stop at is taken again, from the buffer that it left alone. So the result does
  // not depend on the length of a round.
  template <class Block, class Work, class Stages, class Rule, class... Fields>
  static STENCILKIT_INLINE void run(const Block& block, const Work& work, const Stages& stages,
                                    const watched_rule<Rule>& asked, const Fields&... fields) {
    change_watch<Rule> watch(block, work, asked);
    iterate_outcome outcome{work.steps, false, false};
    round_of_steps round{0, 0, 0};
    STENCILKIT_NO_UNROLL
    while (round.before < outcome.steps) {
      round.steps = steps_from(round.before, outcome.steps, work);
      Steps::take(block, work, round, watch, stages, fields...);
      const round_report report = watch.end_round(block, work);
      if (const int last = lowest_bit(~report.unmet | report.nans); last < round.steps) {
        const bool has_nan = (report.nans >> last & 1) != 0;
        outcome = {round.before + last + 1, !has_nan, has_nan};
        if (last + 1 < round.steps && (has_nan || !Rule::skips_rest)) {
          watch.wake_all(work);
          continue;
        }
      }
      round = after(round);
    }

    if (round.from == 1) copy_back(block, work, watch, fields...);
    if (asked.rule.outcome != nullptr) deal_out(block, 1, [&](index_t /*first*/) { *asked.rule.outcome = outcome; });
  }

 private:
  static STENCILKIT_INLINE round_of_steps after(const round_of_steps& round) {
    return {1 - round.from, 0, round.before + round.steps};
  }
  template <class Work>
  static STENCILKIT_INLINE int steps_from(index_t first, index_t end, const Work& work) {
    return static_cast<int>(stencilkit::min(end - first, work.steps_in_round));
  }

  // The host has said which buffer will hold the result. A tile at rest is the same in both.
  template <class Block, class Work, class Watch, class... Fields>
  static STENCILKIT_INLINE void copy_back(const Block& block, const Work& work, Watch& watch, const Fields&... fields) {
    watch.each_tile(block, work, [&](cell_index<int> corner) {
      const int width = stencilkit::min(work.tile.x, work.axes.x.size - corner.x);
      const int cells = width * stencilkit::min(work.tile.y, work.axes.y.size - corner.y);
      block.each_thread([&](int thread) {
        STENCILKIT_UNROLL_BY_4
        for (int i = thread; i < cells; i += bounds.threads) {
          const cell_index<int> at{corner.x + i % width, corner.y + i / width, corner.z};
          each_changing([&](const auto& field, auto /*place*/) { field.store(0, at, field.load(1, at)); }, fields...);
        }
      });
      return 0U;
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
