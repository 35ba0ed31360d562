// Which kernel is fastest for a stencil of your own, on this GPU.
#include <iostream>
#include <stencilkit/measure.cuh>
#include <stencilkit/stencils.cuh>

#include "common/gpu.cuh"

struct laplacian4 {
  using reach = sk::radius<2, 2>;
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    const float near = u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1), far = u(-2, 0) + u(2, 0) + u(0, -2) + u(0, 2);
    return (16 * near - far - 60 * u(0, 0)) / 12;
  }
};

struct ripples {
  __host__ __device__ float operator()(sk::point at) const { return sinf(static_cast<float>(at.x * at.y % 1009)); }
};

int main() try {
  auto* const stream = cudaStreamPerThread;
  const device_image<float> src(sk::extent<2>(4096, 4096)), dst(src.view.extent());
  sk::generate(ripples{}, src.view, stream);

  // 1. Time the planner's choice. These are the arguments of apply.
  std::cout << sk::measure(laplacian4{}, src.view, dst.view, sk::border::replicate, stream) << "\n\n";

  // 2. Rank the usual variants, and some of your own.
  const auto variants = sk::usual_variants + sk::strategy::grid_stride.patch<8, 2>().block<16, 16>() +
                        sk::strategy::grid_stride.with(sk::grid{1024, 256});
  const auto table = sk::tune(laplacian4{}, src.view, dst.view, sk::border::replicate, stream, variants);
  std::cout << table;

  // 3. Use the winner. Pasting the table's last line does the same, and compiles one kernel.
  sk::apply(laplacian4{}, src.view, dst.view, sk::border::replicate, sk::on(stream).with(table.winner()));
  sk::check(cudaStreamSynchronize(stream));
  return table.all_agree() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
