// Filters that are a row of weights times a column, and the same for functors of your own.
#pragma once

#include <stencilkit/core/along_z.cuh>
#include <stencilkit/ops/complex_weights.cuh>
#include <stencilkit/ops/weighted_fold.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The power of two that brings this gain down to 1. The slow path absorbs a little more, as rounded weights have.
inline int bits_of_gain(double gain) {
  constexpr int most = 40;  // more would flush a table's small weights
  const double excess = gain * (1 - 0x1p-20);
  return excess > 1 && std::isfinite(gain) ? stencilkit::min(static_cast<int>(std::ceil(std::log2(excess))), most) : 0;
}

template <class RowTable, class ColumnTable>
struct separable_weights : unbound_stage {
  RowTable row;
  ColumnTable column;  // as a row too
  int exponent = 0;    // on floats, the result is 2^exponent times larger

  template <class Scalar, size_class SizeClass = size_class::usual>
  using sums = weighting<Scalar, SizeClass, RowTable, ColumnTable>;
  template <class Scalar>
  static constexpr bool has_large = RowTable::on_host || ColumnTable::on_host;
  template <class Scalar>
  static constexpr bool has_wide = sums<Scalar>::exact && weighting<Scalar, size_class::usual, RowTable>::has_wide;

  [[nodiscard]] margins reach() const { return row.reach + margins{0, 0, column.reach.left, column.reach.right}; }

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    if constexpr (has_wide<Scalar>)
      if (weighting<Scalar, size_class::usual, RowTable>::overflows(row)) return size_class::wide;
    return sums<Scalar>::needs(carried_in_line, row, column);
  }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    using both = sums<Scalar, SizeClass>;
    if constexpr (!is_integer<Scalar>) {
      // The column may cancel what would overflow in a row, so the row's gain moves to the column.
      using real = typename both::real;
      const auto fold = [&](const auto& table, int bits) {
        return float_fold<Scalar, real, carried_in_line, SizeClass>(table.template scaled_down<real>(bits), tables);
      };
      const int moved = bits_of_gain(row.float_gain());
      const auto along = fold(row, moved);
      return pair_of<Scalar, Channels>(along, fold(column, -moved - exponent), reach());
    } else {
      using first = std::conditional_t<both::exact, weighting<Scalar, SizeClass, RowTable>, both>;
      using sum = typename first::sum;
      if constexpr (both::exact && !both::has_wide)
        if (both::overflows(row, column))
          refuse("the row and column weights are so large that a sum may pass 127 bits");
      const auto along = first::template fold<Scalar, sum, carried_in_line>(row, tables);
      return pair_of<Scalar, Channels>(
          along, both::template fold<sum, typename both::result, carried_in_line>(column, tables), reach());
    }
  }
};

// On floats the slices stay scaled down in scratch, because the weights along z may cancel what would overflow.
template <class Slices, class Depth>
struct weighted_volume : separable_volume<Slices, Depth> {
  template <class Scalar>
  [[nodiscard]] separable_volume<Slices, Depth> for_pixels() const {
    separable_volume<Slices, Depth> filter = *this;
    if constexpr (!is_integer<Scalar>) {
      const int bits = bits_of_gain(filter.slices.row.gain() * filter.slices.column.gain());
      filter.slices.exponent = -bits;
      filter.depth.stage.exponent = bits;
      filter.gain = std::ldexp(filter.gain, -bits);
    }
    return filter;
  }
};

template <class RowTable, class ColumnTable>
inline constexpr bool is_linear<separable_weights<RowTable, ColumnTable>> = true;
template <class Slices, class Depth>
inline constexpr bool is_linear<weighted_volume<Slices, Depth>> = true;

template <class Row, class Column>
struct separable_folds : unbound_stage {
  static constexpr bool whole_pixel = is_whole_pixel<Row> || is_whole_pixel<Column>;
  Row row;
  Column column;

  [[nodiscard]] margins reach() const { return reach_of(row) + reach_of(column); }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    using between = stage_output<Row, Scalar, Channels>;
    const auto first = detail::bind<Scalar, Channels>(row, tables);
    const auto second = detail::bind<typename between::scalar, between::channels>(column, tables);
    return pair_of<Scalar, Channels>(first.fold, second.fold, reach());
  }
};

template <class Row, class Column, int Field>
struct pixel_parameter<separable_folds<Row, Column>, Field> : pixel_parameter<Row, Field> {};

