// Pixels: 1 to 4 interleaved channels of one scalar type, with element-wise arithmetic.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <stencilkit/core/config.cuh>
#include <type_traits>

STENCILKIT_BEGIN_NAMESPACE

template <class T, int N>
struct pixel {
  static_assert(N >= 1 && N <= 4, "stencilkit: a pixel has 1 to 4 channels");
  T channel[N];

  STENCILKIT_INLINE constexpr T& operator[](int c) { return channel[c]; }
  STENCILKIT_INLINE constexpr const T& operator[](int c) const { return channel[c]; }
};

namespace detail {

// Accumulators for 64-bit pixels.
__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> || std::is_same_v<T, int128> || std::is_same_v<T, uint128>;
template <class T>
inline constexpr bool is_half_float = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;
template <class T>
inline constexpr bool is_scalar = is_integer<T> || std::is_floating_point_v<T> || is_half_float<T>;

// The channel count of a type that is laid out as CUDA's vector types are, else 0.
template <class V, class... Members>
inline constexpr int vector_length_of =
    (std::is_same_v<decltype(V::x), Members> && ...) && sizeof(V) == sizeof(V::x) * sizeof...(Members)
        ? static_cast<int>(sizeof...(Members))
        : 0;
template <class V, class = void>
inline constexpr int vector_length_from_w = vector_length_of<V, decltype(V::x), decltype(V::y), decltype(V::z)>;
template <class V>
inline constexpr int vector_length_from_w<V, std::void_t<decltype(V::w)>> =
    vector_length_of<V, decltype(V::x), decltype(V::y), decltype(V::z), decltype(V::w)>;
template <class V, class = void>
inline constexpr int vector_length_from_z = vector_length_of<V, decltype(V::x), decltype(V::y)>;
template <class V>
inline constexpr int vector_length_from_z<V, std::void_t<decltype(V::z)>> = vector_length_from_w<V>;
template <class V, class = void>
inline constexpr int vector_length = vector_length_of<V, decltype(V::x)>;
template <class V>
inline constexpr int vector_length<V, std::void_t<decltype(V::y)>> = vector_length_from_z<V>;

template <class T, class = void>
struct pixel_traits {
  using scalar = T;
  static constexpr int channels = 1;
};
template <class T, int N>
struct pixel_traits<pixel<T, N>> {
  using scalar = T;
  static constexpr int channels = N;
};
template <class V>
struct pixel_traits<V, std::void_t<decltype(V::x)>> {
  using scalar = decltype(V::x);
  static constexpr int channels = vector_length<V>;
};

// The complex types of CCCL, Thrust and the standard are recognised by their members, which spares every user their
// headers.
template <class T, class = void>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<T, std::void_t<typename T::value_type, decltype(std::declval<const T&>().imag())>> =
    // NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it
    sizeof(T) == 2 * sizeof(typename T::value_type);

template <class T>
struct pixel_traits<T, std::enable_if_t<is_complex<T>>> {
  using scalar = typename T::value_type;
  static constexpr int channels = 2;
};

template <class T>
using scalar_of = typename pixel_traits<std::remove_cv_t<T>>::scalar;
template <class T>
inline constexpr int channels_of = pixel_traits<std::remove_cv_t<T>>::channels;
template <class T>
using pixel_of = pixel<scalar_of<T>, channels_of<T>>;

// What a view may hold.
template <class T>
inline constexpr bool is_pixel_type = is_scalar<scalar_of<T>> && sizeof(scalar_of<T>) <= 8 && channels_of<T> > 0;

// A bool is read as the byte that holds it.
template <class Scalar>
using read_as = std::conditional_t<std::is_same_v<Scalar, bool>, std::uint8_t, Scalar>;

template <class T>
inline constexpr bool is_pixel = false;
template <class T, int N>
inline constexpr bool is_pixel<pixel<T, N>> = true;

// A scalar, a vector type or a pixel, as a pixel.
template <class T>
STENCILKIT_INLINE pixel_of<T> to_pixel(const T& value) {
  if constexpr (is_pixel<T>) {
    return value;
  } else if constexpr (is_scalar<T>) {
    return {{value}};
  } else if constexpr (is_complex<T>) {
    pixel_of<T> parts{};
    memcpy(&parts, &value, sizeof parts);
    return parts;
  } else {
    pixel_of<T> result{{value.x}};
    if constexpr (channels_of<T> > 1) result[1] = value.y;
    if constexpr (channels_of<T> > 2) result[2] = value.z;
    if constexpr (channels_of<T> > 3) result[3] = value.w;
    return result;
  }
}

// What a window yields: narrow integers as int, and 16-bit floats as float.
template <class T>
STENCILKIT_INLINE auto widen(T value) {
  if constexpr (std::is_same_v<T, __half>) return __half2float(value);
  else if constexpr (std::is_same_v<T, __nv_bfloat16>) return __bfloat162float(value);
  else return +value;
}
template <class T>
using widened = decltype(widen(std::declval<T>()));

// Registers cannot be indexed at run time, so this selects.
template <class T, int N>
STENCILKIT_INLINE T channel_of(const pixel<T, N>& value, int c) {
  T chosen = value[0];
  STENCILKIT_UNROLL
  for (int other = 1; other < N; ++other) chosen = other == c ? value[other] : chosen;
  return chosen;
}

// A plain cast of each channel.
template <class To, class From, int N>
STENCILKIT_INLINE pixel<To, N> convert(const pixel<From, N>& value) {
  pixel<To, N> result{};
  STENCILKIT_UNROLL
  for (int c = 0; c < N; ++c) result[c] = static_cast<To>(widen(value[c]));
  return result;
}

// In arithmetic with a pixel, a scalar stands for each channel.
template <class T>
STENCILKIT_INLINE auto operand(const T& value, [[maybe_unused]] int c) {
  if constexpr (is_pixel<T>) return widen(value[c]);
  else return widen(value);
}

template <class A, class B, class Op>
STENCILKIT_INLINE auto element_wise(const A& a, const B& b, Op op) {
  constexpr int channels = is_pixel<A> ? channels_of<A> : channels_of<B>;
  static_assert(!is_pixel<B> || channels_of<B> == channels, "stencilkit: these pixels differ in channel count");
  using common = decltype(operand(a, 0) + operand(b, 0));
  pixel<common, channels> result{};
  STENCILKIT_UNROLL
  for (int c = 0; c < channels; ++c)
    result[c] = op(static_cast<common>(operand(a, c)), static_cast<common>(operand(b, c)));
  return result;
}

template <class A, class B>
using common_scalar = typename std::enable_if_t<is_scalar<A> && is_scalar<B>, std::common_type<A, B>>::type;

template <class A, class B>
using if_pixel_operands =
    std::enable_if_t<(is_pixel<A> && (is_pixel<B> || is_scalar<B>)) || (is_scalar<A> && is_pixel<B>), int>;

}  // namespace detail

