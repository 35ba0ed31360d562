// The functors behind adjacent_difference.
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/ops/accumulator.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The difference for a dst of Stored. Integers wrap into their own type, as the unsigned ones do in
// std::adjacent_difference. For any other type it is exact, or as precise as that type.
template <class Stored>
struct minus_into {
  template <class T>
  STENCILKIT_INLINE auto operator()(T later, T earlier) const {
    if constexpr (!is_integer<T>) {
      using real = real_for<T, Stored>;
      return static_cast<real>(later) - static_cast<real>(earlier);
    } else if constexpr (is_integer<Stored> && sizeof(Stored) == sizeof(T) &&
                         std::is_signed_v<Stored> == std::is_signed_v<T>) {
      using bits = std::make_unsigned_t<T>;
      return static_cast<T>(static_cast<bits>(later) - static_cast<bits>(earlier));
    } else {
      using exact = exact_integer<magnitude_bits<T> + 1>;
      return static_cast<exact>(later) - static_cast<exact>(earlier);
    }
  }
};

// An operation gets integers in the source's type, and floats as a window yields them.
template <class Scalar>
using difference_operand = std::conditional_t<is_integer<Scalar>, Scalar, widened<Scalar>>;

// op(in[Earlier + 1], in[Earlier]): -1 looks backward, and 0 forward.
template <int Earlier, class Op>
struct neighbour_difference {
  using reach = stencilkit::reach<range<Earlier, Earlier + 1>>;
  Op op;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    using operand_type = difference_operand<typename Window::scalar_type>;
    return op(static_cast<operand_type>(in(Earlier + 1)), static_cast<operand_type>(in(Earlier)));
  }
};

// The forward difference, closed by a total that is in memory. A total given by value is just a constant border.
template <class Op, class Scalar>
struct closed_difference {
  using reach = stencilkit::reach<range<0, 1>>;
  Op op;
  const Scalar* total;
  index_t last;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    using operand_type = difference_operand<typename Window::scalar_type>;
    auto later = in(1);
    if (in.position().x == last) later = widen(total[in.channel()]);
    return op(static_cast<operand_type>(later), static_cast<operand_type>(in(0)));
  }
};

template <int Earlier, class Op>
inline constexpr bool wraps_callable<neighbour_difference<Earlier, Op>> = true;
template <class Op, class Scalar>
inline constexpr bool wraps_callable<closed_difference<Op, Scalar>> = true;

}  // namespace detail
STENCILKIT_END_NAMESPACE
