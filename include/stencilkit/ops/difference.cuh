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
    if constexpr (is_complex<T>) {
      return later - earlier;
    } else if constexpr (!is_integer<T>) {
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

template <int Axis, int Low, int High>
using reach_along = reach<std::conditional_t<Axis == 0, range<Low, High>, range<0, 0>>,
                          std::conditional_t<Axis == 1, range<Low, High>, range<0, 0>>,
                          std::conditional_t<Axis == 2, range<Low, High>, range<0, 0>>>;

template <int Axis, class Window>
STENCILKIT_INLINE auto read_along(const Window& in, int offset) {
  return in(Axis == 0 ? offset : 0, Axis == 1 ? offset : 0, Axis == 2 ? offset : 0);
}

// op(in[Earlier + 1], in[Earlier]): -1 looks backward, and 0 forward.
template <int Earlier, class Op, int Axis>
struct neighbour_difference {
  using reach = reach_along<Axis, Earlier, Earlier + 1>;
  Op op;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    using operand_type = difference_operand<typename Window::scalar_type>;
    return op(static_cast<operand_type>(read_along<Axis>(in, Earlier + 1)),
              static_cast<operand_type>(read_along<Axis>(in, Earlier)));
  }
};

// The forward difference, closed by a total that is in memory. A total given by value is just a constant border.
template <class Op, class Scalar, int Axis>
struct closed_difference {
  using reach = reach_along<Axis, 0, 1>;
  Op op;
  const Scalar* total;
  index_t last;
  int channel_step;  // 0 if one total serves all channels

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    using operand_type = difference_operand<typename Window::scalar_type>;
    auto later = read_along<Axis>(in, 1);
    const point at = in.position();
    if ((Axis == 0 ? at.x : (Axis == 1 ? at.y : at.z)) == last) later = widen(total[in.channel() * channel_step]);
    return op(static_cast<operand_type>(later), static_cast<operand_type>(in(0)));
  }
};

template <int Earlier, class Op, int Axis>
inline constexpr bool wraps_callable<neighbour_difference<Earlier, Op, Axis>> = true;
template <class Op, class Scalar, int Axis>
inline constexpr bool wraps_callable<closed_difference<Op, Scalar, Axis>> = true;
template <int Earlier, class Op, int Axis>
inline constexpr bool hides_result_from_host<neighbour_difference<Earlier, Op, Axis>> = true;
template <class Op, class Scalar, int Axis>
inline constexpr bool hides_result_from_host<closed_difference<Op, Scalar, Axis>> = true;

}  // namespace detail
STENCILKIT_END_NAMESPACE
