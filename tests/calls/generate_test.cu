#include "support/sweep.cuh"

using namespace test;

namespace {

struct coordinates {
  __host__ __device__ sk::pixel<sk::index_t, 3> operator()(sk::point at) const { return {{at.x, at.y, at.x - at.y}}; }
};

struct negate {
  using reach = sk::radius<0, 0>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return -in(0, 0);
  }
};

}  // namespace

TEST_CASE("generate gives each pixel its position, saturated") {
  image answer{301, 19, 3, {}};
  for (int y = 0; y < 19; ++y)
    for (int x = 0; x < 301; ++x) answer.values.insert(answer.values.end(), {1.L * x, 1.L * y, 1.L * x - y});
  for_each_target([&](const auto& where) {
    for (const layouts each : every_layout) {
      const buffer<uchar3> dst(301, 19, each.dst);
      sk::generate(coordinates{}, dst.view(), where);
      CHECK(reference::first_difference(dst.result(), stored_as<uchar3>(answer)) == "");
    }
  });
}

TEST_CASE("a functor of zero reach may work in place") {
  const image input = reference::random_image(301, 19, 1, -999, 999, 1, 11);
  image answer = input;
  for (number& value : answer.values) value = -value;
  for_each_target([&](const auto& where) {
    for (const layouts each : every_layout) {
      const buffer<short> pixels(input, each.src);
      sk::apply(negate{}, pixels.view(), pixels.view(), sk::border::replicate, where);
      CHECK(reference::first_difference(pixels.read(), answer) == "");
    }
  });
}
