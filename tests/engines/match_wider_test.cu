// Maps of scores on 16-bit integers and on floats.
#include "support/matching.cuh"

using namespace test;
namespace score = sk::score;

namespace {

// Values whose sums round.
image rough_floats(long width, long height, number offset = 0) {
  return stored_as<float>(reference::random_image(width, height, 1, offset, offset + 1, 0x1p-30L, 1));
}

struct own_square {
  template <class Sample>
  __host__ __device__ auto operator()(Sample image, Sample pattern) const {
    return (image - pattern) * (image - pattern);
  }
};

}  // namespace

TEST_CASE("ssd on uint16 is exact") {
  sweep_match<ushort2, std::uint64_t, by_tile>(score::ssd, reference::ssd);
  const auto all = [](number value) { return image{200, 170, 2, numbers(68000, value)}; };
  expect_scores<ushort2, std::uint64_t, by_tile>(score::ssd, {all(0), all(65535)},
                                                 flat(1, 1, 68000.0L * 65535 * 65535));
}

TEST_CASE("scores on int16 take both signs") {
  sweep_match<std::int16_t, double, by_tile>(score::correlation_coefficient_normalized,
                                             reference::coefficient_normalized, 1e-9L);
  expect_scores<std::int16_t, std::int64_t, by_tile>(score::ssd, {row_of({-32768, 32767, 5}), row_of({32767, -32768})},
                                                     row_of({2 * 65535.0L * 65535, 32773.0L * 32773}));
}

TEST_CASE("scores on doubles keep their digits at any scale") {
  sweep_match<double, double, by_tile>(score::ssd_normalized, reference::ssd_normalized, 1e-12L);
  for (const number scale : {1.0L, 0x1p400L, 0x1p-400L})
    expect_scores<double, double, by_tile>(score::ssd_normalized,
                                           {row_of({3 * scale, 4 * scale, 3 * scale}), row_of({3 * scale, 4 * scale})},
                                           row_of({0, 0.08L}), 1e-12L);
}

