// The guided filter smooths a picture, and keeps the edges that its guide has. Each window fits a line from the guide
// to the picture, and each pixel then takes the mean of the lines that cover it.
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"

struct moments {
  __host__ __device__ auto operator()(float guide, float picture) const {
    return sk::results(guide, picture, guide * guide, guide * picture);
  }
};

struct fit_line {
  float epsilon;  // a variance below this is noise
  __host__ __device__ auto operator()(float guide, float picture, float square, float product) const {
    const float slope = (product - guide * picture) / (square - guide * guide + epsilon);
    return sk::results(slope, picture - slope * guide);
  }
};

struct on_line {
  __host__ __device__ float operator()(float guide, float slope, float offset) const { return slope * guide + offset; }
};

int main() try {
  const managed_field<float, 2> guide({64, 48}), noisy({64, 48}), smooth({64, 48});
  for (int y = 0; y < 48; ++y)
    for (int x = 0; x < 64; ++x) {
      guide.view(x, y) = x < 32 ? 0 : 1;
      noisy.view(x, y) = guide.view(x, y) + ((x + y) % 2 == 0 ? 0.2F : -0.2F);
    }

  const auto mean = sk::box(5);
  const auto guided =
      sk::fork(sk::pick<0>, sk::map(moments{}) | mean | sk::map(fit_line{1e-4F}) | mean) | sk::map(on_line{});
  sk::apply(guided, sk::zip(guide.view, noisy.view), smooth.view, sk::border::reflect_101, 0);
  sk::check(cudaDeviceSynchronize());

  float worst = 0;
  for (int i = 0; i < 64 * 48; ++i) worst = sk::max(worst, sk::abs(smooth.view.data()[i] - guide.view.data()[i]));
  std::cout << "largest error, from 0.2: " << worst << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
