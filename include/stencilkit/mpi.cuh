// A field that is shared among the ranks of an MPI program. No other public header needs MPI.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/mpi/slabs.cuh>
#include <stencilkit/stencils.cuh>
STENCILKIT_END_LIBRARY
