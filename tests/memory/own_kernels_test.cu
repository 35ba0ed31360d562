// The pieces for users' own kernels, and lambdas.
#include "support/sweep.cuh"

using namespace test;

namespace {

constexpr int tile_width = 20, tile_height = 6;

template <class T>
__global__ void by_window(sk::view<const T, 2> src, sk::view<T, 2> dst, sk::borders border) {
  const sk::point at(blockIdx.x * tile_width + threadIdx.x, blockIdx.y * tile_height + threadIdx.y);
  if (at.x < dst.width() && at.y < dst.height())
    dst(at.x, at.y) = sk::saturate<T>(sk::sobel{}(sk::window_at<sk::sobel<>::reach>(src, at, border)));
}

template <class T>
__global__ void by_tile(sk::view<const T, 2> src, sk::view<T, 2> dst, sk::borders border) {
  using tile = sk::block_tile<T, sk::sobel<>::reach, tile_width, tile_height, tile_width * tile_height>;
  __shared__ typename tile::storage storage;
  const tile in(storage, src, {blockIdx.x * tile_width, blockIdx.y * tile_height}, border);
  const auto window = in.window_at(threadIdx.x, threadIdx.y);
  const sk::point at = window.position();
  if (at.x < dst.width() && at.y < dst.height()) dst(at.x, at.y) = sk::saturate<T>(sk::sobel{}(window));
}

template <class T>
void expect_sobel(void (*kernel)(sk::view<const T, 2>, sk::view<T, 2>, sk::borders)) {
  require_gpu();
  const image input = reference::random_image(83, 15, channels_of<T>, 0, 50, 1, 10);
  const auto model = reference::sobel([](number gx, number gy) { return std::fabs(gx) + std::fabs(gy); });
  for (const int border : {0, 1, 2, 3, 4, 7})
    for (const layouts each : every_layout) {
      const reference::border sides = every_border()[static_cast<std::size_t>(border)];
      const buffer<T> src(input, each.src), dst(83, 15, each.dst);
      kernel<<<dim3(5, 3), dim3(tile_width, tile_height)>>>(src.view(), dst.view(), borders_from(sides));
      CHECK(reference::first_difference(dst.result(), stored_as<T>(reference::apply(model, input, sides))) == "");
    }
}

__global__ void name_borders(sk::view<int, 1> row, int* out) {
  out[0] = sk::window_at<sk::radius<2>>(row, {0}, sk::border::reflect_101)(-2);
  out[1] = sk::window_at<sk::radius<2>>(row, {0}, sk::border::constant(-5))(-1);
}

__global__ void saturate_all(const float* from, u8* bytes, int* ints, long long* longs) {
  bytes[threadIdx.x] = sk::saturate<u8>(from[threadIdx.x]);
  ints[threadIdx.x] = sk::saturate<int>(from[threadIdx.x]);
  longs[threadIdx.x] = sk::saturate<long long>(double{from[threadIdx.x]});
}

}  // namespace

// nvcc wants the function round an extended lambda to have external linkage.
void run_lambdas(sk::view<short2, 2> src, sk::view<short2, 2> slopes, sk::view<int, 2> sums, short gain) {
  sk::generate([] __device__(sk::point at) -> int2 { return {static_cast<int>(at.x * at.x), 1}; }, src, 0);
  sk::apply(sk::stencil<sk::radius<1>>([gain] __device__(auto in) -> int { return gain * (in(1) - in(-1)); }), src,
            slopes, sk::border::replicate, 0);
  sk::apply(sk::whole_pixel_stencil<sk::radius<0>>([] __device__(auto in) -> int { return in(0)[0] + in(0)[1]; }), src,
            sums, sk::border::replicate, 0);
}

void exclusive_or(sk::view<int, 1> src, sk::view<int, 1> dst) {
  sk::adjacent_difference(src, dst, sk::difference::backward, [] __device__(int a, int b) -> int { return a ^ b; }, 0);
}

TEST_CASE("window_at feeds a built-in functor") {
  expect_sobel<float>(by_window<float>);
  expect_sobel<uchar3>(by_window<uchar3>);
}

TEST_CASE("block_tile feeds a built-in functor") {
  expect_sobel<float>(by_tile<float>);
  expect_sobel<uchar3>(by_tile<uchar3>);
}

TEST_CASE("device code can name borders") {
  require_gpu();
  const buffer<int> row(row_of({1, 2, 3})), out(2, 1);
  name_borders<<<1, 1>>>(row.row(), out.row().data());
  CHECK(out.result().values == numbers{3, -5});
}

TEST_CASE("saturate on the device rounds to even, clamps, and turns NaN into 0") {
  require_gpu();
  const buffer<float> from(row_of({2.5, 3.5, -7, 1e30L, -std::numeric_limits<number>::infinity(), std::nanl("")}));
  const buffer<u8> bytes(6, 1);
  const buffer<int> ints(6, 1);
  const buffer<long long> longs(6, 1);
  saturate_all<<<1, 6>>>(from.row().data(), bytes.row().data(), ints.row().data(), longs.row().data());
  CHECK(bytes.result().values == numbers{2, 4, 0, 255, 0, 0});
  CHECK(ints.result().values == numbers{2, 4, -7, 0x1p31L - 1, -0x1p31L, 0});
  CHECK(longs.result().values == numbers{2, 4, -7, 0x1p63L - 1, -0x1p63L, 0});
}

TEST_CASE("device lambdas are stencils and generators") {
  require_gpu();
  const buffer<short2> src(4, 1), slopes(4, 1);
  const buffer<int> sums(4, 1);
  run_lambdas(src.view(), slopes.view(), sums.view(), 10);
  CHECK(slopes.result().values == numbers{10, 0, 40, 0, 80, 0, 50, 0});
  CHECK(sums.result().values == numbers{1, 2, 5, 10});
  const buffer<int> bits(4, 1);
  exclusive_or(sums.row(), bits.row());
  CHECK(bits.result().values == numbers{1, 3, 7, 15});
}
