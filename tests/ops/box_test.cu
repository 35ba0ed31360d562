#include <array>

#include "support/sweep.cuh"

using namespace test;
namespace border = sk::border;

namespace {

template <class In, class Out = In, places Places = places::usual>
void compare_box(std::array<int, 4> shape, const image& input, unsigned turn, number tolerance = 0) {
  const auto [width, height, anchor_x, anchor_y] = shape;
  INFO(width << "x" << height);
  compare<In, Out, Places>(sk::box({width, height}, sk::anchor{anchor_x, anchor_y}),
                           {reference::mean(reference::ones(width, height, anchor_x, anchor_y))}, input,
                           every_border()[turn % 8 == 5 ? 8 : turn % 8], every_layout[turn % 7], tolerance);
}

struct is_positive {
  __host__ __device__ int operator()(double value) const { return value > 0 ? 1 : 0; }
};

}  // namespace

TEST_CASE("box of an even size on bytes, whose ties go to even") {
  sweep<u8, u8>(sk::box({4, 2}), reference::mean(reference::ones(4, 2, 2, 1)));
}

TEST_CASE("box of every length up to two shared runs, along each axis") {
  const image input = reference::random_image(45, 36, 1, 0, 255, 1, 1);
  for (int size = 1; size <= 37; ++size) {
    compare_box<u8>({size, 1, size / 3, 0}, input, size);
    compare_box<u8>({1, size, 0, size / 2}, input, size + 1);
  }
  for (const int size : {3, 5}) compare_box<u8>({size, size, size / 2, size / 2}, input, 0);
}

TEST_CASE("a box that is larger than the image") {
  const image input = reference::random_image(135, 7, 1, 0, 255, 1, 2),
              tall = reference::random_image(3, 460, 1, 0, 255, 1, 3);
  compare_box<u8>({2, 211, 0, 3}, tall, 0);
  compare_box<u8>({1, 1100, 0, 700}, tall, 3);
  compare_box<u8>({33, 200, 16, 100}, reference::random_image(5, 9, 1, 0, 255, 1, 4), 7);
  compare_box<u8, u8, places::all>({2500, 1, 7, 0}, input, 4);
  compare_box<short3>({2, 400, 1, 399}, reference::random_image(50, 5, 3, -32768, 32767, 1, 5), 2);
}

TEST_CASE("running sums over several strips each way, with every border") {
  const image input = reference::random_image(on_gpu ? 2900 : 1400, 19, 1, 0, 255, 1, 6);
  for (unsigned turn = 0; turn < 8; ++turn) {
    compare_box<u8>({34, 2, 30, 1}, input, turn);
    compare_box<u8>({2, 35, 0, 9}, input, turn);
  }
  compare_box<u8>({9000, 1, 4000, 0}, reference::random_image(40, 2, 1, 0, 255, 1, 7), 2);  // too wide for a block
}

TEST_CASE("running sums may pass their type on the way to a window's") {
  const image lowest{700, 1, 3, numbers(2100, -32768)};
  expect<short3, short3, places::usual>(sk::box({33, 900}), lowest, border::replicate, lowest);
}

TEST_CASE("box on three channels of int16, and on int64") {
  for (unsigned turn = 0; turn < 8; ++turn) {
    compare_box<short3>({9, 6, 2, 5}, reference::random_image(37, 35, 3, -32768, 32767, 1, turn), turn);
    compare_box<std::int64_t>({2, 3, 1, 1}, reference::random_image(35, 9, 1, -0x1p55L, 0x1p55L, 1, turn), turn);
  }
}

TEST_CASE("a box's sum cannot overflow") {
  for (const int size : {255, 256, 3000})
    expect<u8, u8, places::usual>(sk::box({size, on_gpu ? size : 257}), flat(2, 2, 255), border::wrap, flat(2, 2, 255));
  const image lowest{1, 1, 3, {-32768, 32767, -1}};
  for (const int size : {181, 300}) expect<short3, short3, places::usual>(sk::box(size), lowest, border::wrap, lowest);
}

