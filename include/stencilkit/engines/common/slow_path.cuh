// One output of a built-in on floats whose quick form has given a suspect result.
#pragma once

#include <stencilkit/core/quick_form.cuh>
#include <stencilkit/memory/source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A functor with no reach may work in place, where its source cannot be read a second time.
template <class Scalar, class Reach>
inline constexpr bool is_float_window = !is_integer<Scalar> && !is_centre_only<Reach> && may_be_in_registers<Reach>;

template <class Functor, class... Sources>
inline constexpr bool needs_checking = has_quick_form<Functor> && sizeof...(Sources) == 1 &&
                                       // NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it
                                       (is_float_window<typename Sources::scalar, typename Sources::reach> && ...);

// Inlined, its loops would look to ptxas like the hot code, and the quick form would spill to make room for them.
template <class Functor, class Source>
static __host__ __device__ __noinline__ auto evaluate_carefully(const Functor& functor, const Source source,
                                                                point output) {
  using reach = typename Source::reach;
  const point centre = output + source.first_centre;
  pixel<typename Source::scalar, Source::channels> values[reach::height][reach::width];
  STENCILKIT_NO_UNROLL
  for (int i = 0; i < reach::width * reach::height; ++i) {
    const int x = i % reach::width, y = i / reach::width;
    values[y][x] = source.image.at(centre.x + x - reach::left, centre.y + y - reach::up);
  }
  using patch = memory_patch<typename Source::scalar, Source::channels, reach>;
  return evaluate(functor, 0, 0, patch{&values[reach::up][reach::left][0], sizeof values[0], centre});
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
