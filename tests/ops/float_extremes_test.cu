// Built-ins on floats at the ends of their range, and on NaN.
#include <cfloat>
#include <numeric>

#include "support/sweep.cuh"

using namespace test;
namespace border = sk::border;

namespace {

constexpr number nan_value = std::numeric_limits<number>::quiet_NaN();

// For a functor whose kernels other tests run, and whose own arithmetic is in question.
template <class T, class Functor>
auto at_centre(const Functor& functor, const image& input) {
  std::vector<T> pixels(input.values.begin(), input.values.end());
  return functor(sk::window_at<typename Functor::reach>(sk::view(pixels.data(), {input.width, input.height}),
                                                        {input.width / 2, input.height / 2}, border::replicate));
}

}  // namespace

TEST_CASE("a mean of huge floats is finite") {
  for (const int size : {3, 19, 70}) {
    INFO("size " << size);
    for (const number level : {-FLT_MAX, FLT_MAX})
      expect<float, float, places::usual>(sk::box(size), flat(40, 9, level), border::replicate, flat(40, 9, level));
    expect<float, float, places::usual>(sk::box(size), flat(40, 9, 1e36F), border::replicate, flat(40, 9, 1e36F), {},
                                        1e30L);
  }
  const image lowest = flat(40, 9, -FLT_MAX);
  for (const double sigma : {0.5, 1.0, 3.0, 40.0})
    expect<float, float, places::usual>(sk::gaussian(sigma), lowest, border::replicate, lowest);
  expect<float, float, places::usual>(sk::gaussian<5>(1.1), lowest, border::replicate, lowest);
  CHECK(at_centre<float>(sk::pyramid_down{}, lowest) == -FLT_MAX);
  CHECK(at_centre<double>(sk::pyramid_down{}, flat(5, 5, DBL_MAX)) == DBL_MAX);
  CHECK(at_centre<double>(sk::gaussian<7>(2), flat(5, 5, DBL_MAX)) == DBL_MAX);
  CHECK(at_centre<float>(sk::correlate<3, 3>(std::vector<float>(9, 1.F / 9).data()), lowest) == -FLT_MAX);
}

TEST_CASE("a mean of any count keeps the largest float, an infinity and a tiny float") {
  for (const int width : {1, 2, 3, 5, 6, 7})
    for (const float level : {FLT_MAX, -INFINITY, FLT_MIN * 1024}) {
      INFO(width << " taps of " << level);
      expect<float, float, places::usual>(sk::box({width, 1}), flat(40, 2, level), border::replicate,
                                          flat(40, 2, level));
    }
}

TEST_CASE("a store of halves saturates finite values alone, singly and in pairs") {
  const numbers given{70000, -FLT_MAX, 65519, 2049, 0x1p-25, 0x1.8p-25, HUGE_VALL, -HUGE_VALL, nan_value};
  const numbers stored{65504, -65504, 65504, 2048, 0, 0x1p-24, HUGE_VALL, -HUGE_VALL, nan_value};
  image input = flat(35, 9, 0), answer = input;
  for (std::size_t i = 0; i < input.values.size(); ++i) {
    input.values[i] = given[i % given.size()];
    answer.values[i] = stored[i % given.size()];
  }
  expect<float, __half, places::usual>(sk::as<float>, input, border::replicate, answer);
}

TEST_CASE("a derivative overflows only if its result does") {
  const image lowest = flat(7, 7, -FLT_MAX);
  CHECK(at_centre<float>(sk::sobel<7>{}, lowest) == 0);
  CHECK(at_centre<float>(sk::scharr_l2{}, lowest) == 0);
  CHECK(at_centre<double>(sk::laplacian{}, flat(3, 3, DBL_MAX)) == 0);
  CHECK(at_centre<float>(sk::correlate({1, 1, -2}), lowest) == 0);
  CHECK(at_centre<float>(sk::sobel_x{}.scaled(0.125), row_of({-FLT_MAX, 0, 0})) == FLT_MAX / 2);
  CHECK(at_centre<float>(sk::sobel_x{}, row_of({-FLT_MAX, 0, 0})) == INFINITY);
  expect<float, float, places::usual>(sk::separable({1.F, 2.F, 1.F}, {-1.F, 0.F, 1.F}), lowest, border::replicate,
                                      flat(7, 7, 0));

  for (const float step : {1e20F, 1e-30F}) {
    expect<float, float, places::usual>(sk::sobel_l2{}, row_of({0, 0, step}), border::replicate,
                                        row_of({0, 4 * step, 4 * step}));
    float2 colours[] = {{0, 0}, {0, 0}, {step, 2 * step}};
    const auto in = sk::window_at<sk::radius<1, 1>>(sk::view(colours, {3, 1}), {1}, border::replicate);
    CHECK(sk::gradient{}(in)[0] == 8 * step);
  }
  CHECK(at_centre<double>(sk::sobel_l2{}, row_of({0, 0, 1e300})) == 4e300);
}

