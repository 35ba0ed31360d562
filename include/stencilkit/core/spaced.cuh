// Strides and dilations that are given at run time.
#pragma once

#include <stencilkit/core/along_z.cuh>
#include <stencilkit/core/chain.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Stage>
struct spaced_stage : stage_wrapper<Stage> {
  spacing outputs, taps;

  [[nodiscard]] margins reach() const { return reach_of(this->stage) * taps; }

  template <class Other>
  [[nodiscard]] spaced_stage<Other> around(const Other& other) const {
    return {{{}, other}, outputs, taps};
  }
  // These give the wrappers for the parts of a stage for volumes.
  [[nodiscard]] spaced_stage in_slices() const { return {*this, {outputs.x, outputs.y, 1}, {taps.x, taps.y, 1}}; }
  [[nodiscard]] spaced_stage across_slices() const { return {*this, {1, 1, outputs.z}, {1, 1, taps.z}}; }
  [[nodiscard]] spaced_stage swap_yz() const {
    return {*this, {outputs.x, outputs.z, outputs.y}, {taps.x, taps.z, taps.y}};
  }
};

template <class Stage>
inline constexpr bool is_spaced = false;
template <class Stage>
inline constexpr bool is_spaced<spaced_stage<Stage>> = true;

// One number holds along x and y, and along z if the stage reaches along that.
template <class Stage>
constexpr spacing along_its_axes(int both) {
  return {both, both, reaches_along_z<Stage> ? both : 1};
}
template <class Stage>
constexpr spacing along_its_axes(spacing each) {
  return each;
}

template <class Stage>
spacing strides_of([[maybe_unused]] const Stage& stage) {
  if constexpr (is_spaced<Stage>) return stage.outputs;
  else if constexpr (is_wrapper<Stage>) return strides_of(stage.stage);
  else return along_its_axes<Stage>(declared_stride<Stage>);
}

template <class Stage>
spacing dilation_of([[maybe_unused]] const Stage& stage) {
  if constexpr (is_spaced<Stage>) return stage.taps;
  else if constexpr (is_wrapper<Stage>) return dilation_of(stage.stage);
  else return {};
}

template <class Stage>
margins reach_in_field([[maybe_unused]] const Stage& stage, [[maybe_unused]] std::size_t field) {
  if constexpr (has_reach<inner_stage<Stage>>)
    return reach_at(typename inner_stage<Stage>::reach{}, field) * dilation_of(stage);
  else return reach_of(stage);
}

// A stride multiplies the reach of the stages after it.
template <class... Stages>
margins reach_of(const chain<Stages...>& all) {
  margins reach;
  point stride(1, 1, 1);
  const auto add = [&](const auto& stage) {
    constexpr index_t farthest = 1 << 28, past_an_int = index_t{1} << 32;
    const auto extend = [](int& side, int by, index_t step) {
      if (side + by * step > farthest)
        refuse("the chain reaches ", by * step, " pixels or more, but the most is ", +farthest);
      side += static_cast<int>(by * step);
    };
    const margins own = reach_of(stage);
    extend(reach.left, own.left, stride.x);
    extend(reach.right, own.right, stride.x);
    extend(reach.up, own.up, stride.y);
    extend(reach.down, own.down, stride.y);
    extend(reach.front, own.front, stride.z);
    extend(reach.back, own.back, stride.z);
    stride = stride * strides_of(stage);
    for (index_t* step : {&stride.x, &stride.y, &stride.z}) *step = stencilkit::min(*step, past_an_int);
  };
  std::apply([&](const Stages&... each) { (add(each), ...); }, all.stages);
  return reach;
}

// This parameter takes one number, or one for each axis.
struct spacing_argument {
  index_t x, y = 1, z = 1;
  bool names_axes = true;

  template <class I, std::enable_if_t<std::is_integral_v<I>, int> = 0>
  spacing_argument(I all) : x(static_cast<index_t>(all)), y(x), z(x), names_axes(false) {}
  spacing_argument(integer along_x, integer along_y, integer along_z = 1)
      : x(along_x.value), y(along_y.value), z(along_z.value) {}
  spacing_argument(spacing each) : spacing_argument(each.x, each.y, each.z) {}

  // This multiplies `so_far`. `unit` is how far one step of that takes a window from its centre.
  [[nodiscard]] spacing times(const char* what, spacing so_far, spacing unit, bool is_3d) const {
    const auto product = [&](index_t factor, int earlier, int reach) {
      constexpr index_t farthest = index_t{1} << 28;
      if (factor < 1) refuse("the ", what, " is ", factor, ", but must be at least 1");
      if (factor > farthest / earlier / greatest(reach, 1))
        refuse("the ", what, " is ", factor, ", which spans more than ", farthest, " pixels");
      return static_cast<int>(factor) * earlier;
    };
    return {product(x, so_far.x, unit.x), product(y, so_far.y, unit.y),
            product(names_axes || is_3d ? z : 1, so_far.z, unit.z)};
  }
};

template <class Stage>
auto as_spaced(const Stage& stage) {
  static_assert(is_stage<Stage>, "stencilkit: sk::strided and sk::dilated take one stage, and no chain");
  if constexpr (is_spaced<Stage>) return stage;
  else return spaced_stage<Stage>{{{}, stage}, strides_of(stage), {}};
}

}  // namespace detail

/// reach_of(functor) gives how many pixels of the source an output needs on each side of its centre.
using detail::margins;
using detail::reach_of;

/// Every n-th output of a window, a fold or a built-in: output i is centred on input i * n.
/// `stride` is {x, y} or {x, y, z}, or one number for x and y, and for z if the stage reaches along z.
template <class Stage>
auto strided(const Stage& stage, const detail::spacing_argument& stride) {
  auto spaced = detail::as_spaced(stage);
  spaced.outputs = stride.times("stride", spaced.outputs, {}, detail::reaches_along_z<detail::inner_stage<Stage>>);
  return spaced;
}

/// The stage with its taps n pixels apart. `dilation` is given as a stride is.
template <class Stage>
auto dilated(const Stage& stage, const detail::spacing_argument& dilation) {
  using namespace detail;
  auto spaced = as_spaced(stage);
  const margins own = reach_of(spaced.stage);
  spaced.taps = dilation.times("dilation", spaced.taps, {own.width() - 1, own.height() - 1, own.depth() - 1},
                               reaches_along_z<inner_stage<Stage>>);
  return spaced;
}

STENCILKIT_END_NAMESPACE
