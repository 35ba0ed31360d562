// The window form of a functor: the traits that it may declare, and the wrapper for lambdas.
#pragma once

#include <stencilkit/core/window.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class F, class = void>
inline constexpr bool has_reach = false;
template <class F>
inline constexpr bool has_reach<F, std::void_t<typename F::reach>> =
    is_reach<typename F::reach>;  // NOLINT(readability-redundant-typename): C++17 needs it

// `static constexpr bool whole_pixel = true`: it sees all channels at once, and may return another number of them.
template <class F, class = void>
inline constexpr bool is_whole_pixel = false;
template <class F>
inline constexpr bool is_whole_pixel<F, std::void_t<decltype(F::whole_pixel)>> = F::whole_pixel;

// `static constexpr int byte_bound = N`: on bytes, it computes only integers within -N..N.
template <class F, class = void>
inline constexpr bool fits_lanes = false;
template <class F>
inline constexpr bool fits_lanes<F, std::void_t<decltype(F::byte_bound)>> =
    F::byte_bound <= lanes::largest && !is_whole_pixel<F>;

// A built-in sets this if its result is always one of the values that it reads.
template <class F>
inline constexpr bool gives_a_tap = false;

// A built-in sets this if it is a weighted sum with real weights.
template <class Stage>
inline constexpr bool is_linear = false;

// `static constexpr int stride = N`: output i is centred on input i * N. A `spacing` gives an N for each axis.
template <class F, class = void>
inline constexpr int declared_stride = 1;
template <class F>
inline constexpr auto declared_stride<F, std::enable_if_t<!std::is_member_pointer_v<decltype(&F::stride)>>> = F::stride;

constexpr int as_one_number(int stride) { return stride; }
constexpr int as_one_number(spacing /*stride*/) { return 0; }

// This is 0 unless the stride is one number that the type gives.
template <class F>
inline constexpr int stride_of = as_one_number(declared_stride<F>);

// `using upsample = factor<X, Y, Z>`: it has that many outputs for each input.
template <class T>
inline constexpr bool is_factor = false;
template <int X, int Y, int Z>
inline constexpr bool is_factor<factor<X, Y, Z>> = true;
template <class F, class = void>
inline constexpr bool upsamples = false;
template <class F>
inline constexpr bool upsamples<F, std::void_t<typename F::upsample>> =
    is_factor<typename F::upsample>;  // NOLINT(readability-redundant-typename): C++17 needs it

template <class F, bool = upsamples<F>>
struct factor_of : factor<1> {};
template <class F>
struct factor_of<F, true> : F::upsample {};

// A built-in that upsamples sets this if border::reflect_101 turns on its last output, and not on its last input.
template <class F>
inline constexpr bool mirrors_outputs = false;

// Whether this is a wrapper of ours, whose `functor` is the user's.
template <class Wrapper>
inline constexpr bool wraps_functor = false;

template <class Reach, class Lambda, bool WholePixel>
struct lambda_functor {
  using reach = Reach;
  static constexpr bool whole_pixel = WholePixel;
  Lambda lambda;

  template <class... Windows>
  __device__ __forceinline__ auto operator()(const Windows&... in) const {
    return lambda(in...);
  }
};

template <class F>
inline constexpr bool is_lambda_functor = false;
template <class Reach, class Lambda, bool WholePixel>
inline constexpr bool is_lambda_functor<lambda_functor<Reach, Lambda, WholePixel>> = true;

// Our wrappers round a user's callable are not asked: the host compiler may see only nvcc's placeholder for a lambda.
template <class F>
inline constexpr bool wraps_callable = is_lambda_functor<F>;

// Such a functor returns what a __device__ function deduces, which nvcc's host pass takes for void.
template <class F>
inline constexpr bool hides_result_from_host = false;

template <class Functor, class Indices, class... Pixels>
struct sample_patches;
template <class Functor, int... Field, class... Pixels>
struct sample_patches<Functor, std::integer_sequence<int, Field...>, Pixels...> {
  using type = list<sample_patch<Pixels, reach_for<Functor, Field>>...>;
};

// What a window functor is given on fields of these pixels.
template <class Functor, class... Pixels>
using samples_for =
    typename sample_patches<Functor, std::make_integer_sequence<int, sizeof...(Pixels)>, Pixels...>::type;

template <class Functor, class... Patches>
constexpr bool takes_windows(list<Patches...> /*samples*/) {
  if constexpr (wraps_callable<Functor>) return true;
  else return std::is_invocable_v<const Functor&, window<const Patches&, is_whole_pixel<Functor>>...>;
}

// What a stage passes on: a comparison's bool as a byte, and a quotient as a double.
template <class Result, class Scalar = scalar_of<Result>>
using passed_scalar = std::conditional_t<std::is_same_v<Scalar, bool>, std::uint8_t,
                                         std::conditional_t<is_quotient<Scalar>, double, Scalar>>;

template <class Result>
STENCILKIT_INLINE auto to_pixels(const Result& result) {
  if constexpr (is_list<Result>) return unpack(result, [](const auto&... each) { return list_of(to_pixel(each)...); });
  else return to_pixel(result);
}

// One output, as a pixel or a list of them, from the centre (x, y) of each source's patch.
template <class Functor, class... Patches>
STENCILKIT_INLINE auto evaluate(const Functor& functor, int x, int y, const Patches&... patches) {
  if constexpr (is_whole_pixel<Functor>) return to_pixels(functor(window<const Patches&, true>(patches, x, y)...));
  else return per_channel(functor, window<const Patches&, true>(patches, x, y)...);
}

// The same from whole-pixel windows, in one of the time steps that a kernel takes.
template <class Functor, class... Windows>
STENCILKIT_INLINE auto evaluate_in_step(index_t step, const Functor& functor, const Windows&... in) {
  if constexpr (is_whole_pixel<Functor>) return to_pixels(functor(window_access::at_step(in, step)...));
  else return per_channel(functor, window_access::at_step(in, step)...);
}
template <class Patch>
STENCILKIT_INLINE window<Patch, true> window_on(const Patch& patch) {
  return {patch, 0, 0};
}

template <class Functor, class... Patches>
auto evaluated(list<Patches...> /*samples*/)
    -> decltype(evaluate(std::declval<const Functor&>(), 0, 0, std::declval<Patches>()...));

template <class Functor, class... Pixels>
using window_result = decltype(evaluated<Functor>(samples_for<Functor, Pixels...>{}));

}  // namespace detail

/// A functor for the GPU from a lambda:
///
///     stencil<radius<1>>([] __device__ (auto in) -> int { return in(1) - in(-1); })
template <class Reach, class Lambda>
detail::lambda_functor<Reach, Lambda, false> stencil(Lambda lambda) {
  return {lambda};
}

/// The same for a lambda that sees whole pixels.
template <class Reach, class Lambda>
detail::lambda_functor<Reach, Lambda, true> whole_pixel_stencil(Lambda lambda) {
  return {lambda};
}

STENCILKIT_END_NAMESPACE
