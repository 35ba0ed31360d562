// Weighted sums whose weights are complex. The pixels are real or complex.
#pragma once

#include <stencilkit/ops/table.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The weights are reals, two for each tap if they AreComplex.
template <class Weights, class Real, bool AreComplex>
struct complex_weighted_fold {
  static constexpr bool whole_pixel = true;
  using sum = pixel<Real, 2>;

  Weights weights;
  int real_part;  // it comes second in a view that was reversed

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(weights);
  }

  template <class Pixel>
  [[nodiscard]] STENCILKIT_INLINE sum init(const Pixel& /*centre*/) const {
    return {};
  }

  template <class T, int N>
  [[nodiscard]] STENCILKIT_INLINE sum step(sum so_far, const pixel<T, N>& value, tap at) const {
    static_assert(N <= 2, "stencilkit: complex weights take pixels that are one real or complex number");
    const Real real = weights[AreComplex ? 2 * at.index + real_part : at.index];
    const Real imaginary = AreComplex ? weights[2 * at.index + 1 - real_part] : 0;
    if (real == 0 && imaginary == 0) return so_far;
    const auto parts = convert<Real>(value);
    so_far = {multiply_add(real, parts[0], so_far[0]), multiply_add(imaginary, parts[0], so_far[1])};
    if constexpr (N == 2)
      so_far = {multiply_add(-imaginary, parts[1], so_far[0]), multiply_add(real, parts[1], so_far[1])};
    return so_far;
  }

  [[nodiscard]] STENCILKIT_INLINE sum finish(sum done) const { return done; }
};

template <class Weights, class Real, bool AreComplex>
inline constexpr bool ignores_centre<complex_weighted_fold<Weights, Real, AreComplex>> = true;

template <class T>
host_table<scalar_of<T>> parts_of_table(const host_table<T>& table) {
  const auto* const first = reinterpret_cast<const scalar_of<T>*>(table.values.data());
  return {{first, first + table.values.size() * channels_of<T>}, table.reach};
}
template <class T>
borrowed_table<scalar_of<T>> parts_of_table(const borrowed_table<T>& table) {
  const view<const T, 2>& all = table.values;
  return {
      {reinterpret_cast<const scalar_of<T>*>(all.data()), {all.width() * channels_of<T>, all.height()}, all.pitch()},
      table.reach,
      table.reversed};
}

// It has one table, or those of a row and a column.
template <class First, class... Column>
struct complex_weights : unbound_stage {
  using complex_type =
      std::conditional_t<is_complex<typename First::value_type>, typename First::value_type,
                         std::tuple_element_t<sizeof...(Column), std::tuple<void, typename Column::value_type...>>>;
  static constexpr bool whole_pixel = true;
  static constexpr int capacity = sizeof...(Column) == 0 ? carried_in_square : 2 * carried_in_line;

  list<First, Column...> tables;

  template <class Scalar>
  static constexpr bool has_large = (First::on_host || ... || Column::on_host);

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    return unpack(tables, [](const auto&... each) { return (each.fits(capacity / 2) && ...); }) ? size_class::usual
                                                                                                : size_class::large;
  }

  [[nodiscard]] margins reach() const {
    if constexpr (sizeof...(Column) == 0) return tables.first.reach;
    else return tables.first.reach + margins{0, 0, item<1>(tables).reach.left, item<1>(tables).reach.right};
  }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& uploads) const {
    using real = real_for<Scalar, scalar_of<complex_type>>;
    const auto fold = [&](const auto& table) {
      using kind = std::decay_t<decltype(table)>;
      const auto weights = parts_of_table(table).template bind<real, capacity, SizeClass>(uploads);
      int real_part = 0;  // NOLINT(misc-const-correctness): only a view changes it
      if constexpr (!kind::on_host) real_part = table.reversed ? 1 : 0;
      return complex_weighted_fold<std::decay_t<decltype(weights)>, real, is_complex<typename kind::value_type>>{
          weights, real_part};
    };
    const auto first = fold(tables.first);
    if constexpr (sizeof...(Column) == 0)
      return bound_fold<std::decay_t<decltype(first)>, Scalar, Channels>{first, reach()};
    else return pair_of<Scalar, Channels>(first, fold(item<1>(tables)), reach());
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
