// An elevation model with holes is lit from the north-west. Small holes are filled first, and large ones stay black.
#include <cmath>
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/field_picture.hpp"
#include "common/managed.cuh"

constexpr int width = 384, height = 256;
constexpr float no_data = -9999, cell_metres = 30;

// A hole that remains becomes NaN, which spreads to each slope that needs it.
struct patch_holes {
  __host__ __device__ float operator()(float measured, float estimated) const {
    return measured != no_data ? measured : (estimated != no_data ? estimated : NAN);
  }
};

// The sun stands 45 degrees high. NaN is stored as 0.
struct shade {
  using reach = sk::radius<1, 1>;

  template <class Window>
  __host__ __device__ float operator()(Window ground) const {
    const float east = sk::sobel_x{}(ground) / (8 * cell_metres), south = sk::sobel_y{}(ground) / (8 * cell_metres);
    return 255 * (0.5F * east + 0.5F * south + 0.70710678F) / sqrtf(1 + east * east + south * south);
  }
};

// A hill stands on a slope. The survey has missed a lake, and single cells here and there.
float elevation(int x, int y) {
  if (std::hypot(x - 320, y - 60) < 20 || (x % 41 == 20 && y % 43 == 20)) return no_data;
  return static_cast<float>(0.1 * cell_metres * x + 1500 * std::exp(-std::pow(std::hypot(x - 192, y - 128) / 45, 2)));
}

int main(int argc, char** argv) try {
  field_picture shown("hillshade", argc, argv, width, height);
  const managed_field<float, 2> model({width, height}), estimate({width, height});
  const managed_field<std::uint16_t, 2> light({width, height});
  for (int i = 0; i < width * height; ++i) model.view(i % width, i / width) = elevation(i % width, i / width);

  sk::apply(sk::skipping(no_data, sk::gaussian(1.0, 2), 12), model.view, estimate.view, sk::border::ignore, 0);
  sk::apply(sk::map(patch_holes{}) | shade{}, sk::zip(model.view, estimate.view), light.view, sk::border::extrapolate,
            0);
  sk::check(cudaDeviceSynchronize());

  shown.save(0, 255, light.view);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
