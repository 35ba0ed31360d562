// A complex number is stored as a pixel of two channels. These give it to a user's functor as one number.
#pragma once

#include <stencilkit/core/chain.cuh>
#include <stencilkit/core/map.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A Kind is the complex type that a field or a stage's result has, or void if that is real.
template <class T>
using kind_of_value = std::conditional_t<is_complex<T>, std::remove_cv_t<T>, void>;

template <class Kind, class Real>
struct with_parts;
template <template <class> class Complex, class Old, class Real>
struct with_parts<Complex<Old>, Real> {
  using type = Complex<Real>;
};

STENCILKIT_NO_EXEC_CHECK
template <class Kind, class T, int N>
STENCILKIT_INLINE auto as_kind(const pixel<T, N>& value) {
  if constexpr (std::is_void_v<Kind>) return value[0];
  else return typename with_parts<Kind, T>::type(value[0], value[1]);
}

template <class Window, class Kind>
struct complex_patch {
  using scalar = decltype(as_kind<Kind>(std::declval<const Window&>()(0)));
  using reach = typename Window::reach;
  static constexpr int channels = 1;

  const Window& in;
  point origin;

  STENCILKIT_INLINE scalar operator()(int x, int y, int z, int /*c*/) const { return as_kind<Kind>(in(x, y, z)); }
  STENCILKIT_INLINE scalar operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }
};

template <class Functor, class... Kinds>
struct complex_window {
  using reach = typename Functor::reach;
  static constexpr bool whole_pixel = true;
  static constexpr auto stride = declared_stride<Functor>;
  Functor functor;

  template <class... Windows>
  STENCILKIT_INLINE auto operator()(const Windows&... in) const {
    return functor(window_for<Kinds>(in)...);
  }

 private:
  template <class Kind, class Window>
  static STENCILKIT_INLINE auto window_for(const Window& in) {
    static_assert(
        !std::is_void_v<Kind> || is_whole_pixel<Functor> || Window::channels == 1,
        "stencilkit: a real field beside a complex one has one channel, unless the functor declares whole_pixel");
    if constexpr (!std::is_void_v<Kind>)
      return window_access::like<window<complex_patch<Window, Kind>, false>>(in, {in, in.position()});
    else if constexpr (is_whole_pixel<Functor>) return in;
    else return in[0];
  }
};

template <class Fold, class Kind>
struct complex_fold {
  static constexpr bool whole_pixel = true;
  static constexpr auto stride = declared_stride<Fold>;
  Fold fold;

  [[nodiscard]] extent<2> size() const { return fold.size(); }
  [[nodiscard]] std::optional<stencilkit::anchor> anchor() const { return anchor_of(fold); }

  template <class Pixel>
  [[nodiscard]] STENCILKIT_INLINE auto init(const Pixel& centre) const {
    return fold.init(as_kind<Kind>(centre));
  }
  template <class Sum, class Pixel>
  [[nodiscard]] STENCILKIT_INLINE Sum step(const Sum& so_far, const Pixel& next, tap at) const {
    return fold.step(so_far, as_kind<Kind>(next), at);
  }
  template <class Sum>
  [[nodiscard]] STENCILKIT_INLINE auto finish(const Sum& done) const {
    return fold.finish(done);
  }
};

// A built-in with complex weights names their type so.
template <class Stage, class = void>
struct kind_of_weights {
  using type = void;
};
template <class Stage>
struct kind_of_weights<Stage, std::enable_if_t<is_unbound<Stage> && is_complex<typename Stage::complex_type>>> {
  using type = typename Stage::complex_type;
};

template <class Stage>
inline constexpr bool is_built_in = is_unbound<Stage> || has_quick_form<Stage> || is_linear<Stage>;

