// The mean of a rectangle.
#pragma once

#include <stencilkit/core/along_z.cuh>
#include <stencilkit/ops/table.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// One correction makes a product with the reciprocal the correctly rounded quotient, if the divisor has a few
// significant bits less than Real has. An infinite dividend gives NaN.
template <class Real>
STENCILKIT_INLINE Real rounded_quotient(Real dividend, Real divisor, Real reciprocal) {
  const Real guess = dividend * reciprocal;
  return multiply_add(multiply_add(-guess, divisor, dividend), reciprocal, guess);
}

// For a float it may be off in its last place, but takes one instruction.
template <class Real>
STENCILKIT_INLINE Real rough_reciprocal(Real value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
  } else  // NOLINT(readability-inconsistent-ifelse-braces): the host has only this branch
#endif
    return 1 / value;
}

// `mean` is total / count, give or take its last places. This moves it to the right side of the nearest tie and of the
// nearest integer. It then rounds as the exact mean does, and a flat image stays flat.
STENCILKIT_INLINE float on_right_side_of_tie(float mean, int total, int count) {
  const float below = std::floor(mean), tie = below + 0.5F;
  const auto past_tie =
      static_cast<int>(2 * static_cast<unsigned>(total) -
                       static_cast<unsigned>(2 * static_cast<int>(below) + 1) * static_cast<unsigned>(count));
  if (past_tie == 0) return tie;
  const float step = stencilkit::abs(past_tie) >= count ? 0.5F : std::fabs(tie) * limits<float>::epsilon();
  return past_tie > 0 ? std::fmax(mean, tie + step) : std::fmin(mean, tie - step);
}

// A mean of integers keeps its fraction, in a type so precise that it rounds as the exact one does.
template <class Scalar, class Total, class Real>
struct mean_fold {
  using value = widened<Scalar>;
  using sum = wrapping<Total>;  // a running sum may pass any window's total on its way
  int count;
  Real divisor = static_cast<Real>(count), reciprocal = 1 / divisor;

  [[nodiscard]] STENCILKIT_INLINE sum init(value /*centre*/) const { return 0; }
  [[nodiscard]] STENCILKIT_INLINE sum step(sum so_far, value next, tap /*at*/) const {
    return so_far + static_cast<sum>(next);
  }
  [[nodiscard]] STENCILKIT_INLINE sum merge(sum a, sum b) const { return a + b; }

  [[nodiscard]] STENCILKIT_INLINE sum without(sum all, sum part) const { return all - part; }

  [[nodiscard]] STENCILKIT_INLINE auto finish(sum done) const {
    const auto total = static_cast<Total>(done);
    if constexpr (sizeof(Scalar) > 4) {
      return divide<Scalar>(total, count);
    } else {
      if constexpr (sizeof(Scalar) == 4)
        if (count >= 1 << 20) return static_cast<double>(divide<Scalar>(total, count));  // past a double's precision
      const Real mean = rounded_quotient(static_cast<Real>(total), divisor, reciprocal);
      // Most cards have few double units, so 16 bits stay in floats, even past their precision.
      if constexpr (sizeof(Scalar) == 2 && std::is_same_v<Real, float>) {
        if (count >= 1 << 8) {
          keep_branch();
          return on_right_side_of_tie(mean, total, count);
        }
      }
      return mean;
    }
  }
  [[nodiscard]] STENCILKIT_INLINE auto finish_over(sum done, int taps) const { return mean_fold{taps}.finish(done); }
};

// This gives the largest number with the sign of `huge`, which must be over a quarter of that. An infinity stays what
// it is.
template <class Real>
STENCILKIT_INLINE Real largest_like(Real huge) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) return __fmul_rz(huge, 4);
  else return __dmul_rz(huge, 4);
#else
  return std::isinf(huge) ? huge : std::copysign(limits<Real>::max(), huge);
#endif
}

