// Everything that needs only the CUDA Toolkit. Each part can be included alone, which compiles faster.
#pragma once

#include <stencilkit/fft.cuh>
#include <stencilkit/match.cuh>
#include <stencilkit/measure.cuh>
#include <stencilkit/reduce.cuh>
#include <stencilkit/stencils.cuh>
#include <stencilkit/tensor.cuh>
