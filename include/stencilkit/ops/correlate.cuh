// Weighted sums whose size is known at compile time. The weights travel in the functor.
#pragma once

#include <stencilkit/ops/accumulator.cuh>
#include <stencilkit/ops/taps.cuh>

namespace stencilkit {
namespace detail {

template <class Taps>
struct weighted_sum {
  using reach = typename Taps::reach;
  Taps weights;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else {
      using sum_type = accumulator<typename Window::scalar_type>;
      sum_type sum = 0;
      weights.template visit<sum_type>(in, [&](sum_type tap, sum_type value) { sum = multiply_add(tap, value, sum); });
      return sum;
    }
  }

 private:
  using weight = typename Taps::value_type;
  static_assert(!is_integer<weight> || sizeof(weight) <= 4,
                "stencilkit: integer weights have at most 32 bits, so that every sum is exact");

  // Integer weights on float pixels leave the choice to the pixels.
  template <class Scalar>
  using accumulator =
      std::conditional_t<is_integer<Scalar> && is_integer<weight>,
                         exact_integer<magnitude_bits<Scalar> + magnitude_bits<weight> + ceil_log2(Taps::count)>,
                         real_for<Scalar, std::conditional_t<is_integer<weight>, float, weight>>>;
};

template <class Taps>
weighted_sum<Taps> correlation(const Taps& weights) {
  return {weights};
}
template <class Taps>
auto convolution(const Taps& weights) {
  return correlation(weights.flipped());
}

}  // namespace detail

/// The sum of each neighbour times the weight that lies on it.
///
///     correlate({1.f, 2.f, 1.f})
///     correlate({{0, 1, 0}, {1, -4, 1}, {0, 1, 0}})
///     correlate<5, 5>(host_pointer)                   width, height; row by row
///     correlate({1, 10}, anchor_at<0>)
STENCILKIT_TABLE_OVERLOADS(correlate, detail::correlation)

/// `correlate` with the weights and the anchor flipped on both axes.
STENCILKIT_TABLE_OVERLOADS(convolve, detail::convolution)

}  // namespace stencilkit
