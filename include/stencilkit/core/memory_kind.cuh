// Where a pointer leads, found without starting CUDA. A process that has started it cannot use it after a fork.
#pragma once

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <stencilkit/core/error.cuh>
#include <stencilkit/core/plain_optional.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Any call to the runtime would start the driver, so this asks the driver, and only if it is loaded.
inline bool cuda_has_started() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  int devices = 0;
  const auto count_devices = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  const bool started = count_devices != nullptr && count_devices(&devices) == 0;
  dlclose(driver);
  return started;
}

// Nothing for memory that the host can read.
[[gnu::noinline]] inline plain_optional<int> device_holding(const void* data) {
  cudaPointerAttributes memory{};
  if (cuda_has_started() && cudaPointerGetAttributes(&memory, data) == cudaSuccess &&
      memory.type == cudaMemoryTypeDevice)
    return memory.device;
  return std::nullopt;
}

// For values that a built-in copies as it is made.
inline void require_host_values(const char* what, const void* values) {
  if (values == nullptr) refuse("the pointer to ", what, " is null");
  if (const auto device = device_holding(values))
    refuse("the pointer to ", what, " leads to the memory of device ", *device,
           ", but the host copies them; pass host values, or where a view is taken, sk::view(pointer, size)");
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
