// A force drives a fluid along a channel, on a D2Q9 lattice. The flow settles to a parabola, and then meets a cylinder.
#include <array>
#include <stencilkit/stencils.cuh>

#include "common/field_picture.hpp"
#include "common/managed.cuh"

constexpr int width = 384, height = 66, directions = 9;  // the first row and the last are walls
constexpr float viscosity = 0.1F, force = 1e-5F;

// Direction 8 - i is the opposite of direction i.
__host__ __device__ constexpr int along_x(int i) { return i % 3 - 1; }
__host__ __device__ constexpr int along_y(int i) { return i / 3 - 1; }
__host__ __device__ constexpr float weight(int i) {
  return (along_x(i) == 0 ? 4.F : 1.F) * (along_y(i) == 0 ? 4.F : 1.F) / 36;
}

struct stream_and_collide {
  using reach = sk::radius<1, 1>;

  template <class Populations, class Solid>
  __host__ __device__ auto operator()(Populations before, Solid solid) const {
    float f[directions], density = 0, u = 0, v = 0;
    for (int i = 0; i < directions; ++i) {
      // What would come from a wall is what went towards it.
      const int dx = -along_x(i), dy = -along_y(i);
      f[i] = solid(dx, dy) != 0 ? before[directions - 1 - i](0, 0) : before[i](dx, dy);
      density += f[i];
      u += f[i] * static_cast<float>(along_x(i));
      v += f[i] * static_cast<float>(along_y(i));
    }
    u /= density;
    v /= density;
    for (int i = 0; i < directions; ++i) {
      const auto x = static_cast<float>(along_x(i)), y = static_cast<float>(along_y(i));
      const float lead = 3 * (x * u + y * v);
      const float equilibrium = weight(i) * density * (1 + lead + lead * lead / 2 - 1.5F * (u * u + v * v));
      f[i] += (equilibrium - f[i]) / (3 * viscosity + 0.5F) + 3 * weight(i) * x * force;
      if (solid(0, 0) != 0) f[i] = weight(i);
    }
    return sk::results(f);
  }
};

int main(int argc, char** argv) try {
  field_picture shown("lattice_boltzmann", argc, argv, width, height);
  const managed_field<float, 3> storage({width, height, 2 * directions});
  const managed_field<std::uint8_t, 2> solid({width, height});
  std::array<sk::view<float, 2>, directions> now, next;
  for (int i = 0; i < directions; ++i) {
    now[i] = storage.view.slice(i);
    next[i] = storage.view.slice(directions + i);
    std::fill_n(now[i].data(), width * height, weight(i));
  }

  const auto run = [&](int steps, double cylinder_radius) {
    for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x)
        solid.view(x, y) = y == 0 || y == height - 1 || std::hypot(x - 96, y - 30) < cylinder_radius ? 1 : 0;
    const auto result = sk::iterate(stream_and_collide{}, steps, sk::zip(now), sk::zip(next), sk::given(solid.view),
                                    sk::border::wrap, 0);
    if (result.fields[0].data() != now[0].data()) std::swap(now, next);
    sk::check(cudaDeviceSynchronize());
  };
  const auto flow = [&](int x, int y) {
    double momentum = 0;
    for (int i = 0; i < directions; ++i) momentum += static_cast<double>(now[i](x, y)) * along_x(i);
    return momentum;
  };

  // Each wall lies half a cell inside its row.
  run(40000, 0);
  const auto parabola = [](double y) { return force / (2 * viscosity) * (y - 0.5) * (height - 1.5 - y); };
  const double fastest = parabola((height - 1) / 2.0);
  double error = 0;
  for (int y = 1; y < height - 1; ++y) error = std::max(error, std::fabs(flow(0, y) - parabola(y)));
  std::cout << "largest distance from Poiseuille's profile, as a share of its peak: " << error / fastest << '\n';

  run(1000, 10);
  shown.save(0, fastest * 1.2, flow);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
