// Timing a call, listing its variants, and finding the fastest.
#pragma once

#include <stencilkit/algorithm/tune.cuh>
