// A weighted sum whose caller asks for an engine that rounds in its own way. The planner never picks one unasked.
#pragma once

#include <stencilkit/core/gaps.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Wherever Engine declines, it is just Stage.
template <class Engine, class Stage>
struct asking_stage : holding_stage<lone_stage, Stage> {
  bool names_axes;

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    return detail::bind<Scalar, Channels, SizeClass>(this->stage, tables);
  }
};

template <class Engine, class Stage>
inline constexpr bool is_linear<asking_stage<Engine, Stage>> = is_linear<Stage>;
template <class Engine, class Stage>
inline constexpr bool is_weighted_mean<asking_stage<Engine, Stage>> = is_weighted_mean<Stage>;

template <class Stage>
struct engine_asked_by {
  using type = void;
};
template <class Engine, class Stage>
struct engine_asked_by<asking_stage<Engine, Stage>> {
  using type = Engine;
};
template <class Engine, class Stage>
struct engine_asked_by<sliced<asking_stage<Engine, Stage>>> {
  using type = Engine;
};

// A fold declares that it is the sum of weight(tap) times each neighbour.
template <class Fold, class = void>
inline constexpr bool declares_weights = false;
template <class Fold>
inline constexpr bool declares_weights<Fold, std::void_t<decltype(std::declval<const Fold&>().weight(tap{}))>> = true;

// x and y count from the first tap.
template <class Bound>
STENCILKIT_INLINE float weight_at(const Bound& stage, int x, int y) {
  if constexpr (is_fold_pair<Bound>) return weight_at(stage.row, x, 0) * weight_at(stage.column, 0, y);
  else
    return static_cast<float>(
        stage.fold.weight({x - stage.reach.left, y - stage.reach.up, y * stage.reach.width() + x}));
}

template <class Stage>
constexpr bool has_weights() {
  if constexpr (!(is_linear<Stage> || declares_weights<Stage>) || is_whole_pixel<Stage> || stride_of<Stage> != 1 ||
                reaches_along_z<Stage> || (has_reach<Stage> && !has_unbound_form<Stage> && !has_fold_form<Stage>)) {
    return false;
  } else {
    using bound = decltype(detail::bind<float, 1>(as_fold(std::declval<const Stage&>()), no_tables{}));
    if constexpr (is_fold_pair<bound>) return true;
    else return declares_weights<typename bound::fold_type>;
  }
}

template <class Engine, class Stage>
auto asking_for(const Stage& stage) {
  static_assert(has_weights<Stage>(),
                "stencilkit: by_fft and on_tensor_cores take correlate, convolve, separable or a Gaussian on images, "
                "or a fold that has weight(tap)");
  if constexpr (has_weights<Stage>())
    return asking_stage<Engine, std::decay_t<decltype(as_fold(stage))>>{{{}, as_fold(stage)}, names_its_axes(stage)};
  else return stage;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
