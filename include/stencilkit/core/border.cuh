// What lies beyond the edges of an image. A run-time value, so that it multiplies no kernels.
#pragma once

#include <cmath>
#include <cstring>
#include <stencilkit/core/saturate.cuh>

STENCILKIT_BEGIN_NAMESPACE

enum class border_mode : unsigned char { constant, replicate, reflect, reflect_101, wrap, valid, fixed };

constexpr const char* name(border_mode mode) {
  constexpr const char* names[] = {"constant", "replicate", "reflect", "reflect_101", "wrap", "valid", "fixed"};
  return names[static_cast<int>(mode)];
}

/// The border of one side: a mode and, for `constant`, its value.
class border_side {
 public:
  STENCILKIT_INLINE constexpr border_side(border_mode mode) : mode_(mode) {}

  template <class T, int N>
  STENCILKIT_INLINE explicit border_side(const pixel<T, N>& value) : mode_(border_mode::constant), channels_(N) {
    // Three ways to hold a value, because none of them holds every value of the other two.
    if constexpr (!detail::is_integer<T>) store<double>(held_as::real, value);
    else if constexpr (std::is_signed_v<T>) store<std::int64_t>(held_as::signed_integer, value);
    else store<std::uint64_t>(held_as::unsigned_integer, value);
  }

  // A call with complex numbers turns a real constant into two channels. It still suits a field of one.
  [[nodiscard]] border_side as_complex() const {
    border_side parts(pixel<double, 2>{{value<double>(0), 0}});
    parts.held_as_ = held_as::real_as_complex;
    return parts;
  }
  [[nodiscard]] bool suits_one_channel() const { return channels_ == 1 || held_as_ == held_as::real_as_complex; }

  [[nodiscard]] STENCILKIT_INLINE border_mode mode() const { return mode_; }

  /// 1 if the constant stands for every channel.
  [[nodiscard]] STENCILKIT_INLINE int channels() const { return channels_; }

  /// Channel `c` of the constant, saturated to T.
  template <class T>
  [[nodiscard]] STENCILKIT_INLINE T value(int c) const {
    const std::uint64_t bits = bits_[channels_ == 1 ? 0 : c];
    if (held_as_ == held_as::unsigned_integer) return saturate<T>(bits);
    if (held_as_ == held_as::signed_integer) return saturate<T>(static_cast<std::int64_t>(bits));
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return saturate<T>(real);
  }

  friend bool operator==(const border_side& a, const border_side& b) {
    return a.mode_ == b.mode_ && a.held_as_ == b.held_as_ && a.channels_ == b.channels_ &&
           std::memcmp(a.bits_, b.bits_, sizeof a.bits_) == 0;
  }

 private:
  enum class held_as : unsigned char { unsigned_integer, signed_integer, real, real_as_complex };

  template <class Wide, class T, int N>
  STENCILKIT_INLINE void store(held_as kind, const pixel<T, N>& value) {
    held_as_ = kind;
    for (int c = 0; c < N; ++c) {
      const Wide wide = saturate<Wide>(value[c]);
      memcpy(&bits_[c], &wide, sizeof wide);
    }
  }

  border_mode mode_;
  held_as held_as_ = held_as::unsigned_integer;
  int channels_ = 1;
  std::uint64_t bits_[4] = {};
};

/// For the row abcd. The modes are scalars, so device code may name them too.
namespace border {

inline constexpr border_mode replicate = border_mode::replicate;      ///< aa|abcd|dd
inline constexpr border_mode reflect = border_mode::reflect;          ///< ba|abcd|dc
inline constexpr border_mode reflect_101 = border_mode::reflect_101;  ///< cb|abcd|cb
inline constexpr border_mode wrap = border_mode::wrap;                ///< cd|abcd|ab
inline constexpr border_mode valid = border_mode::valid;              ///< no output where the window would leave
inline constexpr border_mode fixed = border_mode::fixed;              ///< there, the output is the source's pixel

/// kk|abcd|kk, where k is one number for all channels, or a pixel.
template <class T>
STENCILKIT_INLINE border_side constant(const T& k) {
  return border_side(detail::to_pixel(k));
}

}  // namespace border

/// A border for each side: `borders{}.x(border::wrap).y(border::fixed, border::replicate)`.
/// A side that is not set replicates.
struct borders {
  border_side left, right, top, bottom, front, back;

  STENCILKIT_INLINE constexpr borders(border_mode all = border_mode::replicate) : borders(border_side(all)) {}
  STENCILKIT_INLINE constexpr borders(const border_side& all)
      : left(all), right(all), top(all), bottom(all), front(all), back(all) {}

  // This overload only names the mistake.
  template <class Never = void>
  borders(border_side (& /*constant*/)(const int&)) : borders() {
    static_assert(detail::never<Never>, "stencilkit: a constant border needs its value, as in sk::border::constant(0)");
  }

  [[nodiscard]] STENCILKIT_INLINE borders x(const border_side& low, const border_side& high) const {
    borders changed = *this;
    changed.left = low;
    changed.right = high;
    return changed;
  }
  [[nodiscard]] STENCILKIT_INLINE borders y(const border_side& low, const border_side& high) const {
    borders changed = *this;
    changed.top = low;
    changed.bottom = high;
    return changed;
  }
  [[nodiscard]] STENCILKIT_INLINE borders z(const border_side& low, const border_side& high) const {
    borders changed = *this;
    changed.front = low;
    changed.back = high;
    return changed;
  }
  [[nodiscard]] STENCILKIT_INLINE borders x(const border_side& both) const { return x(both, both); }
  [[nodiscard]] STENCILKIT_INLINE borders y(const border_side& both) const { return y(both, both); }
  [[nodiscard]] STENCILKIT_INLINE borders z(const border_side& both) const { return z(both, both); }
};

/// A border, and an output for every window that touches the image, so that the output grows by the reach.
/// It is a type of its own because only calls that use it should compile its kernels.
struct full_borders {
  borders outside;
};

namespace border {

struct full_t {
  full_borders operator()(const borders& outside) const { return {outside}; }
  operator full_borders() const { return {constant(0)}; }
};

/// `border::full` has zeros outside; `border::full(border::reflect)` has another border.
inline constexpr full_t full{};

}  // namespace border

namespace detail {

// Rounding or clamping a constant would change results without a word, so an integer image must hold it exactly.
template <class Scalar, int Channels>
void require_constant_fits(const char* name, const border_side& side) {
  if (side.mode() != border_mode::constant) return;
  if (Channels == 1 ? !side.suits_one_channel() : side.channels() != 1 && side.channels() != Channels)
    refuse(name, " has ", side.channels(), " channels, but src has ", Channels);
  if constexpr (std::is_integral_v<Scalar> && sizeof(Scalar) <= 8)
    for (int c = 0; c < side.channels(); ++c)
      if (const auto real = side.value<double>(c);
          side.value<int128>(c) != side.value<Scalar>(c) || real != std::rint(real))
        refuse(name, " is ", real, ", but src holds the integers from ", +limits<Scalar>::min(), " to ",
               +limits<Scalar>::max());
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
