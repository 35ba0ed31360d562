// The memory pools that scratch comes from, one for each device.
//
// CUDA's default pool unmaps its memory at every wait, and mapping it again costs hundreds of microseconds. Its
// settings belong to the caller, so the library has pools of its own.
#pragma once

#include <cstdint>
#include <stencilkit/runtime/relaxed_capture.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline int current_device() {
  int device = 0;
  own_call().check(cudaGetDevice(&device), "no usable GPU");
  return device;
}

// Null until the current device first needs scratch. The pools last as long as the process.
// The slots are accessed by atomic built-ins, because <atomic> would slow every build.
inline cudaMemPool_t* scratch_pool_slot() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): C++ makes it thread-safe
  static auto* const pools = [] {
    int devices = 0;
    own_call().check(cudaGetDeviceCount(&devices), "no usable GPU");
    return new cudaMemPool_t[static_cast<std::size_t>(devices)]();
  }();
  return pools + current_device();
}

[[gnu::cold, gnu::noinline]] inline cudaMemPool_t own_pool() {
  cudaMemPool_t* const slot = scratch_pool_slot();  // NOLINT(misc-const-correctness): the exchange writes it
  cudaMemPool_t pool = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  if (pool != nullptr) return pool;

  constexpr const char* action = "cannot make a pool for scratch memory";
  std::size_t free_bytes = 0, device_bytes = 0;
  own_call().check(cudaMemGetInfo(&free_bytes, &device_bytes), action);
  std::uint64_t kept_bytes = device_bytes / 8;  // other processes cannot take back what a pool keeps
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, current_device()};
  cudaMemPool_t made = nullptr;
  own_call().check(cudaMemPoolCreate(&made, &properties), action);
  own_call().check(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept_bytes), action);
  if (__atomic_compare_exchange_n(slot, &pool, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return made;
  cudaMemPoolDestroy(made);  // another thread was first
  return pool;
}

// A caller who has given the device a pool of their own has said where memory is to come from.
inline cudaMemPool_t scratch_pool() {
  cudaMemPool_t in_use = nullptr, by_default = nullptr;
  own_call().check(cudaDeviceGetMemPool(&in_use, current_device()), "cannot query the memory pool");
  own_call().check(cudaDeviceGetDefaultMemPool(&by_default, current_device()), "cannot query the memory pool");
  return in_use == by_default ? own_pool() : in_use;
}

}  // namespace detail

/// Gives the current device back the scratch memory that finished calls have left mapped for later ones.
inline void release_scratch() {
  const detail::relaxed_capture relaxed;
  if (cudaMemPool_t pool = __atomic_load_n(detail::scratch_pool_slot(), __ATOMIC_ACQUIRE))
    detail::own_call().check(cudaMemPoolTrimTo(pool, 0), "cannot release scratch memory");
}

STENCILKIT_END_NAMESPACE
