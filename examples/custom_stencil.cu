// Writing a stencil of your own: the Laplacian of a field that has one hot cell.
#include <iomanip>
#include <iostream>
#include <stencilkit/stencilkit.cuh>

namespace sk = stencilkit;

// 1. Say how far the functor looks, and what one output is. It never sees a thread, shared memory or an edge.
struct laplacian {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(-1, 0) + in(1, 0) + in(0, -1) + in(0, 1) - 4 * in(0, 0);
  }
};

int main() try {
  constexpr int width = 8, height = 4;
  float* memory = nullptr;
  sk::check(cudaMallocManaged(&memory, sizeof(float) * 2 * width * height), "cannot allocate on the GPU");
  cudaStream_t stream = nullptr;
  sk::check(cudaStreamCreate(&stream));

  // 2. Describe your memory. A view owns nothing; pass a pitch as well if the rows are padded.
  const auto both = sk::view(memory, {width, 2 * height});
  const auto field = both.crop({0, 0, width, height}), result = both.crop({0, height, width, height});
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) field(x, y) = x == 0 && y == 1 ? 10.0F : 0.0F;

  // 3. What, from, to, border, where. This only enqueues the work.
  sk::apply(laplacian{}, field, result, sk::border::wrap, stream);
  sk::check(cudaStreamSynchronize(stream));

  // 4. The same arguments ask what ran, and why.
  std::cout << sk::plan(laplacian{}, field, result, sk::border::wrap, stream) << '\n';
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) std::cout << std::setw(4) << result(x, y) << (x == width - 1 ? "\n" : "");

  sk::check(cudaStreamDestroy(stream));
  sk::check(cudaFree(memory));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
