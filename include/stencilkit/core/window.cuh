// What a functor sees: the neighbours of one centre, by offset.
#pragma once

#include <cassert>
#include <stencilkit/core/lanes.cuh>
#include <stencilkit/core/patch.cuh>

namespace stencilkit {

/// One centre of a patch. It yields a `pixel` if WholePixel, else one channel. Functors take it as a template
/// parameter.
template <class Patch, bool WholePixel>
class window {
  using patch_type = std::decay_t<Patch>;

 public:
  /// The type of one channel in the source, before it is widened.
  using scalar_type = typename patch_type::scalar;
  using reach = typename patch_type::reach;
  static constexpr bool whole_pixel = WholePixel;
  static constexpr int channels = patch_type::channels;

  STENCILKIT_INLINE window(const Patch& patch, int x, int y, int channel = 0)
      : patch_(patch), x_(x), y_(y), channel_(channel) {}

  /// The neighbour dx to the right and dy down. Constant offsets cost nothing.
  STENCILKIT_INLINE auto operator()(int dx, int dy = 0) const {
    assert(dx >= -reach::left && dx <= reach::right && dy >= -reach::up && dy <= reach::down &&
           "stencilkit: the functor reads outside its reach");
    if constexpr (WholePixel) {
      pixel<detail::widened<scalar_type>, channels> value{};
      STENCILKIT_UNROLL
      for (int c = 0; c < channels; ++c) value[c] = detail::widen(patch_(x_ + dx, y_ + dy, c));
      return value;
    } else {
      return detail::widen(patch_(x_ + dx, y_ + dy, channel_));
    }
  }

  /// The window on channel `c` alone. It refers to this one.
  STENCILKIT_INLINE window<const patch_type&, false> operator[](int c) const { return {patch_, x_, y_, c}; }

  /// The window round a neighbour. It refers to this one, and reads must stay within this one's reach.
  [[nodiscard]] STENCILKIT_INLINE window<const patch_type&, WholePixel> moved(int dx, int dy = 0) const {
    return {patch_, x_ + dx, y_ + dy, channel_};
  }

  /// The channel that a per-channel functor is computing.
  [[nodiscard]] STENCILKIT_INLINE int channel() const {
    static_assert(!WholePixel, "stencilkit: a whole_pixel functor sees every channel at once");
    return channel_;
  }

  /// The centre's coordinate in the source.
  [[nodiscard]] STENCILKIT_INLINE point position() const {
    static_assert(!std::is_same_v<decltype(patch_(0, 0, 0)), lanes>,
                  "stencilkit: a functor with a byte_bound computes two outputs at once, so it has no position()");
    return patch_.origin + point(x_, y_);
  }

 private:
  Patch patch_;
  int x_, y_, channel_;
};

/// For your own kernels: the window on `image` round `centre`, which must lie inside. It yields pixels if the image has
/// several channels. `valid` and `fixed` say which outputs exist, which is your kernel's choice; here they replicate.
template <class Reach, class T, int Rank>
STENCILKIT_INLINE auto window_at(const view<T, Rank>& image, point centre, const borders& border) {
  static_assert(detail::is_reach<Reach>, "stencilkit: window_at takes a reach, such as radius<1, 1>");
  using patch = detail::bordered_patch<detail::bordered_image<detail::memory_reader_of<T>>, Reach>;
  return window<patch, (detail::channels_of<T> > 1)>(patch(detail::with_borders(image, border), centre), 0, 0);
}

/// Runs a per-channel functor on each channel of whole-pixel windows, and gives the results as a pixel.
template <class Functor, class Window, class... Windows>
STENCILKIT_INLINE auto per_channel(const Functor& functor, const Window& in, const Windows&... others) {
  static_assert(((Windows::channels == Window::channels) && ...),
                "stencilkit: the sources of a per-channel functor need the same channel count");
  using result = std::decay_t<decltype(functor(in[0], others[0]...))>;
  static_assert(detail::is_scalar<result> || std::is_same_v<result, lanes>,
                "stencilkit: a functor returns one number, unless it declares whole_pixel");
  pixel<result, Window::channels> results{};
  STENCILKIT_UNROLL
  for (int c = 0; c < Window::channels; ++c) results[c] = functor(in[c], others[c]...);
  return results;
}

}  // namespace stencilkit
