// What a functor sees: the neighbours of one centre, by offset.
#pragma once

#include <stencilkit/core/lanes.cuh>
#include <stencilkit/core/list.cuh>
#include <stencilkit/core/patch.cuh>
#include <stencilkit/core/stop.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct offset {
  int x = 0, y = 0, z = 0;

  [[nodiscard]] STENCILKIT_INLINE offset plus(int dx, int dy, int dz) const { return {x + dx, y + dy, z + dz}; }
};

// Only the patches of a window that upsamples have a phase.
template <class Patch, class = void>
struct patch_phase {
  static constexpr int x = 0, y = 0, z = 0;
};
template <class Patch>
struct patch_phase<Patch, std::void_t<typename Patch::phase>> : Patch::phase {};

}  // namespace detail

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

  STENCILKIT_INLINE window(const Patch& patch, int x, int y, int channel = 0, detail::offset moved = {})
      : patch_(patch), x_(x), y_(y), channel_(channel), moved_(moved) {}

  /// The neighbour dx to the right, dy down and dz behind. A read outside the reach stops the kernel or the process.
  /// Constant offsets cost nothing, and nor does their check.
  STENCILKIT_INLINE auto operator()(int dx, int dy = 0, int dz = 0) const {
    const detail::offset at = moved_.plus(dx, dy, dz);
    if (at.x < -reach::left || at.x > reach::right || at.y < -reach::up || at.y > reach::down || at.z < -reach::front ||
        at.z > reach::back)
      detail::stop("stencilkit: the functor reads outside its reach");
    if constexpr (WholePixel) {
      pixel<detail::widened<scalar_type>, channels> value{};
      STENCILKIT_UNROLL
      for (int c = 0; c < channels; ++c) value[c] = read(at, c);
      return value;
    } else {
      return read(at, channel_);
    }
  }

  /// The window on channel `c` alone.
  STENCILKIT_INLINE window<Patch, false> operator[](int c) const {
    if (c < 0 || c >= channels) detail::stop("stencilkit: the functor reads a channel that the source lacks");
    return {patch_, x_, y_, c, moved_};
  }

  /// The window round a neighbour. It can read the pixels that this one can.
  [[nodiscard]] STENCILKIT_INLINE window moved(int dx, int dy = 0, int dz = 0) const {
    return {patch_, x_, y_, channel_, moved_.plus(dx, dy, dz)};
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
    return patch_.origin + point(x_ + moved_.x, y_ + moved_.y, moved_.z);
  }

  /// If the functor upsamples, the output's coordinate modulo the factor. `Window::phase()` is a constant expression.
  [[nodiscard]] static STENCILKIT_INLINE constexpr point phase() {
    using own = detail::patch_phase<patch_type>;
    return {own::x, own::y, own::z};
  }

 private:
  [[nodiscard]] STENCILKIT_INLINE auto read(detail::offset at, int c) const {
    if constexpr (reach::depth > 1) return detail::widen(patch_(x_ + at.x, y_ + at.y, at.z, c));
    else return detail::widen(patch_(x_ + at.x, y_ + at.y, c));
  }

  Patch patch_;  // a reference, or a patch that the window owns and hands to those made from it
  int x_, y_, channel_;
  detail::offset moved_;  // from the centre that the reach is measured from
};

/// For your own kernels: the window on `image` round `centre`, which may lie outside. It yields pixels if the image has
/// several channels. `valid` and `fixed` say which outputs exist, which is your kernel's choice; here they replicate.
template <class Reach, class T, int Rank>
STENCILKIT_INLINE auto window_at(const view<T, Rank>& image, point centre, const borders& border) {
  using namespace detail;
  static_assert(is_reach<Reach>, "stencilkit: window_at takes a reach, such as radius<1, 1>");
  static_assert(Rank == 3 || Reach::depth == 1, "stencilkit: a reach along z needs a 3-D view");
  if (image.empty()) stop("stencilkit: window_at was given an empty view");
  if constexpr (Rank == 3) {
    using patch = volume_patch<bordered_volume<memory_reader_of<T>>, Reach, 1, 1, 1, true>;
    return window<patch, (channels_of<T> > 1)>(
        patch(with_depth(with_borders(image, border), image.depth(), border), centre), 0, 0);
  } else {
    using patch = bordered_patch<bordered_image<memory_reader_of<T>>, Reach, 1, 1, true>;
    return window<patch, (channels_of<T> > 1)>(patch(with_borders(image, border), centre), 0, 0);
  }
}

/// What a functor returns when dst is a `zip`: a value for each of its fields.
template <class... Values>
STENCILKIT_INLINE detail::list<Values...> results(const Values&... values) {
  return detail::list_of(values...);
}

namespace detail {

// A pixel of Channels results, or such a pixel for each of several.
template <class Result, int Channels>
struct across_channels {
  static_assert(is_scalar<Result> || std::is_same_v<Result, lanes>,
                "stencilkit: a functor returns one number, unless it declares whole_pixel");
  using type = pixel<Result, Channels>;
};
template <class... Results, int Channels>
struct across_channels<list<Results...>, Channels> {
  using type = list<typename across_channels<Results, Channels>::type...>;
};

template <class Pixels, class Result>
STENCILKIT_INLINE void set_channel([[maybe_unused]] Pixels& pixels, [[maybe_unused]] int c,
                                   [[maybe_unused]] const Result& result) {
  if constexpr (!is_list<Result>) {
    pixels[c] = result;
  } else if constexpr (Result::size > 0) {
    set_channel(pixels.first, c, result.first);
    set_channel(pixels.rest, c, result.rest);
  }
}

}  // namespace detail

/// Runs a per-channel functor on each channel of whole-pixel windows, and gives the results as a pixel.
/// A window of one channel serves every channel of the others.
template <class Functor, class... Windows>
STENCILKIT_INLINE auto per_channel(const Functor& functor, const Windows&... in) {
  constexpr int channels = detail::greatest(Windows::channels...);
  static_assert(((Windows::channels == channels || Windows::channels == 1) && ...),
                "stencilkit: the fields of a per-channel functor need the same channel count, or one channel");
  typename detail::across_channels<std::decay_t<decltype(functor(in[0]...))>, channels>::type all{};
  STENCILKIT_UNROLL
  for (int c = 0; c < channels; ++c) detail::set_channel(all, c, functor(in[Windows::channels == 1 ? 0 : c]...));
  return all;
}

STENCILKIT_END_NAMESPACE
