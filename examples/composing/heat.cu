// Heat in a plate that is periodic in x, held at 0 along the top and insulated along the bottom.
// It starts as one mode of that problem, which keeps its shape and decays at a known rate.
#include <cmath>
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/field_picture.hpp"
#include "common/managed.cuh"

constexpr int width = 256, height = 128, steps = 2000;
constexpr float rate = 0.2F;  // diffusivity * time step / spacing^2

struct diffuse {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    return u(0, 0) + rate * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0));
  }
};

// The insulated face lies half a cell below the last row.
double exact(int x, int y, int time) {
  const double along = 2 * M_PI / width, down = 1.5 * M_PI / (height - 0.5);
  return std::cos(along * x) * std::sin(down * y) * std::exp(-rate * (along * along + down * down) * time);
}

int main(int argc, char** argv) try {
  field_picture shown("heat", argc, argv, width, height);
  const managed_field<float, 2> a({width, height}), b({width, height});
  for (int i = 0; i < width * height; ++i)
    a.view(i % width, i / width) = static_cast<float>(exact(i % width, i / width, 0));

  const auto sides = sk::borders{}.x(sk::border::wrap).y(sk::border::fixed, sk::border::reflect);
  const auto result = sk::iterate(diffuse{}, steps, a.view, b.view, sides, 0);
  sk::check(cudaDeviceSynchronize());

  double worst = 0;
  for (int i = 0; i < width * height; ++i)
    worst = std::fmax(std::fabs(result(i % width, i / width) - exact(i % width, i / width, steps)), worst);
  shown.save(-1, 1, result);
  std::cout << "amplitude after " << steps << " steps: " << -result(0, height - 1) << "\nlargest error: " << worst
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
