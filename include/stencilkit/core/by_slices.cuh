// A built-in that names no axes, such as box(3), could mean slices or cubes in a volume. The caller has to say which.
#pragma once

#include <stencilkit/core/along_z.cuh>
#include <stencilkit/core/chain.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Only such built-ins have the member.
template <class Stage, class = void>
inline constexpr bool may_name_no_axes = false;
template <class Stage>
inline constexpr bool may_name_no_axes<Stage, std::void_t<decltype(Stage::names_axes)>> = true;

template <class Stage>
struct sliced : Stage {
  static constexpr bool names_axes = true;
};

template <class Stage>
inline constexpr bool has_quick_form<sliced<Stage>> = has_quick_form<Stage>;
template <class Stage>
inline constexpr bool is_linear<sliced<Stage>> = is_linear<Stage>;
template <class Stage>
inline constexpr bool may_be_a_window<sliced<Stage>> = may_be_a_window<Stage>;
template <class Stage>
inline constexpr bool mirrors_outputs<sliced<Stage>> = mirrors_outputs<Stage>;

template <class Stage>
bool names_its_axes([[maybe_unused]] const Stage& stage) {
  if constexpr (may_name_no_axes<Stage>) return stage.names_axes;
  else return true;
}

template <class Stage>
void require_axes_for_volume([[maybe_unused]] const Stage& stage) {
  if constexpr (may_name_no_axes<Stage>)
    if (const margins reach = reach_of(stage); !stage.names_axes && !(reach == margins{}))
      refuse("the functor is ", reach.width(), "x", reach.height(),
             " and names no axes, but src is a volume; give its size or sigma as {x, y} or {x, y, z}, or filter each "
             "slice with sk::by_slices(stage)");
}

}  // namespace detail

/// A stage, a chain or a graph for images, on each slice of a volume by itself.
template <class Functor>
auto by_slices(const Functor& functor) {
  using namespace detail;
  static_assert(is_functor<Functor>::value && !reaches_along_z<inner_stage<Functor>>,
                "stencilkit: by_slices takes stages for images, which do not reach along z");
  if constexpr (is_chain<Functor>)
    return change_stages(functor, [](const auto& each, auto /*place*/) { return by_slices(each); });
  else if constexpr (is_graph_piece<Functor>) return functor.changed([](const auto& each) { return by_slices(each); });
  else if constexpr (is_wrapper<Functor>) return functor.around(by_slices(functor.stage));
  else if constexpr (may_name_no_axes<Functor>) return sliced<Functor>{functor};
  else return functor;
}

STENCILKIT_END_NAMESPACE
