// Gaussian blur, with the weights and the default radius of scipy.ndimage.
#pragma once

#include <cstring>
#include <stencilkit/core/gaps.cuh>
#include <stencilkit/ops/separable.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr index_t largest_gaussian_radius = (index_t{1} << 29) - 1;

inline void require_sigma(double sigma) {
  if (!(sigma >= 0) || std::isinf(sigma)) refuse("sigma is ", sigma, ", but must be finite and not negative");
}

// The weights as Real, moved by a few units in the last place until adding them in order gives exactly 1. Rounding
// keeps order, so a blur of values from 0 to 1, or between any other powers of two, then stays between them.
template <class Real>
host_table<Real> with_unit_sum(const host_table<double>& exact) {
  host_table<Real> table = exact.scaled_down<Real>(0);
  const std::size_t centre = table.values.size() / 2;
  long double scale = 1;
  for (std::size_t attempt = 1; attempt < 1000; ++attempt) {
    Real sum = 0;
    for (const Real weight : table.values) sum += weight;
    if (sum == 1) break;
    scale += (1 - sum) / 2;
    // A sum that is rounded at each step can jump over 1, so each attempt also shakes the weights' last bits.
    const long double shake = limits<Real>::epsilon() / 16 * (1 + static_cast<Real>(attempt) / 8);
    for (std::size_t i = 0; i <= centre; ++i) {
      const int noise = static_cast<int>((i + 1) * attempt * 5 % 17) - 8;
      table.values[centre - i] = table.values[centre + i] =
          static_cast<Real>(exact.values[centre + i] * (scale + shake * noise));
    }
  }
  return table;
}

// They sum to 1. With sigma 0, the centre has it all.
inline host_table<double> gaussian_weights(double sigma, index_t radius) {
  require_sigma(sigma);
  if (radius < 0 || radius > largest_gaussian_radius)
    refuse("the radius is ", radius, ", but must be from 0 to ", largest_gaussian_radius);
  std::vector<double> weights;
  double sum = 0;
  for (index_t x = -radius; x <= radius; ++x) {
    const double deviations = x == 0 ? 0 : static_cast<double>(x) / sigma;
    sum += weights.emplace_back(std::exp(-deviations * deviations / 2));
  }
  for (double& weight : weights) weight /= sum;
  return with_unit_sum<double>({std::move(weights), {static_cast<int>(radius), static_cast<int>(radius)}});
}

inline index_t default_radius(double sigma) {
  require_sigma(sigma);
  if (4 * sigma > largest_gaussian_radius)
    refuse("sigma is ", sigma, ", but its radius of 4 sigma may be at most ", largest_gaussian_radius);
  return static_cast<index_t>(std::floor(4 * sigma + 0.5));
}

struct gaussian_blur : unbound_stage {
  host_table<double> row, column;
  bool names_axes = true;

  // A float near 65535 loses up to 2^-9 at each tap, and 256 of those are half a level.
  static constexpr std::size_t most_float_taps = 240;
  template <class Scalar>
  static constexpr bool has_large = true;
  template <class Scalar>
  static constexpr bool has_wide = is_integer<Scalar> && sizeof(Scalar) == 2;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    if (has_wide<Scalar> && row.values.size() + column.values.size() > most_float_taps) return size_class::wide;
    return row.fits(carried_in_line) && column.fits(carried_in_line) ? size_class::usual : size_class::large;
  }

  [[nodiscard]] margins reach() const { return row.reach + margins{0, 0, column.reach.left, column.reach.right}; }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    using real = std::conditional_t<SizeClass == size_class::wide, double, real_for<Scalar>>;
    const auto fold = [&](const host_table<double>& weights) {
      return float_fold<Scalar, real, carried_in_line, SizeClass>(with_unit_sum<real>(weights), tables);
    };
    const auto along = fold(row);
    return pair_of<Scalar, Channels>(along, fold(column), reach());
  }
};

