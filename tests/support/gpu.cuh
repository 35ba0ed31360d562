// Which of the two test programs this is, and what a test does without a GPU.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <stencilkit/stencilkit.cuh>
#include <string>

namespace sk = stencilkit;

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

// The text of the sk::invalid_argument that `call` throws.
template <class Call>
std::string refusal(const Call& call) {
  try {
    call();
  } catch (const sk::invalid_argument& error) {
    return error.what();
  }
  return "nothing was refused";
}

}  // namespace test
