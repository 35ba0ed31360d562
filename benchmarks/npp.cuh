// What every NPP call needs.
#pragma once

#include <nppdefs.h>

#include <stencilkit/stencils.cuh>

namespace bench {

inline NppStreamContext device_context() {
  cudaDeviceProp device{};
  stencilkit::check(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context{};
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

inline void check_npp(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("NPP returned status " + std::to_string(status));
}

}  // namespace bench
