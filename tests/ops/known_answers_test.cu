// Small cases that other GPU filter libraries have got wrong, with their answers worked out.
#include "support/places.cuh"

using namespace test;
namespace border = sk::border;

namespace {

// One shape serves every short row of weights, which keeps the number of kernels down.
auto nine_taps(const std::vector<float>& centred) {
  float weights[9] = {};
  std::copy(centred.begin(), centred.end(), weights + 4 - centred.size() / 2);
  return sk::correlate(weights);
}

}  // namespace

TEST_CASE("every border mode") {
  const auto five_ones = nine_taps({1, 1, 1, 1, 1});
  const image row = row_of({1, 2, 4, 8});
  expect<u8>(five_ones, row, border::constant(0), row_of({7, 15, 15, 14}));
  expect<u8>(five_ones, row, border::replicate, row_of({9, 16, 23, 30}));
  expect<u8>(five_ones, row, border::reflect, row_of({10, 16, 23, 26}));
  expect<u8>(five_ones, row, border::reflect_101, row_of({13, 17, 19, 20}));
  expect<u8>(five_ones, row, border::wrap, row_of({19, 23, 16, 17}));
}

TEST_CASE("a reach beyond the image") {
  const auto nine_ones = nine_taps(std::vector<float>(9, 1));
  const image row = row_of({1, 2, 4});
  expect<u8>(nine_ones, row, border::constant(0), row_of({7, 7, 7}));
  expect<u8>(nine_ones, row, border::replicate, row_of({19, 22, 25}));
  expect<u8>(nine_ones, row, border::reflect, row_of({24, 21, 18}));
  expect<u8>(nine_ones, row, border::reflect_101, row_of({19, 20, 22}));
  expect<u8>(nine_ones, row, border::wrap, row_of({21, 21, 21}));
}

TEST_CASE("ties round to even, in patches as in single pixels") {
  image input = row_of({}), answer = row_of({});
  for (int repeat = 0; repeat < 8; ++repeat) {
    input.values.insert(input.values.end(), {0, 2, 0, 0, 6, 0, 0, 10, 0});
    answer.values.insert(answer.values.end(), {0, 1, 0, 2, 3, 2, 2, 5, 2});
  }
  for (const long width : {9, 72}) {
    input.width = answer.width = width;
    input.height = answer.height = 72 / width;
    expect<u8>(nine_taps({.25F, .5F, .25F}), input, border::constant(0), answer);
  }
}

TEST_CASE("negative results saturate or keep their sign") {
  expect<u8>(nine_taps({-1, 3, -1}), row_of({0, 200, 0}), border::constant(0), row_of({0, 255, 0}));
  expect<u8, short>(sk::correlate({-1, 3, -1}), row_of({0, 200, 0}), border::constant(0), row_of({-200, 600, -200}));
}

TEST_CASE("convolve flips what correlate does not") {
  const image spike = row_of({0, 0, 1, 0, 0});
  expect<u8, short>(sk::convolve({1, 2, 3}), spike, border::constant(0), row_of({0, 1, 2, 3, 0}));
  expect<u8, short>(sk::correlate({1, 2, 3}), spike, border::constant(0), row_of({0, 3, 2, 1, 0}));
}

TEST_CASE("even sizes anchor where they are told") {
  const image row = row_of({1, 2, 3, 4});
  expect<int>(sk::correlate({1, 10}, sk::anchor_at<0>), row, border::constant(0), row_of({21, 32, 43, 4}));
  expect<int>(sk::correlate({1, 10}), row, border::constant(0), row_of({10, 21, 32, 43}));
  expect<int>(sk::convolve({1, 10}), row, border::constant(0), row_of({12, 23, 34, 40}));
}

TEST_CASE("a pitch is kept, and its padding is not touched") {
  const auto sum = sk::correlate({{1.F, 1.F, 1.F}, {1.F, 1.F, 1.F}, {1.F, 1.F, 1.F}});
  expect<float>(sum, {3, 2, 1, {1, 2, 3, 4, 5, 6}}, border::constant(0), {3, 2, 1, {12, 21, 16, 12, 21, 16}},
                {{0, 2}, {0, 2}});
}

TEST_CASE("bytes at odd addresses") {
  const image input = reference::random_image(17, 9, 1, 0, 255, 1, 3);
  for (const std::size_t offset : {1, 2, 3})
    expect<u8>(nine_taps({1}), input, border::replicate, input, {{offset}, {offset, 0}});
}

TEST_CASE("a crop has its own border, and a region its parent's") {
  for_each_target([](const auto& where) {
    const buffer<u8> src(row_of({100, 1, 2, 3, 100})), dst(3, 1);
    sk::apply(nine_taps({1, 1, 1}), src.view().crop({1, 0, 3, 1}), dst.view(), border::replicate, where);
    CHECK(dst.result().values == numbers{4, 6, 8});
    sk::apply(nine_taps({1, 1, 1}), src.view().region({1, 0, 3, 1}), dst.view(), border::replicate, where);
    CHECK(dst.result().values == numbers{103, 6, 105});
  });
}

TEST_CASE("a call in place is refused, and the two halves of one image serve") {
  for_each_target([](const auto& where) {
    const buffer<u8> pixels(8, 2);
    pixels.write(flat(8, 2, 9));
    const auto sum_into = [&](int x) {
      const auto four_from = [&](int left) { return pixels.view().crop({left, 0, 4, 2}); };
      return refusal([&] { sk::apply(nine_taps({1, 1, 1}), four_from(0), four_from(x), border::replicate, where); });
    };
    for (const int x : {0, 1}) CHECK(sum_into(x).rfind("src and dst share elements", 0) == 0);
    CHECK(pixels.result().values == flat(8, 2, 9).values);
    CHECK(sum_into(4) == "nothing was refused");
    CHECK(pixels.result().values == numbers{9, 9, 9, 9, 27, 27, 27, 27, 9, 9, 9, 9, 27, 27, 27, 27});
  });
}
