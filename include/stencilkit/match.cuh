// Template matching.
#pragma once

#include <stencilkit/algorithm/match.cuh>
