// Sobel and Scharr derivatives, their magnitudes, and the Laplacian. Gx is positive rightward, and Gy downward.
//
//          -1 0 1            -1 -2 -1
//     Gx = -2 0 2       Gy =  0  0  0        for the 3x3 Sobel: a difference along one axis, smoothed along the other
//          -1 0 1             1  2  1
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/ops/accumulator.cuh>

namespace stencilkit {
namespace detail {

// What a window yields, or a wider integer if Bits more could overflow that.
template <class Window, int Bits, class Scalar = typename Window::scalar_type>
using with_headroom =
    std::conditional_t<is_integer<Scalar> && (magnitude_bits<Scalar> + Bits > 31),
                       exact_integer<magnitude_bits<Scalar> + Bits>, decltype(std::declval<Window>()(0, 0))>;

// Binomial weights as repeated sums of neighbours. Adjacent outputs have those in common, and the compiler computes
// each once. With no product, there is also nothing that it could contract differently.
template <int Size>
struct sobel_weights {
  static_assert(Size == 3 || Size == 5 || Size == 7, "stencilkit: a Sobel operator is 3x3, 5x5 or 7x7");
  static constexpr int radius = Size / 2;
  static constexpr int gain = Size == 3 ? 4 : (Size == 5 ? 48 : 640);  // the sum of the positive weights

  template <int Order = Size - 1, class At>
  static STENCILKIT_INLINE auto smooth(const At& at) {
    decltype(at(0)) sums[Order + 1];
    STENCILKIT_UNROLL
    for (int i = 0; i <= Order; ++i) sums[i] = at(i - radius);
    STENCILKIT_UNROLL
    for (int round = 0; round < Order; ++round) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Order; ++i)
        if (i + round < Order) sums[i] = sums[i] + sums[i + 1];
    }
    return sums[0];
  }
  template <class At>
  static STENCILKIT_INLINE auto differ(const At& at) {
    decltype(at(0)) values[Size];
    STENCILKIT_UNROLL
    for (int i = 0; i < Size; ++i) values[i] = at(i - radius);
    return smooth<Size - 3>([&](int i) { return values[i + radius + 2] - values[i + radius]; });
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

template <class Functor>
struct scaled_functor {
  using reach = typename Functor::reach;
  Functor functor;
  double factor;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else {
      using real = real_for<typename Window::scalar_type>;
      return static_cast<real>(functor(in)) * static_cast<real>(factor);
    }
  }
};

enum class derived : unsigned char { x, y, l1, l2 };

template <class Weights, derived Output>
struct derivative {
  using reach = radius<Weights::radius, Weights::radius>;
  // The squares of the L2 magnitude are far too large for lanes.
  static constexpr int byte_bound = Output == derived::l2 ? limits<int>::max() : 2 * 255 * Weights::gain;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else {
      const auto at = [&](int dx, int dy) {
        return static_cast<with_headroom<Window, ceil_log2(2 * Weights::gain)>>(in(dx, dy));
      };
      // Both take columns first, which outputs in a row share.
      [[maybe_unused]] const auto gx =
          Weights::differ([&](int dx) { return Weights::smooth([&](int dy) { return at(dx, dy); }); });
      [[maybe_unused]] const auto gy =
          Weights::smooth([&](int dx) { return Weights::differ([&](int dy) { return at(dx, dy); }); });

      if constexpr (Output == derived::x) {
        return gx;
      } else if constexpr (Output == derived::y) {
        return gy;
      } else if constexpr (Output == derived::l1) {
        return stencilkit::abs(gx) + stencilkit::abs(gy);
      } else {
        using real = real_for<typename Window::scalar_type>;
        const auto x = static_cast<real>(gx), y = static_cast<real>(gy);
        return std::sqrt(multiply_add(x, x, y * y));
      }
    }
  }

  /// The same times `factor`, as a float (a double for 32- and 64-bit integers and doubles).
  [[nodiscard]] STENCILKIT_INLINE scaled_functor<derivative> scaled(double factor) const { return {*this, factor}; }
};

template <class Weights>
struct steepest_gradient {
  using reach = radius<Weights::radius, Weights::radius>;
  static constexpr bool whole_pixel = true;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    const auto of = [](const auto& channel) {
      const auto gx = derivative<Weights, derived::x>{}(channel);
      return pixel<std::decay_t<decltype(gx)>, 2>{{gx, derivative<Weights, derived::y>{}(channel)}};
    };
    if constexpr (!Window::whole_pixel) {
      return of(in);
    } else {
      auto steepest = of(in[0]);
      STENCILKIT_UNROLL
      for (int c = 1; c < Window::channels; ++c)
        if (const auto other = of(in[c]); squared(other) > squared(steepest)) steepest = other;
      return steepest;
    }
  }

 private:
  template <class T>
  static STENCILKIT_INLINE auto squared(const pixel<T, 2>& slope) {
    using wide = std::conditional_t<std::is_same_v<T, int>, std::int64_t, real_for<T>>;
    const pixel<wide, 2> exact = convert<wide>(slope);
    return multiply_add(exact[0], exact[0], exact[1] * exact[1]);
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
struct laplacian {
  using reach = radius<1, 1>;
  static constexpr int byte_bound = 4 * 255;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else {
      const auto at = [&](int dx, int dy) { return static_cast<detail::with_headroom<Window, 3>>(in(dx, dy)); };
      return (at(-1, 0) + at(1, 0)) + (at(0, -1) + at(0, 1)) - 4 * at(0, 0);
    }
  }
};

}  // namespace stencilkit
