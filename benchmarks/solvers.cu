// Time steps on several fields, on small grids and until a test is met, and the calls of a conjugate gradient.
#include <stencilkit/reduce.cuh>

#include "canny.cuh"
#include "plain_solvers.cuh"
#include "strategies.cuh"

namespace {

using namespace bench;

// The fields of a workload lie one after another.
template <class T>
sk::view<T, 2> square_at(char* memory, sk::index_t side, int field = 0) {
  return {reinterpret_cast<T*>(memory) + field * side * side, {side, side}};
}

// Each step's copy moves as many bytes as a step by itself would.
void add_copies(const workload& work, int steps) {
  const auto bytes = static_cast<std::size_t>(work.width * work.height * (work.pixel_bytes + work.dst_pixel_bytes) / 2);
  workload halves = work;
  halves.pixel_bytes = halves.dst_pixel_bytes = (work.pixel_bytes + work.dst_pixel_bytes) / 2;
  add(halves, "copy", [=](turn at, cudaStream_t stream) {
    char *from = at.input, *to = at.output;
    for (int i = 0; i < steps; ++i, std::swap(from, to))
      sk::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream));
  });
}

struct gray_scott {
  using reach = sk::radius<1, 1>;
  template <class U, class V>
  __host__ __device__ auto operator()(U u, V v) const {
    const auto spread = [](auto in) { return in(-1, 0) + in(1, 0) + in(0, -1) + in(0, 1) - 4 * in(0, 0); };
    const float reaction = u(0, 0) * v(0, 0) * v(0, 0);
    return sk::results(u(0, 0) + 0.16F * spread(u) - reaction + 0.04F * (1 - u(0, 0)),
                       v(0, 0) + 0.08F * spread(v) + reaction - 0.1F * v(0, 0));
  }
};

void add_gray_scott() {
  constexpr int steps = 48;
  const workload work{"gray_scott_f32", image_side, image_side, 8, noise::of<float>()};
  add_copies(work, steps);
  add(work, "auto", [](turn at, cudaStream_t stream) {
    const auto both = [](char* memory) {
      return sk::zip(square_at<float>(memory, image_side), square_at<float>(memory, image_side, 1));
    };
    static_cast<void>(sk::iterate(gray_scott{}, steps, both(at.input), both(at.output), sk::border::wrap, stream));
  });
}

struct relax {
  using reach = sk::reaches<sk::radius<1, 1>, sk::radius<0>>;
  template <class Unknown, class Source>
  __host__ __device__ float operator()(Unknown u, Source f) const {
    return (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) + f(0, 0)) / 4;
  }
};

void add_jacobi_given() {
  constexpr int steps = 96;
  const workload work{"jacobi_given_f32", image_side, image_side, 8, noise::of<float>(), 4};
  add_copies(work, steps);
  add(work, "auto", [](turn at, cudaStream_t stream) {
    static_cast<void>(sk::iterate(relax{}, steps, square_at<float>(at.input, image_side),
                                  square_at<float>(at.output, image_side),
                                  sk::given(square_at<float>(at.input, image_side, 1)), sk::border::replicate, stream));
  });
}

struct heat {
  using reach = sk::radius<1, 1, 1>;
  template <class Window>
  __host__ __device__ double operator()(Window u) const {
    return 0.4 * u(0, 0, 0) + 0.1 * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
  }
};

void add_heat() {
  constexpr int side = 512, steps = 32;
  const workload work = workload::of<double>("heat3d_f64_iterated", side, sk::index_t{side} * side);
  add_copies(work, steps);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    static_cast<void>(sk::iterate(heat{}, steps, stacked<double>(at.input, work, side),
                                  stacked<double>(at.output, work, side), sk::border::fixed, stream));
  });
}

struct plain_jacobi {
  const float* from;
  float* to;
  int side;

  __device__ void operator()(int x, int y, int /*z*/) const {
    const int i = y * side + x;
    to[i] = 0.2F * (from[i] + from[x > 0 ? i - 1 : i] + from[x + 1 < side ? i + 1 : i] + from[y > 0 ? i - side : i] +
                    from[y + 1 < side ? i + side : i]);
  }
};