// This gives what a user's stage returns, as a pointer to it.
template <class... Kinds, class Stage, class... Pixels>
auto own_result(const Stage& stage, const list<Pixels...>* /*taken*/) {
  if constexpr (has_reach<Stage>) {
    const auto call = [&](const auto&... patches) {
      return complex_window<Stage, Kinds...>{stage}(window<decltype(patches), true>(patches, 0, 0)...);
    };
    return static_cast<decltype(unpack(samples_for<Stage, Pixels...>{}, call))*>(nullptr);
  } else {
    using fold = complex_fold<Stage, Kinds...>;
    return static_cast<decltype(std::declval<fold>().finish(
        std::declval<fold>().init(convert<widened<scalar_of<Pixels>>>(Pixels{})...)))*>(nullptr);
  }
}

// A stage may give or take complex numbers if a field is complex, or if each has just one channel.
template <class Kinds, class Pixels>
inline constexpr bool may_be_complex = false;
template <class... Kinds, class... Pixels>
inline constexpr bool may_be_complex<list<Kinds*...>, list<Pixels...>> =
    !(std::is_void_v<Kinds> && ...) || ((channels_of<Pixels> == 1) && ...);

// This returns the stages as a tuple, in the forms that take pixels of two channels. Real weights act on each part.
template <class... Kinds, class... Pixels, class Stage, class... Rest>
auto on_parts(const list<Kinds*...>* /*kinds*/, const list<Pixels...>* taken, const Stage& whole, const Rest&... rest) {
  using inner = inner_stage<Stage>;
  using weights = typename kind_of_weights<inner>::type;
  constexpr bool is_real = (std::is_void_v<Kinds> && ...);
  static_assert(
      is_real || !is_built_in<inner> || is_linear<inner> || !std::is_void_v<weights>,
      "stencilkit: complex numbers have no order, so of the built-ins only the weighted sums and means take them");
  constexpr bool is_adapted = !is_built_in<inner> && may_be_complex<list<Kinds*...>, list<Pixels...>> &&
                              (has_reach<inner> || (sizeof...(Kinds) == 1 && !(is_real && is_whole_pixel<inner>)));
  static_assert(is_real || is_adapted || is_built_in<inner>,
                "stencilkit: a fold over several fields takes real numbers");

  const auto stage = change_inner(whole, [](const auto& own) {
    using kind = std::decay_t<decltype(own)>;
    if constexpr (!is_adapted) return own;
    else if constexpr (is_lambda_functor<kind>)
      return lambda_functor<typename kind::reach, complex_window<kind, Kinds...>, true>{{own}};
    else if constexpr (has_reach<kind>) return complex_window<kind, Kinds...>{own};
    else return complex_fold<kind, Kinds...>{own};
  });
  if constexpr (sizeof...(Rest) == 0) {
    return std::make_tuple(stage);
  } else {
    const auto next = [&] {
      if constexpr (is_adapted)
        return static_cast<
            kind_of_value<std::remove_pointer_t<decltype(own_result<Kinds...>(inner_of(whole), taken))>>*>(nullptr);
      else if constexpr (!std::is_void_v<weights>) return static_cast<weights*>(nullptr);
      else return static_cast<std::tuple_element_t<0, std::tuple<Kinds*...>>>(nullptr);
    };
    using passed = output_of_stage<std::decay_t<decltype(stage)>, Pixels...>;
    return std::tuple_cat(std::make_tuple(stage), on_parts(static_cast<list<decltype(next())>*>(nullptr),
                                                           static_cast<list<passed>*>(nullptr), rest...));
  }
}

// A real constant has no imaginary part. 0 is left as it is, since it suits real fields too.
inline borders as_complex(borders border, bool has_real_channels) {
  for (border_side* side : {&border.left, &border.right, &border.top, &border.bottom, &border.front, &border.back})
    if (side->mode() == border_mode::constant && side->channels() == 1 && side->value<double>(0) != 0) {
      if (has_real_channels)
        refuse(
            "the border's constant is one number, but the call has both complex numbers and pixels of several "
            "channels; give it for each channel");
      *side = side->as_complex();
    }
  return border;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
