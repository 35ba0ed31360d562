// A field that is shared among the ranks of an MPI program. No other public header needs MPI.
#pragma once

#include <stencilkit/mpi/slabs.cuh>
#include <stencilkit/stencils.cuh>
