// The oracle for matching: each score straight from its definition.
#pragma once

#include "support/reference.hpp"

namespace reference {

// The samples of one window and of the pattern that the mask selects, with their channels interleaved.
struct laid_pattern {
  numbers found, expected;
  int channels;
};
using score = number (*)(const laid_pattern&);

number ssd(const laid_pattern& laid);
number ssd_normalized(const laid_pattern& laid);
number sad(const laid_pattern& laid);
number correlation(const laid_pattern& laid);
number correlation_normalized(const laid_pattern& laid);
number coefficient(const laid_pattern& laid);
number coefficient_normalized(const laid_pattern& laid);

// An empty mask selects every pixel.
image match(score of, const image& source, const image& pattern, const image& mask, const border& sides,
            bool full = false);

// This gives x, y and the score of the k best places that keep a distance. `sign` is -1 if the greatest is best.
numbers best_places(image scores, long k, long distance, number sign);

image crop(const image& source, long left, long top, long width, long height);

}  // namespace reference
