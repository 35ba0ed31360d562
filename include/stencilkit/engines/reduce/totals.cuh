// A reduction's last pass joins the totals that its blocks have left in scratch.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/memory/locating_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Answer, class Totals>
struct totals_work {
  const Totals* of_blocks;
  index_t count;  // for all the answers together
  Totals identity;
  Answer* answers;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(of_blocks);
  }
};

template <class Answer, class Total>
STENCILKIT_INLINE void set_answer(Answer& answer, int channel, Total total) {
  reinterpret_cast<scalar_of<Answer>*>(&answer)[channel] = as_answer<scalar_of<Answer>>(total);
}
template <class T, class Total>
STENCILKIT_INLINE void set_answer(located<T>& answer, int /*channel*/, boxed<candidate_at<Total>> best) {
  answer = {saturate<T>(best.value.value), {best.value.x, best.value.y, best.value.z}};
}

// A block for each answer. One that is a number takes in every channel. The blocks' totals are joined as Wide.
template <class Wide>
struct totals_kernel {
  static constexpr launch_bounds bounds{512};

  template <class Block, class Answer, class Total, int Channels, class Join, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, const totals_work<Answer, pixel<Total, Channels>>& work,
                                    const Join& join, Unused& /*sink*/) {
    constexpr int parts = Channels == 1 ? 1 : channels_of<Answer>;
    const index_t count = work.count / block.count() * (Channels / parts);
    const Total* const mine = reinterpret_cast<const Total*>(work.of_blocks) + block.index() * count * parts;
    for (int part = 0; part < parts; ++part) {
      typename Block::template per_thread<Wide, bounds.threads> totals;
      block.each_thread([&](int thread) {
        totals[thread] = work.identity[part];
        STENCILKIT_UNROLL_BY_8
        for (index_t i = thread; i < count; i += bounds.threads)
          totals[thread] = join(totals[thread], Wide{mine[i * parts + part]});
      });
      block.sync();
      reduce<bounds.threads>(block, totals, join,
                             [&](Wide all) { set_answer(work.answers[block.index()], part, all); });
    }
  }
};

template <class Wide, class Planner, class Answer, class Totals, class Join>
void add_totals_pass(const Planner& planner, Answer* answers, index_t answer_count, const Totals* of_blocks,
                     index_t count, const Totals& identity, const Join& join) {
  constexpr int threads = totals_kernel<Wide>::bounds.threads;
  kernel_launch launch = launch_of(strategy_kind::grid_stride, {1, 1, false, threads}, answer_count,
                                   "the blocks' totals are joined in a fixed order");
  launch.shared_bytes = reduction_bytes_for<Wide>(threads);
  launch.engine = "reduce";
  const totals_work<Answer, Totals> work{of_blocks, count, identity, answers};
  planner.template add_as_is<totals_kernel<Wide>>(launch, work, join, 0, list_of());
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
