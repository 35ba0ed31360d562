// Data that ordinary random values miss, and how a result on it is judged.
#pragma once

#include "support/reference.hpp"

namespace reference {

enum class harshness : unsigned char {
  none,
  gaps,        // NaN and infinities, alone and in runs
  large_mean,  // the ordinary values, far from 0
  range_ends   // flat areas of the type's greatest and least values, and of its smallest
};

struct number_type {
  number lowest, highest;
  number smallest;    // that is normal, or 1
  number epsilon;     // or 0 for an integer
  number large_mean;  // on which sums of ordinary values are still exact
};

// Integers have no gaps, and stay as they are.
image made_harsh(image values, harshness kind, const number_type& type, unsigned seed);

// What a stencil may give where its sums round. Each output may be off by `relative` times the largest magnitude in
// its window, and by what storing it in `stored` costs. One that is beyond `largest` may be that, or infinite.
struct rounded_answer {
  image exact, magnitudes;
  number relative, largest;
  number_type stored;

  [[nodiscard]] std::string first_difference(const image& found) const;
};

image window_magnitudes(const stencil& what, const image& source, const border& sides);

}  // namespace reference
