// Timing a call, listing its variants, and finding the fastest.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/measure/tune.cuh>
STENCILKIT_END_LIBRARY
