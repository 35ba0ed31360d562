// These borders repeat no pixel, so no index can stand for what lies outside.
//
// Each is a type of its own, because only the calls that name it should compile its kernels.
#pragma once

#include <stencilkit/core/map.cuh>
#include <stencilkit/core/spaced.cuh>

STENCILKIT_BEGIN_NAMESPACE

enum class edge_rule : unsigned char { ignore, extrapolate };

/// The rule holds on every side that has not been given a border: `border::extrapolate.x(border::wrap)`.
template <edge_rule Rule>
struct ruled_borders {
  borders others;
  detail::margins ruled;  ///< 1 for each side that follows the rule

  [[nodiscard]] ruled_borders left(const border_side& side) const { return with(&borders::left, &sides::left, side); }
  [[nodiscard]] ruled_borders right(const border_side& side) const {
    return with(&borders::right, &sides::right, side);
  }
  [[nodiscard]] ruled_borders top(const border_side& side) const { return with(&borders::top, &sides::up, side); }
  [[nodiscard]] ruled_borders bottom(const border_side& side) const {
    return with(&borders::bottom, &sides::down, side);
  }
  [[nodiscard]] ruled_borders front(const border_side& side) const {
    return with(&borders::front, &sides::front, side);
  }
  [[nodiscard]] ruled_borders back(const border_side& side) const { return with(&borders::back, &sides::back, side); }

  [[nodiscard]] ruled_borders x(const border_side& both) const { return left(both).right(both); }
  [[nodiscard]] ruled_borders y(const border_side& both) const { return top(both).bottom(both); }
  [[nodiscard]] ruled_borders z(const border_side& both) const { return front(both).back(both); }

 private:
  using sides = detail::margins;

  [[nodiscard]] ruled_borders with(border_side borders::* which, int sides::* flag, const border_side& side) const {
    ruled_borders changed = *this;
    changed.others.*which = side;
    changed.ruled.*flag = 0;
    return changed;
  }
};

namespace border {

/// A fold leaves out the taps that lie outside.
inline constexpr ruled_borders<edge_rule::ignore> ignore{{}, detail::every_side};
/// The line through the last two pixels goes on, so a ramp keeps its slope.
inline constexpr ruled_borders<edge_rule::extrapolate> extrapolate{{}, detail::every_side};

}  // namespace border

namespace detail {

// A call hands the rule to each stage. The borders that go with them replicate on its sides.
template <class Stage, edge_rule Rule>
struct ruled_stage : stage_wrapper<Stage> {
  static constexpr edge_rule rule = Rule;
  margins sides;

  template <class Other>
  [[nodiscard]] ruled_stage<Other, Rule> around(const Other& other) const {
    return {{{}, other}, sides};
  }
  [[nodiscard]] ruled_stage in_slices() const { return *this; }
  [[nodiscard]] ruled_stage across_slices() const { return *this; }
  [[nodiscard]] ruled_stage swap_yz() const { return {*this, detail::swap_yz(sides)}; }
};

template <class Stage>
inline constexpr bool is_ruled = false;
template <class Stage, edge_rule Rule>
inline constexpr bool is_ruled<ruled_stage<Stage, Rule>> = true;

// Only a map that gets a source can read outside, if that is shifted.
template <class Functor, std::size_t Place>
constexpr bool may_get_a_source() {
  if constexpr (Place == 0) return true;
  else return is_graph_piece<std::tuple_element_t<Place - 1, decltype(Functor::stages)>>;
}

template <class Functor, edge_rule Rule>
auto under_rule(const Functor& functor, const ruled_borders<Rule>& border) {
  return change_stages(functor, [&](const auto& stage, auto place) {
    using kind = std::decay_t<decltype(stage)>;
    constexpr bool may_read_outside =
        !is_mapping<kind> || (Rule != edge_rule::ignore && may_get_a_source<Functor, decltype(place)::value>());
    if constexpr (is_graph_piece<kind>) {
      if constexpr (kind::has_own_border) return stage;
      else return stage.changed([&](const auto& each) { return under_rule(each, border); });
    } else if constexpr (is_stage<kind> && may_read_outside) {
      return ruled_stage<kind, Rule>{{{}, stage}, border.ruled};
    } else {
      return stage;
    }
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
