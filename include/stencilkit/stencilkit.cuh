// Everything that needs only the CUDA Toolkit. Either half can be included alone, which compiles faster.
#pragma once

#include <stencilkit/match.cuh>
#include <stencilkit/stencils.cuh>