// Floats are added a power of two smaller, so that no sum overflows. That changes no bit of one that is not denormal,
// and costs nothing, where a slow path would cost as much as the box is large.
template <class Real>
struct float_mean_fold {
  Real scale, divisor, reciprocal;
  Real saturating;  // only roundings set the mean of a larger sum apart from the largest number

  explicit float_mean_fold(margins window) {
    const auto count = static_cast<Real>(window.width() * window.height());
    const int roundings = count == 1 ? 0 : stencilkit::min(window.width() + window.height(), 1 << 14);
    scale = std::ldexp(Real{1}, count == 1 ? 0 : -std::ilogb(count * Real{1.25}) - 1);
    divisor = count * scale;
    reciprocal = 1 / divisor;
    saturating = limits<Real>::max() * divisor * (1 - limits<Real>::epsilon() / 2 * static_cast<Real>(roundings));
  }

  // The compiler drops an addition to this zero, but not to the other.
  [[nodiscard]] STENCILKIT_INLINE Real init(Real /*centre*/) const { return -Real{0}; }
  [[nodiscard]] STENCILKIT_INLINE Real step(Real sum, Real next, tap /*at*/) const {
    return multiply_add(next, scale, sum);
  }
  [[nodiscard]] STENCILKIT_INLINE Real merge(Real a, Real b) const { return a + b; }
  [[nodiscard]] STENCILKIT_INLINE Real finish(Real sum) const {
    const Real mean = rounded_quotient(sum, divisor, reciprocal);
    return std::fabs(sum) > saturating ? largest_like(sum) : mean;
  }
  [[nodiscard]] STENCILKIT_INLINE Real finish_over(Real sum, int taps) const {
    const Real part = static_cast<Real>(taps) * scale, inverse = rough_reciprocal(part);
    const Real as_if_whole = sum * (divisor * inverse);
    return std::fabs(as_if_whole) > saturating ? largest_like(as_if_whole) : rounded_quotient(sum, part, inverse);
  }
};

struct box_filter : unbound_stage {
  margins window;
  bool names_axes;

  template <class Scalar>
  static constexpr bool has_large = sizeof(Scalar) == 1;
  template <class Scalar>
  static constexpr bool has_wide = is_integer<Scalar> && sizeof(Scalar) <= 2;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    const int count = window.width() * window.height();
    if constexpr (has_wide<Scalar>)
      if (count >= 1 << (31 - magnitude_bits<Scalar>)) return size_class::wide;
    return has_large<Scalar> && count >= 1 << 16 ? size_class::large : size_class::usual;  // past a float's precision
  }

  [[nodiscard]] margins reach() const { return window; }
  [[nodiscard]] box_filter transposed() const { return {{}, swap_xy(window), names_axes}; }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& /*tables*/) const {
    if constexpr (is_integer<Scalar>) {
      using whole = exact_integer<has_wide<Scalar> && SizeClass != size_class::wide ? 31 : magnitude_bits<Scalar> + 31>;
      using real = std::conditional_t<has_wide<Scalar> && SizeClass == size_class::usual, float, double>;
      return bound_fold<mean_fold<Scalar, whole, real>, Scalar, Channels>{{window.width() * window.height()}, window};
    } else {
      using fold = float_mean_fold<real_for<Scalar>>;
      return bound_fold<fold, Scalar, Channels>{fold(window), window};
    }
  }
};

template <>
inline constexpr bool is_linear<box_filter> = true;

}  // namespace detail

/// The mean of size x size pixels, or of {width, height}. Stored as an integer, it is the exact quotient, rounded.
inline detail::box_filter box(detail::per_axis<index_t> size, std::optional<anchor> centre = std::nullopt) {
  return {{}, detail::margins_round("the box", {size.x, size.y}, centre), size.names_axes};
}

/// For a volume: the size is {x, y, z}.
inline detail::separable_volume<detail::box_filter, detail::box_filter> box(const detail::three_axes<index_t>& size) {
  return {{}, box({size.x, size.y}), {{}, box({1, size.z})}, 1};
}

STENCILKIT_END_NAMESPACE
