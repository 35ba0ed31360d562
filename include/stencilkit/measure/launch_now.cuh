// The tools for timing launch a few small kernels of their own, which need no plan.
#pragma once

#include <stencilkit/core/list.cuh>
#include <stencilkit/plan/call_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Body, class Device, class Work, class Functor = int, class Sink = int>
static void launch_now(const Device& device, index_t blocks, Work work, Functor functor = {}, Sink sink = {}) {
  list<> sources;
  device.launch({{{}, {}, blocks, Body::bounds.threads},
                 Device::template entry<Body, Work, Functor, Sink, list<>>(),
                 {&work, &functor, static_cast<void*>(&sink), &sources}});
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
