// std::numeric_limits for device code. CCCL's own would add a twentieth to a user's compile time.
#pragma once

#include <limits>
#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T>
class limits {
  using standard = std::numeric_limits<T>;
  static constexpr T min_ = standard::min(), max_ = standard::max(), epsilon_ = standard::epsilon();
  static constexpr T infinity_ = standard::infinity(), nan_ = standard::quiet_NaN();

 public:
  static constexpr bool is_signed = standard::is_signed, has_infinity = standard::has_infinity;
  static constexpr int digits = standard::digits;
  static_assert(standard::is_specialized);

  static STENCILKIT_INLINE constexpr T min() { return min_; }
  static STENCILKIT_INLINE constexpr T max() { return max_; }
  static STENCILKIT_INLINE constexpr T epsilon() { return epsilon_; }
  static STENCILKIT_INLINE constexpr T infinity() { return infinity_; }
  static STENCILKIT_INLINE constexpr T quiet_NaN() { return nan_; }  // NOLINT(readability-identifier-naming)
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
