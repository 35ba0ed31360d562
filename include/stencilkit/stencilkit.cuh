// Everything that needs only the CUDA Toolkit.
#pragma once

#include <stencilkit/algorithm/adjacent_difference.cuh>
#include <stencilkit/launch/apply.cuh>
#include <stencilkit/launch/generate.cuh>
#include <stencilkit/ops/correlate.cuh>
#include <stencilkit/ops/sobel.cuh>
#include <stencilkit/ops/squared_distance.cuh>
#include <stencilkit/strategy/block_tile.cuh>
