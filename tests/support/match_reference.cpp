#include "support/match_reference.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace reference {
namespace {

number dot(const numbers& a, const numbers& b) { return std::inner_product(a.begin(), a.end(), b.begin(), number{0}); }

number norms(const laid_pattern& laid) {
  return std::sqrt(dot(laid.found, laid.found) * dot(laid.expected, laid.expected));
}

laid_pattern without_means(laid_pattern laid) {
  const auto channels = static_cast<std::size_t>(laid.channels);
  for (numbers* samples : {&laid.found, &laid.expected}) {
    numbers sums(channels);
    const std::size_t pixels = samples->size() / channels;
    for (std::size_t i = 0; i < samples->size(); ++i) sums[i % channels] += (*samples)[i];
    for (std::size_t i = 0; i < samples->size(); ++i) (*samples)[i] -= sums[i % channels] / static_cast<number>(pixels);
  }
  return laid;
}

number sum_of_distances(const laid_pattern& laid, bool squared) {
  return std::inner_product(laid.found.begin(), laid.found.end(), laid.expected.begin(), number{0}, std::plus<>{},
                            [&](number a, number b) { return squared ? (a - b) * (a - b) : std::fabs(a - b); });
}

}  // namespace

number ssd(const laid_pattern& laid) { return sum_of_distances(laid, true); }
number sad(const laid_pattern& laid) { return sum_of_distances(laid, false); }
number ssd_normalized(const laid_pattern& laid) {
  if (norms(laid) != 0) return ssd(laid) / norms(laid);
  return ssd(laid) == 0 ? 0 : std::numeric_limits<float>::max();
}
number correlation(const laid_pattern& laid) { return dot(laid.found, laid.expected); }
number correlation_normalized(const laid_pattern& laid) {
  return norms(laid) == 0 ? 0 : correlation(laid) / norms(laid);
}
number coefficient(const laid_pattern& laid) { return correlation(without_means(laid)); }
number coefficient_normalized(const laid_pattern& laid) { return correlation_normalized(without_means(laid)); }

image match(score of, const image& source, const image& pattern, const image& mask, const border& sides, bool full) {
  const int width = static_cast<int>(pattern.width), height = static_cast<int>(pattern.height);
  stencil laying = correlate(ones(width, height, width / 2, height / 2));
  laying.channels = 1;
  laying.output = [&](const neighbourhood& in) {
    laid_pattern laid{{}, {}, source.channels};
    for (std::size_t i = 0; i < pattern.values.size(); ++i) {
      const int pixel = static_cast<int>(i) / source.channels;
      if (!mask.values.empty() && mask.values[static_cast<std::size_t>(pixel)] == 0) continue;
      laid.found.push_back(
          in.of_channel(static_cast<int>(i) % source.channels, pixel % width - width / 2, pixel / width - height / 2));
      laid.expected.push_back(pattern.values[i]);
    }
    return of(laid);
  };
  return full ? apply_full(laying, source, sides) : apply(laying, source, sides);
}

numbers best_places(image scores, long k, long distance, number sign) {
  constexpr number not_a_number = std::numeric_limits<number>::quiet_NaN();
  numbers found;
  for (long i = 0; i < k; ++i) {
    long best = -1;
    const auto at = [&](long place) -> number& { return scores.values.begin()[place]; };
    for (long place = 0; place < scores.width * scores.height; ++place)
      if (!std::isnan(at(place)) && (best < 0 || sign * at(place) < sign * at(best))) best = place;
    const long x = best % scores.width, y = best < 0 ? -1 : best / scores.width;
    found.insert(found.end(),
                 {static_cast<number>(best < 0 ? -1 : x), static_cast<number>(y), best < 0 ? not_a_number : at(best)});
    for (long place = 0; place < scores.width * scores.height; ++place)
      if (std::abs(place % scores.width - x) < distance && std::abs(place / scores.width - y) < distance)
        at(place) = not_a_number;
  }
  return found;
}

image crop(const image& source, long left, long top, long width, long height) {
  image part{width, height, source.channels, {}};
  for (long y = top; y < top + height; ++y) {
    const auto first = source.values.begin() + (y * source.width + left) * source.channels;
    part.values.insert(part.values.end(), first, first + width * source.channels);
  }
  return part;
}

}  // namespace reference
