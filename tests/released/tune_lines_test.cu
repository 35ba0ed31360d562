// People have pasted the lines that `tune` of 0.1.0 printed. These are all its rows for six calls.
#include "support/sweep.cuh"

using namespace test;
namespace strategy = sk::strategy;

namespace {

template <int X, int Y, int Z = 0>
struct skew {
  using reach = sk::radius<X, Y, Z>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return static_cast<int>(in(-X, -Y, -Z) + 2 * in(X, Y, Z) - in(0, 0));
  }
};

// Each variant has to give what the host does.
template <class T, int Rank, class Functor, class... Variants>
void expect_all(const Functor& functor, sk::extent<Rank> size, const Variants&... variants) {
  const long rows = size.height * size.depth;
  const buffer<T> src(reference::random_image(size.width, rows, 1, 0, 60, 1, 4));
  const auto shaped = [&](const buffer<T>& pixels) {
    return sk::view<T, Rank>(pixels.view().data(), size, pixels.view().pitch());
  };
  const auto result_on = [&](const auto& where) {
    const buffer<T> dst(size.width, rows);
    sk::apply(functor, shaped(src), shaped(dst), sk::border::wrap, where);
    return dst.result();
  };
  const image answer = result_on(sk::host);
  int line = 0;
  for (const image& found : {result_on(device().with(variants))...}) {
    INFO("variant " << line++);
    CHECK(reference::first_difference(found, answer) == "");
  }
}

}  // namespace

TEST_CASE("what tune printed for a small window on bytes still runs") {
  expect_all<u8, 2>(
      skew<1, 1>{}, {640, 48}, strategy::grid_stride.patch<16, 4>().block<128, 1>(),
      strategy::tile.patch<16, 4>().block<32, 4>(), strategy::pipeline,
      strategy::grid_stride.patch<16, 2>().block<128, 1>(), strategy::grid_stride.patch<16, 8>().block<128, 1>(),
      strategy::grid_stride.patch<16, 1>().block<128, 1>(), strategy::grid_stride.patch<8, 4>().block<128, 1>(),
      strategy::grid_stride.patch<8, 1>().block<128, 1>(),
      strategy::grid_stride.patch<1, 4>().block<128, 1>().tap_by_tap(),
      strategy::grid_stride.patch<1, 8>().block<128, 1>().tap_by_tap(),
      strategy::grid_stride.patch<1, 1>().block<128, 1>().tap_by_tap(),
      strategy::grid_stride.patch<16, 4>().block<32, 4>(), strategy::tile.patch<16, 2>().block<32, 4>(),
      strategy::tile.patch<8, 4>().block<32, 4>(), strategy::tile.patch<16, 4>().block<32, 8>());
}

TEST_CASE("what tune printed for a large window on floats still runs") {
  expect_all<float, 2>(
      skew<3, 3>{}, {640, 48}, strategy::grid_stride.patch<4, 8>().block<128, 1>(),
      strategy::tile.patch<4, 4>().block<32, 8>(), strategy::pipeline,
      strategy::grid_stride.patch<4, 4>().block<128, 1>(), strategy::grid_stride.patch<4, 16>().block<128, 1>(),
      strategy::grid_stride.patch<4, 1>().block<128, 1>(), strategy::grid_stride.patch<2, 8>().block<128, 1>(),
      strategy::grid_stride.patch<2, 1>().block<128, 1>(),
      strategy::grid_stride.patch<1, 8>().block<128, 1>().tap_by_tap(),
      strategy::grid_stride.patch<1, 16>().block<128, 1>().tap_by_tap(),
      strategy::grid_stride.patch<1, 1>().block<128, 1>().tap_by_tap(),
      strategy::grid_stride.patch<4, 8>().block<32, 4>(), strategy::tile.patch<4, 2>().block<32, 8>(),
      strategy::tile.patch<2, 4>().block<32, 8>(), strategy::tile.patch<4, 4>().block<32, 4>());
}

TEST_CASE("what tune printed for a volume still runs") {
  expect_all<float, 3>(
      skew<1, 1, 1>{}, {64, 12, 9}, strategy::grid_stride.patch<4, 2, 4>().block<128, 1>(), strategy::pipeline,
      strategy::grid_stride.patch<4, 1, 4>().block<128, 1>(), strategy::grid_stride.patch<4, 4, 4>().block<128, 1>(),
      strategy::grid_stride.patch<2, 2, 4>().block<128, 1>(), strategy::grid_stride.patch<2, 1, 4>().block<128, 1>(),
      strategy::grid_stride.patch<1, 2, 4>().block<128, 1>().tap_by_tap(),
      strategy::grid_stride.patch<1, 4, 4>().block<128, 1>().tap_by_tap(),
      strategy::grid_stride.patch<1, 1, 4>().block<128, 1>().tap_by_tap());
}

TEST_CASE("what tune printed for a fold still runs") {
  expect_all<float, 2>(sk::correlate(std::vector<float>(27, 1), {9, 3}), {640, 48},
                       strategy::tile.patch<32, 1>().block<128, 1>(), strategy::grid_stride,
                       strategy::tile.patch<16, 1>().block<128, 1>());
}

TEST_CASE("what tune printed for a chain still runs") {
  expect_all<float, 2>(skew<1, 1>{} | skew<1, 1>{}, {640, 48}, strategy::pipeline, strategy::grid_stride,
                       strategy::tile);
}

TEST_CASE("what tune printed for a row still runs") {
  expect_all<short, 1>(skew<2, 0>{}, 9000, strategy::grid_stride.patch<8, 1>().block<256, 1>(),
                       strategy::tile.patch<8, 1>().block<128, 1>(), strategy::pipeline,
                       strategy::grid_stride.patch<4, 1>().block<256, 1>(),
                       strategy::grid_stride.patch<1, 1>().block<256, 1>().tap_by_tap(),
                       strategy::tile.patch<4, 1>().block<128, 1>());
}
