// Two functors that count as one stage: the first runs along each row, and the second down its results.
// Only the source has a border, so the pair equals the dense filter.
#pragma once

#include <stencilkit/core/fold.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Results that wait in registers for the next functor. Row 0 is the first centre's.
template <class Result, class Reach, int Width, int Height>
struct result_patch {
  using scalar = passed_scalar<Result>;
  using reach = Reach;
  static constexpr int channels = channels_of<Result>;

  point origin;
  Result rows[Reach::height - 1 + Height][Width];

  STENCILKIT_INLINE Result& at(int x, int y) { return rows[y + Reach::up][x]; }
  STENCILKIT_INLINE scalar operator()(int x, int y, int c) const {
    return rows[y + Reach::up][x][channels == 1 ? 0 : c];
  }
};

template <class Row, class Column>
struct window_pair {
  static_assert(Row::reach::height == 1 && Column::reach::width == 1,
                "stencilkit: separable takes a functor that stays in its row, then one that stays in its column");
  using reach =
      stencilkit::reach<range<-Row::reach::left, Row::reach::right>, range<-Column::reach::up, Column::reach::down>>;
  static constexpr bool whole_pixel = is_whole_pixel<Row> || is_whole_pixel<Column>, separable = true;

  Row row;
  Column column;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(row, column);
  }

  // Rows of integers give floats that need no care, though the column cannot tell.
  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (has_quick_form<window_pair> && is_integer<typename Window::scalar_type>) return quick()(in);
    else return rows_then_column(in);
  }

  [[nodiscard]] STENCILKIT_INLINE auto quick() const {
    return window_pair<quick_window<const Row&>, quick_window<const Column&>>{{row}, {column}};
  }

 private:
  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE auto rows_then_column(const Window& in) const {
    const auto along = [&](int dy) {
      if constexpr (Window::whole_pixel && !is_whole_pixel<Row>) return per_channel(row, in.moved(0, dy));
      else return to_pixel(row(in.moved(0, dy)));
    };
    result_patch<decltype(along(0)), typename Column::reach, 1, 1> rows{in.position(), {}};
    STENCILKIT_UNROLL
    for (int dy = -reach::up; dy <= reach::down; ++dy) rows.at(0, dy) = along(dy);
    if constexpr (Window::whole_pixel) return evaluate(column, 0, 0, rows);
    else if constexpr (is_whole_pixel<Column>) return evaluate(column, 0, 0, rows)[0];
    else return column(window<const decltype(rows)&, false>(rows, 0, 0, in.channel()));
  }
};

template <class Row, class Column>
inline constexpr bool has_quick_form<window_pair<Row, Column>> = has_quick_form<Row> && has_quick_form<Column>;

template <class F, class = void>
inline constexpr bool is_window_pair = false;
template <class F>
inline constexpr bool is_window_pair<F, std::void_t<decltype(F::separable), decltype(F::row), decltype(F::column)>> =
    true;

// A window's quick form, which refers to it.
template <class Functor>
STENCILKIT_INLINE auto quick_form_of(const Functor& functor) {
  if constexpr (is_window_pair<Functor>) return functor.quick();
  else return quick_window<const Functor&>{functor};
}

// Both are bound folds.
template <class Row, class Column>
struct fold_pair {
  using result = typename Column::result;

  Row row;
  Column column;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(row, column);
  }

  [[nodiscard]] STENCILKIT_INLINE margins reach() const { return row.reach + column.reach; }
};

template <class T>
inline constexpr bool is_fold_pair = false;
template <class Row, class Column>
inline constexpr bool is_fold_pair<fold_pair<Row, Column>> = true;

template <class Bound>
inline constexpr bool is_separable = is_fold_pair<Bound>;
template <class Fold, class Scalar, int Channels>
inline constexpr bool is_separable<bound_fold<Fold, Scalar, Channels>> = bound_fold<Fold, Scalar, Channels>::merges;

template <class Scalar, int Channels, class Row, class Column>
auto pair_of(const Row& row, const Column& column, margins reach) {
  using first = bound_fold<Row, Scalar, Channels>;
  using between = typename first::result;
  using second = bound_fold<Column, passed_scalar<between>, channels_of<between>>;
  return fold_pair<first, second>{{row, {reach.left, reach.right, 0, 0}}, {column, {0, 0, reach.up, reach.down}}};
}

