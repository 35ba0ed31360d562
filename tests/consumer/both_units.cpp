#include <cuda_runtime_api.h>

#include <cstdlib>
#include <iostream>
#include <random>

// The second unit is built with --use_fast_math.
double first(double value, bool on_gpu);
double second(double value, bool on_gpu);
void first(const float* src, float* dst, int width);
void second(const float* src, float* dst, int width);

// If the linker had merged the two units' calls, their results would have the same bits.
bool each_keeps_its_rounding() {
  constexpr int width = 4096, count = 2 * width;
  void* memory = nullptr;
  if (cudaMallocManaged(&memory, 3 * sizeof(float) * count) != cudaSuccess) return false;
  float *const src = static_cast<float*>(memory), *const exact = src + count, *const fast = exact + count;
  std::mt19937 random(1);
  for (int i = 0; i < count; ++i) src[i] = std::uniform_real_distribution<float>()(random);
  first(src, exact, width);
  second(src, fast, width);
  if (cudaDeviceSynchronize() != cudaSuccess) return false;
  int differing = 0;
  for (int i = 0; i < count; ++i) differing += exact[i] == fast[i] ? 0 : 1;
  std::cout << differing << " of " << count << " roots differ between the units\n";
  return cudaFree(memory) == cudaSuccess && differing > 0;
}

int main() {
  int gpus = 0;
  const bool on_gpu = cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0;
  std::cout << "on the " << (on_gpu ? "GPU" : "host") << '\n';
  const char* required = std::getenv("STENCILKIT_REQUIRE_GPU");
  if (!on_gpu && required != nullptr && *required == '1') return 1;
  if (on_gpu && !each_keeps_its_rounding()) return 1;
  if (first(3, on_gpu) != 3 || second(5, on_gpu) != 5 || first(7, on_gpu) != 7) return 1;
  // A reset unloads the kernels that the calls above have found.
  if (on_gpu && cudaDeviceReset() != cudaSuccess) return 1;
  return first(9, on_gpu) == 9 ? 0 : 1;
}
