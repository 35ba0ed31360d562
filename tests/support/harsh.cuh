// Harsh data for a pixel type.
#pragma once

#include <cuda/std/limits>

#include "support/buffer.cuh"
#include "support/harsh_reference.hpp"

namespace test {

using reference::harshness;

template <class Pixel, class Scalar = scalar_of<Pixel>>
reference::number_type type_of() {
  using limits = cuda::std::numeric_limits<Scalar>;
  const number highest = to_number(limits::max());
  if constexpr (std::is_integral_v<Scalar>) {
    return {to_number(limits::min()), highest, 1, 0, std::min(highest / 2 + 0.5L, 0x1p20L)};
  } else {
    const number mean =
        sizeof(Scalar) == 2 ? 0.125L / to_number(limits::epsilon()) : (sizeof(Scalar) == 4 ? 0x1p12L : 0x1p40L);
    return {-highest, highest, to_number(limits::min()), to_number(limits::epsilon()), mean};
  }
}

template <class In>
image made_harsh(const image& ordinary, harshness kind, unsigned seed) {
  return stored_as<In>(reference::made_harsh(ordinary, kind, type_of<In>(), seed));
}

// For the ends of a range, where float sums round, and so does the reference's sum of 64-bit integers.
template <class In, class Out>
reference::rounded_answer rounded_answer_of(const reference::stencil& model, const image& input,
                                            const reference::border& sides) {
  using scalar = scalar_of<In>;
  const reference::number_type real = sizeof(scalar) == 8 ? type_of<double>() : type_of<float>();
  const number taps = (model.left + model.right + 1) * (model.up + model.down + 1);
  return {reference::apply(model, input, sides), reference::window_magnitudes(model, input, sides),
          8 * taps * (std::is_integral_v<scalar> ? 0x1p-63L : real.epsilon), real.highest, type_of<Out>()};
}

}  // namespace test
