// The weighted sum as a fold, and the types that it sums in.
#pragma once

#include <stencilkit/ops/table.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Integer operands stay narrower than their sum, which makes a step one widening instruction.
template <class Weights, class Value, class Sum, class Result>
struct weighted_fold {
  Weights weights;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(weights);
  }

  [[nodiscard]] STENCILKIT_INLINE Sum init(Value /*centre*/) const { return 0; }
  [[nodiscard]] STENCILKIT_INLINE Sum step(Sum sum, Value value, tap at) const {
    return multiply_add(static_cast<Sum>(weights[at.index]), static_cast<Sum>(value), sum);
  }
  [[nodiscard]] STENCILKIT_INLINE Result finish(Sum sum) const { return static_cast<Result>(sum); }
  [[nodiscard]] STENCILKIT_INLINE bool has_tap(tap at) const { return weights[at.index] != 0; }
};

template <class Weights, class Value, class Sum, class Result>
inline constexpr bool steps_by_fma<weighted_fold<Weights, Value, Sum, Result>> = !is_integer<Sum>;
template <class Weights, class Value, class Sum, class Result>
inline constexpr bool ignores_centre<weighted_fold<Weights, Value, Sum, Result>> = true;

// The same on pixels that may be NaN or huge, for which it has a slow path.
template <class Weights, class Real>
struct float_weighted_fold : weighted_fold<Weights, Real, Real, Real> {
  [[nodiscard]] STENCILKIT_INLINE Real weight(tap at) const { return this->weights[at.index]; }
};

template <class Weights, class Real>
inline constexpr bool is_float_sum<float_weighted_fold<Weights, Real>> = true;

// A table as a fold that sums in floats, for a source of Scalar.
template <class Scalar, class Real, int Capacity, size_class SizeClass, class Table, class Tables>
auto float_fold(const Table& table, const Tables& tables) {
  const auto weights = table.template bind<Real, Capacity, SizeClass>(tables);
  using held = std::decay_t<decltype(weights)>;
  if constexpr (is_integer<Scalar>) return weighted_fold<held, Real, Real, Real>{weights};
  else return float_weighted_fold<held, Real>{{weights}};
}

// How pixels of Scalar are summed with the weights of one table, or of two in turn.
template <class Scalar, size_class SizeClass, class... Tables>
struct weighting {
  static constexpr bool exact = is_integer<Scalar> && (is_integer<typename Tables::value_type> && ...);
  static_assert(((!is_integer<typename Tables::value_type> || sizeof(typename Tables::value_type) <= 4) && ...),
                "stencilkit: integer weights have at most 32 bits, so that every sum is exact");

  // Integer weights leave the choice of a float type to the others.
  static constexpr bool has_doubles = (std::is_same_v<typename Tables::value_type, double> || ...);
  using real = std::conditional_t<has_doubles, double, real_for<Scalar>>;
  // Wide enough for the weights that people use; `overflows` finds the rest.
  using whole =
      exact_integer<SizeClass == size_class::wide ? 127 : magnitude_bits<Scalar> + (Tables::usual_gain_bits + ...)>;
  using sum = std::conditional_t<exact, whole, real>;
  using result = std::conditional_t<std::is_same_v<sum, int>, std::int64_t, sum>;
  static constexpr bool has_wide = exact && sizeof(whole) < sizeof(int128);

  // Whether some image makes the sum pass its type. A chain's 128-bit pixels are counted as 64.
  static bool overflows(const Tables&... tables) {
    const double gain = (stencilkit::max(tables.gain(), 1.0) * ...);
    return std::ldexp(gain, stencilkit::min(magnitude_bits<Scalar>, 64)) >= std::ldexp(1, magnitude_bits<whole> - 1);
  }

  static size_class needs(int capacity, const Tables&... tables) {
    if (has_wide && overflows(tables...)) return size_class::wide;
    return (tables.fits(static_cast<std::size_t>(capacity)) && ...) ? size_class::usual : size_class::large;
  }

  template <class Input, class Result, int Capacity, class Table, class Launch>
  static auto fold(const Table& table, const Launch& tables) {
    if constexpr (exact) {
      const auto weights = table.template bind<widened<typename Table::value_type>, Capacity, SizeClass>(tables);
      return weighted_fold<std::decay_t<decltype(weights)>, widened<Input>, sum, Result>{weights};
    } else {
      return float_fold<Scalar, real, Capacity, SizeClass>(table, tables);
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
