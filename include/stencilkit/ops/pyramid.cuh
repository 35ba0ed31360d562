// The steps down and up a Gaussian pyramid, with OpenCV's weights.
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/ops/accumulator.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// The next level of a Gaussian pyramid: weights of 1 4 6 4 1 along each axis, at every second pixel.
struct pyramid_down {
  using reach = radius<2, 2>;
  static constexpr int stride = 2;
  static constexpr bool names_axes = false;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else {
      using real = detail::real_for<typename Window::scalar_type>;
      const auto blend = [](const auto& at) {
        real sum = 0;
        STENCILKIT_UNROLL
        for (int i = -2; i <= 2; ++i)
          sum = detail::multiply_add(real{i == 0 ? 0.375F : (i * i == 1 ? 0.25F : 0.0625F)}, static_cast<real>(at(i)),
                                     sum);
        return sum;
      };
      return blend([&](int dy) { return blend([&](int dx) { return in(dx, dy); }); });
    }
  }
};

template <>
inline constexpr bool detail::is_linear<pyramid_down> = true;

/// The level before: twice the size, or one less. Along each axis, an even output has the weights 1 6 1, and an odd
/// one is the mean of its two neighbours. With border::reflect_101 it is OpenCV's pyrUp.
struct pyramid_up {
  using reach = radius<1, 1>;
  using upsample = factor<2, 2>;
  static constexpr bool names_axes = false;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    if constexpr (Window::whole_pixel) {
      return per_channel(*this, in);
    } else {
      using real = detail::real_for<typename Window::scalar_type>;
      const auto blend = [](index_t phase, const auto& at) {
        const auto add = [&](float weight, int i, real sum) {
          return detail::multiply_add(real{weight}, static_cast<real>(at(i)), sum);
        };
        return phase == 0 ? add(0.125F, 1, add(0.75F, 0, add(0.125F, -1, 0))) : add(0.5F, 1, add(0.5F, 0, 0));
      };
      return blend(Window::phase().y,
                   [&](int dy) { return blend(Window::phase().x, [&](int dx) { return in(dx, dy); }); });
    }
  }
};

template <>
inline constexpr bool detail::mirrors_outputs<pyramid_up> = true;

STENCILKIT_END_NAMESPACE
