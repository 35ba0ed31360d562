// Stages for volumes that are made of stages for images.
#pragma once

#include <stencilkit/core/stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The x-z plane through a window's centre, as a patch.
template <class Window, class Reach>
struct xz_patch {
  using scalar = typename Window::scalar_type;
  using reach = Reach;
  static constexpr int channels = Window::channels;

  const Window& in;
  point origin;

  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return in[c](x, 0, y); }
};

template <class Functor>
struct xz_window {
  using flat = typename Functor::reach;
  using reach = stencilkit::reach<range<-flat::left, flat::right>, range<0, 0>, range<-flat::up, flat::down>>;
  static constexpr bool whole_pixel = is_whole_pixel<Functor>;
  Functor functor;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    using patch = xz_patch<Window, flat>;
    if constexpr (Window::whole_pixel)
      return evaluate_in_step(window_access::step(in), functor, window_on(patch{in, in.position()}));
    else return functor(window_access::like<window<patch, false>>(in, {in, in.position()}));
  }
};

template <class F>
inline constexpr bool is_xz_window = false;
template <class Functor>
inline constexpr bool is_xz_window<xz_window<Functor>> = true;

// A built-in that reaches along z has this base.
struct stage_with_depth {};

// Such a stage is run as the stages that it holds. It is bound only to learn its result type, and
// `for_pixels<Scalar>()` gives the stage that runs.
struct unbound_volume_stage : unbound_stage {};

template <class Stage>
struct xz_stage : unbound_volume_stage {
  static constexpr bool whole_pixel = is_whole_pixel<Stage>;
  Stage stage;

  [[nodiscard]] margins reach() const { return swap_yz(reach_of(stage)); }

  template <class Scalar>
  [[nodiscard]] xz_stage for_pixels() const {
    return *this;
  }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    return detail::bind<Scalar, Channels>(stage, tables);
  }
};

// A filter on the slices, then one along z. Only the source has a border, so the two equal the dense filter.
template <class Slices, class Depth>
struct separable_volume : unbound_volume_stage {
  Slices slices;
  xz_stage<Depth> depth;
  long double gain;  // of `slices` on a flat image

  [[nodiscard]] margins reach() const { return reach_of(slices) + depth.reach(); }

  template <class Scalar>
  [[nodiscard]] separable_volume for_pixels() const {
    return *this;
  }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    return detail::bind<typename stage_output<Slices, Scalar, Channels>::scalar, Channels>(depth, tables);
  }
};

template <class Functor>
inline constexpr bool is_linear<xz_window<Functor>> = is_linear<Functor>;
template <class Stage>
inline constexpr bool is_linear<xz_stage<Stage>> = is_linear<Stage>;
template <class Slices, class Depth>
inline constexpr bool is_linear<separable_volume<Slices, Depth>> = is_linear<Slices>;

template <class Functor, int Field>
struct pixel_parameter<xz_window<Functor>, Field> : pixel_parameter<Functor, Field> {};
template <class Stage, int Field>
struct pixel_parameter<xz_stage<Stage>, Field> : pixel_parameter<Stage, Field> {};

template <class Stage, class = void>
inline constexpr bool reaches_along_z =
    std::is_base_of_v<unbound_volume_stage, Stage> || std::is_base_of_v<stage_with_depth, Stage>;
template <class Stage>
inline constexpr bool reaches_along_z<Stage, std::enable_if_t<has_reach<Stage>>> =
    Stage::reach::depth > 1 || factor_of<Stage>::z > 1;

}  // namespace detail

/// `stage` on the x-z planes of a volume: what it would do along y, it does along z.
template <class Stage>
auto along_z(const Stage& stage) {
  using namespace detail;
  static_assert(is_stage<Stage> && !reaches_along_z<Stage> &&
                    (stride_of<Stage> == 1 || std::is_base_of_v<lone_stage, Stage>) && !upsamples<Stage>,
                "stencilkit: along_z takes one stage for images, with no stride and no factor");
  if constexpr (has_unbound_form<Stage>) return along_z(stage.as_unbound());
  else if constexpr (has_reach<Stage>) return xz_window<Stage>{stage};
  else return xz_stage<Stage>{{}, stage};
}

STENCILKIT_END_NAMESPACE
