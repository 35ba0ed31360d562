// A struct in a box counts as one channel of a pixel, so tiles and scratch images hold it as they hold a number.
#pragma once

#include <cstddef>
#include <stencilkit/core/pixel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A power of two divides every pitch, and makes the accesses wide.
constexpr std::size_t size_of_box(std::size_t bytes) {
  std::size_t size = 4;
  while (size < bytes) size *= 2;
  return size;
}

template <std::size_t Chunks>
struct box_padding {
  char unused[16 * Chunks];
};
template <>
struct box_padding<0> {};

template <class T>
struct alignas(stencilkit::min(size_of_box(sizeof(T)), 16U)) boxed
    : box_padding<(size_of_box(sizeof(T)) - sizeof(T)) / 16> {
  T value;

  STENCILKIT_INLINE boxed operator+() const { return *this; }
};

template <class T>
inline constexpr bool is_scalar<boxed<T>> = true;

template <class T>
inline constexpr bool is_boxed = false;
template <class T>
inline constexpr bool is_boxed<boxed<T>> = true;

// A number needs no box.
template <class T>
STENCILKIT_INLINE auto as_channel(const T& value) {
  if constexpr (is_scalar<T>) return value;
  else return boxed<T>{{}, value};
}
template <class T>
using channel_for = decltype(as_channel(std::declval<T>()));

template <class T, class Channel>
STENCILKIT_INLINE T from_channel(const Channel& channel) {
  if constexpr (is_scalar<T>) return channel;
  else return channel.value;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
