// Harris corners: five stages in one pass, whose pixels have 2, 3, 3, 1 and 1 channels.
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"

struct products {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float3 operator()(sk::pixel<int, 2> slope) const {
    const auto x = static_cast<float>(slope[0]), y = static_cast<float>(slope[1]);
    return {x * x, y * y, x * y};
  }
};

struct response {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float operator()(sk::pixel<float, 3> sums) const {
    const float trace = sums[0] + sums[1];
    return sums[0] * sums[1] - sums[2] * sums[2] - 0.05F * trace * trace;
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

  const auto corners = sk::gradient{} | sk::map(products{}) | sk::gaussian<5>(1) | sk::map(response{}) | is_peak{1e9F};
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
