// Erosion and dilation by an element that is not flat.
#pragma once

#include <stencilkit/core/element.cuh>
#include <stencilkit/ops/order.cuh>
#include <stencilkit/ops/table.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A float sum starts as NaN, which any number replaces. A tap that is left out has that height too.
template <extreme Which, class Sum, class Heights>
struct raised_extreme_fold {
  Heights heights;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(heights);
  }

  [[nodiscard]] static STENCILKIT_INLINE Sum init(Sum /*centre*/) {
    if constexpr (!is_integer<Sum>) return limits<Sum>::quiet_NaN();
    else return Which == extreme::least ? limits<Sum>::max() : limits<Sum>::min();
  }
  [[nodiscard]] STENCILKIT_INLINE Sum step(Sum so_far, Sum value, tap at) const {
    const auto height = static_cast<Sum>(heights[at.index]);
    return Which == extreme::least ? lesser<Sum>(so_far, value - height) : greater<Sum>(so_far, value + height);
  }
  [[nodiscard]] static STENCILKIT_INLINE Sum finish(Sum so_far) { return so_far; }
};

template <extreme Which, class Sum, class Heights>
inline constexpr bool ignores_centre<raised_extreme_fold<Which, Sum, Heights>> = true;

template <extreme Which, class T>
struct extreme_with_heights : unbound_stage {
  host_table<T> heights;

  template <class Scalar>
  static constexpr bool has_large = true;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    return heights.fits(carried_in_square) ? size_class::usual : size_class::large;
  }

  [[nodiscard]] margins reach() const { return heights.reach; }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    constexpr bool exact = is_integer<Scalar> && is_integer<T>;
    using sum = std::conditional_t<exact, exact_integer<magnitude_bits<Scalar> + 1>,
                                   real_for<Scalar, std::conditional_t<is_integer<T>, float, T>>>;
    using held = std::conditional_t<exact, int, sum>;
    host_table<held> table{{}, heights.reach};
    for (const T each : heights.values) {
      const auto height = static_cast<held>(widen(each));
      table.values.push_back(!exact && std::isinf(static_cast<double>(widen(each))) ? limits<held>::quiet_NaN()
                                                                                    : height);
    }
    const auto values = table.template bind<held, carried_in_square, SizeClass>(tables);
    return bound_fold<raised_extreme_fold<Which, sum, std::decay_t<decltype(values)>>, Scalar, Channels>{{values},
                                                                                                         reach()};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