template <>
inline constexpr bool is_linear<gaussian_blur> = true;
template <>
inline constexpr bool is_weighted_mean<gaussian_blur> = true;

// One axis of a Gaussian of fixed size. It has its weights in both types, because the pixel's is not known yet.
template <class Reach>
struct gaussian_line {
  using reach = Reach;
  static constexpr int count = Reach::width * Reach::height;

  double precise[count] = {};
  float rounded[count] = {};

  explicit gaussian_line(double sigma) {
    const host_table<double> exact = gaussian_weights(sigma, count / 2);
    std::memcpy(precise, exact.values.data(), sizeof precise);
    std::memcpy(rounded, with_unit_sum<float>(exact).values.data(), sizeof rounded);
  }

  [[nodiscard]] host_table<double> table() const { return {{precise, precise + count}, {count / 2, count / 2}}; }

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    return checked_sum<Reach>(quick(in), weights<decltype(quick(in))>(), in);
  }

  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE auto quick(const Window& in) const {
    using real = real_for<typename Window::scalar_type>;
    real sum = 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < count; ++i) {
      const auto value = static_cast<real>(in(i % Reach::width - Reach::left, i / Reach::width - Reach::up));
      sum = multiply_add(weights<real>()[i], value, sum);
    }
    return sum;
  }

 private:
  template <class Real>
  [[nodiscard]] STENCILKIT_INLINE const Real* weights() const {
    if constexpr (std::is_same_v<Real, float>) return rounded;
    else return precise;
  }
};

template <class Reach>
inline constexpr bool has_quick_form<gaussian_line<Reach>> = true;

template <int Radius>
struct gaussian_window : window_pair<gaussian_line<radius<Radius, 0>>, gaussian_line<radius<0, Radius>>> {
  bool names_axes;

  [[nodiscard]] gaussian_blur as_unbound() const { return {{}, this->row.table(), this->column.table()}; }
};

template <int Radius>
inline constexpr bool has_quick_form<gaussian_window<Radius>> = true;
template <int Radius>
inline constexpr bool is_linear<gaussian_window<Radius>> = true;

}  // namespace detail

/// A blur of 2 * radius + 1 taps along each axis. `sigma` and `radius` are one number, or {x, y}.
/// Sigma 0 leaves that axis alone, whatever its radius.
inline detail::gaussian_blur gaussian(detail::per_axis<double> sigma, detail::per_axis<index_t> radius) {
  const auto weights = [](double deviation, index_t reach) {
    return detail::gaussian_weights(deviation, deviation == 0 && reach > 0 ? 0 : reach);
  };
  return {{}, weights(sigma.x, radius.x), weights(sigma.y, radius.y), sigma.names_axes || radius.names_axes};
}

/// The same with a radius of 4 * sigma, rounded.
inline detail::gaussian_blur gaussian(detail::per_axis<double> sigma) {
  detail::per_axis<index_t> radius(detail::default_radius(sigma.x), detail::default_radius(sigma.y));
  radius.names_axes = false;
  return gaussian(sigma, radius);
}

/// For a volume: sigma is {x, y, z}.
inline detail::separable_volume<detail::gaussian_blur, detail::gaussian_blur> gaussian(
    const detail::three_axes<double>& sigma) {
  return {{}, gaussian({sigma.x, sigma.y}), {{}, gaussian({0, sigma.z})}, 1};
}

/// A blur with Taps x Taps weights, as a window.
template <int Taps>
detail::gaussian_window<Taps / 2> gaussian(detail::per_axis<double> sigma) {
  static_assert(Taps > 0 && Taps % 2 == 1, "stencilkit: a Gaussian has an odd number of taps");
  return {{detail::gaussian_line<radius<Taps / 2, 0>>(sigma.x), detail::gaussian_line<radius<0, Taps / 2>>(sigma.y)},
          sigma.names_axes};
}

STENCILKIT_END_NAMESPACE
