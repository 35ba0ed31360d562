// Opening, closing, the two hats and the gradient. Each is a chain or a graph of an erosion and a dilation.
#pragma once

#include <stencilkit/core/graph_pieces.cuh>
#include <stencilkit/ops/morphology.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The dilation that undoes an erosion has the element turned round its anchor.
inline extreme_of_rectangle<extreme::greatest> dilation_after(const extreme_of_rectangle<extreme::least>& erosion) {
  return {{}, turned(erosion.window), erosion.names_axes};
}
inline extreme_of_cuboid<extreme::greatest> dilation_after(const extreme_of_cuboid<extreme::least>& erosion) {
  return {{}, dilation_after(erosion.slices), {{}, dilation_after(erosion.depth.stage)}, 1};
}
template <class Table>
extreme_under_mask<extreme::greatest, Table> dilation_after(const extreme_under_mask<extreme::least, Table>& erosion) {
  return {{}, erosion.mask.flipped(), erosion.names_axes};
}
template <class T>
extreme_with_heights<extreme::greatest, T> dilation_after(const extreme_with_heights<extreme::least, T>& erosion) {
  return {{}, erosion.heights.flipped()};
}
template <class Stage>
auto dilation_after(const deep_stage<Stage>& erosion) {
  return with_depth(dilation_after(erosion.stage));
}

// Integers are widened first, so no difference wraps.
struct exact_difference {
  template <class A, class B>
  STENCILKIT_INLINE auto operator()(A a, B b) const {
    if constexpr (is_integer<A> && is_integer<B>) {
      using wide = exact_integer<greatest(magnitude_bits<A>, magnitude_bits<B>) + 1>;
      return static_cast<wide>(a) - static_cast<wide>(b);
    } else {
      using real = real_for<A, B>;
      return static_cast<real>(a) - static_cast<real>(b);
    }
  }
};

enum class composite : unsigned char { opening, closing, top_hat, black_hat, gradient };

// It takes the arguments of `erode`.
template <composite Kind>
class morphology_function {
 public:
  auto operator()(per_axis<index_t> size, std::optional<anchor> centre = std::nullopt) const {
    return of(erode(size, centre));
  }
  auto operator()(const three_axes<index_t>& size) const { return of(erode(size)); }

  template <int Rank>
  auto operator()(const flat_element<Rank>& element) const {
    return of(erode(element));
  }
  template <class T, int Rank>
  auto operator()(const raised_element<T, Rank>& element) const {
    return of(erode(element));
  }
  template <class T, int Rank>
  auto operator()(const view<T, Rank>& values, std::optional<anchor> centre = std::nullopt) const {
    return of(erode(values, centre));
  }
  template <class Values>
  auto operator()(const Values& values, extent<2> size, std::optional<anchor> centre = std::nullopt) const {
    return of(erode(values, size, centre));
  }
  template <class Values>
  auto operator()(const Values& values, extent<3> size) const {
    return of(erode(values, size));
  }

 private:
  template <class Erosion>
  static auto of(const Erosion& erosion) {
    const auto dilation = dilation_after(erosion);
    [[maybe_unused]] const auto less = stencilkit::map(exact_difference{});
    if constexpr (Kind == composite::opening) return erosion | dilation;
    else if constexpr (Kind == composite::closing) return dilation | erosion;
    else if constexpr (Kind == composite::top_hat) return stencilkit::fork(pick<0>, erosion | dilation) | less;
    else if constexpr (Kind == composite::black_hat) return stencilkit::fork(dilation | erosion, pick<0>) | less;
    else return stencilkit::fork(dilation, erosion) | less;
  }
};

}  // namespace detail

/// Each of these takes the arguments of `erode`. Its dilation has the element turned round, as in scipy.ndimage.
/// An erosion and then the dilation: it removes what is bright and smaller than the element.
inline constexpr detail::morphology_function<detail::composite::opening> opening{};
/// The dilation and then the erosion.
inline constexpr detail::morphology_function<detail::composite::closing> closing{};
/// The source less its opening.
inline constexpr detail::morphology_function<detail::composite::top_hat> top_hat{};
/// The closing less the source.
inline constexpr detail::morphology_function<detail::composite::black_hat> black_hat{};
/// The dilation less the erosion.
inline constexpr detail::morphology_function<detail::composite::gradient> morphological_gradient{};

STENCILKIT_END_NAMESPACE