template <class Row, class Column>
auto separable_tables(const Row& row, const Column& column, std::optional<anchor> centre) {
  auto first = table_of("the row weights", row, std::nullopt);
  auto second = table_of("the column weights", column, std::nullopt);
  if (first.reach.height() > 1 || second.reach.height() > 1)
    refuse("the view of the ", first.reach.height() > 1 ? "row" : "column", " weights has several rows, but needs one");
  const margins reach = margins_round("the weights", {first.reach.width(), second.reach.width()}, centre);
  first.reach = {reach.left, reach.right};
  second.reach = {reach.up, reach.down};
  if constexpr (is_complex<typename decltype(first)::value_type> || is_complex<typename decltype(second)::value_type>)
    return complex_weights<decltype(first), decltype(second)>{{}, {std::move(first), {std::move(second), {}}}};
  else return separable_weights<decltype(first), decltype(second)>{{}, std::move(first), std::move(second)};
}

}  // namespace detail

/// `correlate` with the weights row[x] * column[y], at the cost of their two lengths. Each is a braced list, an array,
/// a vector, or a 1-D view that is read when the work runs.
template <class Row, class Column, std::enable_if_t<!detail::is_stage<Row>, int> = 0>
auto separable(const Row& row, const Column& column, std::optional<anchor> centre = std::nullopt) {
  return detail::separable_tables(row, column, centre);
}
template <class T, class U>
auto separable(std::initializer_list<T> row, std::initializer_list<U> column,
               std::optional<anchor> centre = std::nullopt) {
  return detail::separable_tables(row, column, centre);
}
template <class T, class Column>
auto separable(std::initializer_list<T> row, const Column& column, std::optional<anchor> centre = std::nullopt) {
  return detail::separable_tables(row, column, centre);
}
template <class Row, class U>
auto separable(const Row& row, std::initializer_list<U> column, std::optional<anchor> centre = std::nullopt) {
  return detail::separable_tables(row, column, centre);
}

/// For a volume: the weights row[x] * column[y] * depth[z], each an array or a vector on the host, anchored at size
/// / 2.
template <class Row, class Column, class Depth, class = decltype(std::size(std::declval<const Depth&>()))>
auto separable(const Row& row, const Column& column, const Depth& depth) {
  const auto slices = detail::separable_tables(row, column, std::nullopt);
  static_assert(detail::is_linear<std::decay_t<decltype(slices)>> &&
                    !detail::is_complex<std::decay_t<decltype(*std::data(depth))>>,
                "stencilkit: the weights of a 3-D separable filter are real");
  static_assert(decltype(slices.row)::on_host && decltype(slices.column)::on_host,
                "stencilkit: the weights of a 3-D separable filter are on the host");
  const std::decay_t<decltype(*std::data(depth))> one[] = {1};
  static_cast<void>(detail::table_of("the depth weights", depth, std::nullopt));
  const auto xz = detail::separable_tables(one, depth, std::nullopt);
  return detail::weighted_volume<std::decay_t<decltype(slices)>, std::decay_t<decltype(xz)>>{
      {{}, slices, {{}, xz}, slices.row.sum() * slices.column.sum()}};
}
template <class T>
auto separable(std::initializer_list<T> row, std::initializer_list<T> column, std::initializer_list<T> depth) {
  return separable(std::vector(row), std::vector(column), std::vector(depth));
}

/// One stage from two windows or two folds: `row` stays in its row, and `column` runs down that one's results.
template <class Row, class Column, std::enable_if_t<detail::is_stage<Row>, int> = 0>
auto separable(const Row& row, const Column& column) {
  using namespace detail;
  static_assert(stride_of<Row> == 1 && stride_of<Column> == 1 && !upsamples<Row> && !upsamples<Column>,
                "stencilkit: the halves of separable have no stride and no factor");
  if constexpr (has_reach<Row> && has_reach<Column>) {
    return window_pair<Row, Column>{row, column};
  } else {
    static_assert(is_fold<Row> && is_fold<Column>, "stencilkit: separable takes weights, two windows or two folds");
    if (const int height = reach_of(row).height(); height != 1)
      refuse("the row fold is ", height, " high, but must be 1");
    if (const int width = reach_of(column).width(); width != 1)
      refuse("the column fold is ", width, " wide, but must be 1");
    return separable_folds<Row, Column>{{}, row, column};
  }
}

STENCILKIT_END_NAMESPACE
