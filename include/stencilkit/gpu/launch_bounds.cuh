// Each kernel body says in its `bounds` which blocks it is compiled for.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct launch_bounds {
  int threads;              // the most in a block
  int resident_blocks = 0;  // if not 0, registers are capped so that a multiprocessor holds this many
  bool takes_fewer_threads = false;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
