// Heat in a plate that is periodic in x, held at 0 along the top and insulated along the bottom.
// It starts as one mode of that problem, which keeps its shape and decays at a known rate.
#include <cmath>
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"
#include "picture/picture.hpp"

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
  if (argc > 2) throw std::runtime_error("usage: heat [PICTURE], where the default is heat.png");
  const std::string path = argc == 2 ? argv[1] : "heat.png";
  picture grey{width, height, 1, 255, std::vector<std::uint16_t>(width * height), {}, false};
  require_writable(path, grey);

  const managed_field<float, 2> a({width, height}), b({width, height});
  for (int i = 0; i < width * height; ++i)
    a.view(i % width, i / width) = static_cast<float>(exact(i % width, i / width, 0));

  const auto sides = sk::borders{}.x(sk::border::wrap).y(sk::border::fixed, sk::border::reflect);
  const auto result = sk::iterate(diffuse{}, steps, a.view, b.view, sides, 0);
  sk::check(cudaDeviceSynchronize());

  double worst = 0;
  for (int i = 0; i < width * height; ++i) {
    const float found = result(i % width, i / width);
    worst = std::fmax(std::fabs(found - exact(i % width, i / width, steps)), worst);
    grey.samples[static_cast<std::size_t>(i)] = sk::saturate<std::uint8_t>(127.5F * (1 + found));
  }
  write_picture(path, grey);
  std::cout << "amplitude after " << steps << " steps: " << -result(0, height - 1) << "\nlargest error: " << worst
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