void add_small_jacobi() {
  constexpr int side = 256, steps = 1000;
  const workload work = workload::of<float>("jacobi_small_f32", side, side);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    static_cast<void>(sk::iterate(jacobi{}, steps, square_at<float>(at.input, side), square_at<float>(at.output, side),
                                  sk::border::replicate, stream));
  });
  add(work, "plain", [=](turn at, cudaStream_t stream) {
    float *from = square_at<float>(at.input, side).data(), *to = square_at<float>(at.output, side).data();
    for (int i = 0; i < steps; ++i, std::swap(from, to)) on_cells(side, 1, stream, plain_jacobi{from, to, side});
  });
}

// These are the calls of a conjugate gradient. `sums` has r.r, then p.Ap, then the next r.r.
struct squared {
  __host__ __device__ double operator()(double value) const { return value * value; }
};
struct apply_matrix {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window p) const {
    const double product = 4 * p(0, 0) - p(-1, 0) - p(1, 0) - p(0, -1) - p(0, 1);
    return sk::results(product, product * p(0, 0));
  }
};
struct descend {
  const double* sums;
  __host__ __device__ auto operator()(double x, double r, double p, double product) const {
    const double length = sums[0] / sums[1], residual = r - length * product;
    return sk::results(x + length * p, residual, residual * residual);
  }
};
struct turn_direction {
  const double* sums;
  __host__ __device__ double operator()(double p, double r) const { return r + sums[2] / sums[0] * p; }
};

struct plain_gradient {
  double *x, *r, *p, *product;
  const double* sums;
  int side;
};
struct plain_norm : plain_gradient {
  __device__ double operator()(int column, int row) const { return squared{}(r[row * side + column]); }
};
struct plain_matrix : plain_gradient {
  __device__ double operator()(int column, int row) const {
    const int i = row * side + column;
    const double own = p[i];
    const double made = 4 * own - (column > 0 ? p[i - 1] : 0) - (column + 1 < side ? p[i + 1] : 0) -
                        (row > 0 ? p[i - side] : 0) - (row + 1 < side ? p[i + side] : 0);
    product[i] = made;
    return made * own;
  }
};
struct plain_descent : plain_gradient {
  __device__ double operator()(int column, int row) const {
    const int i = row * side + column;
    const double length = sums[0] / sums[1], residual = r[i] - length * product[i];
    x[i] += length * p[i];
    r[i] = residual;
    return residual * residual;
  }
};
struct plain_turn : plain_gradient {
  __device__ void operator()(int column, int row, int /*z*/) const {
    const int i = row * side + column;
    p[i] = turn_direction{sums}(p[i], r[i]);
  }
};

void add_conjugate_gradient(const std::string& name, int side) {
  constexpr int steps = 10;
  const workload work{name, side, side, 32, noise::of<double>(), 1};
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    const auto field = [&](int which) { return square_at<double>(at.input, side, which); };
    const auto x = field(0), r = field(1), p = field(2), product = field(3);
    const auto zero = sk::border::constant(0);
    auto* sums = reinterpret_cast<double*>(at.output);
    sk::reduce(sk::map(squared{}), r, sums, zero, stream);
    for (int i = 0; i < steps; ++i, sums += 2) {
      sk::apply(apply_matrix{}, p, sk::zip(product, sk::sum_into(sums + 1)), zero, stream);
      sk::apply(sk::map(descend{sums}), sk::zip(x, r, p, product), sk::zip(x, r, sk::sum_into(sums + 2)), zero, stream);
      sk::apply(sk::map(turn_direction{sums}), sk::zip(p, r), p, zero, stream);
    }
  });
  add(work, "plain", [=](turn at, cudaStream_t stream) {
    const auto field = [&](int which) { return square_at<double>(at.input, side, which).data(); };
    auto* sums = reinterpret_cast<double*>(at.output);
    const auto all = [&] { return plain_gradient{field(0), field(1), field(2), field(3), sums, side}; };
    sk::check(cudaMemsetAsync(sums, 0, (2 * steps + 1) * sizeof(double), stream));
    sum_on_cells(side, sums, stream, plain_norm{all()});
    for (int i = 0; i < steps; ++i, sums += 2) {
      sum_on_cells(side, sums + 1, stream, plain_matrix{all()});
      sum_on_cells(side, sums + 2, stream, plain_descent{all()});
      on_cells(side, 1, stream, plain_turn{all()});
    }
  });
}

