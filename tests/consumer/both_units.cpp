#include <cuda_runtime_api.h>

#include <cstdlib>
#include <iostream>

double first(double value, bool on_gpu);
double second(double value, bool on_gpu);

int main() {
  int gpus = 0;
  const bool on_gpu = cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0;
  std::cout << "on the " << (on_gpu ? "GPU" : "host") << '\n';
  const char* required = std::getenv("STENCILKIT_REQUIRE_GPU");
  if (!on_gpu && required != nullptr && *required == '1') return 1;
  return first(3, on_gpu) == 3 && second(5, on_gpu) == 5 && first(7, on_gpu) == 7 ? 0 : 1;
}
