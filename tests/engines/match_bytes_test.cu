// Maps of scores on bytes.
#include "support/matching.cuh"

using namespace test;
namespace score = sk::score;

namespace {

// Not symmetric, of both signs, and with a parameter. It would trap on a sample that is no pixel of its test.
struct lopsided {
  int scale;
  __host__ __device__ int operator()(int image, int pattern) const { return scale / image - pattern; }
};

}  // namespace

TEST_CASE("ssd on bytes, under every strategy") {
  require_gpu();
  for_each_match_case<u8>([](const match_case& asked) {
    const image answer = reference_scores<std::int64_t>(reference::ssd, asked);
    expect_scores<u8, std::int64_t, by_tensor>(score::ssd, asked, answer);

    const match_buffers<u8, std::int64_t> buffers{asked};
    const auto check_on = [&](const char* place, const auto& source, const auto& where) {
      INFO("on " << place);
      CHECK(reference::first_difference(buffers.scores(score::ssd, source, answer, where), answer) == "");
    };
    check_on("grid_stride", buffers.input.view(), device().with(sk::strategy::grid_stride));
    check_on("tile", buffers.input.view(), device().with(sk::strategy::tile));
    check_on("a grid", buffers.input.view(), device().with(sk::grid{3, 37}));
    check_on("tensor cores on a grid", buffers.input.view(),
             device().with(sk::strategy::tensor).with(sk::grid{2, 128}));
#if STENCILKIT_TEST_ON_GPU
    const buffer<u8> aligned(asked.input);
    const auto array = array_holding(aligned.view());
    check_on("a pitched texture", sk::texture<u8>(aligned.view()), device().with(sk::strategy::texture));
    check_on("a CUDA array", sk::texture<u8>(array.get()), device().with(sk::strategy::texture));
#endif
  });
}

TEST_CASE("ssd on bytes does not overflow") {
  for (const auto& [side, sum] : {std::pair{17, 18'792'225.0L}, {182, 2'153'888'100.0L}, {258, 4'328'324'100.0L}})
    expect_scores<u8, std::int64_t, by_tensor>(score::ssd, {flat(side + 1, side, 0), flat(side, side, 255)},
                                               flat(2, 1, sum));
}

TEST_CASE("a block that has all of a large pattern empties its sums on the way") {
  require_gpu();
  // Enough tiles that none shares its taps. The image changes only from row to row, so a column gives the answer.
  const long width = on_gpu ? 128 * 200 + 300 : 128 * 2 + 300, height = 230;
  const image column = reference::random_image(1, height, 1, 250, 255, 1, 1);
  match_case asked{{width, height, 1, {}}, flat(300, height, 0)};
  for (const number value : column.values) asked.input.values.insert(asked.input.values.end(), width, value);
  const number sum = 300 * reference::match(reference::ssd, column, flat(1, height, 0), {}, valid_sides()).values[0];
  REQUIRE(sum > 0x1p32L);

  const match_buffers<u8, std::int64_t> buffers{asked};
  const image answer = flat(width - 299, 1, sum);
  const auto check_on = [&](auto strategy) {
    CHECK(reference::first_difference(buffers.scores(score::ssd, buffers.input.view(), answer, device().with(strategy)),
                                      answer) == "");
  };
  check_on(sk::strategy::tile);
  if (on_gpu) check_on(sk::strategy::tensor);  // too slow to emulate
}

TEST_CASE("ssd_normalized on two channels, and on flat patches") {
  sweep_match<uchar2, float, by_tensor>(score::ssd_normalized, reference::ssd_normalized, 0x1p-22L);
  const auto expect_one = [](number image, number pattern, number answer) {
    expect_scores<uchar2, float, by_tensor>(
        score::ssd_normalized, {{2, 1, 2, numbers(4, image)}, {2, 1, 2, numbers(4, pattern)}}, flat(1, 1, answer));
  };
  expect_one(1, 4, 2.25);
  expect_one(0, 4, std::numeric_limits<float>::max());
  expect_one(4, 0, std::numeric_limits<float>::max());
  expect_one(0, 0, 0);
}

TEST_CASE("the normalised coefficient takes each channel's mean away") {
  sweep_match<uchar3, double, by_tensor>(score::correlation_coefficient_normalized, reference::coefficient_normalized,
                                         1e-14L);
  const image one_colour{2, 1, 3, {9, 80, 200, 9, 80, 200}}, two_colours{2, 1, 3, {1, 2, 3, 4, 6, 8}};
  for (const match_case& asked : {match_case{one_colour, two_colours}, match_case{two_colours, one_colour}})
    expect_scores<uchar3, double, by_tensor>(score::correlation_coefficient_normalized, asked, flat(1, 1, 0));
}

TEST_CASE("sad on four channels") { sweep_match<uchar4, int, by_tile>(score::sad, reference::sad); }

TEST_CASE("the normalised coefficient under a mask") {
  sweep_match<uchar2, float, by_tile, true>(score::correlation_coefficient_normalized,
                                            reference::coefficient_normalized, 0x1p-23L);
}

TEST_CASE("a user's distance, which sees only real pixels") {
  require_gpu();
  const reference::score model = [](const reference::laid_pattern& laid) {
    number sum = 0;
    for (std::size_t i = 0; i < laid.found.size(); ++i) sum += std::floor(300 / laid.found[i]) - laid.expected[i];
    return sum;
  };
  for_each_match_case<u8>(
      [&](const match_case& asked) {
        expect_scores<u8, short, by_tile>(lopsided{300}, asked, reference_scores<short>(model, asked));
      },
      {1, 255});
}
