#include <cstdio>
#include <stdexcept>

#include "common/target.hpp"

namespace {
__global__ void probe() {}
}  // namespace

bool runs_on_gpu(const std::string& target, const char* consequence) {
  if (target == "cpu") return false;
  // Asking about a kernel also finds a GPU that this program was not compiled for.
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
  if (status == cudaSuccess) return true;
  if (target == "gpu") throw std::runtime_error(std::string("no usable GPU: ") + cudaGetErrorString(status));
  std::printf("No usable GPU (%s), so this runs on the CPU%s.\n", cudaGetErrorString(status), consequence);
  return false;
}
