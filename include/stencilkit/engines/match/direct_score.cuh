// One score, tap by tap from the source. Floats are summed as doubles, which hold any product of two.
#pragma once

#include <stencilkit/engines/match/job.cuh>
#include <stencilkit/memory/image_rows.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scoring>
struct direct_sums {
  typename Scoring::template terms<typename Scoring::wide> window, pattern;
};

template <class Scoring, class Pixel>
STENCILKIT_INLINE void add_pixels(direct_sums<Scoring>& sums, const Scoring& scoring, const Pixel& found,
                                  const Pixel& expected) {
  STENCILKIT_UNROLL
  for (int c = 0; c < Scoring::channels; ++c) {
    sums.window.of[0] = scoring.add_pair(sums.window.of[0], found[c], expected[c]);
    sums.pattern.of[0] += 1;
    sums.window.add_sample(found[c]);
    sums.pattern.add_sample(expected[c]);
    sums.window.next_channel();
    sums.pattern.next_channel();
  }
}

// One of `sharers` threads' part of the sums of output (left, top). A score that ignores offsets counts from the first
// sample, so that a large mean cancels nothing and a flat patch is exactly flat.
template <class Job, class Scoring>
STENCILKIT_INLINE direct_sums<Scoring> sum_directly(const Job& job, const Scoring& scoring, index_t left, index_t top,
                                                    int sharer, int sharers) {
  using value = typename Scoring::precise;
  const rect area(job.left + left, job.top + top, job.pattern_width, job.pattern_height);
  // NOLINTNEXTLINE(misc-const-correctness): only some scores set them
  [[maybe_unused]] pixel<value, Scoring::channels> first_found{}, first_expected{};
  if constexpr (Scoring::takes_offsets) {
    int first = 0;
    const int width = job.pattern_width, last = width * job.pattern_height - 1;
    while (first < last && !job.selects(first % width, first / width)) ++first;
    first_found = convert<value>(job.image.at(area.x + first % width, area.y + first / width));
    first_expected = convert<value>(job.pattern(first % width, first / width));
  }

  direct_sums<Scoring> sums{};
  const image_rows rows(job.image, area);
  const int across = stencilkit::min(sharers, 8);
  STENCILKIT_NO_UNROLL
  for (int y = sharer / across; y < job.pattern_height; y += sharers / across)
    rows.visit_row(y, sharer % across, across, [&](int x, const auto& stored) {
      if (!job.selects(x, y)) return;
      auto found = convert<value>(stored), expected = convert<value>(job.pattern(x, y));
      if constexpr (Scoring::takes_offsets) {
        found -= first_found;
        expected -= first_expected;
      }
      add_pixels(sums, scoring, found, expected);
    });
  return sums;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
