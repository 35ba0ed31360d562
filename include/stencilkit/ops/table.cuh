// Weights or a mask whose size is known only at run time: a copy of host values, or a view that is read later.
#pragma once

#include <initializer_list>
#include <stencilkit/core/deep_fold.cuh>
#include <stencilkit/core/memory_kind.cuh>
#include <stencilkit/ops/accumulator.cuh>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Values in the functor. Kernel parameters are read through the constant cache, and need no registers.
template <class T, int Capacity>
struct carried_values {
  T values[Capacity];

  STENCILKIT_INLINE T operator[](int index) const { return values[index]; }
};

// Values in memory, times a power of two.
template <class T>
struct scaled_values {
  const T* values;
  T factor;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(values);
  }

  STENCILKIT_INLINE T operator[](int index) const { return values[index] * factor; }
};

inline constexpr int carried_in_line = 128, carried_in_square = 31 * 31;

inline margins turned(margins reach) {
  return {reach.right, reach.left, reach.down, reach.up, reach.back, reach.front};
}

template <class T>
struct host_table {
  static_assert(is_pixel_type<T> && (channels_of<T> == 1 || is_complex<T>),
                "stencilkit: weights and masks are one flat array of plain numbers");
  using value_type = T;
  static constexpr bool on_host = true;
  static constexpr int usual_gain_bits = 23;

  std::vector<T> values;  // row by row, and then slice by slice
  margins reach;

  [[nodiscard]] host_table flipped() const { return {{values.rbegin(), values.rend()}, turned(reach)}; }

  // The sum of the values' magnitudes.
  [[nodiscard]] double gain() const {
    double sum = 0;
    for (const T value : values) sum += std::fabs(static_cast<double>(widen(value)));
    return sum;
  }

  [[nodiscard]] double float_gain() const { return gain(); }

  [[nodiscard]] long double sum() const {
    long double all = 0;
    for (const T value : values) all += static_cast<long double>(widen(value));
    return all;
  }

  [[nodiscard]] bool fits(std::size_t capacity) const { return values.size() <= capacity; }

  template <class Held, int Capacity, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind([[maybe_unused]] const Tables& tables) const {
    if constexpr (SizeClass == size_class::usual) {
      carried_values<Held, Capacity> carried{};
      for (std::size_t i = 0; i < values.size(); ++i) carried.values[i] = static_cast<Held>(widen(values[i]));
      return carried;
    } else {
      return tables.template upload<Held>(values);
    }
  }

  // The values over 2^bits.
  template <class Real>
  [[nodiscard]] host_table<Real> scaled_down(int bits) const {
    host_table<Real> scaled{std::vector<Real>(values.size()), reach};
    const Real factor = std::ldexp(Real{1}, -bits);
    for (std::size_t i = 0; i < values.size(); ++i) scaled.values[i] = static_cast<Real>(widen(values[i])) * factor;
    return scaled;
  }
};

template <class T>
struct borrowed_table {
  static_assert(channels_of<T> == 1 || is_complex<T>, "stencilkit: weights and masks are plain numbers");
  using value_type = T;
  static constexpr bool on_host = false;
  static constexpr int usual_gain_bits = magnitude_bits<T> + 10;

  view<const T, 2> values;
  margins reach;
  bool reversed = false;

  [[nodiscard]] borrowed_table flipped() const { return {values, turned(reach), !reversed}; }

  // For integers. The values cannot be read yet, so this is the most that their type allows.
  [[nodiscard]] double gain() const { return std::ldexp(reach.width() * reach.height(), magnitude_bits<T>); }

  // For float sums no type's range is a useful bound, so this is one that ordinary weights keep to.
  [[nodiscard]] double float_gain() const { return 16.0 * reach.width() * reach.height(); }

  [[nodiscard]] static bool fits(std::size_t /*capacity*/) { return true; }

  template <class Held, int Capacity, size_class SizeClass, class Tables>
  [[nodiscard]] const Held* bind(const Tables& tables) const {
    return tables.template borrow<Held>(values, reversed);
  }

  // The values over 2^bits. They are scaled as they are read.
  struct scaled {
    const borrowed_table& table;
    int bits;

    template <class Real, int Capacity, size_class SizeClass, class Tables>
    [[nodiscard]] scaled_values<Real> bind(const Tables& tables) const {
      return {table.bind<Real, Capacity, SizeClass>(tables), std::ldexp(Real{1}, -bits)};
    }
  };

  template <class Real>
  [[nodiscard]] scaled scaled_down(int bits) const {
    return {*this, bits};
  }
};

