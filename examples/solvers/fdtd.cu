// A sheet of current sends a pulse each way on a Yee grid, and a glass rod focuses one of them.
//
//     Ez(x, y) -- Hy(x, y)     Each magnetic value lies half a cell after the electric one of the same index,
//        |                     and half a step before it.
//     Hx(x, y)
#include <stencilkit/stencils.cuh>

#include "common/field_picture.hpp"
#include "common/managed.cuh"

constexpr int width = 512, height = 256, sheet = 160;
constexpr float courant = 0.5F;  // the cells that light crosses in a step

__host__ __device__ float pulse(float time) { return expf(-(time - 100) * (time - 100) / 800); }

struct update_magnetic {
  using reach = sk::star<1, 1>;

  template <class Ez, class Hx, class Hy, class Glass>
  __host__ __device__ auto operator()(Ez ez, Hx hx, Hy hy, Glass /*permittivity*/) const {
    return sk::results(ez(0, 0), hx(0, 0) - courant * (ez(0, 1) - ez(0, 0)),
                       hy(0, 0) + courant * (ez(1, 0) - ez(0, 0)));
  }
};

struct update_electric {
  using reach = sk::star<1, 1>;
  int first_step;  // of this call

  template <class Ez, class Hx, class Hy, class Glass>
  __host__ __device__ auto operator()(Ez ez, Hx hx, Hy hy, Glass permittivity) const {
    const float curl = hy(0, 0) - hy(-1, 0) - hx(0, 0) + hx(0, -1);
    const float current = ez.position().x == sheet ? pulse(static_cast<float>(first_step + ez.step()) + 0.5F) : 0;
    return sk::results(ez(0, 0) + courant * curl / permittivity(0, 0) + current, hx(0, 0), hy(0, 0));
  }
};

int main(int argc, char** argv) try {
  field_picture shown("fdtd", argc, argv, width, height);
  const managed_field<float, 3> storage({width, height, 6});
  const managed_field<float, 2> permittivity({width, height});
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) permittivity.view(x, y) = std::hypot(x - 280, y - 128) < 50 ? 2.25F : 1;

  const auto fields = [&](int first) {
    return sk::zip(storage.view.slice(first), storage.view.slice(first + 1), storage.view.slice(first + 2));
  };
  auto now = fields(0), next = fields(3);
  const auto ez = [&](int x, int y) { return std::get<0>(now.fields)(x, y); };
  const auto run = [&](int first_step, int steps) {
    const auto result = sk::iterate(update_magnetic{} | update_electric{first_step}, steps, now, next,
                                    sk::given(permittivity.view), sk::border::wrap, 0);
    if (std::get<0>(result.fields).data() != std::get<0>(now.fields).data()) std::swap(now, next);
    sk::check(cudaDeviceSynchronize());
  };

  // No echo has reached the left of the sheet yet, so the pulse there is the current, delayed.
  constexpr int early = 300;
  run(0, early);
  float error = 0;
  for (int x = 0; x < sheet; ++x)
    error =
        std::max(error, std::fabs(ez(x, 40) - pulse(early - static_cast<float>(sheet - x) / courant) / (2 * courant)));
  std::cout << "largest distance from d'Alembert's pulse, whose peak is 1: " << error << '\n';

  run(early, 260);
  shown.save(-1.5, 1.5, ez);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
