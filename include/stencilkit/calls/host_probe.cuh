// Makes nvcc report a __device__-only functor in a call on sk::host.
//
// nvcc checks such a call only in templates that it instantiates while it parses a plain function, as it must to deduce
// a return type. So each function from a public call to these returns `auto`. Where the user's call is in a template
// itself, exit_note.cuh names the cause at run time.
#pragma once

#include <stencilkit/calls/arguments.cuh>
#include <stencilkit/runtime/executor.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Where, class Stage>
auto probe_on_host() {
  if constexpr (is_host<Where>) static_cast<void>(sizeof(probe<from_host>{}.of(std::declval<const Stage&>())));
}

// For a generator, or an operation on two values.
template <class Where, class Callable, class... Arguments>
auto probe_call_on_host() {
  if constexpr (is_host<Where> && !is_device_lambda<Callable>)
    static_cast<void>(
        sizeof(from_host::call(places_of<Arguments...>{}, std::declval<const Callable&>(), Arguments{}...)));
}

template <class Input, class Stage, class... Rest>
auto probe_stages_on_host(const chain<Stage, Rest...>* /*stages*/) {
  using taken = typename Input::first_field::value;
  if constexpr (!is_lambda_functor<Stage>) {
    if constexpr (has_reach<Stage>) probe_on_host<host_t, typename Input::template call_of<Stage>>();
    else if constexpr (Input::count > 1) probe_on_host<host_t, typename Input::template fold_of<Stage>>();
    else if constexpr (is_fold<Stage>) probe_on_host<host_t, bound_fold<Stage, scalar_of<taken>, channels_of<taken>>>();
    if constexpr (sizeof...(Rest) > 0) {
      using next = decltype(input_of_type<typename Input::template output_of<Stage>>({}));
      probe_stages_on_host<next>(static_cast<const chain<Rest...>*>(nullptr));
    }
  }
}

template <class Where, class Functor, class Sources>
auto probe_functor_on_host() {
  using stages = std::conditional_t<is_chain<Functor>, Functor, chain<Functor>>;
  if constexpr (is_host<Where>)
    probe_stages_on_host<decltype(stage_input_of(std::declval<Sources>()))>(static_cast<const stages*>(nullptr));
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
