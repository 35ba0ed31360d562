// Conway's Game of Life on a torus. A glider moves one cell along the diagonal every four generations.
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"

struct life {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ bool operator()(Window in) const {
    int block = 0;
    for (int i = 0; i < 9; ++i) block += in(i % 3 - 1, i / 3 - 1);
    return block == 3 || block - in(0, 0) == 3;
  }
};

int main() try {
  constexpr int side = 64, generations = 4 * (side + 5);
  const managed_field<std::uint8_t, 2> a({side, side}), b({side, side});
  for (const sk::point cell : {sk::point(1, 0), {2, 1}, {0, 2}, {1, 2}, {2, 2}}) a.view(cell.x, cell.y) = 1;

  const auto board = sk::iterate(life{}, generations, a.view, b.view, sk::border::wrap, 0);
  sk::check(cudaDeviceSynchronize());

  std::cout << generations << " generations\nlaunches: "
            << sk::plan_iterate(life{}, generations, a.view, b.view, sk::border::wrap, 0).launches.size() << "\nalive:";
  for (int i = 0; i < side * side; ++i)
    if (board(i % side, i / side) != 0) std::cout << " (" << i % side << ", " << i / side << ")";
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
