// Weighted sums by FFT keep their bound, whatever else their tile holds.
#include <catch2/generators/catch_generators.hpp>
#include <stencilkit/fft.cuh>

#include "support/elements.cuh"
#include "support/plans.cuh"

using namespace test;

namespace {

// This checks every `step`-th output of an image whose border replicates.
void expect_within_bound(const image& found, const image& input, const reference::table& weights, std::size_t step) {
  const reference::border sides = every_border()[1];
  for (std::size_t i = 0; i < found.values.size(); i += step) {
    const reference::neighbourhood in{input, sides, static_cast<long>(i) % input.width,
                                      static_cast<long>(i) / input.width, 0};
    number sum = 0, gain = 0, largest = 0;
    for (int tap = 0; tap < weights.width * weights.height; ++tap) {
      const number weight = weights.values.begin()[tap],
                   each = in(tap % weights.width - weights.anchor_x, tap / weights.width - weights.anchor_y);
      if (weight == 0 && !std::isfinite(each)) continue;
      sum += weight * each;
      gain += std::fabs(weight);
      largest = std::max(largest, std::fabs(each));
    }
    const number value = found.values[i],
                 bound = std::max(weights.width * weights.height, 4096) * 0x1p-24L * gain * largest;
    if (std::isfinite(sum) ? !(std::fabs(value - sum) <= bound)
                           : value != sum && !(std::isnan(value) && std::isnan(sum)))
      FAIL("(" << in.x << ", " << in.y << ") has " << value << ", not " << sum);
  }
  SUCCEED();
}

// A tile of 128 points needs more shared memory than some cards have, and a small image takes it only on a small card.
auto device_for(int points) {
  auto where = device();
  where.device.multiprocessors = std::min(where.device.multiprocessors, 4);
  if (points != 128) where.device.shared_bytes = 64 * 1024;
  if (points == 128 && where.device.model().shared_per_block < 140 * 1024) SKIP("the tile does not fit on chip");
  return where;
}

template <class In = float, class Stage>
image by_transform(const Stage& stage, const image& input, int points) {
  require_gpu();
  const buffer<In> src(input);
  const buffer<float> dst(input.width, input.height);
  const sk::kernel_launch last =
      sk::plan(sk::by_fft(stage), src.view(), dst.view(), sk::border::replicate, device_for(points)).launches.back();
  CHECK(last.engine == std::string("fft"));
  CHECK(last.variant.tile_width == points);
  sk::apply(sk::by_fft(stage), src.view(), dst.view(), sk::border::replicate, device_for(points));
  return dst.result();
}

struct ramp {
  [[nodiscard]] static sk::extent<2> size() { return {9, 5}; }
  __host__ __device__ static float weight(sk::tap at) { return static_cast<float>(at.dx - 2 * at.dy); }
  __host__ __device__ static float init(float /*centre*/) { return 0; }
  __host__ __device__ static float step(float sum, float value, sk::tap at) { return sum + weight(at) * value; }
  __host__ __device__ static float finish(float sum) { return sum; }
};

struct halved {
  const float factor = 0.5F;  // like a lambda, it cannot be assigned
  __host__ __device__ float operator()(float value) const { return factor * value; }
};

}  // namespace

TEST_CASE("an FFT takes every border, layout and channel of a stack of images") {
  require_gpu();
  const int points = GENERATE(256, 128);
  for_each_scenario(points == 128 ? 6 : 3, {300, points == 128 ? 140 : 14, 2}, {}, [&](scenario& each) {
    const random_element weights(each.dice, {4, 4, 1}, {9, 7, 1}, -4, 4);
    const volume input = each.values(0, 255, 3);
    const field<uchar3, 3> src(input, each.where.src);
    expect_field<float3, 3>(
        reference::apply(weighted(weights), {input}, each.sides), each.where.dst,
        [&](auto dst) {
          sk::apply(sk::by_fft(sk::correlate(weights.values, weights.flat())), src.view(), dst, each.border(),
                    device_for(points));
        },
        0.02);
  });
}