// A mask may be of bools, which no pixel is.
template <class T>
using table_for = host_table<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>;

// Only an image's table has an anchor.
template <class T, int Rank, class... Anchor>
table_for<T> table_of(const char* what, const T* values, extent<Rank> size, Anchor... centre) {
  const margins reach = margins_round(what, size, centre...);
  require_host_values(what, values);
  return {{values, values + size.width * size.height * size.depth}, reach};
}

template <class Values, int Rank, class... Anchor>
table_for<typename Values::value_type> table_of(const char* what, const Values& values, extent<Rank> size,
                                                Anchor... centre) {
  const margins reach = margins_round(what, size, centre...);
  if (static_cast<index_t>(values.size()) != size.width * size.height * size.depth)
    refuse("the size of ", what, " is ", size_text(size), ", but ", values.size(), " values were given");
  if constexpr (std::is_lvalue_reference_v<decltype(*values.begin())>) require_host_values(what, &*values.begin());
  return {{values.begin(), values.end()}, reach};
}

template <class T, int Rank>
borrowed_table<std::remove_const_t<T>> table_of(const char* what, const view<T, Rank>& values,
                                                std::optional<anchor> centre) {
  static_assert(Rank < 3, "stencilkit: weights and masks are views of one or two dimensions");
  const extent<2> size(values.width(), values.height());
  return {{values.data(), size, values.pitch()}, margins_round(what, size, centre)};
}

// One row, from a vector or an array.
template <class Values, class = decltype(std::size(std::declval<const Values&>()))>
auto table_of(const char* what, const Values& row, std::optional<anchor> centre) {
  return table_of(what, std::data(row), extent<2>(std::size(row), 1), centre);
}

// The ways to give a table at run time. An entry point is `make_functor(table)`.
#define STENCILKIT_RUN_TIME_TABLE_OVERLOADS(name, what, make_functor)                                                  \
  template <class T>                                                                                                   \
  auto name(const T* host_values, extent<2> size, std::optional<anchor> centre = std::nullopt) {                       \
    return make_functor(detail::table_of(what, host_values, size, centre));                                            \
  }                                                                                                                    \
  template <class Values, class = typename Values::value_type>                                                         \
  auto name(const Values& values, extent<2> size, std::optional<anchor> centre = std::nullopt) {                       \
    return make_functor(detail::table_of(what, values, size, centre));                                                 \
  }                                                                                                                    \
  template <class Values, class = typename Values::value_type>                                                         \
  auto name(const Values& values) {                                                                                    \
    static_assert(sizeof(Values) == 0, "stencilkit: a vector has no shape; write " #name "(values, {width, height})"); \
    return name(values, {1, 1});                                                                                       \
  }                                                                                                                    \
  template <class Values>                                                                                              \
  auto name(const Values& values, extent<3> size) {                                                                    \
    return detail::with_depth(make_functor(detail::table_of(what, values, size)));                                     \
  }                                                                                                                    \
  template <class T, int Rank>                                                                                         \
  auto name(const view<T, Rank>& values, std::optional<anchor> centre = std::nullopt) {                                \
    return make_functor(detail::table_of(what, values, centre));                                                       \
  }

// A parameter that takes one number for both axes, or {x, y}.
template <class T>
struct per_axis {
  T x, y;
  bool names_axes = true;

  template <class X, class Y = X>
  using if_numbers = std::enable_if_t<std::is_arithmetic_v<std::common_type_t<X, Y>> &&
                                          (std::is_floating_point_v<T> || std::is_integral_v<std::common_type_t<X, Y>>),
                                      int>;

  template <class X, if_numbers<X> = 0>
  per_axis(X both) : x(static_cast<T>(both)), y(x), names_axes(false) {}
  template <class X, class Y, if_numbers<X, Y> = 0>
  per_axis(X along_x, Y along_y) : x(static_cast<T>(along_x)), y(static_cast<T>(along_y)) {}
  per_axis(extent<2> size) : per_axis(size.width, size.height) {}
};

// A parameter that takes {x, y, z}.
template <class T>
struct three_axes {
  T x, y, z;

  template <class X, class Y, class Z, typename per_axis<T>::template if_numbers<std::common_type_t<X, Y>, Z> = 0>
  three_axes(X along_x, Y along_y, Z along_z)
      : x(static_cast<T>(along_x)), y(static_cast<T>(along_y)), z(static_cast<T>(along_z)) {}
  three_axes(extent<3> size) : three_axes(size.width, size.height, size.depth) {}
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
