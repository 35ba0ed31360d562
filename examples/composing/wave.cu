// Sound in a periodic box, to eighth order in space. Each step replaces the past with the future, in place.
#include <cmath>
#include <iostream>
#include <stencilkit/stencils.cuh>
#include <utility>

#include "common/managed.cuh"

struct leapfrog {
  using reach = sk::reaches<sk::radius<4, 4, 4>, sk::radius<0>, sk::radius<0>>;

  // `courant` is (speed * time step / spacing)^2.
  template <class Now, class Past, class Courant>
  __host__ __device__ float operator()(Now u, Past past, Courant courant) const {
    constexpr float weights[] = {-205.F / 72, 8.F / 5, -1.F / 5, 8.F / 315, -1.F / 560};
    float laplacian = 3 * weights[0] * u(0, 0, 0);
    for (int i = 1; i <= 4; ++i)
      laplacian += weights[i] * (u(-i, 0, 0) + u(i, 0, 0) + u(0, -i, 0) + u(0, i, 0) + u(0, 0, -i) + u(0, 0, i));
    return 2 * u(0, 0, 0) - past(0, 0, 0) + courant(0, 0, 0) * laplacian;
  }
};

constexpr int side = 64, steps = 200;
constexpr double speed = 0.2;

// A plane wave along (1, 2, 2).
double exact(int x, int y, int z, int time) {
  return std::sin(2 * M_PI / side * (x + 2 * y + 2 * z - 3 * speed * time));
}

int main() try {
  const sk::extent<3> size(side, side, side);
  const managed_field<float, 3> a(size), b(size), courant(size);
  const auto each_cell = [](const auto& visit) {
    for (int i = 0; i < side * side * side; ++i) visit(i % side, i / side % side, i / side / side);
  };
  auto now = a.view, past = b.view;
  each_cell([&](int x, int y, int z) {
    now(x, y, z) = static_cast<float>(exact(x, y, z, 0));
    past(x, y, z) = static_cast<float>(exact(x, y, z, -1));
    courant.view(x, y, z) = static_cast<float>(speed * speed);
  });

  for (int step = 0; step < steps; ++step) {
    sk::apply(leapfrog{}, sk::zip(now, past, courant.view), past, sk::border::wrap, 0);
    std::swap(now, past);
  }
  sk::check(cudaDeviceSynchronize());

  double squares = 0;
  each_cell([&](int x, int y, int z) { squares += std::pow(now(x, y, z) - exact(x, y, z, steps), 2); });
  std::cout << "root-mean-square error after " << steps << " steps: " << std::sqrt(squares / (side * side * side))
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
