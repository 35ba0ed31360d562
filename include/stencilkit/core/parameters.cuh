// How a value reaches a user's function whose parameter has another type: as `saturate` narrows, never as C++ cuts.
#pragma once

#include <stencilkit/core/list.cuh>
#include <stencilkit/core/saturate.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Result, class... Parameters>
list<std::decay_t<Parameters>...> parameters_in(Result (*)(Parameters...));
template <class Result, class F, class... Parameters>
list<std::decay_t<Parameters>...> parameters_in(Result (F::*)(Parameters...) const);
template <class Result, class F, class... Parameters>
list<std::decay_t<Parameters>...> parameters_in(Result (F::*)(Parameters...) const&);

template <class F>
using call_parameters = decltype(parameters_in(&F::operator()));
template <class F>
using init_parameters = decltype(parameters_in(&F::init));
template <class F>
using step_parameters = decltype(parameters_in(&F::step));

// The type of one parameter of a member. It is void if the member is a template or is overloaded.
template <template <class> class Member, class F, int Index, class = void>
struct parameter {
  using type = void;
};
template <template <class> class Member, class F, int Index>
struct parameter<Member, F, Index, std::enable_if_t<(Index < Member<F>::size)>> {
  using type = std::decay_t<decltype(item<Index>(std::declval<Member<F>&>()))>;
};
template <template <class> class Member, class F, int Index>
using parameter_of = typename parameter<Member, F, Index>::type;

// A bool asks whether the value is 0, which loses nothing that the function wants.
template <class T>
inline constexpr bool is_integer_number = is_integer<T> && !std::is_same_v<T, bool>;

// Whether C++ could wrap, truncate or overflow a From as it makes a To.
template <class From, class To>
STENCILKIT_INLINE constexpr bool may_not_fit() {
  if constexpr (!is_scalar<From> || !is_scalar<To> || std::is_same_v<From, To>) return false;
  else if constexpr (!is_integer_number<To>)
    return is_half_float<To> || (std::is_same_v<From, double> && std::is_same_v<To, float>);
  else if constexpr (!is_integer<From>) return true;
  else return limits<From>::digits > limits<To>::digits || (limits<From>::is_signed && !limits<To>::is_signed);
}

// Whether a From must be kept as it is until the call, because a cast to To or to int on the way could change it.
template <class From, class To>
inline constexpr bool converts_at_call = may_not_fit<From, To>() || std::is_same_v<To, bool>;

template <class Parameter, class Value>
STENCILKIT_INLINE auto as_argument(const Value& value) {
  constexpr bool are_pixels = is_pixel<Parameter> && is_pixel<Value>;
  if constexpr (are_pixels || may_not_fit<Value, Parameter>()) return saturate<Parameter>(value);
  // The user's -Wconversion would else warn here, of a conversion that they cannot reach.
  else if constexpr (std::is_arithmetic_v<Value> && std::is_floating_point_v<Parameter>)
    return static_cast<Parameter>(value);
  else return value;
}

// The callers check on which side the function can run, where nvcc would only warn.
STENCILKIT_NO_EXEC_CHECK
template <int... Index, class F, class... Values>
STENCILKIT_INLINE auto call_narrowing(std::integer_sequence<int, Index...> /*places*/, const F& function,
                                      const Values&... values) {
  return function(as_argument<parameter_of<call_parameters, F, Index>>(values)...);
}

template <class... Values>
using places_of = std::make_integer_sequence<int, sizeof...(Values)>;

// Whether a parameter would round the values of a float image, such as those from 0 to 1, to integers.
template <class Parameter, class Pixel>
inline constexpr bool rounds_floats = is_integer_number<scalar_of<Parameter>> && !is_integer<scalar_of<Pixel>>;

// The parameter that takes one field's pixels, for the stages that have one.
template <class Stage, int Field>
struct pixel_parameter : parameter<step_parameters, Stage, 1 + Field> {};

}  // namespace detail
STENCILKIT_END_NAMESPACE
