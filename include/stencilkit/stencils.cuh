// Everything but template matching, reductions and timing, and so nothing of CUB.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/calls/adjacent_difference.cuh>
#include <stencilkit/calls/apply.cuh>
#include <stencilkit/calls/generate.cuh>
#include <stencilkit/calls/iterate.cuh>
#include <stencilkit/memory/block_tile.cuh>
#include <stencilkit/ops/box.cuh>
#include <stencilkit/ops/correlate.cuh>
#include <stencilkit/ops/derivatives.cuh>
#include <stencilkit/ops/gaussian_derivative.cuh>
#include <stencilkit/ops/median.cuh>
#include <stencilkit/ops/opening.cuh>
#include <stencilkit/ops/pyramid.cuh>
#include <stencilkit/ops/separable.cuh>
#include <stencilkit/ops/skipping.cuh>
#include <stencilkit/ops/squared_distance.cuh>
STENCILKIT_END_LIBRARY
