// The mean of a rectangle.
#pragma once

#include <stencilkit/ops/table.cuh>

namespace stencilkit {
namespace detail {

// The nearest integer to sum / count, ties to even.
template <class Sum>
__host__ __device__ __noinline__ Sum rounded_quotient(Sum sum, int count) {
  const Sum size = stencilkit::abs(sum), down = size / count, twice_rest = 2 * (size - down * count);
  const Sum nearest = down + (twice_rest > count || (twice_rest == count && down % 2 == 1) ? 1 : 0);
  return sum < 0 ? -nearest : nearest;
}

// A mean of 8- or 16-bit integers keeps its fraction, in a type so precise that it rounds as the exact one does.
template <class Scalar, class Total, class Real>
struct mean_fold {
  using value = std::conditional_t<is_integer<Scalar>, widened<Scalar>, Total>;
  using sum = wrapping<Total>;  // a running sum may pass any window's total on its way
  int count;
  Real divisor = static_cast<Real>(count), reciprocal = 1 / divisor;

  [[nodiscard]] STENCILKIT_INLINE sum init(value /*centre*/) const { return 0; }
  [[nodiscard]] STENCILKIT_INLINE sum step(sum so_far, value next, tap /*at*/) const {
    return so_far + static_cast<sum>(next);
  }
  [[nodiscard]] STENCILKIT_INLINE sum merge(sum a, sum b) const { return a + b; }

  template <class Sum, std::enable_if_t<is_integer<Sum>, int> = 0>
  [[nodiscard]] STENCILKIT_INLINE Sum without(Sum all, Sum part) const {
    return all - part;
  }

  [[nodiscard]] STENCILKIT_INLINE auto finish(sum done) const {
    const auto total = static_cast<Total>(done);
    if constexpr (!is_integer<Scalar>) {
      return total / static_cast<Total>(count);
    } else if constexpr (sizeof(Scalar) >= 4) {
      return static_cast<Scalar>(rounded_quotient(total, count));
    } else {
      // One correction makes a product with the reciprocal the correctly rounded quotient.
      const Real real = static_cast<Real>(total), guess = real * reciprocal;
      return multiply_add(multiply_add(-guess, divisor, real), reciprocal, guess);
    }
  }
};

struct box_filter : recipe {
  margins window;

  template <class Scalar>
  static constexpr bool has_large = sizeof(Scalar) == 1;
  template <class Scalar>
  static constexpr bool has_wide = is_integer<Scalar> && sizeof(Scalar) <= 2;

  template <class Scalar>
  [[nodiscard]] edition needs() const {
    const int count = window.width() * window.height();
    if constexpr (has_wide<Scalar>)
      if (count >= 1 << (31 - magnitude_bits<Scalar>)) return edition::wide;
    return has_large<Scalar> && count >= 1 << 16 ? edition::large : edition::usual;  // past a float's precision
  }

  [[nodiscard]] margins reach() const { return window; }

  template <class Scalar, int Channels, edition Edition, class Tables>
  [[nodiscard]] auto bind(const Tables& /*tables*/) const {
    using whole = exact_integer<has_wide<Scalar> && Edition != edition::wide ? 31 : magnitude_bits<Scalar> + 31>;
    using real = std::conditional_t<has_large<Scalar> && Edition == edition::usual, float, double>;
    using fold = mean_fold<Scalar, std::conditional_t<is_integer<Scalar>, whole, real_for<Scalar>>, real>;
    return bound_fold<fold, Scalar, Channels>{{window.width() * window.height()}, window};
  }
};

}  // namespace detail

/// The mean of size x size pixels, or of {width, height}. Stored as an integer, it is the exact quotient, rounded.
inline detail::box_filter box(detail::per_axis<index_t> size, std::optional<anchor> centre = std::nullopt) {
  return {{}, detail::margins_round("the box", {size.x, size.y}, centre)};
}

}  // namespace stencilkit
