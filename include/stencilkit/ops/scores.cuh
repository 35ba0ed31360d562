// The built-in scores of `match`. With I a sample of the image, and T the pattern's that lies on it.
#pragma once

#include <stencilkit/core/score.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// top / sqrt(square), from the hardware's estimate of a reciprocal root. The operators have branches for extreme
// values, which sums never are, and those would add a third to the time of a small pattern.
STENCILKIT_INLINE float over_root(float top, float square) {
#ifdef __CUDA_ARCH__
  float estimate = 0;  // NOLINT(misc-const-correctness): the asm writes it
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(square));
  // Correcting the root and then the quotient makes a perfect match exactly 1.
  const float rough_root = __fmul_rn(square, estimate), rough = __fmul_rn(top, estimate);
  const float root = std::fma(std::fma(-rough_root, rough_root, square), estimate / 2, rough_root);
  return std::fma(std::fma(-rough, root, top), estimate, rough);
#else
  return top / std::sqrt(square);
#endif
}

STENCILKIT_INLINE double over_root(double top, double square) {
#ifdef __CUDA_ARCH__
  double estimate = 0;  // NOLINT(misc-const-correctness): the asm writes it
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(square));
  const double error = std::fma(-square * estimate, estimate, 1.0);
  return top * std::fma(estimate * error, std::fma(error, 0.375, 0.5), estimate);
#else
  return top / std::sqrt(square);
#endif
}

// top / sqrt(a * b), or `otherwise` where that would divide by 0.
template <class Sums, class Real, class Number>
STENCILKIT_INLINE Real normalized(Number top, Number a, Number b, Real otherwise) {
  if constexpr (!is_integer<decltype(Sums::count)>) {
    // The product of two sums of doubles may leave their range. Powers of two bring each back, and change no digit.
    const auto scale = [](Number sum) { return sum > 0x1p400 ? 0x1p-300 : (sum < 0x1p-400 ? 0x1p300 : 1); };
    const Number of_a = scale(a), of_b = scale(b);
    top *= of_a * of_b;
    a *= of_a * of_a;
    b *= of_b * of_b;
  }
  const Real quotient = over_root(static_cast<Real>(top), static_cast<Real>(a) * static_cast<Real>(b));
  return (a == 0 || b == 0) && top == top ? otherwise : quotient;  // NOLINT(misc-redundant-expression): NaN stays NaN
}

// count * products less the product of the sums: count^2 times a covariance. Integers cancel exactly, and
// for the 32-bit sums of bytes doubles are enough for that.
template <class Number, int Channels>
STENCILKIT_INLINE double centred(Number count, Number products, const pixel<Number, Channels>& a,
                                 const pixel<Number, Channels>& b) {
  if constexpr (std::is_same_v<Number, std::int64_t>) {
    int128 exact = int128{count} * products;
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) exact -= int128{a[c]} * b[c];
    // By halves, as the compiler's own conversion is a long call.
    const auto low = static_cast<std::int64_t>(exact), high = static_cast<std::int64_t>((exact - low) >> 64);
    return std::fma(static_cast<double>(high), 0x1p64, static_cast<double>(low));
  } else {
    double rest = static_cast<double>(count) * products;
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) rest = std::fma(-static_cast<double>(a[c]), static_cast<double>(b[c]), rest);
    // An infinite sample less its mean has no value.
    return !is_integer<Number> && std::isinf(rest) ? limits<double>::quiet_NaN() : rest;
  }
}

// Whether that difference has kept fewer than 17 bits of sums that are off by `error`, relatively.
template <int Channels>
STENCILKIT_INLINE bool centring_cancels(double count, double products, const pixel<double, Channels>& a,
                                        const pixel<double, Channels>& b, double error) {
  return std::fabs(centred(count, products, a, b)) < 0x1p17 * error * count * std::fabs(products);
}

}  // namespace detail

namespace score {

struct ssd_t {
  using needs = sums<sum::squared_differences>;

  template <class Sums>
  STENCILKIT_INLINE auto operator()(const Sums& of) const {
    return of.squared_differences;
  }
};

struct ssd_normalized_t {
  using needs = sums<sum::squared_differences, sum::squares>;
  static constexpr bool precise_in_float = true;

