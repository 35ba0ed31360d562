// V-cycles solve Poisson's equation on a square whose edge is held at 0. Each level's `f` includes its spacing squared.
#include <deque>
#include <stencilkit/reduce.cuh>

#include "common/field_picture.hpp"
#include "common/managed.cuh"

constexpr int side = 513;

struct relax {
  using reach = sk::reaches<sk::star<1, 1>, sk::radius<0>>;
  int colour;

  template <class Unknown, class Source>
  __host__ __device__ double operator()(Unknown u, Source f) const {
    const sk::point at = u.position();
    return (at.x + at.y) % 2 == colour ? (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) + f(0, 0)) / 4 : u(0, 0);
  }
};

struct residual {
  using reach = relax::reach;

  template <class Unknown, class Source>
  __host__ __device__ double operator()(Unknown u, Source f) const {
    return f(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0);
  }
};

// This is full weighting, times 4 for the doubled spacing.
struct coarsen {
  using reach = sk::radius<1, 1>;
  static constexpr int stride = 2;

  template <class Window>
  __host__ __device__ double operator()(Window r) const {
    return r(0, 0) + (r(-1, 0) + r(1, 0) + r(0, -1) + r(0, 1)) / 2 + (r(-1, -1) + r(1, -1) + r(-1, 1) + r(1, 1)) / 4;
  }
};

struct interpolate {
  using reach = sk::reach<sk::range<0, 1>, sk::range<0, 1>>;
  using upsample = sk::factor<2, 2>;

  template <class Window>
  __host__ __device__ double operator()(Window coarse) const {
    const auto dx = static_cast<int>(coarse.phase().x), dy = static_cast<int>(coarse.phase().y);
    return (coarse(0, 0) + coarse(dx, 0) + coarse(0, dy) + coarse(dx, dy)) / 4;
  }
};

struct add {
  __host__ __device__ double operator()(double a, double b) const { return a + b; }
};
struct magnitude {
  __host__ __device__ double operator()(double value) const { return fabs(value); }
};

struct level {
  managed_field<double, 3> storage;
  sk::view<double, 2> u = storage.view.slice(0), spare = storage.view.slice(1), f = storage.view.slice(2);

  explicit level(int cells) : storage({cells, cells, 3}) {}

  // Both sweeps of red and black are one pass.
  void smooth() {
    if (sk::iterate(relax{0} | relax{1}, 2, u, spare, sk::given(f), sk::border::fixed, 0).data() != u.data())
      std::swap(u, spare);
  }
};

void v_cycle(std::deque<level>& levels) {
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    level &fine = levels[i], &coarse = levels[i + 1];
    fine.smooth();
    sk::apply(residual{} | coarsen{}, sk::zip(fine.u, fine.f), coarse.f, sk::border::fixed, 0);
    sk::check(cudaMemsetAsync(coarse.u.data(), 0, static_cast<std::size_t>(coarse.u.pitch() * coarse.u.height())));
  }
  levels.back().smooth();
  for (std::size_t i = levels.size() - 1; i > 0; --i) {
    level &fine = levels[i - 1], &coarse = levels[i];
    sk::apply(sk::fork(sk::pick<0>, sk::pick<1> | interpolate{}) | sk::map(add{}), sk::zip(fine.u, coarse.u), fine.u,
              sk::border::replicate, 0);
    fine.smooth();
  }
}

constexpr double spacing = 1.0 / (side - 1);
double exact(int x, int y) { return std::sin(2 * M_PI * x * spacing) * std::sin(3 * M_PI * y * spacing); }

int main(int argc, char** argv) try {
  field_picture shown("multigrid", argc, argv, side, side);
  std::deque<level> levels;
  for (int cells = side; cells >= 3; cells = cells / 2 + 1) levels.emplace_back(cells);
  const level& finest = levels.front();
  for (int y = 0; y < side; ++y)
    for (int x = 0; x < side; ++x) finest.f(x, y) = 13 * M_PI * M_PI * spacing * spacing * exact(x, y);

  const auto largest = managed<double>(1);
  for (int cycle = 1; cycle <= 6; ++cycle) {
    v_cycle(levels);
    sk::reduce(residual{} | sk::map(magnitude{}), sk::zip(finest.u, finest.f), sk::max_into(largest.get()),
               sk::border::fixed, 0);
    sk::check(cudaDeviceSynchronize());
    std::cout << "largest residual after cycle " << cycle << ": " << *largest << '\n';
  }

  double error = 0;
  for (int y = 0; y < side; ++y)
    for (int x = 0; x < side; ++x) error = std::max(error, std::fabs(finest.u(x, y) - exact(x, y)));
  std::cout << "largest distance from the exact solution: " << error << '\n';
  shown.save(-1, 1, finest.u);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
