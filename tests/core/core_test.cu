// Pixels, saturation and views, on the host.
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <limits>

#include "support/gpu.cuh"

using u8 = std::uint8_t;
using test::refusal;

template <class T>
using limits = std::numeric_limits<T>;

TEST_CASE("saturate rounds to even and clamps") {
  CHECK(sk::saturate<u8>(2.5F) == 2);
  CHECK(sk::saturate<u8>(3.5) == 4);
  CHECK(sk::saturate<u8>(255.5F) == 255);
  CHECK(sk::saturate<std::int8_t>(-127.5F) == -128);
  CHECK(sk::saturate<int>(0x1p31F) == limits<int>::max());
  CHECK(sk::saturate<std::uint64_t>(1e30) == limits<std::uint64_t>::max());
  CHECK(sk::saturate<std::int64_t>(-limits<float>::infinity()) == limits<std::int64_t>::min());
  CHECK(sk::saturate<int>(limits<float>::quiet_NaN()) == 0);
  CHECK(sk::saturate<unsigned>(-1) == 0);
  CHECK(sk::saturate<std::uint64_t>(-1) == 0);
  CHECK(sk::saturate<int>(4'000'000'000U) == limits<int>::max());
  CHECK(sk::saturate<u8>(true) == 1);
}

TEST_CASE("saturate keeps a finite float finite, and an infinite one infinite") {
  CHECK(__half2float(sk::saturate<__half>(-70000)) == -65504);
  CHECK(__half2float(sk::saturate<__half>(2049.F)) == 2048);
  CHECK(__bfloat162float(sk::saturate<__nv_bfloat16>(limits<float>::max())) == 0x1.FEp127F);
  CHECK(sk::saturate<float>(1e300) == limits<float>::max());
  CHECK(__half2float(sk::saturate<__half>(limits<double>::infinity())) == limits<float>::infinity());
  CHECK(std::isnan(sk::saturate<float>(limits<double>::quiet_NaN())));
}

TEST_CASE("pixel arithmetic is element-wise, and widens") {
  using rgb = sk::pixel<u8, 3>;
  using sums = sk::pixel<int, 3>;
  const rgb colour{{200, 100, 0}};
  CHECK(colour + colour == sums{{400, 200, 0}});
  CHECK(10 - colour / 4 == sums{{-40, -15, 10}});
  CHECK(sk::abs(-colour) == sums{{200, 100, 0}});
  CHECK(sk::min(colour, 150) != sk::max(colour, 150));
  sk::pixel<float, 3> mean{};
  mean += colour * 0.5F;
  mean *= 3;
  CHECK(sk::saturate<rgb>(mean) == rgb{{255, 150, 0}});
  CHECK(sk::saturate<uchar3>(mean).y == 150);
}

TEST_CASE("a view deduces its type and rank from any integers") {
  float pixels[12] = {};
  const auto image = sk::view(pixels, {std::size_t{3}, short{2}}, 4 * sizeof(float));
  static_assert(std::is_same_v<decltype(image), const sk::view<float, 2>>);
  static_assert(std::is_same_v<decltype(sk::view(pixels, 12U)), sk::view<float, 1>>);
  static_assert(std::is_same_v<decltype(sk::view(pixels, {12})), sk::view<float, 1>>);
  static_assert(!std::is_convertible_v<sk::view<const float, 2>, sk::view<float, 2>>);
  static_assert(!std::is_convertible_v<sk::cuboid, sk::rect>);  // it would lose its depth
  const sk::view<const float, 2> read_only = image;
  CHECK(&read_only(2, 1) == &pixels[6]);
  CHECK(sk::view(pixels, image.extent()).pitch() == 12);
  CHECK(&image.crop({1, 1, 2, 1})(1, 0) == &pixels[6]);
}

TEST_CASE("a view converts from mdspan, span and cudaPitchedPtr") {
  using extents = cuda::std::dextents<int, 2>;
  float pixels[12] = {};
  const cuda::std::layout_stride::mapping<extents> padded(extents(2, 3), cuda::std::array<int, 2>{5, 1});
  const auto strided = sk::view(cuda::std::mdspan(&pixels[0], padded));
  CHECK(strided.extent() == sk::extent<2>(3, 2));
  CHECK(strided.pitch() == 20);
  const sk::view<const float, 1> row = cuda::std::span<float>(pixels);
  CHECK(row.width() == 12);
  CHECK(sk::view(cuda::std::span<float>(pixels)).data() == pixels);
  for (const std::size_t xsize : {12, 3}) {  // in bytes, and in elements
    const sk::view<float, 2> pitched(cudaPitchedPtr{pixels, 16, xsize, 3}, {3, 3});
    CHECK(&pitched(2, 2) == &pixels[10]);
    CHECK(pitched.extent() == sk::extent<2>(3, 3));
  }
  static_assert(!std::is_constructible_v<sk::view<float, 2>, cudaPitchedPtr>);
  static_assert(!std::is_constructible_v<sk::view<float, 3>, cudaPitchedPtr, int>);

  CHECK(refusal([&] { return sk::view(cuda::std::mdspan<float, extents, cuda::std::layout_left>(pixels, 3, 4)); }) ==
        "the mdspan's last stride is 3, but sk::view needs 1; pass the mdspan itself, or sk::strided_view(mdspan)");
}

TEST_CASE("a crop or region must lie in its view") {
  u8 pixels[12] = {};
  const auto image = sk::view(pixels, {4, 3});
  CHECK(refusal([&] { return image.crop({2, 0, 3, 1}); }) == "the crop of 3x1 at (2, 0) does not lie in the 4x3 view");
  CHECK(refusal([&] { return image.region({0, -1, 1, 1}); }) ==
        "the region of 1x1 at (0, -1) does not lie in the 4x3 view");
  CHECK(image.crop({4, 3, 0, 0}).empty());
}

TEST_CASE("a moved window reads what its parent can") {
  int row[] = {1, 2, 3, 4, 5};
  const auto in = sk::window_at<sk::radius<1>>(sk::view(row, 5), {2}, sk::border::wrap);
  CHECK(in.moved(-1)(2) == 4);
  CHECK(in.moved(-1).moved(3)(-3) == 2);
  CHECK(in.moved(-1).position() == sk::point(1));
}

TEST_CASE("window_at applies the border to a centre outside, and its channels outlive it") {
  int rows[] = {1, 2, 3, 4, 5, 6, 7, 8};
  const auto at = [&](sk::point centre, const sk::borders& border) {
    return sk::window_at<sk::radius<1, 1>>(sk::view(rows, {4, 2}), centre, border);
  };
  CHECK(at({4, 0}, sk::border::replicate)(0, 0) == 4);
  CHECK(at({-3, 5}, sk::border::wrap)(1, 0) == 7);
  CHECK(at({4, 0}, sk::border::constant(-1))(-1, 0) == 4);
  CHECK(at({4, 0}, sk::border::constant(-1))(0, 1) == -1);

  uchar3 colours[] = {{1, 2, 3}, {4, 5, 6}};
  const auto green = sk::window_at<sk::radius<1>>(sk::view(colours, 2), {0}, sk::border::replicate)[1];
  const auto next = at({0, 0}, sk::border::replicate).moved(1, 1);
  CHECK((green(1) == 5 && next(0, 0) == 6));
}

TEST_CASE("an axis resolves a batch of indices as it does each, however far outside") {
  using namespace sk::border;
  const sk::border_side modes[] = {constant(1), replicate, reflect, reflect_101, wrap};
  for (const sk::index_t size : {1, 2, 3, 7})
    for (const sk::border_side& low : modes)
      for (const sk::border_side& high : modes)
        for (sk::index_t first = -20; first < 25; ++first) {
          const sk::detail::bordered_axis<u8, 1> axis(size, low, high);
          sk::index_t both[] = {first, first + 2};
          axis.resolve_all(both);
          REQUIRE((both[0] == axis.resolve(first) && both[1] == axis.resolve(first + 2)));
        }
}
