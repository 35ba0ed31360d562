// Functors that must not compile. MISTAKE picks one; with none, this file is sound.
#include <functional>
#include <stencilkit/stencils.cuh>
#if MISTAKE == 6
#include <stencilkit/match.cuh>
#endif

namespace sk = stencilkit;

struct functor {
  using reach = sk::radius<1, 1>;

  template <class Window>
#if MISTAKE == 3 || MISTAKE == 10
  int operator()(Window in) const {
#elif MISTAKE == 9
  __device__ int operator()(Window in) const {
#else
  __host__ __device__ int operator()(Window in) const {
#endif
    return in(0, 0);
  }
};

struct fold {
  [[nodiscard]] static sk::extent<2> size() { return {3, 3}; }
  __host__ __device__ static float init(float /*centre*/) { return 0; }
#if MISTAKE != 5
  __host__ __device__
#endif
  static float step(float sum, float value, sk::tap /*at*/) {
    return sum + value;
  }
  __host__ __device__ static float finish(float sum) { return sum; }
};

struct host_distance {
  float operator()(float image, float pattern) const { return image - pattern; }
};

struct host_map {
  int operator()(int value) const { return value; }
};

struct owner : functor {
  std::vector<int> table;
};

void run(sk::view<int, 2> src, sk::view<int, 2> dst) {
  sk::apply(functor{}, src, dst, sk::border::wrap, sk::host);
#if MISTAKE == 1
  const auto copy = sk::stencil<sk::radius<0>>([] __device__(auto in) -> int { return in(0); });
  sk::apply(copy, src, dst, sk::border::wrap, sk::host);
#elif MISTAKE == 2
  sk::generate([] __device__(sk::point) -> int { return 0; }, dst, sk::host);
#elif MISTAKE == 3
  sk::apply(functor{}, src, dst, sk::border::wrap, 0);
#elif MISTAKE == 4
  sk::adjacent_difference(src, dst, sk::difference::backward, std::plus<>{}, 0);
#elif MISTAKE == 5
  sk::apply(fold{}, src, dst, sk::border::wrap, sk::on(nullptr).with(sk::strategy::grid_stride));
#elif MISTAKE == 6
  const sk::view<float, 2> floats;
  sk::match(host_distance{}, floats, floats, dst, sk::on(nullptr).with(sk::strategy::grid_stride));
#elif MISTAKE == 8
  sk::apply(owner{}, src, dst, sk::border::wrap, sk::on(nullptr).with(sk::strategy::grid_stride));
#elif MISTAKE == 10
  sk::apply(functor{}, sk::piece(src, {0, 0}, src.extent()), dst, sk::border::wrap, 0);
#elif MISTAKE == 7
  sk::apply(functor{} | sk::map(host_map{}), src, dst, sk::border::wrap,
            sk::on(nullptr).with(sk::strategy::grid_stride));
#endif
}