// A weak edge beside a strong one becomes strong.
struct grow_strong_edges {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window edges) const {
    int strongest = 0;
    for (int i = 0; i < 9; ++i) strongest = sk::max(strongest, edges(i % 3 - 1, i / 3 - 1));
    return edges(0, 0) == 1 ? strongest : edges(0, 0);
  }
};

// It has slanted tiles of many contrasts, a ramp and noise.
struct tiled_scene {
  static __host__ __device__ int scrambled(int x, int y, unsigned range) {
    unsigned bits = static_cast<unsigned>(x) * 0x9E3779B1U ^ static_cast<unsigned>(y) * 0x85EBCA77U;
    bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
    bits = (bits ^ bits >> 13) * 0x297A2D39U;
    return static_cast<int>((bits ^ bits >> 16) % range);
  }
  __host__ __device__ int operator()(sk::point at) const {
    const int x = static_cast<int>(at.x) + 64, y = static_cast<int>(at.y);
    return 30 + scrambled((x + y / 3) / 61, (y + x / 7) / 47, 150) + sk::abs((x + 2 * y) % 128 - 64) / 2 +
           scrambled(x, y, 13);
  }
};

// Each call starts by copying the edges of the scene into its input.
void add_hysteresis() {
  constexpr int width = 3840, height = 2160;
  const workload work = workload::of<u8>("hysteresis_u8", width, height);
  const auto image = [=](void* memory) { return sk::view(static_cast<u8*>(memory), {width, height}); };
  const auto from_edges = [=](const call& grow) {
    return [=](const auto& buffers) -> call {
      const auto edges = on_device(std::vector<u8>(static_cast<std::size_t>(work.bytes())));
      sk::generate(tiled_scene{}, image(buffers[0].output), nullptr);
      sk::apply(canny_front(), image(buffers[0].output), image(edges.get()), sk::border::replicate, nullptr);
      sk::check(cudaDeviceSynchronize());
      return [=](turn at, cudaStream_t stream) {
        sk::check(cudaMemcpyAsync(at.input, edges.get(), static_cast<std::size_t>(work.bytes()),
                                  cudaMemcpyDeviceToDevice, stream));
        grow(at, stream);
      };
    };
  };
  add_prepared(work, "auto", from_edges([=](turn at, cudaStream_t stream) {
                 static_cast<void>(sk::iterate(grow_strong_edges{}, sk::until_unchanged(width * height),
                                               image(at.input), image(at.output), sk::border::constant(0), stream));
               }));
  add_prepared(work, "plain", from_edges([=](turn at, cudaStream_t stream) {
                 constexpr int side = plain_flood::side;
                 auto* const flag = reinterpret_cast<int*>(at.output);
                 for (int has_changed = 1; has_changed != 0;) {
                   sk::check(cudaMemsetAsync(flag, 0, sizeof(int), stream));
                   flood_tiles<<<dim3(width / side, (height + side - 1) / side), dim3(side, plain_flood::thread_rows),
                                 0, stream>>>(image(at.input).data(), width, height, flag);
                   sk::check(cudaMemcpyAsync(&has_changed, flag, sizeof(int), cudaMemcpyDeviceToHost, stream));
                   sk::check(cudaStreamSynchronize(stream));
                 }
               }));
}

}  // namespace

void bench::add_solver_rows() {
  add_gray_scott();
  add_jacobi_given();
  add_heat();
  add_small_jacobi();
  add_conjugate_gradient("cg_f64", 4096);
  add_conjugate_gradient("cg_small_f64", 256);
  add_hysteresis();
}
