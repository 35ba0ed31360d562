// Erosion and dilation: the least and the greatest value under a rectangle or a mask.
#pragma once

#include <stencilkit/core/along_z.cuh>
#include <stencilkit/ops/elements.cuh>
#include <stencilkit/ops/heights.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <extreme Which, class Scalar>
struct extreme_fold {
  using value = widened<Scalar>;

  // What any pixel replaces. For floats that is NaN, so a window of nothing but NaN gives NaN.
  template <class Range>
  static STENCILKIT_INLINE value neutral() {
    if constexpr (!is_integer<Scalar>) return limits<value>::quiet_NaN();
    else return Which == extreme::least ? limits<Range>::max() : limits<Range>::min();
  }

  // The compiler drops a comparison with the limit of a whole register.
  [[nodiscard]] STENCILKIT_INLINE value init(value /*centre*/) const { return neutral<value>(); }
  [[nodiscard]] STENCILKIT_INLINE value step(value so_far, value next, tap /*at*/) const { return merge(so_far, next); }
  [[nodiscard]] STENCILKIT_INLINE value merge(value a, value b) const {
    return Which == extreme::least ? lesser(a, b) : greater(a, b);
  }
  [[nodiscard]] STENCILKIT_INLINE value finish(value so_far) const { return so_far; }
};

template <extreme Which, class Scalar>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): it takes the template argument for one
inline constexpr plain_optional<extreme> extreme_taken_by<extreme_fold<Which, Scalar>> = Which;

template <extreme Which, class Scalar, class Mask>
struct masked_extreme_fold {
  using value = widened<Scalar>;
  using unmasked = extreme_fold<Which, Scalar>;
  Mask mask;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(mask);
  }

  [[nodiscard]] STENCILKIT_INLINE value init(value /*centre*/) const { return unmasked::template neutral<value>(); }
  [[nodiscard]] STENCILKIT_INLINE value step(value so_far, value next, tap at) const {
    return has_tap(at) ? unmasked{}.merge(so_far, next) : so_far;
  }
  [[nodiscard]] STENCILKIT_INLINE bool has_tap(tap at) const { return widen(mask[at.index]) != 0; }
  // A mask with no tap gives the limit of the pixels.
  [[nodiscard]] STENCILKIT_INLINE value finish(value so_far) const {
    return so_far == init({}) ? unmasked::template neutral<Scalar>() : so_far;
  }
};

template <extreme Which>
struct extreme_of_rectangle : unbound_stage {
  margins window;
  bool names_axes;

  [[nodiscard]] margins reach() const { return window; }
  [[nodiscard]] extreme_of_rectangle transposed() const { return {{}, swap_xy(window), names_axes}; }
  [[nodiscard]] structuring_element element() const { return {Which, window, {}}; }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] bound_fold<extreme_fold<Which, Scalar>, Scalar, Channels> bind(const Tables& /*tables*/) const {
    return {{}, window};
  }
};

template <extreme Which>
using extreme_of_cuboid = separable_volume<extreme_of_rectangle<Which>, extreme_of_rectangle<Which>>;

template <extreme Which, class Table>
struct extreme_under_mask : unbound_stage {
  static constexpr extreme picks = Which;
  Table mask;
  bool names_axes = true;

  template <class Scalar>
  static constexpr bool has_large = Table::on_host;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    return mask.fits(carried_in_square) ? size_class::usual : size_class::large;
  }

  [[nodiscard]] margins reach() const { return mask.reach; }

  // A view's values are not known until the work runs.
  [[nodiscard]] auto element() const {
    if constexpr (Table::on_host) {
      structuring_element described{Which, mask.reach, std::vector<unsigned char>(mask.values.size())};
      for (std::size_t i = 0; i < mask.values.size(); ++i) described.mask[i] = widen(mask.values[i]) != 0;
      return described;
    }
  }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    auto values = mask.template bind<typename Table::value_type, carried_in_square, SizeClass>(tables);
    return bound_fold<masked_extreme_fold<Which, Scalar, decltype(values)>, Scalar, Channels>{{values}, mask.reach};
  }
};

template <extreme Which, class Table>
extreme_under_mask<Which, Table> under_mask(Table mask) {
  static_assert(!is_complex<typename Table::value_type>, "stencilkit: a mask is real numbers");
  if constexpr (Table::on_host)
    if (mask.gain() == 0) refuse("the mask is all zeros, so it selects no pixel");
  return {{}, std::move(mask)};
}

template <extreme Which, int Rank>
auto under_element(const flat_element<Rank>& element) {
  extreme_under_mask<Which, host_table<std::uint8_t>> stage{{}, element.mask, element.names_axes};
  if constexpr (Rank == 3) return with_depth(std::move(stage));
  else return stage;
}
template <extreme Which, class T, int Rank>
auto under_element(const raised_element<T, Rank>& element) {
  extreme_with_heights<Which, T> stage{{}, element.heights};
  if constexpr (Rank == 3) return with_depth(std::move(stage));
  else return stage;
}

}  // namespace detail

/// The least value in size x size pixels, or in {width, height}. NaN is passed over.
inline detail::extreme_of_rectangle<detail::extreme::least> erode(detail::per_axis<index_t> size,
                                                                  std::optional<anchor> centre = std::nullopt) {
  return {{}, detail::margins_round("the rectangle", {size.x, size.y}, centre), size.names_axes};
}

/// The greatest.
inline detail::extreme_of_rectangle<detail::extreme::greatest> dilate(detail::per_axis<index_t> size,
                                                                      std::optional<anchor> centre = std::nullopt) {
  return {{}, detail::margins_round("the rectangle", {size.x, size.y}, centre), size.names_axes};
}

/// For a volume: the size is {x, y, z}.
inline detail::extreme_of_cuboid<detail::extreme::least> erode(const detail::three_axes<index_t>& size) {
  return {{}, erode({size.x, size.y}), {{}, erode({1, size.z})}, 1};
}
inline detail::extreme_of_cuboid<detail::extreme::greatest> dilate(const detail::three_axes<index_t>& size) {
  return {{}, dilate({size.x, size.y}), {{}, dilate({1, size.z})}, 1};
}

/// The same where a mask is not 0. It is given as `correlate`'s run-time weights are, and neither function flips it.
STENCILKIT_RUN_TIME_TABLE_OVERLOADS(erode, "the mask", detail::under_mask<detail::extreme::least>)
STENCILKIT_RUN_TIME_TABLE_OVERLOADS(dilate, "the mask", detail::under_mask<detail::extreme::greatest>)

/// The same under an element: `disk`, `cross`, `ball`, `mask` or `heights`.
template <class Element>
auto erode(const Element& element) -> decltype(detail::under_element<detail::extreme::least>(element)) {
  return detail::under_element<detail::extreme::least>(element);
}
template <class Element>
auto dilate(const Element& element) -> decltype(detail::under_element<detail::extreme::greatest>(element)) {
  return detail::under_element<detail::extreme::greatest>(element);
}

STENCILKIT_END_NAMESPACE
