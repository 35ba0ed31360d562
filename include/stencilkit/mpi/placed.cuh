// A functor that runs on some rows of a field, and whose windows give their positions in the whole of it.
#pragma once

#include <stencilkit/core/chain.cuh>
#include <stencilkit/gpu/probe.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Where a view's row 0 lies in the field. A halo that came round a wrapped edge keeps its place at the far side.
struct field_place {
  int rank;
  index_t first_row, rows;

  [[nodiscard]] STENCILKIT_INLINE point operator()(point local) const {
    const auto moved = [&](index_t row, int along) {
      const index_t at = row + first_row;
      return along != rank ? row : (at < 0 ? at + rows : (at >= rows ? at - rows : at));
    };
    return {moved(local.x, 1), moved(local.y, 2), moved(local.z, 3)};
  }
};

template <class Window>
struct placed_patch {
  using scalar = typename Window::scalar_type;
  using reach = typename Window::reach;
  static constexpr int channels = Window::channels;

  const Window& in;
  point origin;

  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return in[c](x, y); }
  STENCILKIT_INLINE auto operator()(int x, int y, int z, int c) const { return in[c](x, y, z); }
};

template <class Functor>
struct placed {
  using reach = typename Functor::reach;
  static constexpr bool whole_pixel = is_whole_pixel<Functor>;
  static constexpr int byte_bound = lanes::largest + (fits_lanes<Functor> ? 0 : 1);

  Functor functor;
  field_place place;

  template <class... Windows>
  STENCILKIT_INLINE auto operator()(const Windows&... in) const {
    return functor(in_field(in)...);
  }

 private:
  template <class Window>
  STENCILKIT_INLINE auto in_field(const Window& in) const {
    using moved = window<placed_patch<Window>, Window::whole_pixel>;
    if constexpr (std::is_same_v<decltype(in(0)), lanes>) return in;  // which has no position
    else if constexpr (Window::whole_pixel) return moved({in, place(in.position())}, 0, 0);
    else return moved({in, place(in.position())}, 0, 0, in.channel());
  }
};

template <class Functor>
inline constexpr bool wraps_functor<placed<Functor>> = true;

// Only windows have positions, and of those no map or built-in asks.
template <class Stage>
auto placed_at(const Stage& stage, [[maybe_unused]] field_place place) {
  if constexpr (is_chain<Stage>)
    return std::apply([&](const auto&... each) { return chain_of(std::tuple(placed_at(each, place)...)); },
                      stage.stages);
  else if constexpr (!has_reach<Stage> || is_mapping<Stage> || has_unbound_form<Stage> || has_quick_form<Stage>)
    return stage;
  else if constexpr (is_lambda_functor<Stage>)
    return lambda_functor<typename Stage::reach, placed<Stage>, Stage::whole_pixel>{{stage, place}};
  else return placed<Stage>{stage, place};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
