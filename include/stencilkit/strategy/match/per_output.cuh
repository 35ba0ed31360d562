// An output per thread. Its sums are those that tiles left in scratch, or come tap by tap straight from the source.
#pragma once

#include <stencilkit/strategy/best_sink.cuh>
#include <stencilkit/strategy/match/job.cuh>

namespace stencilkit::detail {

template <class Tuning, bool FromTotals>
struct per_output_strategy {
  static constexpr variant shape = Tuning::shape;

  template <class Block, class Jobs, class Scoring>
  static STENCILKIT_INLINE void run(const Block& block, const Jobs& jobs, const Scoring& scoring, no_sink& /*sink*/) {
    using terms = typename Scoring::template terms<typename Scoring::wide>;
    jobs.template each_unit<shape.any_grid>(block, [&](const auto& job, index_t unit) {
      give_to<Tuning::reducing_threads>(block, job, unit, [&](int thread, auto& sink) {
        const index_t output = unit * block.threads() + thread;
        if (output >= job.width * job.height) return;
        const point at(output % job.width, output / job.width);
        terms window{}, pattern{};
        if constexpr (FromTotals) add_parts(window, pattern, job, output);
        else add_taps(window, pattern, job, scoring, at);
        sink.take(at, to_pixel(scoring.finish(window, pattern)));
      });
    });
  }

 private:
  template <class Terms, class Job>
  static STENCILKIT_INLINE void add_parts(Terms& window, Terms& pattern, const Job& job, index_t output) {
    STENCILKIT_UNROLL_BY_8
    for (int part = 0; part < job.parts; ++part) {
      window += job.template totals_of<Terms>(part)[output];
      pattern += job.template totals_of<Terms>(part)[job.width * job.height];
    }
  }

  template <class Terms, class Job, class Scoring>
  static STENCILKIT_INLINE void add_taps(Terms& window, Terms& pattern, const Job& job, const Scoring& scoring,
                                         point at) {
    using value = typename Scoring::value;
    STENCILKIT_NO_UNROLL
    for (int y = 0; y < job.pattern_height; ++y) {
      STENCILKIT_NO_UNROLL
      for (int x = 0; x < job.pattern_width; ++x) {
        if (!job.selects(x, y)) continue;
        const auto found = convert<value>(job.image.at(job.left + at.x + x, job.top + at.y + y));
        const auto expected = convert<value>(job.pattern(x, y));
        STENCILKIT_UNROLL
        for (int c = 0; c < Scoring::channels; ++c) {
          window.of[0] = scoring.add_pair(window.of[0], found[c], expected[c]);
          pattern.of[0] += 1;
          window.add_sample(found[c]);
          pattern.add_sample(expected[c]);
          window.next_channel();
          pattern.next_channel();
        }
      }
    }
  }
};

}  // namespace stencilkit::detail
