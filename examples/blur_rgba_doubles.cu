// An RGBA image of doubles, blurred with the valid border: on the planner's grid, and on one of the caller's.
#include <iostream>
#include <memory>
#include <stencilkit/stencilkit.cuh>

namespace sk = stencilkit;

using rgba = sk::pixel<double, 4>;

struct managed_image {
  std::unique_ptr<rgba, decltype(&cudaFree)> memory{nullptr, cudaFree};
  sk::view<rgba, 2> view;

  explicit managed_image(sk::extent<2> size) {
    rgba* data = nullptr;
    sk::check(cudaMallocManaged(&data, size.width * size.height * sizeof(rgba)), "cannot allocate on the GPU");
    memory.reset(data);
    view = {data, size};
  }
};

struct waves {
  __host__ __device__ rgba operator()(sk::point at) const {
    const auto x = static_cast<double>(at.x), y = static_cast<double>(at.y);
    return {sin(x / 3), cos(y / 5), sin(x * y / 900), 1};
  }
};

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const auto blur = sk::gaussian<9>(1.5);
  const managed_image image({1000, 600});
  sk::generate(waves{}, image.view, stream);

  // The valid border gives only the outputs whose window lies inside the image.
  const sk::extent<2> size = sk::output_extent(blur, image.view.extent(), sk::border::valid);
  std::cout << "1000x600 gives " << size.width << "x" << size.height << '\n';

  const auto blurred_on = [&](const auto& where) {
    managed_image result(size);
    std::cout << sk::plan(blur, image.view, result.view, sk::border::valid, where) << '\n';
    sk::apply(blur, image.view, result.view, sk::border::valid, where);
    sk::check(cudaStreamSynchronize(stream));
    return result;
  };
  const managed_image planned = blurred_on(stream);
  const managed_image fixed = blurred_on(sk::on(stream).with(sk::grid{5, 97}));  // 97 divides neither width

  long differing = 0;
  for (sk::index_t y = 0; y < size.height; ++y)
    for (sk::index_t x = 0; x < size.width; ++x) differing += planned.view(x, y) != fixed.view(x, y) ? 1 : 0;
  std::cout << "pixels that differ: " << differing << '\n';
  return differing == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
