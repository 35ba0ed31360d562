// A launch is sources -> functor -> sink: two sources and a sink that stores nothing need no change to an engine.
#include "support/sweep.cuh"

using namespace test;
namespace detail = sk::detail;

namespace {

struct weigh_slope {
  using reach = sk::radius<1, 1>;
  template <class Heights, class Weights>
  __host__ __device__ int operator()(Heights height, Weights weight) const {
    return (height(1, -1) - height(-1, 1)) * weight(0, 2);
  }
};

// Sums its results, weighted by where they lie.
struct checksum_sink {
  static constexpr int channels = 1, pixel_bytes = 0;
  static constexpr bool takes_lanes = false;

  unsigned long long* total;

#if !STENCILKIT_TEST_ON_GPU
  [[nodiscard]] checksum_sink on_plane(sk::index_t /*plane*/) const { return *this; }
#endif
  static detail::placement place() { return {}; }

  template <class Result>
  __host__ __device__ void take(sk::point at, const sk::pixel<Result, 1>& result) const {
    const sk::index_t weighted = result[0] * (at.x + 1000 * at.y);
    const auto term = static_cast<unsigned long long>(weighted);
#ifdef __CUDA_ARCH__
    atomicAdd(total, term);
#else
    __atomic_fetch_add(total, term, __ATOMIC_RELAXED);
#endif
  }
  template <class Result, int Count>
  __host__ __device__ void take(sk::point at, const sk::pixel<Result, 1> (&run)[Count]) const {
    for (int i = 0; i < Count; ++i) take(at + sk::point(i), run[i]);
  }
};

template <class Reach, class T>
auto source_on(const buffer<T>& pixels, const sk::borders& border) {
  return detail::image_source<detail::memory_reader_of<T>, Reach>{detail::with_borders(pixels.view(), border), {}};
}

}  // namespace

TEST_CASE("two sources of different types, reaches and borders feed a sink that stores nothing") {
  constexpr long width = 309, height = 37;
  const image heights = reference::random_image(width, height, 1, 0, 255, 1, 7);
  const image weights = reference::random_image(width, height, 1, -999, 999, 1, 8);
  const reference::border wrap = every_border()[4], sevens = every_border()[0];
  number expected = 0;
  for (long y = 0; y < height; ++y)
    for (long x = 0; x < width; ++x) {
      const reference::neighbourhood first{heights, wrap, x, y, 0}, second{weights, sevens, x, y, 0};
      expected += (first(1, -1) - first(-1, 1)) * second(0, 2) * static_cast<number>(x + 1000 * y);
    }

  for_each_target([&](const auto& where) {
    for (const layouts each : every_layout) {
      const buffer<u8> first(heights, each.src);
      const buffer<short> second(weights, each.dst);
      const buffer<long long> total(flat(1, 1, 0));
      const auto executor = detail::executor_of(where);
      detail::call_plan plan(executor.device.model());
      detail::planner_for<detail::intent::run, 2>(plan, executor)
          .serve(detail::window_problem_of<2>({width, height, {0, 0, width, height}}, weigh_slope{},
                                              checksum_sink{reinterpret_cast<unsigned long long*>(total.view().data())},
                                              detail::list_of(source_on<sk::radius<1, 1>>(first, sk::border::wrap),
                                                              source_on<sk::reach<sk::range<0, 0>, sk::range<0, 2>>>(
                                                                  second, sk::border::constant(7)))));
      detail::run_plan<detail::intent::run>(plan, executor, {}, {});
      CHECK(total.read().values[0] == expected);
    }
  });
}
