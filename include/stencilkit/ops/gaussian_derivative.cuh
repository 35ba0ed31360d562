// Derivatives of a Gaussian blur, with the weights of scipy.ndimage.
#pragma once

#include <stencilkit/ops/gaussian.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// They are the Gaussian's weights times a Hermite polynomial.
inline host_table<double> derivative_weights(double sigma, index_t order, index_t radius) {
  constexpr index_t highest = 16;
  if (order < 0 || order > highest) refuse("the order is ", order, ", but must be from 0 to ", +highest);
  if (order > 0 && sigma == 0)
    refuse("sigma is 0 along an axis whose order is ", order, ", but a derivative needs more");
  if (order > 0 && radius == 0) refuse("sigma is ", sigma, " and the radius is 0, but a derivative needs neighbours");
  host_table<double> table = gaussian_weights(sigma, sigma == 0 && radius > 0 ? 0 : radius);
  for (std::size_t i = 0; i < table.values.size() && order > 0; ++i) {
    const double x = (static_cast<double>(i) - static_cast<double>(radius)) / sigma;
    double before = 0, hermite = 1;
    for (int n = 0; n < order; ++n) before = std::exchange(hermite, x * hermite - n * before);
    table.values[i] *= hermite / std::pow(sigma, static_cast<double>(order));
  }
  return table;
}

// The weights are exact enough for doubles, but other pixels sum in floats.
struct gaussian_slope : unbound_stage {
  host_table<double> row, column;

  template <class Scalar>
  static constexpr bool has_large = true;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    return row.fits(carried_in_line) && column.fits(carried_in_line) ? size_class::usual : size_class::large;
  }

  [[nodiscard]] margins reach() const { return row.reach + margins{0, 0, column.reach.left, column.reach.right}; }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    using table = host_table<real_for<Scalar>>;
    const separable_weights<table, table> rounded{
        {}, row.scaled_down<real_for<Scalar>>(0), column.scaled_down<real_for<Scalar>>(0)};
    return rounded.template bind<Scalar, Channels, SizeClass>(tables);
  }
};

template <>
inline constexpr bool is_linear<gaussian_slope> = true;

}  // namespace detail

/// The derivative of a Gaussian blur, of order {x, y}. It is positive where values rise with x or y.
inline detail::gaussian_slope gaussian_derivative(detail::per_axis<double> sigma, detail::per_axis<index_t> order,
                                                  detail::per_axis<index_t> radius) {
  if (!order.names_axes) detail::refuse("the order is one number, but names no axis; give it as {x, y}");
  return {{},
          detail::derivative_weights(sigma.x, order.x, radius.x),
          detail::derivative_weights(sigma.y, order.y, radius.y)};
}

/// The same with a radius of 4 * sigma, rounded.
inline detail::gaussian_slope gaussian_derivative(detail::per_axis<double> sigma, detail::per_axis<index_t> order) {
  return gaussian_derivative(sigma, order, {detail::default_radius(sigma.x), detail::default_radius(sigma.y)});
}

/// For a volume: sigma and the order are {x, y, z}.
inline detail::separable_volume<detail::gaussian_slope, detail::gaussian_slope> gaussian_derivative(
    const detail::three_axes<double>& sigma, const detail::three_axes<index_t>& order) {
  const detail::gaussian_slope slices = gaussian_derivative({sigma.x, sigma.y}, {order.x, order.y});
  return {{}, slices, {{}, gaussian_derivative({0, sigma.z}, {0, order.z})}, slices.row.sum() * slices.column.sum()};
}

STENCILKIT_END_NAMESPACE
