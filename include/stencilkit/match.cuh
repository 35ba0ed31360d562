// Template matching.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/calls/best_matches.cuh>
STENCILKIT_END_LIBRARY
