// A built-in fold whose table has depth. Its slices of taps lie one under another, so it steps as a flat fold does.
#pragma once

#include <stencilkit/core/gaps.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Bound's own reach is the flat one.
template <class Bound>
struct deep_fold : Bound {
  margins window;
};

template <class Bound>
inline constexpr bool is_deep_fold = false;
template <class Bound>
inline constexpr bool is_deep_fold<deep_fold<Bound>> = true;

// This is where a fold's tap lies.
template <class Bound>
STENCILKIT_INLINE point offset_of([[maybe_unused]] const Bound& fold, int dx, int dy, spacing dilation = {}) {
  if constexpr (is_deep_fold<Bound>) {
    const int row = dy + fold.reach.up, height = fold.window.height();
    return point(dx, row % height - fold.window.up, row / height - fold.window.front) * dilation;
  } else {
    return {dx * dilation.x, dy * dilation.y};
  }
}

template <class Scalar, bool HasWeight, class Bound, class Gaps>
auto with_gaps(const deep_fold<Bound>& bound, const Gaps& gaps) {
  const auto flat = with_gaps<Scalar, HasWeight>(static_cast<const Bound&>(bound), gaps);
  return deep_fold<std::decay_t<decltype(flat)>>{flat, bound.window};
}

// Stage binds to one fold, whose steps look at nothing of a tap but its index.
template <class Stage>
struct deep_stage : holding_stage<lone_stage, Stage>, stage_with_depth {
  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    auto flat = detail::bind<Scalar, Channels, SizeClass>(this->stage, tables);
    const margins all = this->reach();
    flat.reach = {all.left, all.right, all.front * all.height() + all.up, all.down + all.back * all.height()};
    return deep_fold<decltype(flat)>{flat, all};
  }
};

template <class Stage>
inline constexpr bool is_linear<deep_stage<Stage>> = is_linear<Stage>;

template <class Stage>
deep_stage<Stage> with_depth(Stage stage) {
  return {{{}, std::move(stage)}, {}};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