TEST_CASE("an FFT keeps NaN and infinities in their windows, and is exact beside a bright spot and on black") {
  const random_table<float> weights(21, 13, 0.25);
  image input = reference::random_image(300, 250, 1, -1, 1, 0x1p-20, 1);
  const auto at = [&](long x, long y) -> number& { return input.values.begin()[y * 300 + x]; };
  for (long i = 0; i < 120 * 40; ++i) at(170 + i % 120, 20 + i / 120) = 0;
  for (long i = 0; i < 60 * 30; ++i) at(i % 60, 200 + i / 60) *= 0x1p-20L;
  at(31, 7) = NAN;
  at(160, 124) = INFINITY;
  at(299, 249) = -at(160, 124);
  at(100, 80) = 300;
  expect_within_bound(by_transform(sk::correlate(weights.weights, weights.size()), input, GENERATE(256, 128)), input,
                      weights.model, 7);
}

TEST_CASE("an FFT is right at any scale") {
  const random_table<float> weights(9, 9, 0.25);
  const int points = GENERATE(256, 128);
  for (const int exponent : {-100, -30, 30, 100}) {
    const number scale = std::ldexp(number{1}, exponent);
    const image input = reference::random_image(30, 20, 1, -scale, scale, scale / 1024, 1);
    expect_within_bound(by_transform(sk::correlate(weights.weights, weights.size()), input, points), input,
                        weights.model, 1);
  }
}

TEST_CASE("by FFT, a sum of integers is an integer, and a sum of 0 stores false") {
  require_gpu();
  image edge = flat(64, 9, 3);
  for (std::size_t i = 0; i < edge.values.size(); ++i) edge.values[i] += i % 64 > 20 ? 1 : 0;
  const reference::table slope{9, 1, 4, 0, {1, 1, 1, 1, 0, -1, -1, -1, -1}};
  const auto stage = sk::by_fft(sk::correlate(std::vector<int>(slope.values.begin(), slope.values.end()), {9, 1}));
  const numbers exact = reference::apply(reference::correlate(slope), edge, every_border()[1]).values;
  CHECK(by_transform<u8>(stage.stage, edge, GENERATE(256, 128)).values == exact);

  const buffer<u8> src(edge), flags(64, 9);
  sk::apply(stage, src.view(), sk::view(reinterpret_cast<bool*>(flags.view().data()), {64, 9}, flags.view().pitch()),
            sk::border::replicate, device());
  const numbers found = flags.result().values;
  CHECK(std::count(found.begin(), found.end(), 0) == std::count(exact.begin(), exact.end(), 0));
}

TEST_CASE("a wide Gaussian takes the large transform") {
  const image input = reference::random_image(150, 40, 1, 0, 1, 0x1p-10, 1);
  const auto line = reference::gaussian(30, 120);
  expect_within_bound(by_transform(sk::gaussian(30), input, 1024), input, reference::outer_product(line, line), 397);
}

TEST_CASE("a user's fold that declares its weights takes an FFT") {
  reference::table weights{9, 5, 4, 2, {}};
  for (int i = 0; i < 45; ++i) weights.values.push_back(ramp::weight({i % 9 - 4, i / 9 - 2, i}));
  const image input = reference::random_image(60, 30, 1, -9, 9, 0.125, 1);
  const int points = GENERATE(256, 128);
  expect_within_bound(by_transform(ramp{}, input, points), input, weights, 1);

  const buffer<float> src(input), dst(input.width, input.height);
  sk::apply(sk::by_fft(ramp{}) | sk::map(halved{}), src.view(), dst.view(), sk::border::replicate, device_for(points));
  for (number& each : weights.values) each /= 2;
  expect_within_bound(dst.result(), input, weights, 1);
}

TEST_CASE("an FFT's scratch does not grow with the image, and a plan says when one would pay") {
  sk::detail::executor<emulated_device> where;
  where.device.size_factor = 1;
  const auto plan_of = [&](const auto& stage, sk::index_t side) {
    return sk::plan(stage, buffer_at<float, 2>(1, {side, side}), buffer_at<float, 2>(2, {side, side}),
                    sk::border::reflect, where);
  };
  const auto wide = sk::correlate(std::vector(127 * 127, 1.0F), {127, 127});
  CHECK(plan_of(sk::by_fft(wide), 20000).scratch_bytes < 26 << 20);
  CHECK(plan_of(sk::by_fft(wide), 8).launches.back().engine != std::string("fft"));
  CHECK(std::string(plan_of(wide, 4000).launches.back().reason).find("sk::by_fft") != std::string::npos);
}
