// Names a call in Nsight's timelines. NVTX_DISABLE turns it off, as it does every other range.
#pragma once

#include <stencilkit/core/config.cuh>

// Version 3 refuses to follow an older one into a file.
#if __has_include(<nvtx3/nvToolsExt.h>) && !defined(NVTX_DISABLE) && (!defined(NVTX_VERSION) || NVTX_VERSION >= 3)
#ifndef NVTX_VERSION
// These run once. Unless they are cold, g++ inlines and unrolls them, which takes 6% of the build of one `apply`.
extern "C" [[gnu::cold]] inline void nvtxInitOnce_v3();
extern "C" [[gnu::cold]] inline void nvtxSetInitFunctionsToNoops_v3(int forceAllToNoops);
#endif
#include <nvtx3/nvToolsExt.h>
#define STENCILKIT_NVTX(call) call
#else
#define STENCILKIT_NVTX(call)
#endif

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct nvtx_range {
  explicit nvtx_range([[maybe_unused]] const char* name) { STENCILKIT_NVTX(nvtxRangePushA(name);) }
  ~nvtx_range() { STENCILKIT_NVTX(nvtxRangePop();) }
  nvtx_range(const nvtx_range&) = delete;
  nvtx_range& operator=(const nvtx_range&) = delete;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
