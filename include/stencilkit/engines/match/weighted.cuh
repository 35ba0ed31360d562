// A score under a mask of weights, as OpenCV defines it: both samples of a pair are multiplied by their weight, after
// any mean has been taken away. A mean is weighted too.
#pragma once

#include <stencilkit/engines/match/direct_score.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Its sums are those of an image of doubles, whatever the job reads.
template <class Score, int Channels>
struct weighted_scoring : scoring<Score, double, Channels, double> {
  memory_reader<float, 1> weights;
};

template <class Scoring>
inline constexpr bool is_weighted = false;
template <class Score, int Channels>
inline constexpr bool is_weighted<weighted_scoring<Score, Channels>> = true;

// This calls visit(weight, found, expected) for each pixel whose weight is not 0.
template <class Job, class Visit>
STENCILKIT_INLINE void each_weighted_pair(const Job& job, const memory_reader<float, 1>& weights, rect area,
                                          const Visit& visit) {
  const image_rows rows(job.image, area);
  STENCILKIT_NO_UNROLL
  for (int y = 0; y < job.pattern_height; ++y)
    rows.visit_row(y, 0, 1, [&](int x, const auto& found) {
      if (const double weight = weights(x, y)[0]; weight != 0)
        visit(weight, convert<double>(found), convert<double>(job.pattern(x, y)));
    });
}

// A compiler would fuse one plain product into the subtraction that follows, and equal samples would then differ.
template <int Channels>
STENCILKIT_INLINE pixel<double, Channels> rounded_products(pixel<double, Channels> samples, double weight) {
  STENCILKIT_UNROLL
  for (int c = 0; c < Channels; ++c) samples[c] = std::fma(samples[c], weight, 0.0);
  return samples;
}

template <class Job, class Score, int Channels>
STENCILKIT_INLINE auto sum_directly(const Job& job, const weighted_scoring<Score, Channels>& scoring, index_t left,
                                    index_t top, int /*sharer*/, int /*sharers*/) {
  using samples = pixel<double, Channels>;
  const rect area(job.left + left, job.top + top, job.pattern_width, job.pattern_height);
  // The means count from the first sample, so that a flat patch is exactly flat.
  // NOLINTNEXTLINE(misc-const-correctness): only some scores set them
  samples mean_found{}, mean_expected{};
  if constexpr (ignores_offsets<Score>) {
    samples first_found{}, first_expected{};
    double total = 0;
    bool is_first = true;
    each_weighted_pair(job, scoring.weights, area, [&](double weight, const samples& found, const samples& expected) {
      if (is_first) {
        first_found = found;
        first_expected = expected;
        is_first = false;
      }
      total += weight;
      mean_found += (found - first_found) * weight;
      mean_expected += (expected - first_expected) * weight;
    });
    mean_found = total != 0 ? first_found + mean_found / total : first_found;
    mean_expected = total != 0 ? first_expected + mean_expected / total : first_expected;
  }

  direct_sums<weighted_scoring<Score, Channels>> sums{};
  each_weighted_pair(job, scoring.weights, area, [&](double weight, const samples& found, const samples& expected) {
    add_pixels(sums, scoring, rounded_products(found - mean_found, weight),
               rounded_products(expected - mean_expected, weight));
  });
  // The score must not take the means away again.
  STENCILKIT_UNROLL
  for (int i = sums.window.values_at; i < sums.window.count && ignores_offsets<Score>; ++i)
    sums.window.of[i] = sums.pattern.of[i] = 0;
  return sums;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
