// A window that runs on a part or another layout of its image, and sees that image all the same.
#pragma once

#include <stencilkit/core/chain.cuh>
#include <stencilkit/core/map.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A frame turns a kernel's coordinates into the functor's. Each hides those of these members that it changes.
struct same_frame {
  static constexpr int x_axis = 0;  // the functor's x is this axis of the kernel, and the other way round
  static constexpr bool keeps_channels = true;
  static constexpr bool keeps_offsets = true;  // between any two positions, beyond the edges too
  static constexpr bool only_counts_steps = false;

  static STENCILKIT_INLINE point position(point own) { return own; }
  static STENCILKIT_INLINE int channel(point /*own*/, int own_channel) { return own_channel; }
};

struct moved_frame : same_frame {
  point origin;

  [[nodiscard]] STENCILKIT_INLINE point position(point own) const { return own + origin; }
};

// A kernel counts its time steps from 0, and this many came before.
struct later_frame : same_frame {
  static constexpr bool only_counts_steps = true;
  index_t steps;
};

template <int Axis>
struct transposed_frame : same_frame {
  static constexpr int x_axis = Axis;

  static STENCILKIT_INLINE point position(point own) {
    return Axis == 1 ? point(own.y, own.x, own.z, own.item) : point(own.z, own.y, own.x, own.item);
  }
};

// The kernel takes `count` channels of each item for items of their own.
struct planar_frame : same_frame {
  static constexpr bool keeps_channels = false;
  index_t first, count;

  [[nodiscard]] STENCILKIT_INLINE point position(point own) const { return {own.x, own.y, own.z, own.item / count}; }
  [[nodiscard]] STENCILKIT_INLINE int channel(point own, int /*own_channel*/) const {
    return static_cast<int>(first + own.item % count);
  }
};

template <class Reach, int Axis>
struct swapped_reach;
template <class X, class Y, class Z, int Axis>
struct swapped_reach<reach<X, Y, Z>, Axis> {
  using type =
      std::conditional_t<Axis == 0, reach<X, Y, Z>, std::conditional_t<Axis == 1, reach<Y, X, Z>, reach<Z, Y, X>>>;
};
template <int X, int Y, int Z, int Axis>
struct swapped_reach<star<X, Y, Z>, Axis> {
  using type = star<Axis == 0 ? X : (Axis == 1 ? Y : Z), Axis == 1 ? X : Y, Axis == 2 ? X : Z>;
};
template <class... Each, int Axis>
struct swapped_reach<reaches<Each...>, Axis> {
  using type = reaches<typename swapped_reach<Each, Axis>::type...>;
};

template <class Window, int Axis>
struct remapped_patch {
  using scalar = typename Window::scalar_type;
  using reach = typename swapped_reach<typename Window::reach, Axis>::type;
  static constexpr int channels = Window::channels;

  const Window& in;
  point origin;

  STENCILKIT_INLINE auto operator()(int x, int y, int z, int c) const {
    return in[channels == 1 ? 0 : c](Axis == 0 ? x : (Axis == 1 ? y : z), Axis == 1 ? x : y, Axis == 2 ? x : z);
  }
  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }
};

template <class Window, int Axis>
inline constexpr bool hides_step<remapped_patch<Window, Axis>> = window_hides_step<Window>;

template <class Window, class Frame>
STENCILKIT_INLINE auto window_in_frame(const Window& in, const Frame& frame) {
  using seen = window<remapped_patch<Window, Frame::x_axis>, Window::whole_pixel>;
  const index_t step = window_access::step(in);
  if constexpr (Frame::only_counts_steps) return window_access::at_step(in, step + frame.steps);
  else if constexpr (std::is_same_v<decltype(in(0)), lanes>) return window_access::like<seen>(in, {in, {}});
  else if constexpr (Window::whole_pixel) return window_access::like<seen>(in, {in, frame.position(in.position())});
  else return seen({in, frame.position(in.position())}, 0, 0, frame.channel(in.position(), in.channel()), {}, step);
}