#define STENCILKIT_PIXEL_OPERATOR(op)                                            \
  template <class A, class B, detail::if_pixel_operands<A, B> = 0>               \
  STENCILKIT_INLINE auto operator op(const A& a, const B& b) {                   \
    return detail::element_wise(a, b, [](auto x, auto y) { return x op y; });    \
  }                                                                              \
  template <class T, int N, class B>                                             \
  STENCILKIT_INLINE pixel<T, N>& operator op## = (pixel<T, N> & a, const B& b) { \
    const auto result = a op b;                                                  \
    STENCILKIT_UNROLL                                                            \
    for (int c = 0; c < N; ++c) a[c] = static_cast<T>(result[c]);                \
    return a;                                                                    \
  }
STENCILKIT_PIXEL_OPERATOR(+)
STENCILKIT_PIXEL_OPERATOR(-)
STENCILKIT_PIXEL_OPERATOR(*)
STENCILKIT_PIXEL_OPERATOR(/)
#undef STENCILKIT_PIXEL_OPERATOR

template <class T, int N>
STENCILKIT_INLINE auto operator-(const pixel<T, N>& a) {
  return detail::element_wise(a, a, [](auto x, auto /*same*/) { return -x; });
}

template <class T, int N>
STENCILKIT_INLINE bool operator==(const pixel<T, N>& a, const pixel<T, N>& b) {
  bool equal = true;
  STENCILKIT_UNROLL
  for (int c = 0; c < N; ++c) equal = equal && detail::widen(a[c]) == detail::widen(b[c]);
  return equal;
}
template <class T, int N>
STENCILKIT_INLINE bool operator!=(const pixel<T, N>& a, const pixel<T, N>& b) {
  return !(a == b);
}

/// abs, min and max take whatever a window yields, on the host and on the device.
template <class T, std::enable_if_t<detail::is_scalar<T>, int> = 0>
STENCILKIT_INLINE auto abs(T value) {
  const auto wide = detail::widen(value);
  if constexpr (!detail::is_integer<T>) return std::fabs(wide);
  else if constexpr (static_cast<T>(-1) > T{0}) return wide;
  else return wide < 0 ? -wide : wide;
}
template <class A, class B, class T = detail::common_scalar<A, B>>
STENCILKIT_INLINE constexpr T min(A a, B b) {
  return static_cast<T>(b) < static_cast<T>(a) ? static_cast<T>(b) : static_cast<T>(a);
}
template <class A, class B, class T = detail::common_scalar<A, B>>
STENCILKIT_INLINE constexpr T max(A a, B b) {
  return static_cast<T>(a) < static_cast<T>(b) ? static_cast<T>(b) : static_cast<T>(a);
}

template <class T, int N>
STENCILKIT_INLINE auto abs(const pixel<T, N>& a) {
  return detail::element_wise(a, a, [](auto x, auto /*same*/) { return stencilkit::abs(x); });
}
template <class A, class B, detail::if_pixel_operands<A, B> = 0>
STENCILKIT_INLINE auto min(const A& a, const B& b) {
  return detail::element_wise(a, b, [](auto x, auto y) { return stencilkit::min(x, y); });
}
template <class A, class B, detail::if_pixel_operands<A, B> = 0>
STENCILKIT_INLINE auto max(const A& a, const B& b) {
  return detail::element_wise(a, b, [](auto x, auto y) { return stencilkit::max(x, y); });
}

STENCILKIT_END_NAMESPACE
