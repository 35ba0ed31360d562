#include "support/harsh_reference.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace reference {

image made_harsh(image values, harshness kind, const number_type& type, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](long count) { return static_cast<long>(random() % static_cast<unsigned long>(count)); };
  const auto scatter = [&](const numbers& choices, long pixels_for_each, long largest_side) {
    for (long count = 1 + values.width * values.height / pixels_for_each; count > 0; --count) {
      const number value = choices[static_cast<std::size_t>(below(static_cast<long>(choices.size())))];
      const long left = below(values.width), top = below(values.height), channel = below(values.channels);
      const long right = std::min(left + 1 + below(largest_side), values.width);
      const long bottom = std::min(top + 1 + below(largest_side), values.height);
      for (long y = top; y < bottom; ++y)
        for (long x = left; x < right; ++x)
          values.values[static_cast<std::size_t>((y * values.width + x) * values.channels + channel)] = value;
    }
  };
  if (kind == harshness::gaps && type.epsilon > 0) {
    scatter({NAN, HUGE_VALL, -HUGE_VALL}, 100, 1);
    scatter({NAN, INFINITY}, 600, 6);
  } else if (kind == harshness::large_mean) {
    for (number& value : values.values) value = std::min(value + type.large_mean, type.highest);
  } else if (kind == harshness::range_ends) {
    scatter({type.lowest, type.highest, type.smallest}, 150, 12);
  }
  return values;
}

image window_magnitudes(const stencil& what, const image& source, const border& sides) {
  stencil largest = what;
  largest.output = [&](const neighbourhood& in) {
    number most = 0;
    const int first = what.channels == 0 ? in.channel : 0, end = what.channels == 0 ? first + 1 : source.channels;
    for (int c = first; c < end; ++c)
      for (int dy = -what.up; dy <= what.down; ++dy)
        for (int dx = -what.left; dx <= what.right; ++dx) most = std::max(most, std::fabs(in.of_channel(c, dx, dy)));
    return most;
  };
  return apply(largest, source, sides);
}

std::string rounded_answer::first_difference(const image& found) const {
  image expected = exact;
  for (std::size_t i = 0; i < std::min(found.values.size(), exact.values.size()); ++i) {
    const auto within_type = [&](number value) {
      return std::clamp(value, std::max(stored.lowest, -largest), std::min(stored.highest, largest));
    };
    const number answer = within_type(exact.values[i]);
    const number storing = stored.epsilon == 0 ? 0.5L : stored.epsilon * (std::fabs(answer) + stored.smallest);
    const number slack = relative * std::fabs(magnitudes.values[i]) + storing;
    const bool may_overflow = std::fabs(exact.values[i]) > largest;
    if (std::fabs((may_overflow ? within_type(found.values[i]) : found.values[i]) - answer) <= slack)
      expected.values[i] = found.values[i];
  }
  return reference::first_difference(found, expected);
}

}  // namespace reference
