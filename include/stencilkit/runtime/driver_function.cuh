// The runtime gives the driver's functions, so a program needs neither <cuda.h> nor -lcuda.
#pragma once

#include <stencilkit/core/error.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// File is the translation unit that asks, whose flags say which stream 0 means.
template <class Function, class File>
Function* driver_function(const char* name) {
  void* found = nullptr;
  own_call().check(cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault), "no usable GPU");
  return reinterpret_cast<Function*>(found);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