TEST_CASE("a user's distance has room to square a difference of uint16") {
  require_gpu();
  const match_case asked{row_of({60000, 1}), row_of({0})};
  const match_buffers<u16, std::int64_t> buffers{asked};
  CHECK(buffers.scores(own_square{}, buffers.input.view(), asked.input, device().with(sk::strategy::tile)).values ==
        numbers{3'600'000'000, 1});
}

TEST_CASE("the coefficient on uint16, whose terms pass 64 bits before they cancel") {
  sweep_match<u16, double, by_tile>(score::correlation_coefficient, reference::coefficient, 1e-9L);
  image bright = flat(512, 256, 65535);
  bright.values[7] = 65534;
  expect_scores<u16, double, by_tile>(score::correlation_coefficient, {bright, bright}, flat(1, 1, 1 - 0x1p-17L));
  std::fill_n(bright.values.begin(), 65536, 0);
  expect_scores<u16, double, by_tile>(score::correlation_coefficient, {bright, bright},
                                      flat(1, 1, 32768.0L * 65535 * 65535));
}

TEST_CASE("ssd on floats does not cancel, and is 0 at a perfect match") {
  expect_scores<float, float, by_tile>(score::ssd, {row_of({4096, 4097, 4099, 4098}), row_of({4097, 4099})},
                                       row_of({5, 0, 5}));

  const image input = rough_floats(60, 45, 1000);
  const match_case asked{input, reference::crop(input, 13, 2, 41, 40)};
  const match_buffers<float, float> buffers{asked};
  const image answer = reference_scores<float>(reference::ssd, asked);
  const auto check_on = [&](const auto& where) {
    const image found = buffers.scores(score::ssd, buffers.input.view(), answer, where);
    CHECK(first_least(found) == numbers{13, 2, 0});
    CHECK(first_mismatch(found, answer, 41 * 40 * 0x1p-24L) == "");
  };
  for_each_match_target<by_tile>(check_on);
  check_on(device().with(sk::strategy::grid_stride));
}

TEST_CASE("a large pattern of floats keeps its digits on the CPU") {
  const std::vector<float> input(256L * 256, 0.9F), pattern(input.size(), 0.2F);
  double found = 0;
  sk::match(score::sad, sk::view<const float, 2>(input.data(), {256, 256}),
            sk::view<const float, 2>(pattern.data(), {256, 256}), sk::view<double, 2>(&found, {1, 1}), sk::host);
  CHECK(std::abs(found / (double{0.9F - 0.2F} * 256 * 256) - 1) < 2e-5);
}

TEST_CASE("ssd_normalized on floats, where a NaN or a huge value spoils only its own windows") {
  sweep_match<float, float, by_tile>(score::ssd_normalized, reference::ssd_normalized, 0x1p-20L);
  for (const number spike : {not_a_number, number{1e15F}})
    for (const long side : {1, 2, 3, 6}) {
      match_case asked{flat(30, 25, 1), flat(side, side, 4)};
      asked.input.values[12 * 30 + 14] = spike;
      const match_buffers<float, float> buffers{asked};
      for_each_match_target<by_tile>([&](const auto& where) {
        const numbers found =
            buffers.scores(score::ssd_normalized, buffers.input.view(), flat(31 - side, 26 - side, 0), where).values;
        CHECK(std::count(found.begin(), found.end(), 2.25) == static_cast<long>(found.size()) - side * side);
      });
    }
}

TEST_CASE("a mask on three channels of floats hides even NaN") {
  sweep_match<float3, float, by_tile, true>(score::correlation_normalized, reference::correlation_normalized, 0x1p-20L);
  const image holed{2, 1, 3, {not_a_number, not_a_number, not_a_number, 1, 2, 2}};
  expect_scores<float3, float, by_tile, true>(score::correlation_normalized, {holed, holed, row_of({0, 1})},
                                              flat(1, 1, 1));
}

TEST_CASE("the normalised coefficient on floats survives a large mean, and is 0 on flat patches") {
  const image input = rough_floats(30, 20, 1000);
  const match_case asked{input, reference::crop(input, 3, 2, 11, 9)};
  const auto expect_on = [](const match_case& one, const image& answer, number tolerance) {
    expect_scores<float, float, by_tile>(score::correlation_coefficient_normalized, one, answer, tolerance);
  };
  expect_on(asked, reference_scores<float>(reference::coefficient_normalized, asked), 1e-6L);
  for (const number level : {0.0F, 0.1F, 1e-20F, 3333.333F})
    expect_on({flat(13, 9, level), asked.pattern}, flat(3, 1, 0), 0);
}

TEST_CASE("the normalised coefficient sees little variance on a large mean") {
  const long side = on_gpu ? 260 : 70;
  for (const number step : {0x1p-4L, 0x1p-7L}) {  // the second is a float's last place there
    const image input = reference::random_image(side, side, 1, 101325, 101325 + 15 * step, step, 1);
    for (const long size : {side - 4, 64L}) {
      const match_case asked{reference::crop(input, 0, 0, size + 4, size + 4),
                             reference::crop(input, 3, 2, size, size)};
      const image answer = reference_scores<float>(reference::coefficient_normalized, asked);
      REQUIRE(answer.values[2 * 5 + 3] == 1);
      expect_scores<float, float, by_tile>(score::correlation_coefficient_normalized, asked, answer, 1e-6L);
    }
  }
}

TEST_CASE("the best place among floats does not depend on their mean or their scale") {
  require_gpu();
  const auto expect_found = [](const auto& by, number offset, number scale) {
    INFO("round " << offset << ", times " << scale);
    image input = reference::random_image(24, 24, 1, offset, offset + 15, 1, 2);
    for (number& value : input.values) value *= scale;
    const buffer<float> pixels(input);
    const result_buffer<double> best;
    sk::best_match(by, pixels.view(), pixels.view().crop({3, 2, 8, 8}), best.pointer(),
                   device().with(sk::strategy::tile));
    const numbers found = best.read();
    CHECK(numbers{found[0], found[1]} == numbers{3, 2});
  };
  expect_found(score::correlation_normalized, 10000, 1);
  for (const number scale : {1e-23L, 1e-40L, 1e19L, 2e37L}) {
    expect_found(score::correlation_normalized, -7, scale);
    expect_found(score::correlation, -7, scale);
    expect_found(score::ssd, -7, scale);
    expect_found(score::sad, -7, scale);
  }
}

TEST_CASE("float scores are right on gaps and at the ends of the range") {
  for (const harshness kind : {harshness::gaps, harshness::range_ends})
    for (const number scale : {1.0L, 0x1p-90L, 0x1p90L}) {
      image input = reference::random_image(60, 40, 1, 1, 16, 0.25, 3);
      for (number& value : input.values) value *= scale;
      const match_case asked{made_harsh<float>(input, kind, 3), reference::crop(input, 9, 9, 3, 4)};
      expect_scores<float, float, by_tile>(score::correlation_coefficient_normalized, asked,
                                           reference_scores<float>(reference::coefficient_normalized, asked), 1e-6L);
      image answer = reference::match(reference::ssd_normalized, asked.input, asked.pattern, {}, asked.sides);
      for (number& value : answer.values)
        if (std::isfinite(value)) value = std::min<number>(value, std::numeric_limits<float>::max());
      expect_scores<float, float, by_tile>(score::ssd_normalized, asked, answer, 0x1p-20L);
    }
}
