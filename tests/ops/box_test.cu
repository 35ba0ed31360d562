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
