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

// A patch sets this if its engine skips what is at rest.
template <class Patch>
inline constexpr bool hides_step = false;

// The library's wrappers round a functor pass a window's time step and channel on through this.
struct window_access {
  template <class Window>
  static STENCILKIT_INLINE index_t step(const Window& in) {
    return in.step_;
  }
  template <class Window>
  static STENCILKIT_INLINE Window at_step(Window in, index_t step) {
    in.step_ = step;
    return in;
  }
  template <class Made, class Window>
  static STENCILKIT_INLINE Made like(const Window& in, const typename Made::patch_type& patch) {
    return at_step(Made(patch, 0, 0, in.channel_), in.step_);
  }
};

}  // namespace detail

/// One centre of a patch. It yields a `pixel` if WholePixel, else one channel. Functors take it as a template
/// parameter.
template <class Patch, bool WholePixel>
class window {
  using patch_type = std::decay_t<Patch>;
  friend detail::window_access;

 public:
  /// The type of one channel in the source, before it is widened.
  using scalar_type = typename patch_type::scalar;
  using reach = typename patch_type::reach;
  static constexpr bool whole_pixel = WholePixel;
  static constexpr int channels = patch_type::channels;

  STENCILKIT_INLINE window(const Patch& patch, int x, int y, int channel = 0, detail::offset moved = {},
                           index_t step = 0)
      : patch_(patch), x_(x), y_(y), channel_(channel), moved_(moved), step_(step) {}

  /// The neighbour dx to the right, dy down and dz behind. A read outside the reach stops the kernel or the process.
  /// Constant offsets cost nothing, and nor does their check.
  STENCILKIT_INLINE auto operator()(int dx, int dy = 0, int dz = 0) const {
    const detail::offset at = moved_.plus(dx, dy, dz);
    if (at.x < -reach::left || at.x > reach::right || at.y < -reach::up || at.y > reach::down || at.z < -reach::front ||
        at.z > reach::back)
      detail::stop("stencilkit: the functor reads outside its reach");
    if constexpr (detail::is_star<reach>)
      if (int{at.x != 0} + int{at.y != 0} + int{at.z != 0} > 1)
        detail::stop("stencilkit: the functor reads outside its reach, which is a star");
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
    return {patch_, x_, y_, c, moved_, step_};
  }

  /// The window round a neighbour. It can read the pixels that this one can.
  [[nodiscard]] STENCILKIT_INLINE window moved(int dx, int dy = 0, int dz = 0) const {
    return {patch_, x_, y_, channel_, moved_.plus(dx, dy, dz), step_};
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

  /// In `iterate`, the number of steps that the call has taken before this one. Elsewhere it is 0.
  [[nodiscard]] STENCILKIT_INLINE index_t step() const {
    static_assert(!detail::hides_step<patch_type>,
                  "stencilkit: until_unchanged skips what is at rest, so the functor has no step(); use sk::until");
    return step_;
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
  index_t step_;
};

namespace detail {

template <class Window>
inline constexpr bool window_hides_step = false;
template <class Patch, bool WholePixel>
inline constexpr bool window_hides_step<window<Patch, WholePixel>> = hides_step<std::decay_t<Patch>>;

}  // namespace detail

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

namespace detail {

template <class Value, int... Index>
STENCILKIT_INLINE auto elements_of(const Value& value, std::integer_sequence<int, Index...> /*elements*/) {
  if constexpr (std::is_array_v<Value>) return list_of(value[Index]...);
  else return list_of(value);
}

STENCILKIT_INLINE list<> flattened() { return {}; }
template <class First, class... Rest>
STENCILKIT_INLINE auto flattened(const First& first, const Rest&... rest) {
  return unpack(elements_of(first, std::make_integer_sequence<int, std::extent_v<First>>{}), [&](const auto&... own) {
    return unpack(flattened(rest...), [](const auto&... all) { return list_of(all...); }, own...);
  });
}

}  // namespace detail

/// What a functor returns when dst is a `zip`: a value for each of its fields. An array stands for its elements.
template <class... Values>
STENCILKIT_INLINE auto results(const Values&... values) {
  if constexpr ((std::is_array_v<Values> || ...)) return detail::flattened(values...);
  else return detail::list_of(values...);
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
