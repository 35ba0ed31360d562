// Functors as a user would write them, with no trait.
#pragma once

#include <stencilkit/stencils.cuh>

namespace sk = stencilkit;

namespace bench {

using u8 = std::uint8_t;

struct plain_sobel {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    const int gx = in(1, -1) + 2 * in(1, 0) + in(1, 1) - in(-1, -1) - 2 * in(-1, 0) - in(-1, 1);
    const int gy = in(-1, 1) + 2 * in(0, 1) + in(1, 1) - in(-1, -1) - 2 * in(0, -1) - in(1, -1);
    return abs(gx) + abs(gy);
  }
};

struct jacobi {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    return 0.2F * (u(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

// It reads few of the taps in its reach.
template <int Radius>
struct cross {
  using reach = sk::radius<Radius, Radius>;
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    float sum = u(0, 0);
    for (int i = 1; i <= Radius; ++i) sum += u(-i, 0) + u(i, 0) + u(0, -i) + u(0, i);
    return sum;
  }
};

struct white_above {
  float threshold;
  __host__ __device__ u8 operator()(float slope) const { return slope > threshold ? 255 : 0; }
};

}  // namespace bench
