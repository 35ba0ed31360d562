// How far a functor looks from its centre.
#pragma once

#include <cstddef>
#include <stencilkit/core/geometry.cuh>
#include <type_traits>

STENCILKIT_BEGIN_NAMESPACE

/// The offsets Low..High along one axis, both included.
template <int Low, int High>
struct range {
  static_assert(Low <= 0 && High >= 0, "stencilkit: a range must include the centre, offset 0");
  static constexpr int before = -Low, after = High;
};

/// reach<range<-1, 2>, range<-1, 0>> has left 1, right 2, up 1 and down 0:
///
///     . . . .     y = -1
///     . C . .     y =  0
template <class X, class Y = range<0, 0>, class Z = range<0, 0>>
struct reach {
  static constexpr int left = X::before, right = X::after, up = Y::before, down = Y::after;
  static constexpr int front = Z::before, back = Z::after;
  static constexpr int width = left + 1 + right, height = up + 1 + down, depth = front + 1 + back;
};

template <int X, int Y = 0, int Z = 0>
using radius = reach<range<-X, X>, range<-Y, Y>, range<-Z, Z>>;

/// A radius whose functor reads only along the axes. Time steps then keep no corners, so more fit in a pass.
template <int X, int Y = 0, int Z = 0>
struct star : radius<X, Y, Z> {};

/// `using upsample = factor<2, 2>` in a window: output i is centred on input i / factor, along each axis.
template <int X, int Y = 1, int Z = 1>
struct factor {
  static_assert(X >= 1 && Y >= 1 && Z >= 1 && X <= 8 && Y <= 8 && Z <= 8, "stencilkit: a factor is from 1 to 8");
  static constexpr int x = X, y = Y, z = Z;
};

namespace detail {

template <class... Numbers>
STENCILKIT_INLINE constexpr int greatest(int most, Numbers... others) {
  ((most = most < others ? others : most), ...);
  return most;
}

}  // namespace detail

/// A reach for each field of a `zip`, in order. Its own numbers are those of their union.
template <class... Each>
struct reaches : reach<range<-detail::greatest(Each::left...), detail::greatest(Each::right...)>,
                       range<-detail::greatest(Each::up...), detail::greatest(Each::down...)>,
                       range<-detail::greatest(Each::front...), detail::greatest(Each::back...)>> {};

namespace detail {

template <class T>
inline constexpr bool is_reach = false;
template <class X, class Y, class Z>
inline constexpr bool is_reach<reach<X, Y, Z>> = true;
template <class... Each>
inline constexpr bool is_reach<reaches<Each...>> = true;
template <int X, int Y, int Z>
inline constexpr bool is_reach<star<X, Y, Z>> = true;

template <class Reach>
inline constexpr bool is_star = false;
template <int X, int Y, int Z>
inline constexpr bool is_star<star<X, Y, Z>> = true;

// One reach stands for every field.
template <class Reach, int Field>
struct field_reach {
  using type = Reach;
};
template <class First, class... Rest, int Field>
struct field_reach<reaches<First, Rest...>, Field>
    : std::conditional_t<Field == 0, field_reach<First, 0>, field_reach<reaches<Rest...>, Field - 1>> {};

template <class Functor, int Field>
using reach_for = typename field_reach<typename Functor::reach, Field>::type;

template <class Reach, int Fields>
inline constexpr bool suits_fields = true;
template <class... Each, int Fields>
inline constexpr bool suits_fields<reaches<Each...>, Fields> = sizeof...(Each) == Fields;

template <class Reach>
inline constexpr bool is_centre_only = Reach::width * Reach::height * Reach::depth == 1;

// A reach as a run-time value.
struct margins {
  int left = 0, right = 0, up = 0, down = 0, front = 0, back = 0;

  [[nodiscard]] STENCILKIT_INLINE constexpr int width() const { return left + 1 + right; }
  [[nodiscard]] STENCILKIT_INLINE constexpr int height() const { return up + 1 + down; }
  [[nodiscard]] STENCILKIT_INLINE constexpr int depth() const { return front + 1 + back; }

  friend STENCILKIT_INLINE constexpr margins operator+(margins a, margins b) {
    return {a.left + b.left, a.right + b.right, a.up + b.up, a.down + b.down, a.front + b.front, a.back + b.back};
  }
  friend constexpr margins operator*(margins a, spacing by) {
    return {a.left * by.x, a.right * by.x, a.up * by.y, a.down * by.y, a.front * by.z, a.back * by.z};
  }
  friend constexpr margins operator|(margins a, margins b) {
    return {greatest(a.left, b.left), greatest(a.right, b.right), greatest(a.up, b.up),
            greatest(a.down, b.down), greatest(a.front, b.front), greatest(a.back, b.back)};
  }
  friend constexpr bool operator==(margins a, margins b) {
    return a.left == b.left && a.right == b.right && a.up == b.up && a.down == b.down && a.front == b.front &&
           a.back == b.back;
  }
};

inline constexpr margins every_side{1, 1, 1, 1, 1, 1};

// The sides that are 0 in `which` have no reach.
constexpr margins on_sides(margins which, margins reach) {
  return {which.left * reach.left, which.right * reach.right, which.up * reach.up,
          which.down * reach.down, which.front * reach.front, which.back * reach.back};
}

template <class Reach>
STENCILKIT_INLINE constexpr margins margins_of() {
  return {Reach::left, Reach::right, Reach::up, Reach::down, Reach::front, Reach::back};
}

// The reach for one field.
template <class Reach>
constexpr margins reach_at(Reach /*for_all*/, std::size_t /*field*/) {
  return margins_of<Reach>();
}
template <class... Each>
constexpr margins reach_at(reaches<Each...> /*each*/, std::size_t field) {
  constexpr margins all[] = {margins_of<Each>()...};
  return all[field];
}

constexpr margins swap_xy(margins m) { return {m.up, m.down, m.left, m.right, m.front, m.back}; }
constexpr margins swap_yz(margins m) { return {m.left, m.right, m.front, m.back, m.up, m.down}; }

}  // namespace detail
STENCILKIT_END_NAMESPACE
