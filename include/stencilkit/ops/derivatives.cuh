// Sobel and Scharr derivatives, their magnitudes, and the Laplacian. Gx is positive rightward, and Gy downward.
//
//          -1 0 1            -1 -2 -1
//     Gx = -2 0 2       Gy =  0  0  0        for the 3x3 Sobel: a difference along one axis, smoothed along the other
//          -1 0 1             1  2  1
#pragma once

#include <stencilkit/core/quick_form.cuh>
#include <stencilkit/ops/accumulator.cuh>
#include <stencilkit/ops/vector_length.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// What a window yields, or a wider integer if Bits more could overflow that.
template <class Window, int Bits, class Scalar = typename Window::scalar_type>
using with_headroom =
    std::conditional_t<is_integer<Scalar> && (magnitude_bits<Scalar> + Bits > 31),
                       exact_integer<magnitude_bits<Scalar> + Bits>, decltype(std::declval<Window>()(0, 0))>;

// A window whose result is Self::combine<Window>(at), in which each at(dx, dy) counts at most 2^Bits times.
// Integers are widened as that needs. If floats overflow, they are combined again 2^Bits times smaller.
template <class Self, int Bits>
struct with_room_to_add {  // NOLINT(bugprone-crtp-constructor-accessibility): the built-ins are aggregates
  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else if constexpr (is_integer<typename Window::scalar_type>) {
      return quick(in);
    } else {
      const auto result = quick(in);
      if (!rarely(is_suspect(result))) return result;
      return self().template combine<Window>([&](int dx, int dy) { return in(dx, dy) / (1 << Bits); }) * (1 << Bits);
    }
  }

  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE auto quick(const Window& in) const {
    return self().template combine<Window>(
        [&](int dx, int dy) { return static_cast<with_headroom<Window, Bits>>(in(dx, dy)); });
  }

 private:
  [[nodiscard]] STENCILKIT_INLINE const Self& self() const { return static_cast<const Self&>(*this); }
};

// Binomial weights as repeated sums of neighbours. Adjacent outputs have those in common, and the compiler computes
// each once. The only products are exact, so it makes no difference which of them it contracts.
template <int Size>
struct sobel_weights {
  static_assert(Size == 3 || Size == 5 || Size == 7, "stencilkit: a Sobel operator is 3x3, 5x5 or 7x7");
  static constexpr int radius = Size / 2;
  static constexpr int gain = Size == 3 ? 4 : (Size == 5 ? 48 : 640);  // the sum of the positive weights

  template <class At>
  static STENCILKIT_INLINE auto smooth(const At& at) {
    decltype(at(0)) sums[Size];
    STENCILKIT_UNROLL
    for (int i = 0; i < Size; ++i) sums[i] = at(i - radius);
    STENCILKIT_UNROLL
    for (int round = 1; round < Size; ++round) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Size - 1; ++i)
        if (i + round < Size) sums[i] = sums[i] + sums[i + 1];
    }
    return sums[0];
  }

  // Each value enters with one sign, and the centre not at all, so that a NaN or an infinity acts as its weight says.
  template <class At>
  static STENCILKIT_INLINE auto differ(const At& at) {
    const auto across = [&](int distance) { return at(distance) - at(-distance); };
    if constexpr (Size == 3) return across(1);
    else if constexpr (Size == 5) return across(2) + 2 * across(1);
    else return (across(3) + across(1)) + 4 * (across(2) + across(1));
  }
};

struct scharr_weights {
  static constexpr int radius = 1, gain = 16;

  template <class At>
  static STENCILKIT_INLINE auto smooth(const At& at) {
    using value = decltype(at(0));
    return multiply_add<value>(3, at(-1) + at(1), 10 * at(0));
  }
  template <class At>
  static STENCILKIT_INLINE auto differ(const At& at) {
    return at(1) - at(-1);
  }
};

template <class Derivative>
struct scaled_derivative : with_room_to_add<scaled_derivative<Derivative>, Derivative::bits> {
  using reach = typename Derivative::reach;
  static constexpr bool names_axes = Derivative::names_axes;
  double factor;

  template <class Window, class At>
  [[nodiscard]] STENCILKIT_INLINE auto combine(const At& at) const {
    using real = real_for<typename Window::scalar_type>;
    return static_cast<real>(Derivative::template combine<Window>(at)) * static_cast<real>(factor);
  }
};

enum class derived : unsigned char { x, y, l1, l2 };

template <class Weights, derived Output>
struct derivative : with_room_to_add<derivative<Weights, Output>, ceil_log2(2 * Weights::gain)> {
  using reach = radius<Weights::radius, Weights::radius>;
  // The squares of the L2 magnitude are far too large for lanes.
  static constexpr int byte_bound = Output == derived::l2 ? limits<int>::max() : 2 * 255 * Weights::gain;
  static constexpr int bits = ceil_log2(2 * Weights::gain);
  static constexpr bool names_axes = Output == derived::x || Output == derived::y;

