// Jacobi sweeps for -div(k grad u) = f with u = 0 round the edge, and the norm of the residual as they go.
#include <cmath>
#include <iostream>
#include <stencilkit/reduce.cuh>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"

// The residual at a cell, or the cell's value that makes it zero.
template <bool Relax>
struct equation {
  using reach = sk::reaches<sk::radius<1, 1>, sk::radius<1, 1>, sk::radius<0>>;

  template <class Unknown, class Conductivity, class Source>
  __host__ __device__ float operator()(Unknown u, Conductivity k, Source f) const {
    float residual = f(0, 0), diagonal = 0;
    const auto add_face = [&](int dx, int dy) {
      const float face = (k(0, 0) + k(dx, dy)) / 2;
      residual += face * (u(dx, dy) - u(0, 0));
      diagonal += face;
    };
    add_face(-1, 0);
    add_face(1, 0);
    add_face(0, -1);
    add_face(0, 1);
    return Relax ? u(0, 0) + residual / diagonal : residual;
  }
};

struct square {
  __host__ __device__ float operator()(float value) const { return value * value; }
};

int main() try {
  constexpr int side = 33;
  const managed_field<float, 2> a({side, side}), b({side, side}), k({side, side}), f({side, side});
  for (int i = 0; i < side * side; ++i) {
    k.view(i % side, i / side) = i % side < side / 2 ? 1 : 10;
    f.view(i % side, i / side) = 1;
  }

  const auto squares = managed<double>(1);
  auto u = a.view;
  for (int done = 0; done <= 1500; done += 500) {
    if (done > 0)
      u = sk::iterate(equation<true>{}, 500, u, u.data() == a.view.data() ? b.view : a.view, sk::given(k.view, f.view),
                      sk::border::fixed, 0);
    sk::reduce(equation<false>{} | sk::map(square{}), sk::zip(u, k.view, f.view), squares.get(), sk::border::valid, 0);
    sk::check(cudaDeviceSynchronize());
    std::cout << "residual after " << done << " sweeps: " << std::sqrt(*squares) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
