// This kernel gives each thread one run of a fold, across channels that lie side by side.
#pragma once

#include <stencilkit/engines/channels/channel_run.cuh>
#include <stencilkit/engines/common/engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Count, int Length, int ResidentBlocks>
struct channel_folds_kernel {
  static constexpr launch_bounds bounds{usual_threads, ResidentBlocks};

  template <class Block, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const channel_folds_work& work, const Fold& fold, Sink& sink,
                                    const Source& source) {
    if constexpr (takes_weight_table<Fold, Count>) {
      block.each_thread([&](int thread) {
        weight_table<typename Fold::held, Length>::fill(block.shared(), thread, usual_threads, fold, work.table,
                                                        work.tap_step);
      });
      block.sync();
    }
    work.grid.each_thread(block, [&](const channels_grid::place& mine) {
      const index_t number = work.is_transposed ? mine.line : mine.in_line;
      const int phase = static_cast<int>(number) % work.output_step;
      const point first((number - phase) * Length + phase, work.is_transposed ? mine.in_line : mine.line);
      if (first.x >= work.width) return;
      channel_run<Count, Length, Fold, Source> sums(work, fold, source, first, mine.group * Count);
      sums.add_all(block.shared());
      sums.give(sink);
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
