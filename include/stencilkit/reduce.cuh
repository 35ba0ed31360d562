// Reductions of a stencil's outputs.
#pragma once

#include <stencilkit/algorithm/reduce.cuh>
