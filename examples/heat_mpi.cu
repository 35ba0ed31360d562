// Heat on a torus, shared among MPI ranks:   mpirun -n 4 heat_mpi
// It starts as one mode, which keeps its shape and decays at a known rate.
#include <cmath>
#include <iostream>
#include <stencilkit/mpi.cuh>

#include "common/managed.cuh"

constexpr int width = 512, height = 1024, steps = 400, halo = 8;
constexpr float rate = 0.2F;

struct diffuse {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    return u(0, 0) + rate * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0));
  }
};

double exact(sk::index_t y, int time) {
  const double wave = 16 * M_PI / height;
  return std::cos(wave * static_cast<double>(y)) * std::pow(1 - 2 * rate * (1 - std::cos(wave)), time);
}

// The ranks of one machine take its GPUs in turn.
void pick_gpu() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int place = 0, gpus = 0;
  MPI_Comm_rank(machine, &place);
  MPI_Comm_free(&machine);
  sk::check(cudaGetDeviceCount(&gpus), "no usable GPU");
  sk::check(cudaSetDevice(place % gpus));
}

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  pick_gpu();
  sk::mpi::slabs<2> parts(MPI_COMM_WORLD, {width, height}, halo);
  const managed_field<float, 2> a(parts.extent()), b(parts.extent());
  const sk::rect mine = parts.area();
  for (int y = 0; y < mine.height; ++y) std::fill_n(&a.view(0, y), width, static_cast<float>(exact(mine.y + y, 0)));

  const auto result = parts.iterate(diffuse{}, steps, a.view, b.view, sk::border::wrap, 0);

  double worst = 0;
  for (int y = 0; y < mine.height; ++y) worst = std::fmax(worst, std::fabs(result(0, y) - exact(mine.y + y, steps)));
  MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (parts.rank() == 0)
    std::cout << parts.ranks() << " ranks, halos " << (parts.is_staged() ? "staged" : "direct")
              << ", largest error: " << worst << '\n';
  MPI_Finalize();
  return worst < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  MPI_Abort(MPI_COMM_WORLD, 1);
}