// A wrapper takes as many windows as its functor does, and a graph asks how many that is.
template <class Functor, class... Windows>
constexpr bool may_take() {
  if constexpr (wraps_callable<Functor> || hides_result_from_host<Functor>) return true;
  else return std::is_invocable_v<const Functor&, Windows...>;
}

template <class Functor, bool = upsamples<Functor>>
struct same_factor {};
template <class Functor>
struct same_factor<Functor, true> {
  using upsample = typename Functor::upsample;
};

template <class Functor, class Frame>
struct remapped : same_factor<Functor> {
  using reach = typename swapped_reach<typename Functor::reach, Frame::x_axis>::type;
  static constexpr bool whole_pixel = is_whole_pixel<Functor>;
  static constexpr auto stride = declared_stride<Functor>;
  // Lanes have no position to find a channel from.
  static constexpr int byte_bound = lanes::largest + (fits_lanes<Functor> && Frame::keeps_channels ? 0 : 1);

  Functor functor;
  Frame frame;

  template <
      class... Windows,
      std::enable_if_t<may_take<Functor, decltype(window_in_frame(std::declval<Windows>(), Frame{}))...>(), int> = 0>
  STENCILKIT_INLINE auto operator()(const Windows&... in) const {
    return functor(window_in_frame(in, frame)...);
  }
  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE auto quick(const Window& in) const {
    return quick_form_of(functor)(window_in_frame(in, frame));
  }
};

template <class Functor, class Frame>
inline constexpr bool wraps_functor<remapped<Functor, Frame>> = true;
template <class Functor, class Frame>
inline constexpr bool has_quick_form<remapped<Functor, Frame>> = has_quick_form<Functor>;
template <class Functor, class Frame>
inline constexpr bool mirrors_outputs<remapped<Functor, Frame>> = mirrors_outputs<Functor>;
template <class Functor, class Frame>
inline constexpr bool hides_result_from_host<remapped<Functor, Frame>> = hides_result_from_host<Functor>;

template <class Functor, class Frame>
remapped<Functor, Frame> remapped_to(const Functor& functor, const Frame& frame) {
  return {{}, functor, frame};
}
template <class Functor>
remapped<Functor, moved_frame> remapped_to(const remapped<Functor, moved_frame>& moved, const moved_frame& frame) {
  return {{}, moved.functor, {{}, moved.frame.origin + frame.origin}};
}

// Only a window has a position, a channel or a step, and of those no map or built-in asks for them.
template <class Stage, class Frame>
auto stage_in_frame(const Stage& whole, [[maybe_unused]] const Frame& frame) {
  return change_inner(whole, [&](const auto& stage) {
    using kind = std::decay_t<decltype(stage)>;
    constexpr bool swaps = Frame::x_axis != 0;
    if constexpr (!has_reach<kind> && swaps) return stage.transposed();
    else if constexpr (!has_reach<kind> || is_mapping<kind> ||
                       (!swaps && (has_quick_form<kind> || is_linear<kind> || gives_a_tap<kind>)))
      return stage;
    else if constexpr (is_lambda_functor<kind>)
      return lambda_functor<typename remapped<kind, Frame>::reach, remapped<kind, Frame>, kind::whole_pixel>{
          {{}, stage, frame}};
    else if constexpr (is_window_pair<kind> && !swaps && Frame::keeps_offsets)
      return window_pair<decltype(stage_in_frame(stage.row, frame)), decltype(stage_in_frame(stage.column, frame))>{
          stage_in_frame(stage.row, frame), stage_in_frame(stage.column, frame)};
    else return remapped_to(stage, frame);
  });
}

template <class Functor, class Frame>
auto in_frame(const Functor& functor, const Frame& frame) {
  return change_stages(functor, [&](const auto& stage, auto /*place*/) {
    if constexpr (is_graph_piece<std::decay_t<decltype(stage)>>)
      return stage.changed([&](const auto& each) { return in_frame(each, frame); });
    else return stage_in_frame(stage, frame);
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
