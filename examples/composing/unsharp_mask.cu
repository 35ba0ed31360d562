// Sharpening: the picture, plus a multiple of what a blur takes from it. The two branches meet in a map.
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"

struct sharpen {
  float amount;
  __host__ __device__ float operator()(float original, float blurred) const {
    return original + amount * (original - blurred);
  }
};

int main() try {
  const sk::extent<2> size(12, 8);
  const managed_field<std::uint8_t, 2> picture(size), sharpened(size);
  for (int y = 0; y < size.height; ++y)
    for (int x = 0; x < size.width; ++x) picture.view(x, y) = x < 6 ? 100 : 150;

  const auto unsharp = sk::fork(sk::pick<0>, sk::gaussian<5>(1)) | sk::map(sharpen{1.5F});
  sk::apply(unsharp, picture.view, sharpened.view, sk::border::replicate, 0);
  sk::check(cudaDeviceSynchronize());

  for (int x = 0; x < size.width; ++x) std::cout << +sharpened.view(x, 4) << (x + 1 < size.width ? ' ' : '\n');
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
