// Which of the two test programs this is, and what a test does without a GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <string>

// Catch2 wraps each check in nv_diagnostic pragmas, and with CUB's as well nvcc 13.0 can loop for ever among them.
#ifdef __NVCC__
#undef CATCH_INTERNAL_START_WARNINGS_SUPPRESSION
#undef CATCH_INTERNAL_STOP_WARNINGS_SUPPRESSION
#undef CATCH_INTERNAL_SUPPRESS_UNUSED_VARIABLE_WARNINGS
#define CATCH_INTERNAL_START_WARNINGS_SUPPRESSION
#define CATCH_INTERNAL_STOP_WARNINGS_SUPPRESSION
#define CATCH_INTERNAL_SUPPRESS_UNUSED_VARIABLE_WARNINGS
#endif

namespace test {

// Many files are compiled twice: for the GPU, and for the CPU under AddressSanitizer.
inline constexpr bool on_gpu = STENCILKIT_TEST_ON_GPU;

inline void require_gpu() {
  int count = 0;
  if (!on_gpu || (cudaGetDeviceCount(&count) == cudaSuccess && count > 0)) return;
  const char* required = std::getenv("STENCILKIT_REQUIRE_GPU");
  if (required != nullptr && std::string(required) == "1") FAIL("STENCILKIT_REQUIRE_GPU is 1, but there is no GPU");
  SKIP("there is no GPU");
}

}  // namespace test