TEST_CASE("every mean of bytes rounds as the exact quotient does") {
  for (const int count : {2, 6, 49, 961, 4094, 65025, 65534, 65535}) {
    const sk::detail::mean_fold<u8, int, float> fold{count};
    for (int level = 0; level < 255; ++level)
      for (int sum = level * count + count / 2 - 1; sum <= level * count + count / 2 + 1; ++sum)
        REQUIRE(sk::saturate<int>(fold.finish(static_cast<unsigned>(sum))) ==
                reference::round_into(static_cast<number>(sum) / count, 0, 255));
  }
}

TEST_CASE("every mean of 16 bits rounds as the exact quotient does, and keeps a float's digits") {
  for (const int count : {2, 225, 255, 256, 258, 961, 4094, 32766, 32767}) {
    const sk::detail::mean_fold<u16, int, float> fold{count};
    for (int level = -32768; level < 65535; level += std::abs(level) < 20 ? 1 : 101)
      for (int sum = level * count + count / 2 - 1; sum <= level * count + count / 2 + 1; ++sum) {
        const number exact = static_cast<number>(sum) / count;
        const float mean = fold.finish(static_cast<unsigned>(sum));
        if (sk::saturate<int>(mean) != reference::round_into(exact, -32768, 65535) ||
            std::fabs(mean - exact) > std::fabs(exact) * 0x1p-22L)
          FAIL(sum << " / " << count << " gives " << mean);
      }
  }
  SUCCEED();
}

TEST_CASE("a mean of 16 bits is exact on a flat image, and never passes the greatest pixel") {
  for (const int count : {255, 289, 961, 4095, 32767}) {
    const sk::detail::mean_fold<u16, int, float> fold{count};
    for (int level = -32768; level <= 65535; ++level) {
      const auto mean = [&](int more) { return fold.finish(static_cast<unsigned>(level * count + more)); };
      const auto flat = static_cast<float>(level);
      if (mean(0) != flat || mean(-1) > flat || mean(1) < flat) FAIL(count << " pixels of " << level);
    }
  }
  SUCCEED();
}

TEST_CASE("a mean of 32- or 64-bit integers keeps its fraction") {
  image thirds = flat(9, 9, 0);
  for (std::size_t i = 0; i < 81; i += 3) thirds.values[i] = 1;
  expect<int, float, places::usual>(sk::box(9), thirds, border::valid, flat(1, 1, 1.F / 3));
  expect<u8, float, places::usual>(sk::map(is_positive{}) | sk::box(9), thirds, border::valid, flat(1, 1, 1.F / 3));

  // The next stage gets a double, and dst the exact quotient.
  const auto on_the_host = [](const auto& functor, auto answer) {
    std::int64_t from[] = {(1LL << 62) + 1, (1LL << 62) + 2, 0, -1};
    std::array<decltype(answer), 3> to{};
    sk::apply(functor, sk::view(from, 4), sk::view(to.data(), 3), border::valid, sk::host);
    return to;
  };
  CHECK(on_the_host(sk::box({2, 1}), 0L) == std::array{(1L << 62) + 2, (1L << 61) + 1, 0L});
  CHECK(on_the_host(sk::box({2, 1}), 0.F)[2] == -0.5F);
  CHECK(on_the_host(sk::box({2, 1}) | sk::map(is_positive{}), 0L) == std::array{1L, 1L, 0L});
}

TEST_CASE("a mean of many 32-bit integers rounds as the exact quotient does") {
  constexpr std::int64_t count = (1 << 30) - 1, odd = (1LL << 31) - 3;
  const sk::detail::mean_fold<int, std::int64_t, double> fold{count};
  CHECK(sk::saturate<int>(fold.finish(odd * count + count / 2)) == odd);
  CHECK(sk::saturate<int>(fold.finish(odd * count + count / 2 + 1)) == odd + 1);
}

TEST_CASE("a box on floats remembers nothing") {
  for (const number spike : {std::numeric_limits<number>::quiet_NaN(), number{1e20F}})
    for (const int size : {3, 21, 1001}) {
      image input = flat(3000, 1, 1);
      input.values[1500] = spike;
      apply_everywhere<float, float, places::usual>(
          sk::box({size, 1}), input, 3000, 1, border::replicate, {}, [&](const image& found) {
            CHECK(std::count(found.values.begin(), found.values.end(), 1) == 3000 - size);
            CHECK(found.values[1500 - size / 2] != 1);
          });
    }
}
