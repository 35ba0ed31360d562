// One block joins the totals that the blocks of a reduction have left. Its order is fixed, so the answer repeats.
#pragma once

#include <stencilkit/gpu/block_reduce.cuh>
#include <stencilkit/memory/wide_sum.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Answer, class Total>
STENCILKIT_INLINE void set_answer(Answer& answer, int channel, Total total) {
  reinterpret_cast<scalar_of<Answer>*>(&answer)[channel] = as_answer<scalar_of<Answer>>(total);
}

// An answer that is a number takes in every channel. The totals are joined as Wide.
template <class Wide, int Threads, class Block, class Total, int Channels, class Join, class Answer>
STENCILKIT_INLINE void join_totals(const Block& block, const pixel<Total, Channels>* of_blocks, index_t blocks,
                                   const pixel<Total, Channels>& identity, const Join& join, Answer& answer) {
  constexpr int parts = Channels == 1 ? 1 : channels_of<Answer>;
  const index_t count = blocks * (Channels / parts);
  const auto* const all = reinterpret_cast<const Total*>(of_blocks);
  STENCILKIT_UNROLL
  for (int part = 0; part < parts; ++part) {
    typename Block::template per_thread<Wide, Threads> totals;
    block.each_thread([&](int thread) {
      totals[thread] = identity[part];
      STENCILKIT_UNROLL_BY_8
      for (index_t i = thread; i < count; i += Threads)
        totals[thread] = join(totals[thread], Wide{all[i * parts + part]});
    });
    block.sync();
    reduce<Threads>(block, totals, join, [&](Wide joined) { set_answer(answer, part, joined); });
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
