// Canny's edge detector, up to its two thresholds.
#pragma once

#include <stencilkit/stencils.cuh>

#include "harness.cuh"

namespace bench {

struct rounded_256th {
  __host__ __device__ u8 operator()(int sum) const { return static_cast<u8>((sum + 128) >> 8); }
};

// It gives 1 for a weak edge and 2 for a strong one, where the gradient is steepest across the edge.
struct keep_ridges {
  using reach = sk::radius<1, 1>;
  static constexpr bool whole_pixel = true;
  int weak, strong;

  template <class Window>
  __host__ __device__ u8 operator()(Window gradient) const {
    const auto length = [&](int dx, int dy) { return sk::abs(gradient(dx, dy)[0]) + sk::abs(gradient(dx, dy)[1]); };
    const int x = gradient(0, 0)[0], y = gradient(0, 0)[1], own = length(0, 0);
    const bool is_flat = sk::abs(y) * 32768 < sk::abs(x) * 13573, is_steep = sk::abs(y) * 32768 > sk::abs(x) * 79109;
    const auto neighbour = [&](int side) {
      const int diagonal = (x ^ y) < 0 ? length(-side, side) : length(side, side);
      return is_flat ? length(side, 0) : (is_steep ? length(0, side) : diagonal);
    };
    const int before = neighbour(-1), after = neighbour(1);
    return own > weak && own > before && own >= after ? (own > strong ? 2 : 1) : 0;
  }
};

inline auto canny_front() {
  return sk::separable({1, 4, 6, 4, 1}, {1, 4, 6, 4, 1}) | sk::map(rounded_256th{}) | sk::gradient{} |
         keep_ridges{40, 200};
}

}  // namespace bench