TEST_CASE("a weight of 0 keeps NaN out") {
  image holed = flat(3, 3, 1);
  holed.values[4] = nan_value;
  const image answer{3, 3, 1, {4, nan_value, 4, nan_value, 4, nan_value, 4, nan_value, 4}};
  const std::vector<float> cross{0, 1, 0, 1, 0, 1, 0, 1, 0};
  expect<float, float, places::usual>(sk::correlate<3, 3>(cross.data()), holed, border::replicate, answer);
  expect<float, float, places::usual>(sk::gaussian<5>(0), holed, border::replicate, holed);
  CHECK(at_centre<float>(sk::sobel_x<5>{}, holed) == 0);
  CHECK(at_centre<float>(sk::sobel_x<7>{}, row_of({0, 0, 0, 0, INFINITY, 0, 0})) == INFINITY);

  // Each size has another kernel, and a chain on the host has one more.
  const image gaps = made_harsh<float>(reference::random_image(64, 40, 1, -16, 16, 0.25, 1), harshness::gaps, 1);
  for (const int size : {3, 7, 12}) {
    const random_table<float> table(size, size, 1), line(size, 1, 1);
    compare<float, float, places::usual>(sk::correlate(table.weights, table.size()),
                                         {reference::correlate(table.model)}, gaps, every_border()[2]);
    const auto pair = reference::correlate(reference::outer_product(line.model, line.model));
    compare<float, float, places::usual>(sk::separable(line.weights, line.weights), {pair}, gaps, every_border()[3]);

    std::vector<float> from(gaps.values.begin(), gaps.values.end()), to(from.size());
    sk::apply(sk::as<float> | sk::separable(line.weights, line.weights), sk::view(from.data(), {64, 40}),
              sk::view(to.data(), {64, 40}), border::reflect, sk::host);
    CHECK(reference::first_difference({64, 40, 1, {to.begin(), to.end()}},
                                      reference::apply(pair, gaps, every_border()[2])) == "");
  }
}

TEST_CASE("a filter of one tap works in place beside a NaN") {
  require_gpu();
  const auto ones_but_one = [](number level) {
    image values = flat(256, 40, level);
    values.values[20 * 256 + 100] = nan_value;
    return values;
  };
  const auto expect_twice = [&](const auto& functor, const auto& where) {
    const buffer<float> both(ones_but_one(1));
    sk::apply(functor, both.view(), both.view(), border::replicate, where);
    CHECK(reference::first_difference(both.read(), ones_but_one(2)) == "");
  };
  const auto doubling = sk::correlate({2.F});
  expect_twice(doubling, device());
  expect_twice(doubling | sk::gaussian(0.0), device().with(sk::strategy::pipeline));
}

TEST_CASE("a Gaussian keeps values from 0 to 1 within that range") {
  for (int tenths = 3; tenths <= 100; tenths += on_gpu ? 1 : 12) {
    INFO("sigma " << tenths / 10.0);
    expect<float, float, places::usual>(sk::gaussian(tenths / 10.0), flat(8, 4, 1), border::replicate, flat(8, 4, 1));
  }
  for (int tenths = 3; tenths <= 100; ++tenths) {
    REQUIRE(at_centre<float>(sk::gaussian<9>(tenths / 10.0), flat(1, 1, 1)) == 1);
    REQUIRE(at_centre<double>(sk::gaussian<9>(tenths / 10.0), flat(1, 1, 1)) == 1);
  }
}

TEST_CASE("the weights of any Gaussian add up to exactly 1, and stay within the error bound") {
  for (int turn = 0; turn < 1500; ++turn) {
    const double sigma = 0.1 * std::pow(1.007, turn);
    const auto radius = static_cast<int>(sigma * (1 + turn % 7));
    const auto precise = sk::detail::gaussian_weights(sigma, radius);
    const auto rounded = sk::detail::with_unit_sum<float>(precise).values;
    INFO("sigma " << sigma << ", radius " << radius);
    REQUIRE(std::accumulate(precise.values.begin(), precise.values.end(), 0.0) == 1);
    REQUIRE(std::accumulate(rounded.begin(), rounded.end(), 0.F) == 1);
    const double centre = precise.values[static_cast<std::size_t>(radius)];
    REQUIRE(std::fabs(rounded[static_cast<std::size_t>(radius)] - centre) <= centre * (4 * radius + 2) * 0x1p-23);
  }
}
