// Unless it is small, a reduction has a last pass, which joins the totals that its blocks have left in scratch.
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

// It has a block for each answer.
template <class Wide>
struct totals_kernel {
  static constexpr launch_bounds bounds{512};

  template <class Block, class Answer, class Total, int Channels, class Join, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, const totals_work<Answer, pixel<Total, Channels>>& work,
                                    const Join& join, Unused& /*sink*/) {
    const index_t each = work.count / block.count();
    join_totals<Wide, bounds.threads>(block, work.of_blocks + block.index() * each, each, work.identity, join,
                                      work.answers[block.index()]);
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