// A fold that merges is separable: partial sums along one axis, and then their merge along the other.
template <class Bound>
struct partial_sums {
  using own = typename Bound::sum;
  using sum = channel_for<own>;
  using value = typename Bound::argument;
  typename Bound::fold_type fold;

  [[nodiscard]] STENCILKIT_INLINE sum init(value centre) const { return as_channel<own>(fold.init(centre)); }
  [[nodiscard]] STENCILKIT_INLINE sum step(sum so_far, value next, tap at) const {
    return as_channel<own>(fold.step(from_channel<own>(so_far), next, at));
  }
  [[nodiscard]] STENCILKIT_INLINE sum merge(sum a, sum b) const {
    return as_channel<own>(fold.merge(from_channel<own>(a), from_channel<own>(b)));
  }
  template <class Sum, std::enable_if_t<std::is_same_v<Sum, sum> && Bound::inverts, int> = 0>
  [[nodiscard]] STENCILKIT_INLINE sum without(Sum all, Sum part) const {
    return as_channel<own>(fold.without(from_channel<own>(all), from_channel<own>(part)));
  }
  [[nodiscard]] STENCILKIT_INLINE sum finish(sum done) const { return done; }
};

template <class Bound>
struct merged_sums {
  using sum = typename Bound::sum;
  using value = channel_for<sum>;
  typename Bound::fold_type fold;

  [[nodiscard]] STENCILKIT_INLINE sum init(value /*centre*/) const { return fold.init(typename Bound::argument{}); }
  [[nodiscard]] STENCILKIT_INLINE sum step(sum so_far, value next, tap /*at*/) const {
    return fold.merge(so_far, from_channel<sum>(next));
  }
  [[nodiscard]] STENCILKIT_INLINE sum merge(sum a, sum b) const { return fold.merge(a, b); }
  template <class Sum, std::enable_if_t<std::is_same_v<Sum, sum> && Bound::inverts, int> = 0>
  [[nodiscard]] STENCILKIT_INLINE sum without(Sum all, Sum part) const {
    return fold.without(all, part);
  }
  [[nodiscard]] STENCILKIT_INLINE auto finish(sum done) const { return fold.finish(done); }
};

template <class Bound>
auto halves_of(const Bound& whole) {
  return pair_of<typename Bound::scalar, Bound::channels>(partial_sums<Bound>{whole.fold},
                                                          merged_sums<Bound>{whole.fold}, whole.reach);
}

template <class Row, class Column>
const fold_pair<Row, Column>& halves_of(const fold_pair<Row, Column>& pair) {
  return pair;  // NOLINT(bugprone-return-const-ref-from-parameter): the callers pass no temporary
}

// A pair whose column has one tap, as one fold.
template <class Row, class Column>
struct row_then_one_tap {
  using sum = typename Row::state;
  using value = pixel<typename Row::held, Row::channels>;
  static constexpr bool whole_pixel = true;
  fold_pair<Row, Column> pair;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(pair);
  }

  [[nodiscard]] STENCILKIT_INLINE sum init(value centre) const { return pair.row.init(centre); }
  [[nodiscard]] STENCILKIT_INLINE sum step(sum so_far, value next, tap at) const {
    pair.row.step(so_far, next, at);
    return so_far;
  }
  [[nodiscard]] STENCILKIT_INLINE auto weight(tap at) const {
    if constexpr (Row::sums_floats) return pair.row.fold.weight(at);
  }
  [[nodiscard]] STENCILKIT_INLINE auto finish(sum done) const {
    const auto between = pair.row.finish(done);
    auto so_far = pair.column.init(between);
    pair.column.step(so_far, between, {});
    return pair.column.finish(so_far);
  }
};

template <class Row, class Column>
inline constexpr bool is_float_sum<row_then_one_tap<Row, Column>> = Row::sums_floats;
template <class Row, class Column>
// NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it
inline constexpr bool steps_by_fma<row_then_one_tap<Row, Column>> = steps_by_fma<typename Row::fold_type>;

template <class Row, class Column>
bound_fold<row_then_one_tap<Row, Column>, typename Row::scalar, Row::channels> as_one_row(
    const fold_pair<Row, Column>& pair) {
  return {{pair}, pair.row.reach};
}

template <class Fold, class Scalar, int Channels>
bound_fold<Fold, Scalar, Channels> as_one_row(const bound_fold<Fold, Scalar, Channels>& fold) {
  return fold;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