  template <class Window, class At>
  static STENCILKIT_INLINE auto combine(const At& at) {
    // Both take columns first, which outputs in a row share.
    [[maybe_unused]] const auto gx =
        Weights::differ([&](int dx) { return Weights::smooth([&](int dy) { return at(dx, dy); }); });
    [[maybe_unused]] const auto gy =
        Weights::smooth([&](int dx) { return Weights::differ([&](int dy) { return at(dx, dy); }); });
    if constexpr (Output == derived::x) return gx;
    else if constexpr (Output == derived::y) return gy;
    else if constexpr (Output == derived::l1) return stencilkit::abs(gx) + stencilkit::abs(gy);
    else return length_of<real_for<typename Window::scalar_type>>(pixel<decltype(at(0, 0)), 2>{{gx, gy}});
  }

  /// The same times `factor`, as a float (a double for 32- and 64-bit integers and doubles).
  [[nodiscard]] STENCILKIT_INLINE scaled_derivative<derivative> scaled(double factor) const { return {{}, factor}; }
};

template <class Weights>
struct steepest_gradient {
  using reach = radius<Weights::radius, Weights::radius>;
  static constexpr bool whole_pixel = true, names_axes = false;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    return steepest_of(in, [](auto along, const auto& channel) { return along(channel); });
  }
  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE auto quick(const Window& in) const {
    return steepest_of(in, [](auto along, const auto& channel) { return along.quick(channel); });
  }

 private:
  template <class Window, class Differ>
  static STENCILKIT_INLINE auto steepest_of(const Window& in, const Differ& differ) {
    const auto of = [&](const auto& channel) {
      const auto gx = differ(derivative<Weights, derived::x>{}, channel);
      return pixel<std::decay_t<decltype(gx)>, 2>{{gx, differ(derivative<Weights, derived::y>{}, channel)}};
    };
    if constexpr (!Window::whole_pixel) {
      return of(in);
    } else {
      auto steepest = of(in[0]);
      STENCILKIT_UNROLL
      for (int c = 1; c < Window::channels; ++c)
        if (const auto next = of(in[c]); is_longer(next, steepest)) steepest = next;
      return steepest;
    }
  }
};

}  // namespace detail

// Size is 3, 5 or 7. `sobel{}` is `sobel<3>{}`.

/// |Gx| + |Gy|
template <int Size = 3>
struct sobel : detail::derivative<detail::sobel_weights<Size>, detail::derived::l1> {};
/// sqrt(Gx^2 + Gy^2)
template <int Size = 3>
struct sobel_l2 : detail::derivative<detail::sobel_weights<Size>, detail::derived::l2> {};
template <int Size = 3>
struct sobel_x : detail::derivative<detail::sobel_weights<Size>, detail::derived::x> {};
template <int Size = 3>
struct sobel_y : detail::derivative<detail::sobel_weights<Size>, detail::derived::y> {};
/// (Gx, Gy) as two channels. Of a source with several, it takes the first whose gradient is longest.
template <int Size = 3>
struct gradient : detail::steepest_gradient<detail::sobel_weights<Size>> {};

// The same with Scharr's 3x3 weights, which smooth by 3 10 3.
using scharr = detail::derivative<detail::scharr_weights, detail::derived::l1>;
using scharr_l2 = detail::derivative<detail::scharr_weights, detail::derived::l2>;
using scharr_x = detail::derivative<detail::scharr_weights, detail::derived::x>;
using scharr_y = detail::derivative<detail::scharr_weights, detail::derived::y>;
using scharr_gradient = detail::steepest_gradient<detail::scharr_weights>;

/// The four nearest neighbours, less four times the centre.
struct laplacian : detail::with_room_to_add<laplacian, 3> {
  using reach = radius<1, 1>;
  static constexpr int byte_bound = 4 * 255;
  static constexpr bool names_axes = false;

  template <class Window, class At>
  static STENCILKIT_INLINE auto combine(const At& at) {
    return (at(-1, 0) + at(1, 0)) + (at(0, -1) + at(0, 1)) - 4 * at(0, 0);
  }
};

namespace detail {

template <class Weights, derived Output>
inline constexpr bool has_quick_form<derivative<Weights, Output>> = true;
template <class Derivative>
inline constexpr bool has_quick_form<scaled_derivative<Derivative>> = true;
template <class Weights>
inline constexpr bool has_quick_form<steepest_gradient<Weights>> = true;
template <int Size>
inline constexpr bool has_quick_form<sobel<Size>> = true;
template <int Size>
inline constexpr bool has_quick_form<sobel_l2<Size>> = true;
template <int Size>
inline constexpr bool has_quick_form<sobel_x<Size>> = true;
template <int Size>
inline constexpr bool has_quick_form<sobel_y<Size>> = true;
template <int Size>
inline constexpr bool has_quick_form<gradient<Size>> = true;
template <>
inline constexpr bool has_quick_form<laplacian> = true;

template <class Weights, derived Output>
inline constexpr bool is_linear<derivative<Weights, Output>> = Output == derived::x || Output == derived::y;
template <int Size>
inline constexpr bool is_linear<sobel_x<Size>> = true;
template <int Size>
inline constexpr bool is_linear<sobel_y<Size>> = true;
template <>
inline constexpr bool is_linear<laplacian> = true;

}  // namespace detail
STENCILKIT_END_NAMESPACE
