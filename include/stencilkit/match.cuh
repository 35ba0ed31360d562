// Template matching.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/calls/match.cuh>
STENCILKIT_END_LIBRARY
