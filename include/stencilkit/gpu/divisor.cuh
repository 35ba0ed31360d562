// The host prepares a divisor, so that a kernel divides by it with a multiplication and a shift.
#pragma once

#include <stencilkit/core/geometry.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// It is exact for every int that is not negative.
class fast_divisor {
 public:
  fast_divisor() = default;
  constexpr explicit fast_divisor(int divisor) : divisor_(divisor) {
    while (index_t{1} << shift_ < divisor) ++shift_;
    inverse_ = static_cast<unsigned>(ceil_div<index_t>(index_t{1} << (31 + shift_), divisor));
  }

  [[nodiscard]] STENCILKIT_INLINE int value() const { return divisor_; }

  friend STENCILKIT_INLINE int operator/(int dividend, fast_divisor by) {
    return static_cast<int>(
        static_cast<unsigned>(std::uint64_t{2 * static_cast<unsigned>(dividend)} * by.inverse_ >> 32) >> by.shift_);
  }
  friend STENCILKIT_INLINE int operator%(int dividend, fast_divisor by) {
    return dividend - dividend / by * by.divisor_;
  }

 private:
  int divisor_ = 1, shift_ = 0;
  unsigned inverse_ = 1U << 31;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
