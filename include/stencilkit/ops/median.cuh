// The median. Of a 3x3 or 5x5 window it comes from sorting networks, and any other is a rank.
//
// The networks are built from sorted columns and pairs of them. Neighbouring outputs have those in common, so the
// compiler computes each once, and it drops every comparison whose result is not used.
#pragma once

#include <stencilkit/ops/order.cuh>
#include <stencilkit/ops/rank.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T, int N>
struct sorted {
  T at[N];
};

// Count values from First, Step apart.
template <int First, int Count, int Step = 1, class T, int N>
STENCILKIT_INLINE sorted<T, Count> slice(const sorted<T, N>& values) {
  sorted<T, Count> part;
  STENCILKIT_UNROLL
  for (int i = 0; i < Count; ++i) part.at[i] = values.at[First + i * Step];
  return part;
}

// Batcher's odd-even merge.
template <class T, int M, int N>
STENCILKIT_INLINE sorted<T, M + N> merged(const sorted<T, M>& a, const sorted<T, N>& b) {
  if constexpr (M < N) {
    return merged(b, a);
  } else if constexpr (M == 1) {
    return {{lesser(a.at[0], b.at[0]), other_than_lesser(a.at[0], b.at[0])}};
  } else {
    const auto even = merged(slice<0, (M + 1) / 2, 2>(a), slice<0, (N + 1) / 2, 2>(b));
    const auto odd = [&] {
      if constexpr (N == 1) return slice<1, M / 2, 2>(a);
      else return merged(slice<1, M / 2, 2>(a), slice<1, N / 2, 2>(b));
    }();
    constexpr int evens = (M + 1) / 2 + (N + 1) / 2, odds = M / 2 + N / 2;
    sorted<T, M + N> all;
    all.at[0] = even.at[0];
    STENCILKIT_UNROLL
    for (int i = 0; i < odds && i + 1 < evens; ++i) {
      all.at[2 * i + 1] = lesser(odd.at[i], even.at[i + 1]);
      all.at[2 * i + 2] =
          M == 2 && N == 1 ? other_than_lesser(odd.at[i], even.at[i + 1]) : greater(odd.at[i], even.at[i + 1]);
    }
    if constexpr (evens == odds) all.at[M + N - 1] = odd.at[odds - 1];
    else if constexpr (evens == odds + 2) all.at[M + N - 1] = even.at[evens - 1];
    return all;
  }
}

template <int Top, int Count, class Read>
STENCILKIT_INLINE auto sorted_column(const Read& in, int dx) {
  if constexpr (Count == 1) return sorted<decltype(in(0, 0)), 1>{{in(dx, Top)}};
  else return merged(sorted_column<Top, Count / 2>(in, dx), sorted_column<Top + Count / 2, Count - Count / 2>(in, dx));
}

template <class T>
STENCILKIT_INLINE T middle_of(T a, T b, T c) {
  return greater(lesser(a, b), lesser(other_than_lesser(a, b), c));
}

// Of values that are not NaN.
template <int Size, class Read>
STENCILKIT_INLINE auto median_by_network(const Read& in) {
  const auto column = [&](int dx) { return sorted_column<-Size / 2, Size>(in, dx); };
  if constexpr (Size == 3) {
    const auto a = column(-1), b = column(0), c = column(1);
    return middle_of(greater(greater(a.at[0], b.at[0]), c.at[0]), middle_of(a.at[1], b.at[1], c.at[1]),
                     lesser(lesser(a.at[2], b.at[2]), c.at[2]));
  } else {
    // Of four columns, the seven least and the seven greatest values cannot be the median of five.
    const auto four = merged(merged(column(-2), column(-1)), merged(column(0), column(1)));
    const auto fifth = column(2);
    auto middle = four.at[12];
    STENCILKIT_UNROLL
    for (int i = 0; i < 5; ++i) middle = lesser(middle, greater(four.at[11 - i], fifth.at[i]));
    return middle;
  }
}

// The value that has half of the others below it, once NaN is left out. It counts in a loop, as it is rarely run.
template <class Real, int Count>
STENCILKIT_INLINE Real median_past_nans(const Real (&values)[Count]) {
  Real middle = limits<Real>::quiet_NaN();
  STENCILKIT_NO_UNROLL
  for (int i = 0; i < Count; ++i) {
    int at_most = 0, numbers = 0;
    STENCILKIT_UNROLL
    for (const Real other : values) {
      at_most += other <= values[i] ? 1 : 0;
      numbers += std::isnan(other) ? 0 : 1;
    }
    if (at_most > numbers / 2) middle = lesser(middle, values[i]);
  }
  return middle;
}

// Outputs in a row share the sums of their columns.
template <int Size, class Window>
STENCILKIT_INLINE auto sum_of_square(const Window& in) {
  decltype(in(0, 0)) sum = 0;
  STENCILKIT_UNROLL
  for (int dx = -Size / 2; dx <= Size / 2; ++dx) {
    auto column = in(dx, -Size / 2);
    STENCILKIT_UNROLL
    for (int dy = 1 - Size / 2; dy <= Size / 2; ++dy) column += in(dx, dy);
    sum += column;
  }
  return sum;
}

