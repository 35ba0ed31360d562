// Checks that a user's code can run on the side that a call names. Probes are compiled, and never run.
//
// The library calls that code from __host__ __device__ templates, where nvcc at most warns of a call to the wrong side,
// and then drops it. From a function for one side alone, the same call is an error.
#pragma once

#include <stencilkit/core/along_z.cuh>
#include <stencilkit/core/map.cuh>
#include <stencilkit/core/score.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Each way to call a user's code.
// NOLINTBEGIN(bugprone-macro-parentheses): `side` is an attribute
#define STENCILKIT_CALLS_FROM(side)                                                                         \
  template <int... Index, class F, class... Values>                                                         \
  static side auto call(std::integer_sequence<int, Index...>, const F& function, const Values&... values) { \
    return function(as_argument<parameter_of<call_parameters, F, Index>>(values)...);                       \
  }                                                                                                         \
  template <class Bound, class Value>                                                                       \
  static side auto fold(const Bound& bound, const Value& centre, const Value& value, tap at) {              \
    using first = parameter_of<init_parameters, typename Bound::fold_type, 0>;                              \
    auto sum = bound.fold.step(bound.fold.init(as_argument<first>(centre)), value, at);                     \
    if constexpr (Bound::merges) sum = bound.fold.merge(sum, sum);                                          \
    if constexpr (Bound::inverts) sum = bound.fold.without(sum, sum);                                       \
    return bound.fold.finish(sum);                                                                          \
  }

// NOLINTEND(bugprone-macro-parentheses)

struct from_host {
  STENCILKIT_CALLS_FROM(__host__)
};
struct from_device {
  STENCILKIT_CALLS_FROM(__device__ __forceinline__)
};

#undef STENCILKIT_CALLS_FROM

// A patch of values that the compiler cannot know, so that no division by 0 or failed assertion is certain.
template <class Scalar, int Channels, class Reach>
struct unknown_patch {
  using scalar = Scalar;
  using reach = Reach;
  static constexpr int channels = Channels;

  const Scalar* values;
  point origin;

  STENCILKIT_INLINE Scalar operator()(int x, int y, int z, int c) const {
    return values[((z * Reach::height + y) * Reach::width + x) * Channels + c];
  }
  STENCILKIT_INLINE Scalar operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }
};

template <class Side>
struct probe {
  const void* const* unknowns;

  // Several pointers, so that the compiler takes no two values for equal.
  template <class T>
  [[nodiscard]] STENCILKIT_INLINE const T& unknown(int which) const {
    return *static_cast<const T*>(unknowns[which]);
  }

  template <class Functor, class... Pixels>
  STENCILKIT_INLINE auto of(const window_call<Functor, Pixels...>& stage) const {
    return of_window<Pixels...>(stage.functor, places_of<Pixels...>{});
  }

  STENCILKIT_NO_EXEC_CHECK
  template <class Fold, class Scalar, int Channels>
  STENCILKIT_INLINE auto of(const bound_fold<Fold, Scalar, Channels>& stage) const {
    using value = typename bound_fold<Fold, Scalar, Channels>::argument;
    return Side::fold(stage, unknown<value>(0), unknown<value>(1), unknown<tap>(2));
  }

  STENCILKIT_NO_EXEC_CHECK
  template <class Score, class Scalar, int Channels, class Real>
  STENCILKIT_INLINE auto of(const scoring<Score, Scalar, Channels, Real>& stage) const {
    using bound = scoring<Score, Scalar, Channels, Real>;
    using value = typename bound::value;
    if constexpr (bound::is_distance)
      return Side::call(places_of<value, value>{}, stage.score, unknown<value>(0), unknown<value>(1));
    else return Side::call(places_of<value>{}, stage.score, unknown<typename bound::argument>(0));
  }

 private:
  template <class Pixel, class Functor, int Field>
  [[nodiscard]] STENCILKIT_INLINE auto window_on() const {
    using patch = unknown_patch<scalar_of<Pixel>, channels_of<Pixel>, reach_for<Functor, Field>>;
    return window<patch, is_whole_pixel<Functor>>({&unknown<scalar_of<Pixel>>(Field), unknown<point>(-1)}, 0, 0);
  }

  // Our wrappers would hide the user's call.
  STENCILKIT_NO_EXEC_CHECK
  template <class... Pixels, class Functor, int... Field>
  STENCILKIT_INLINE auto of_window(const Functor& functor, std::integer_sequence<int, Field...> fields) const {
    if constexpr (is_xz_window<Functor> || wraps_functor<Functor>) {
      return of_window<Pixels...>(functor.functor, fields);
    } else if constexpr (is_window_pair<Functor>) {
      static_cast<void>(of_window<Pixels...>(functor.row, fields));
      return of_window<passed_pixel<window_result<decltype(functor.row), Pixels...>>>(functor.column, fields);
    } else if constexpr (is_mapping<Functor>) {
      return Side::call(fields, functor.function, window_on<Pixels, Functor, Field>()(0, 0)...);
    } else {
      return Side::call(fields, functor, window_on<Pixels, Functor, Field>()...);
    }
  }
};

// nvcc deletes the code after a call to a host function. So this kernel has shared memory only if the stage returns.
template <class Stage>
static __global__ void device_probe([[maybe_unused]] const Stage* stage, [[maybe_unused]] probe<from_device> calls) {
#ifdef __CUDA_ARCH__  // the host sees nvcc's stand-in for a lambda, which has a destructor
  static_assert(std::is_trivially_destructible_v<Stage>,
                "stencilkit: a functor is copied to the GPU byte for byte, so it cannot own memory as a std::vector "
                "does; hold an array, or a pointer to device memory");
  __shared__ int returned;  // NOLINT(bugprone-dynamic-static-initializers)
  static_cast<void>(calls.of(*stage));
  *static_cast<volatile int*>(&returned) = 1;
#endif
}

// A sum of any number of taps fits in these registers. A flux or a limiter, which keeps many values at once, does not.
template <class... Pixels>
inline constexpr int light_registers = ((sizeof(scalar_of<Pixels>) == 8) || ...) ? 32 : 24;

#ifdef __NVCC__
#define STENCILKIT_MOST_REGISTERS(count) __maxnreg__(count)
#else
#define STENCILKIT_MOST_REGISTERS(count)
#endif

template <class... Pixels, class Functor, int... Field>
__device__ __forceinline__ void store_one_output(const Functor& functor, char* memory,
                                                 std::integer_sequence<int, Field...> /*fields*/) {
  constexpr int apart = 1 << 20;
  const auto result = evaluate(functor, 0, 0,
                               unknown_patch<scalar_of<Pixels>, channels_of<Pixels>, reach_for<Functor, Field>>{
                                   reinterpret_cast<const scalar_of<Pixels>*>(memory + Field * apart), {}}...);
  *reinterpret_cast<std::decay_t<decltype(result)>*>(memory) = result;
}

// It spills if the window is heavy. The types cannot tell that, and copies of such a functor in one thread are slow.
template <class Functor, class... Pixels>
static __global__ void STENCILKIT_MOST_REGISTERS((light_registers<Pixels...>))
    weight_probe([[maybe_unused]] const __grid_constant__ Functor functor, [[maybe_unused]] char* memory) {
#ifdef __CUDA_ARCH__
  store_one_output<Pixels...>(functor, memory + threadIdx.x * sizeof(double), places_of<Pixels...>{});
#endif
}

#undef STENCILKIT_MOST_REGISTERS

}  // namespace detail
STENCILKIT_END_NAMESPACE