  template <class Sums>
  STENCILKIT_INLINE auto operator()(const Sums& of) const {
    using real = typename Sums::real;
    const real on_black = of.squared_differences == 0 ? 0 : detail::limits<float>::max();
    return detail::normalized<Sums>(of.squared_differences, of.image_squares, of.pattern_squares, on_black);
  }
};

struct sad_t {
  using needs = sums<sum::absolute_differences>;

  template <class Sums>
  STENCILKIT_INLINE auto operator()(const Sums& of) const {
    return of.absolute_differences;
  }
};

struct correlation_t {
  using needs = sums<sum::products>;
  static constexpr bool greatest_is_best = true;

  template <class Sums>
  STENCILKIT_INLINE auto operator()(const Sums& of) const {
    return of.products;
  }
};

struct correlation_normalized_t {
  using needs = sums<sum::products, sum::squares>;
  static constexpr bool greatest_is_best = true, precise_in_float = true;

  template <class Sums>
  STENCILKIT_INLINE auto operator()(const Sums& of) const {
    using real = typename Sums::real;
    return detail::clamp<real>(detail::normalized<Sums, real>(of.products, of.image_squares, of.pattern_squares, 0), -1,
                               1);
  }

  // Near 1, all that sets two scores apart is in their last digits.
  template <class Sums>
  static STENCILKIT_INLINE bool cancels(const Sums& of, double error) {
    return of.products * of.products > (1 - 4 * error) * of.image_squares * of.pattern_squares;
  }
};

struct correlation_coefficient_t {
  using needs = sums<sum::products, sum::values>;
  static constexpr bool greatest_is_best = true, ignores_offsets = true;

  template <class Sums>
  STENCILKIT_INLINE double operator()(const Sums& of) const {
    return detail::centred(of.count, of.products, of.image, of.pattern) /
           static_cast<double>(stencilkit::max(of.count, 1));
  }

  template <class Sums>
  static STENCILKIT_INLINE bool cancels(const Sums& of, double error) {
    return detail::centring_cancels(of.count, of.products, of.image, of.pattern, error);
  }
};

struct correlation_coefficient_normalized_t {
  using needs = sums<sum::products, sum::squares, sum::values>;
  static constexpr bool greatest_is_best = true, ignores_offsets = true;

  template <class Sums>
  STENCILKIT_INLINE double operator()(const Sums& of) const {
    using namespace detail;
    return detail::clamp(normalized<Sums>(centred(of.count, of.products, of.image, of.pattern),
                                          centred(of.count, of.image_squares, of.image, of.image),
                                          centred(of.count, of.pattern_squares, of.pattern, of.pattern), 0.0),
                         -1.0, 1.0);
  }

  template <class Sums>
  static STENCILKIT_INLINE bool cancels(const Sums& of, double error) {
    return detail::centring_cancels(of.count, of.image_squares, of.image, of.image, error) ||
           detail::centring_cancels(of.count, of.pattern_squares, of.pattern, of.pattern, error);
  }
};

/// The sum of (I - T)^2. The least is best, as for the next two.
inline constexpr ssd_t ssd{};
/// ssd / sqrt(sum I^2 * sum T^2). If either is black it is the largest float, and if both are it is 0.
inline constexpr ssd_normalized_t ssd_normalized{};
/// The sum of |I - T|.
inline constexpr sad_t sad{};

/// The sum of I * T. The greatest is best, as for the rest.
inline constexpr correlation_t correlation{};
/// correlation / sqrt(sum I^2 * sum T^2), from -1 to 1. If either is black it is 0.
inline constexpr correlation_normalized_t correlation_normalized{};
/// The correlation once each channel of both has had its mean taken away.
inline constexpr correlation_coefficient_t correlation_coefficient{};
/// The same for correlation_normalized. If either is flat it is 0.
inline constexpr correlation_coefficient_normalized_t correlation_coefficient_normalized{};

}  // namespace score

namespace detail {

template <>
inline constexpr bool is_one_sum<score::ssd_t> = true;
template <>
inline constexpr bool is_one_sum<score::sad_t> = true;
template <>
inline constexpr bool is_one_sum<score::correlation_t> = true;

}  // namespace detail
STENCILKIT_END_NAMESPACE
