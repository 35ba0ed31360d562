// The 3x3 Sobel derivatives and their magnitudes. Gx is positive rightward, and Gy downward.
//
//          -1 0 1            -1 -2 -1
//     Gx = -2 0 2       Gy =  0  0  0
//          -1 0 1             1  2  1
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/ops/accumulator.cuh>

namespace stencilkit {
namespace detail {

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

enum class sobel_output : unsigned char { x, y, l1, l2 };

template <sobel_output Output>
struct basic_sobel {
  using reach = radius<1, 1>;
  // The squares of the L2 magnitude are far too large for lanes.
  static constexpr int byte_bound = Output == sobel_output::l2 ? 2 * 1020 * 1020 : 2 * 1020;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    using scalar = typename Window::scalar_type;
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else {
      using wide = std::conditional_t<is_integer<scalar> && sizeof(scalar) >= 4,
                                      exact_integer<magnitude_bits<scalar> + 3>, decltype(in(0, 0))>;
      const auto at = [&](int dx, int dy) { return static_cast<wide>(in(dx, dy)); };
      // Neighbouring outputs have these column terms in common, and the compiler computes each once.
      const auto smooth = [&](int dx) { return (at(dx, -1) + at(dx, 0)) + (at(dx, 0) + at(dx, 1)); };
      const auto rise = [&](int dx) { return at(dx, 1) - at(dx, -1); };
      return combine<real_for<scalar>>(smooth(1) - smooth(-1), (rise(-1) + rise(0)) + (rise(0) + rise(1)));
    }
  }

  /// The same times `factor`, as a float (a double for 32- and 64-bit integers and doubles).
  [[nodiscard]] STENCILKIT_INLINE scaled_functor<basic_sobel> scaled(double factor) const { return {*this, factor}; }

 private:
  template <class Real, class T>
  static STENCILKIT_INLINE auto combine([[maybe_unused]] T gx, [[maybe_unused]] T gy) {
    if constexpr (Output == sobel_output::x) {
      return gx;
    } else if constexpr (Output == sobel_output::y) {
      return gy;
    } else if constexpr (Output == sobel_output::l1) {
      return stencilkit::abs(gx) + stencilkit::abs(gy);
    } else {
      const auto x = static_cast<Real>(gx), y = static_cast<Real>(gy);
      return std::sqrt(multiply_add(x, x, y * y));
    }
  }
};

}  // namespace detail

using sobel = detail::basic_sobel<detail::sobel_output::l1>;     ///< |Gx| + |Gy|
using sobel_l2 = detail::basic_sobel<detail::sobel_output::l2>;  ///< sqrt(Gx^2 + Gy^2)
using sobel_x = detail::basic_sobel<detail::sobel_output::x>;    ///< Gx
using sobel_y = detail::basic_sobel<detail::sobel_output::y>;    ///< Gy

}  // namespace stencilkit