// The median as a fold. Each value sinks into the lesser half of those before it.
template <int Size>
struct median_fold {
  static constexpr int kept = Size * Size / 2 + 1;

  template <class T>
  struct lesser_half {
    T at[kept];
    int count;  // of those that are not NaN
  };

  [[nodiscard]] static extent<2> size() { return {Size, Size}; }

  template <class T>
  static STENCILKIT_INLINE lesser_half<T> init(T /*centre*/) {
    lesser_half<T> none{};
    STENCILKIT_UNROLL
    for (T& each : none.at) each = limits<T>::has_infinity ? limits<T>::infinity() : limits<T>::max();
    return none;
  }

  template <class T>
  static STENCILKIT_INLINE lesser_half<T> step(lesser_half<T> so_far, T value, tap /*at*/) {
    if (value != value) return so_far;  // NOLINT(misc-redundant-expression): true of NaN
    STENCILKIT_UNROLL
    for (T& each : so_far.at) {
      const T other = greater(each, value);
      each = lesser(each, value);
      value = other;
    }
    ++so_far.count;
    return so_far;
  }

  template <class T>
  static STENCILKIT_INLINE T finish(const lesser_half<T>& done) {
    T middle = limits<T>::quiet_NaN();
    STENCILKIT_UNROLL
    for (int i = 0; i < kept; ++i) middle = 2 * i <= done.count && done.count > 0 ? done.at[i] : middle;
    return middle;
  }
};

// These stand in for the Size of a median that gets its window at run time.
inline constexpr int in_an_image = -2, in_a_volume = -3;

inline int middle_rank(int count) { return count / 2; }

}  // namespace detail

/// The median of Size x Size pixels. NaN is passed over, and of two middle values it gives the upper.
template <int Size = 3>
struct median {
  static_assert(Size == 3 || Size == 5, "stencilkit: median<N> is 3x3 or 5x5; write sk::median(size) for any other");
  using reach = radius<Size / 2, Size / 2>;
  static constexpr int byte_bound = 2 * 255;
  static constexpr bool names_axes = false;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else if constexpr (std::is_floating_point_v<decltype(in(0, 0))>) {
      const auto middle = quick(in);
      if (!detail::rarely(std::isnan(middle))) return middle;
      return detail::median_past_nans(detail::gathered_taps<reach, Window>(in).values);
    } else {
      return detail::median_by_network<Size>(in);
    }
  }

  // For floats. A window with a NaN or an infinity has such a sum, and that times 0 is NaN.
  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE auto quick(const Window& in) const {
    // A patch of wide scalars is no wider than it is tall, so its outputs have more rows than columns in common.
    constexpr bool by_rows = sizeof(typename Window::scalar_type) >= sizeof(float);
    const auto at = [&](int dx, int dy) { return by_rows ? in(dy, dx) : in(dx, dy); };
    return detail::median_by_network<Size>(at) + 0 * detail::sum_of_square<Size>(at);
  }

  friend detail::median_fold<Size> fold_for_gaps(const median& /*window*/) { return {}; }
};

/// median(window) takes a size or {x, y} with an optional anchor, {x, y, z}, an element, or a mask as `erode` does.
template <>
struct median<detail::in_an_image> : detail::rank_filter<2> {
  explicit median(const detail::flat_element<2>& element) : rank_filter(element, detail::middle_rank) {}
  explicit median(detail::per_axis<index_t> size, std::optional<anchor> centre = std::nullopt)
      : median(detail::box_element(size, centre)) {}
  template <class Values>
  median(const Values& values, extent<2> size, std::optional<anchor> centre = std::nullopt)
      : median(stencilkit::mask(values, size, centre)) {}

  template <class Use>
  [[nodiscard]] bool try_as_window(const Use& use) const {
    const auto is = [&](auto network) {
      const bool same = window == detail::reach_of(network) && count == window.width() * window.height();
      if (same) use(network);
      return same;
    };
    return is(median<3>{}) || is(median<5>{});
  }
};

template <>
struct median<detail::in_a_volume> : detail::rank_filter<3> {
  explicit median(const detail::flat_element<3>& element) : rank_filter(element, detail::middle_rank) {}
  explicit median(const detail::three_axes<index_t>& size) : median(detail::box_element(size)) {}
  template <class Values>
  median(const Values& values, extent<3> size) : median(stencilkit::mask(values, size)) {}
};

median(detail::per_axis<index_t>, std::optional<anchor> = std::nullopt) -> median<detail::in_an_image>;
median(const detail::three_axes<index_t>&) -> median<detail::in_a_volume>;
template <int Rank>
median(const detail::flat_element<Rank>&) -> median<-Rank>;
template <class Values>
median(const Values&, extent<2>, std::optional<anchor> = std::nullopt) -> median<detail::in_an_image>;
template <class Values>
median(const Values&, extent<3>) -> median<detail::in_a_volume>;

namespace detail {

template <int Size>
inline constexpr bool has_quick_form<median<Size>> = Size > 0;
template <int Size>
inline constexpr bool gives_a_tap<median<Size>> = Size > 0;
template <>
inline constexpr bool may_be_a_window<median<in_an_image>> = true;

}  // namespace detail
STENCILKIT_END_NAMESPACE
