// Two small integers in one register, so that one instruction serves two pixels.
#pragma once

#include <cstdint>
#include <cstring>
#include <stencilkit/core/pixel.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// What the window of a functor with a `byte_bound` may yield in place of int. It has +, -, multiplication by an int,
/// abs, min and max, and an int converts to it.
///
/// The bits of an integer up to 2048, read as a half, are that integer times 2^-24. So bytes become halves with no
/// conversion, half2 arithmetic on them is exact, and abs and negation are free operand modifiers.
class lanes {
 public:
  static constexpr int largest = 2048;

  lanes() = default;
  STENCILKIT_INLINE lanes(int value)
      : lanes(from_bits(static_cast<std::uint32_t>(value < 0 ? 0x8000 - value : value) * 0x00010001U)) {}

  /// Each half of `bits` is a sign and a magnitude.
  static STENCILKIT_INLINE lanes from_bits(std::uint32_t bits) {
    lanes result{};
    result.bits_ = bits;
    return result;
  }
  [[nodiscard]] STENCILKIT_INLINE std::uint32_t bits() const { return bits_; }

  friend STENCILKIT_INLINE lanes operator+(lanes a, lanes b) { return of(__hadd2(a.halves(), b.halves())); }
  friend STENCILKIT_INLINE lanes operator-(lanes a, lanes b) { return of(__hsub2(a.halves(), b.halves())); }
  friend STENCILKIT_INLINE lanes operator*(lanes a, int factor) {
    return of(__hmul2(a.halves(), __float2half2_rn(static_cast<float>(factor))));
  }
  friend STENCILKIT_INLINE lanes operator*(int factor, lanes a) { return a * factor; }
  STENCILKIT_INLINE lanes operator+() const { return *this; }
  STENCILKIT_INLINE lanes operator-() const { return of(__hneg2(halves())); }
  STENCILKIT_INLINE lanes& operator+=(lanes other) { return *this = *this + other; }
  STENCILKIT_INLINE lanes& operator-=(lanes other) { return *this = *this - other; }

  /// max(*this - other, 0), if that difference is within the bound.
  [[nodiscard]] STENCILKIT_INLINE lanes excess_over(lanes other) const {
    return of(__hsub2_sat(halves(), other.halves()));
  }

  // A float would be cut to an int without a word.
  template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
  lanes(Real) = delete;

 private:
  friend STENCILKIT_INLINE lanes abs(lanes a);
  friend STENCILKIT_INLINE lanes min(lanes a, lanes b);
  friend STENCILKIT_INLINE lanes max(lanes a, lanes b);

  static STENCILKIT_INLINE lanes of(const __half2& halves) {
    const __half2_raw raw = halves;
    lanes result{};
    memcpy(&result.bits_, &raw, sizeof raw);
    return result;
  }
  [[nodiscard]] STENCILKIT_INLINE __half2 halves() const {
    __half2_raw raw;
    memcpy(&raw, &bits_, sizeof raw);
    return raw;
  }

  std::uint32_t bits_;
};

template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
lanes operator*(lanes, Real) = delete;
template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
lanes operator*(Real, lanes) = delete;

STENCILKIT_INLINE lanes abs(lanes a) { return lanes::of(__habs2(a.halves())); }
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
// Here __hmin2 and __hmax2 are a dozen instructions each, even when the PTX runs on a newer card. A mask takes two.
STENCILKIT_INLINE lanes min(lanes a, lanes b) {
  const unsigned less = __hlt2_mask(a.halves(), b.halves());
  return lanes::from_bits((a.bits_ & less) | (b.bits_ & ~less));
}
STENCILKIT_INLINE lanes max(lanes a, lanes b) {
  const unsigned less = __hlt2_mask(a.halves(), b.halves());
  return lanes::from_bits((b.bits_ & less) | (a.bits_ & ~less));
}
#else
STENCILKIT_INLINE lanes min(lanes a, lanes b) { return lanes::of(__hmin2(a.halves(), b.halves())); }
STENCILKIT_INLINE lanes max(lanes a, lanes b) { return lanes::of(__hmax2(a.halves(), b.halves())); }
#endif

STENCILKIT_END_NAMESPACE
