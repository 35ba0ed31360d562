// Harris corners in one pass: two slopes give three products, each is blurred, and those give one response.
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"

struct products {
  __host__ __device__ auto operator()(float x, float y) const { return sk::results(x * x, y * y, x * y); }
};

struct response {
  __host__ __device__ float operator()(float xx, float yy, float xy) const {
    return xx * yy - xy * xy - 0.05F * (xx + yy) * (xx + yy);
  }
};

struct is_peak {
  using reach = sk::radius<1, 1>;
  float least;

  template <class Window>
  __host__ __device__ bool operator()(Window in) const {
    float most = least;
    for (int i = 0; i < 9; ++i) most = sk::max(most, in(i % 3 - 1, i / 3 - 1));
    return in(0, 0) >= most;
  }
};

int main() try {
  const managed_field<std::uint8_t, 2> picture({64, 48}), marks({64, 48});
  for (int y = 10; y <= 30; ++y)
    for (int x = 20; x <= 50; ++x) picture.view(x, y) = 200;

  const auto corners = sk::fork(sk::sobel_x{}, sk::sobel_y{}) | sk::map(products{}) | sk::gaussian<5>(1) |
                       sk::map(response{}) | is_peak{1e9F};
  sk::apply(corners, picture.view, marks.view, sk::border::replicate, 0);
  sk::check(cudaDeviceSynchronize());

  std::cout << sk::plan(corners, picture.view, marks.view, sk::border::replicate, 0) << "\ncorners:";
  for (int y = 0; y < marks.view.height(); ++y)
    for (int x = 0; x < marks.view.width(); ++x)
      if (marks.view(x, y) != 0) std::cout << " (" << x << ", " << y << ")";
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
