// An output per thread. Its sums are those that tiles left in scratch, or come tap by tap straight from the source.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/match/best_sink.cuh>
#include <stencilkit/engines/match/redo.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <bool AnyGrid, bool FromTotals>
struct per_output_kernel {
  static constexpr launch_bounds bounds{AnyGrid ? 1024 : usual_threads};

  template <class Block, class Jobs, class Scoring>
  static STENCILKIT_INLINE void run(const Block& block, const Jobs& jobs, const Scoring& scoring, no_sink& /*sink*/) {
    jobs.template each_unit<AnyGrid>(block, [&](const auto& job, index_t unit) {
      give_to<usual_threads>(block, job, unit, [&](int thread, auto& sink) {
        const index_t output = unit * block.threads() + thread, last = job.width * job.height - 1;
        if (output > last && !(FromTotals && needs_every_lane<Scoring>)) return;
        const point at(stencilkit::min(output, last) % job.width, stencilkit::min(output, last) / job.width);
        const auto score = score_at(job, scoring, at);
        if (output <= last) sink.take(at, to_pixel(score));
      });
    });
  }

 private:
  template <class Job, class Scoring>
  static STENCILKIT_INLINE auto score_at(const Job& job, const Scoring& scoring, point at) {
    if constexpr (FromTotals) {
      return score_of_parts(job, scoring, at);
    } else {
      const auto sums = sum_directly(job, scoring, at.x, at.y, 0, 1);
      return scoring.finish(sums.window, sums.pattern);
    }
  }

  template <class Job, class Scoring>
  static STENCILKIT_INLINE auto score_of_parts(const Job& job, const Scoring& scoring, point at) {
    using terms = typename Scoring::template terms<typename Scoring::wide>;
    terms window{}, pattern{};
    STENCILKIT_UNROLL_BY_8
    for (int part = 0; part < job.parts; ++part) {
      window += job.template totals_of<terms>(part)[at.y * job.width + at.x];
      pattern += job.template totals_of<terms>(part)[job.width * job.height];
    }
    // NOLINTNEXTLINE(misc-const-correctness): only floats are redone
    decltype(scoring.finish(window, pattern)) score[] = {scoring.finish(window, pattern)};
    if constexpr (Scoring::may_be_redone) {
      doubts in;
      in.add<Scoring>(0, window, pattern);
      redo_scores<1>(score, in, job, scoring, {at.x, at.y, 1, 1});
    }
    return score[0];
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
