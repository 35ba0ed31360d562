// Two pictures are joined with no seam: each band of their Laplacian pyramids is mixed under a mask as blurred as it
// is.
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"

// A pixel has the two pictures and the mask.
using layers = sk::pixel<float, 3>;

struct mix {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float operator()(layers own) const { return own[0] + own[2] * (own[1] - own[0]); }
};

struct add_band {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float operator()(layers own, layers blurred, sk::pixel<float, 1> coarser) const {
    return coarser[0] + mix{}({own[0] - blurred[0], own[1] - blurred[1], own[2]});
  }
};

constexpr auto border = sk::border::reflect_101;

void blend(const sk::view<layers, 2>& fine, const sk::view<float, 2>& dst, int levels) {  // NOLINT(misc-no-recursion)
  if (levels == 1) {
    sk::apply(sk::map(mix{}), fine, dst, border, 0);
    return;
  }
  const sk::extent<2> halved = sk::output_extent(sk::pyramid_down{}, fine.extent(), border);
  const managed_field<layers, 2> coarse(halved);
  const managed_field<float, 2> blended(halved);
  sk::apply(sk::pyramid_down{}, fine, coarse.view, border, 0);
  blend(coarse.view, blended.view, levels - 1);
  const auto step_up = sk::fork(sk::pick<0>, sk::pick<1, 2> | sk::pyramid_up{}) | sk::map(add_band{});
  sk::apply(step_up, sk::zip(fine, coarse.view, blended.view), dst, border, 0);
  sk::check(cudaDeviceSynchronize());
}

int main() try {
  // Dark stripes on the left meet a bright, flat picture on the right.
  const managed_field<layers, 2> pictures({301, 75});
  const managed_field<float, 2> joined({301, 75});
  for (int y = 0; y < 75; ++y)
    for (int x = 0; x < 301; ++x) pictures.view(x, y) = {y % 2 == 0 ? 40.F : 60.F, 200, x < 150 ? 0.F : 1.F};
  blend(pictures.view, joined.view, 5);

  const auto mean = [&](int x) { return (joined.view(x, 36) + joined.view(x, 37)) / 2; };
  std::cout << "far left: " << joined.view(0, 36) << ", far right: " << joined.view(300, 36)
            << ", step at the seam: " << mean(150) - mean(149) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
