// The one way in which a result is narrowed to a pixel type.
#pragma once

#include <cstring>
#include <stencilkit/core/boxed.cuh>
#include <stencilkit/core/geometry.cuh>
#include <stencilkit/core/limits.cuh>
#include <stencilkit/core/quotient.cuh>
#include <utility>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class To, class From>
STENCILKIT_INLINE To integer_to_integer(From value) {
  if constexpr (limits<From>::is_signed && (!limits<To>::is_signed || limits<To>::digits < limits<From>::digits))
    value = stencilkit::max(value, static_cast<From>(limits<To>::min()));
  if constexpr (limits<To>::digits < limits<From>::digits)
    value = stencilkit::min(value, static_cast<From>(limits<To>::max()));
  return static_cast<To>(value);
}

template <class To, class From>
STENCILKIT_INLINE To float_to_integer(From value) {
#ifdef __CUDA_ARCH__
  // These instructions already round to even, saturate and turn NaN into 0.
  if constexpr (std::is_same_v<From, float> && std::is_same_v<To, std::uint8_t>) {
    unsigned byte = 0;  // NOLINT(misc-const-correctness): the asm writes it
    asm("cvt.rni.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
    return static_cast<To>(byte);
  } else if constexpr (std::is_same_v<From, float> && limits<To>::digits <= 31) {
    return integer_to_integer<To>(__float2int_rn(value));
  } else if constexpr (!limits<To>::is_signed && limits<To>::digits <= 31) {  // a double's NaN becomes the least int
    return integer_to_integer<To>(__double2int_rn(value));
  } else
#else
  // Adding 1.5 * 2^23 rounds to an integer in the low bits. Unlike std::rint, that is vectorised on any x86-64.
  if constexpr (std::is_same_v<From, float> && sizeof(To) <= 2) {
    constexpr auto least = static_cast<float>(limits<To>::min()), most = static_cast<float>(limits<To>::max());
    const float number = std::isnan(value) ? 0 : value, raised = number > least ? number : least;
    const float shifted = (raised < most ? raised : most) + 0x1.8p23F;
    std::uint32_t bits = 0;
    memcpy(&bits, &shifted, sizeof bits);
    return static_cast<To>(bits);
  } else
#endif
  {
    if (value >= static_cast<From>(limits<To>::max())) return limits<To>::max();
    if (value > static_cast<From>(limits<To>::min())) return static_cast<To>(std::rint(value));
    return value <= From{0} ? limits<To>::min() : To{0};  // NaN fails every comparison
  }
}

// Pulls a finite value into [-largest, largest]; infinities and NaN pass.
template <class T>
STENCILKIT_INLINE T keep_finite(T value, T largest) {
  const T size = std::fabs(value);
  return size > largest && size < limits<T>::infinity() ? std::copysign(largest, value) : value;
}

template <class Half>
inline constexpr float largest_half = std::is_same_v<Half, __half> ? 65504.0F : 0x1.FEp127F;

// This rounds to the same Half as keep_finite's result does.
template <class Half>
STENCILKIT_INLINE float within_range_of(float value) {
  constexpr float largest = largest_half<Half>;
#ifdef __CUDA_ARCH__
  // The product is too small to matter, unless it is an infinity or NaN.
  return std::fma(value, limits<float>::min(), std::fmin(std::fmax(value, -largest), largest));
#else
  return keep_finite(value, largest);
#endif
}

template <class To, class From>
STENCILKIT_INLINE To to_half_float(From value) {
  constexpr bool to_half = std::is_same_v<To, __half>;
  if constexpr (std::is_same_v<From, float>) {
    if constexpr (to_half) return __float2half_rn(within_range_of<To>(value));
    else return __float2bfloat16_rn(within_range_of<To>(value));
  } else {  // through double, which rounds no 32-bit integer twice
    const double exact = keep_finite(static_cast<double>(value), double{largest_half<To>});
    if constexpr (to_half) return __double2half(exact);
    else return __double2bfloat16(exact);
  }
}

template <class To, class From>
STENCILKIT_INLINE To saturate_scalar(From value) {
  if constexpr (std::is_same_v<To, From>) return value;
  else if constexpr (is_boxed<To>) return {};  // an image of structs never has a constant border
  else if constexpr (std::is_same_v<To, bool>)
    return static_cast<std::conditional_t<is_quotient<From>, double, widened<From>>>(widen(value)) != 0;
  else if constexpr (is_quotient<From> && is_integer<To>) return saturate_scalar<To>(value.nearest);
  else if constexpr (is_quotient<From>) return saturate_scalar<To>(static_cast<double>(value));
  else if constexpr (!std::is_same_v<From, widened<From>>) return saturate_scalar<To>(widen(value));
  else if constexpr (is_integer<To> && is_integer<From>) return integer_to_integer<To>(value);
  else if constexpr (is_integer<To>) return float_to_integer<To>(value);
  else if constexpr (is_half_float<To>) return to_half_float<To>(value);
  else if constexpr (std::is_same_v<From, double>)
    return static_cast<To>(keep_finite(value, double{limits<To>::max()}));
  else return static_cast<To>(value);
}

STENCILKIT_NO_EXEC_CHECK
template <class To, class Pixel, int... C>
STENCILKIT_INLINE To saturate_channels(const Pixel& value, std::integer_sequence<int, C...> /*channels*/) {
  return To{saturate_scalar<scalar_of<To>>(value[C])...};
}

}  // namespace detail

/// Converts each channel of `value`: rounds to nearest, ties to even, and stops at the ends of To's range.
/// A bool is whether the value differs from 0. NaN becomes 0 in an integer. In a float type, infinities and NaN stay
/// what they are.
template <class To, class From>
STENCILKIT_INLINE To saturate(const From& value) {
  static_assert(detail::channels_of<To> == detail::channels_of<From>, "stencilkit: saturate keeps the channel count");
  return detail::saturate_channels<To>(detail::to_pixel(value),
                                       std::make_integer_sequence<int, detail::channels_of<To>>{});
}

STENCILKIT_END_NAMESPACE
