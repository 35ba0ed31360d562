// How far the neighbourhood is from a small pattern.
#pragma once

#include <stencilkit/ops/accumulator.cuh>
#include <stencilkit/ops/taps.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Subtracts before it squares: expanding the square would cancel in floats.
template <class Taps>
struct distance_to_pattern {
  using reach = typename Taps::reach;
  Taps pattern;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    using scalar = typename Window::scalar_type;
    using tap = typename Taps::value_type;
    constexpr int difference_bits = 1 + stencilkit::max(magnitude_bits<scalar>, magnitude_bits<tap>);
    constexpr int sum_bits = 2 * difference_bits + ceil_log2(Taps::count);
    constexpr bool exact = is_integer<scalar> && is_integer<tap>;

    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else if constexpr (exact && sum_bits > 127) {
      return saturating_sum(in);
    } else {
      using sum_type = std::conditional_t<exact, exact_integer<sum_bits>, real_for<scalar, tap>>;
      using difference_type = std::conditional_t<exact, exact_integer<difference_bits>, sum_type>;
      sum_type sum = 0;
      pattern.template visit<difference_type>(in, [&](difference_type expected, difference_type value) {
        const sum_type difference = value - expected;
        sum = multiply_add(difference, difference, sum);
      });
      return sum;
    }
  }

 private:
  // No integer is wide enough for 64-bit pixels, so their sum stops at 2^128 - 1.
  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE uint128 saturating_sum(const Window& in) const {
    constexpr uint128 top = ~uint128{0};
    uint128 sum = 0;
    pattern.template visit<int128>(in, [&](int128 expected, int128 value) {
      const auto distance = static_cast<uint128>(stencilkit::abs(value - expected));
      const uint128 square = (distance >> 64) == 0 ? distance * distance : top;
      sum = square > top - sum ? top : sum + square;
    });
    return sum;
  }
};

template <class Taps>
distance_to_pattern<Taps> distance_to(const Taps& pattern) {
  return {pattern};
}

}  // namespace detail

/// The sum of (neighbour - pattern)^2. It takes its pattern as `correlate` takes weights.
/// With border::valid, output (x, y) scores the pattern with its top-left corner at (x, y).
STENCILKIT_TABLE_OVERLOADS(squared_distance, detail::distance_to)

STENCILKIT_END_NAMESPACE
