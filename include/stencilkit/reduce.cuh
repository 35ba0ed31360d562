// Reductions of a stencil's outputs.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/calls/reduce.cuh>
STENCILKIT_END_LIBRARY
