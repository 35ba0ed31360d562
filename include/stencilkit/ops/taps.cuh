// A small table of numbers laid over the window: the weights of a filter, or a pattern to match.
#pragma once

#include <cstddef>
#include <stencilkit/core/functor.cuh>
#include <stencilkit/core/memory_kind.cuh>

STENCILKIT_BEGIN_NAMESPACE

template <int X, int Y>
struct anchor_at_t {};

/// The table entry that lies on the centre. Without one, that is the entry at size / 2.
template <int X, int Y = 0>
inline constexpr anchor_at_t<X, Y> anchor_at{};

namespace detail {

template <class T, int Width, int Height, int AnchorX, int AnchorY>
struct taps {
  static_assert(is_pixel_type<T> && (channels_of<T> == 1 || is_complex<T>),
                "stencilkit: weights and patterns are plain numbers");
  static_assert(AnchorX >= 0 && AnchorX < Width && AnchorY >= 0 && AnchorY < Height,
                "stencilkit: the anchor lies outside the weights or pattern");

  using value_type = T;
  using reach = stencilkit::reach<range<-AnchorX, Width - 1 - AnchorX>, range<-AnchorY, Height - 1 - AnchorY>>;

  static constexpr int count = Width * Height;

  T values[count];  // row by row

  // Calls step(tap, neighbour) in row order, with both as Wide.
  template <class Wide, class Window, class Step>
  STENCILKIT_INLINE void visit(const Window& in, Step step) const {
    STENCILKIT_UNROLL
    for (int y = 0; y < Height; ++y) {
      STENCILKIT_UNROLL
      for (int x = 0; x < Width; ++x)
        step(static_cast<Wide>(widen(values[y * Width + x])), static_cast<Wide>(in(x - AnchorX, y - AnchorY)));
    }
  }

  // Turned by half a circle, anchor and all.
  [[nodiscard]] auto flipped() const {
    taps<T, Width, Height, Width - 1 - AnchorX, Height - 1 - AnchorY> result{};
    for (int i = 0; i < count; ++i) result.values[i] = values[count - 1 - i];
    return result;
  }
};

template <int Width, int Height, class T, int X = Width / 2, int Y = Height / 2,
          std::enable_if_t<!std::is_array_v<T>, int> = 0>
taps<T, Width, Height, X, Y> copy_taps(const T* values, anchor_at_t<X, Y> /*anchor*/ = {}) {
  taps<T, Width, Height, X, Y> result{};
  for (int i = 0; i < Width * Height; ++i) result.values[i] = values[i];
  return result;
}

template <int Width, int Height, class T, std::size_t RowLength, class... Anchor>
auto copy_taps(const T (*rows)[RowLength], Anchor... anchor) {
  static_assert(RowLength == Width, "stencilkit: the rows of the weights or pattern do not have the given width");
  T flat[std::size_t{Width} * Height];
  for (int i = 0; i < Width * Height; ++i) flat[i] = rows[i / Width][i % Width];
  return copy_taps<Width, Height>(&flat[0], anchor...);
}

template <class... Anchor>
using if_anchor_at = std::enable_if_t<(std::is_empty_v<Anchor> && ...), int>;

// The three ways to give a table. An entry point is `make_functor(copy of the table)`.
#define STENCILKIT_TABLE_OVERLOADS(name, make_functor)                                                            \
  template <class T, std::size_t Width, std::enable_if_t<!std::is_array_v<T>, int> = 0, class... Anchor,          \
            detail::if_anchor_at<Anchor...> = 0>                                                                  \
  auto name(const T(&row)[Width], Anchor... anchor) {                                                             \
    return make_functor(detail::copy_taps<Width, 1>(&row[0], anchor...));                                         \
  }                                                                                                               \
  template <class T, std::size_t Height, std::size_t Width, class... Anchor, detail::if_anchor_at<Anchor...> = 0> \
  auto name(const T(&rows)[Height][Width], Anchor... anchor) {                                                    \
    return make_functor(detail::copy_taps<Width, Height>(&rows[0], anchor...));                                   \
  }                                                                                                               \
  template <int Width, int Height = 1, class T, class... Anchor, detail::if_anchor_at<Anchor...> = 0>             \
  auto name(const T* host_values, Anchor... anchor) {                                                             \
    detail::require_host_values("the weights or pattern", host_values);                                           \
    return make_functor(detail::copy_taps<Width, Height>(host_values, anchor...));                                \
  }

}  // namespace detail
STENCILKIT_END_NAMESPACE
