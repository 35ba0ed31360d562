// Wide blurs of bytes on tensor cores, with rounded weights.
#pragma once

#include <stencilkit/stencils.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/engines/tensor/engine.cuh>
STENCILKIT_END_LIBRARY

STENCILKIT_BEGIN_NAMESPACE

/// A Gaussian or a separable sum from bytes to bytes, with its weights and its rows' sums rounded to halves. Before it
/// is stored, a result is within 0.38 * sum |weight| of the exact one.
template <class Stage>
auto on_tensor_cores(const Stage& stage) {
  return detail::asking_for<detail::tensor_engine>(stage);
}

STENCILKIT_END_NAMESPACE
