// Wide weighted sums by FFT. It needs no library to link.
#pragma once

#include <stencilkit/stencils.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/engines/fft/engine.cuh>
STENCILKIT_END_LIBRARY

STENCILKIT_BEGIN_NAMESPACE

/// A weighted sum, a Gaussian or a fold that has `weight(tap)`, by FFT wherever that is faster. For a window of n taps,
/// a result is within max(n, 4096) * 2^-24 * sum |weight| * the largest |value| in that window of the exact one.
template <class Stage>
auto by_fft(const Stage& stage) {
  return detail::asking_for<detail::fft_engine>(stage);
}

STENCILKIT_END_NAMESPACE
