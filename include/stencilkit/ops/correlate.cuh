// Weighted sums: windows if the size is known at compile time, and folds if it is not.
#pragma once

#include <stencilkit/ops/complex_weights.cuh>
#include <stencilkit/ops/taps.cuh>
#include <stencilkit/ops/weighted_fold.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Table>
struct dense_weights : unbound_stage {
  Table weights;

  template <class Scalar>
  static constexpr bool has_large = Table::on_host;
  template <class Scalar>
  static constexpr bool has_wide = weighting<Scalar, size_class::usual, Table>::has_wide;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    return weighting<Scalar, size_class::usual, Table>::needs(carried_in_square, weights);
  }

  [[nodiscard]] margins reach() const { return weights.reach; }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    using sums = weighting<Scalar, SizeClass, Table>;
    auto fold = sums::template fold<Scalar, typename sums::result, carried_in_square>(weights, tables);
    return bound_fold<decltype(fold), Scalar, Channels>{fold, reach()};
  }
};

template <class Table>
auto run_time_correlation(Table weights) {
  if constexpr (is_complex<typename Table::value_type>) return complex_weights<Table>{{}, {std::move(weights), {}}};
  else return dense_weights<Table>{{}, std::move(weights)};
}
template <class Table>
auto run_time_convolution(const Table& weights) {
  return run_time_correlation(weights.flipped());
}

template <class Taps>
struct weighted_sum {
  using reach = typename Taps::reach;
  Taps weights;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else if constexpr (is_integer<typename Window::scalar_type>) {
      return quick(in);
    } else {
      return checked_sum<reach>(quick(in), weights.values, in);
    }
  }

  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE auto quick(const Window& in) const {
    using sum_type = accumulator<typename Window::scalar_type>;
    sum_type sum = 0;
    weights.template visit<sum_type>(in, [&](sum_type tap, sum_type value) { sum = multiply_add(tap, value, sum); });
    return sum;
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
inline constexpr bool has_quick_form<weighted_sum<Taps>> = true;
template <class Taps>
inline constexpr bool is_linear<weighted_sum<Taps>> = true;
template <class Table>
inline constexpr bool is_linear<dense_weights<Table>> = true;

template <class Taps>
host_table<typename Taps::value_type> table_of(const Taps& weights) {
  return {{weights.values, weights.values + Taps::count}, margins_of<typename Taps::reach>()};
}

template <class Taps>
auto fold_for_gaps(const weighted_sum<Taps>& window) {
  return run_time_correlation(table_of(window.weights));
}

template <class Taps>
auto correlation(const Taps& weights) {
  if constexpr (is_complex<typename Taps::value_type>) return run_time_correlation(table_of(weights));
  else return weighted_sum<Taps>{weights};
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

/// The same with a size that is known only at run time.
///
///     correlate(host_pointer, {width, height})        or a std::vector; the values are copied
///     correlate(device_view)                          read when the work runs
///     correlate(device_view, anchor{0, 0})
///     correlate(host_pointer, {width, height, depth}) for a volume
STENCILKIT_RUN_TIME_TABLE_OVERLOADS(correlate, "the weights", detail::run_time_correlation)

/// `correlate` with the weights and the anchor flipped on both axes.
STENCILKIT_TABLE_OVERLOADS(convolve, detail::convolution)
STENCILKIT_RUN_TIME_TABLE_OVERLOADS(convolve, "the weights", detail::run_time_convolution)

STENCILKIT_END_NAMESPACE
