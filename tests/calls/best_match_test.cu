#include "support/matching.cuh"

using namespace test;
namespace score = sk::score;

namespace {

template <class In, class T, class Score, class Where>
numbers best_of(const Score& scoring, const match_case& asked, const Where& where) {
  const match_buffers<In, T> buffers{asked};
  const result_buffer<T> best;
  const sk::borders sides = borders_from(asked.sides);
  if (asked.full)
    sk::best_match(scoring, buffers.input.view(), buffers.pattern(), best.pointer(), sk::border::full(sides), where);
  else sk::best_match(scoring, buffers.input.view(), buffers.pattern(), best.pointer(), sides, where);
  return best.read();
}

template <class In, class T, sk::strategy_kind Tall, class Score>
void expect_best(const Score& scoring, const match_case& asked, const numbers& answer) {
  for_each_match_target<Tall>([&](const auto& where) { CHECK(best_of<In, T>(scoring, asked, where) == answer); });
}

// It cancels, so in floats every place near the pattern would score alike.
struct cosine_distance {
  using needs = sk::sums<sk::sum::products, sk::sum::squares>;
  template <class Sums>
  __host__ __device__ auto operator()(const Sums& of) const {
    return 1 - score::correlation_normalized_t{}(of);
  }
};

}  // namespace

TEST_CASE("the best ssd is the first of the least, among many ties") {
  require_gpu();
  for_each_match_case<u8>(
      [](const match_case& asked) {
        const numbers answer = first_least(reference_scores<float>(reference::ssd, asked));
        expect_best<u8, float, by_tensor>(score::ssd, asked, answer);
        CHECK(best_of<u8, float>(score::ssd, asked, device().with(sk::grid{3, 128})) == answer);
      },
      {0, 1});
  expect_best<u8, float, by_tensor>(score::ssd, {flat(4, 4, 9), flat(2, 2, 9)}, {0, 0, 0});

  // The first in row order lies in a later tile than its equal.
  image two_spots = flat(200, 3, 0);
  two_spots.values[200 + 150] = two_spots.values[400 + 3] = 9;
  expect_best<u8, float, by_tensor>(score::ssd, {two_spots, flat(1, 1, 9)}, {150, 1, 0});
}

TEST_CASE("the best ssd is found before it is rounded") {
  for (const long height : {20, 1200}) {  // in one block, and shared among several
    match_case asked{flat(61, height, 0), flat(60, height, 255)};
    asked.input.values[0] = 254;
    asked.input.values[60] = 255;
    const number least = 65025.0L * static_cast<number>(60 * height - 1);
    REQUIRE(static_cast<float>(least) == static_cast<float>(least + 1));
    expect_best<u8, float, by_tensor>(score::ssd, asked, {1, 0, static_cast<float>(least)});
  }
}

TEST_CASE("the greatest correlation wins, among scores that no float tells apart") {
  // One sample of the pattern is a little darker. All but the true place have it at another of their taps.
  match_case asked{flat(70, 42, 255), flat(40, 40, 255)};
  asked.pattern.values[40 * 20 + 20] = asked.input.values[70 * 22 + 45] = 254;
  const image scores = reference_scores<float>(reference::correlation_normalized, asked);
  REQUIRE(scores.values == flat(31, 3, 1).values);
  expect_best<u8, float, by_tensor>(score::correlation_normalized, asked, {25, 2, 1});
}

TEST_CASE("a user's score is compared in doubles") {
  require_gpu();
  for (unsigned seed = 0; seed < 20; ++seed) {
    const match_case asked{reference::random_image(72, 72, 1, 254, 255, 1, seed), flat(64, 64, 255)};
    image distances = reference::match(reference::correlation_normalized, asked.input, asked.pattern, {}, asked.sides);
    for (number& value : distances.values) value = 1 - value;
    const numbers found = best_of<u8, double>(cosine_distance{}, asked, device().with(sk::strategy::tile));
    CHECK(std::fabs(found[2] - first_least(distances)[2]) < 1e-14L);
  }
}

TEST_CASE("NaN never wins, and nothing else gives no place") {
  expect_best<float, double, by_tile>(score::ssd, {row_of({not_a_number, 1, 2, 3}), row_of({2, 3})}, {2, 0, 0});
  const number infinity = std::numeric_limits<number>::infinity();
  expect_best<float, double, by_tile>(score::ssd, {row_of({not_a_number, infinity, infinity}), row_of({2})},
                                      {1, 0, infinity});
  for_each_match_target<by_tile>([](const auto& where) {
    const numbers found = best_of<float, double>(score::ssd, {flat(140, 20, not_a_number), flat(2, 2, 1)}, where);
    CHECK((found[0] == -1 && found[1] == -1 && std::isnan(found[2])));
  });
}

TEST_CASE("a window that holds an infinity has no coefficient, and so cannot win") {
  const match_case asked{row_of({1, INFINITY, 0, 2, 1}), row_of({-5, 1})};
  expect_best<float, double, by_tile>(score::correlation_coefficient, asked, {2, 0, 6});
}

#if STENCILKIT_TEST_ON_GPU
TEST_CASE("the best place in very tall, very wide and very large images", "[huge]") {
  require_gpu();
  const buffer<u8> pattern(flat(1, 1, 9));
  for (const auto& [width, height] : {std::pair{3L, 2'097'121L}, {(1L << 32) + 5, 1L}, {70'000L, 62'000L}}) {
    u8* pixels = nullptr;
    sk::check(cudaMalloc(&pixels, width * height));
    const std::unique_ptr<u8, decltype(&cudaFree)> owner(pixels, cudaFree);
    sk::check(cudaMemset(pixels, 0, width * height));
    sk::check(cudaMemset(pixels + width * height - 2, 8, 2));
    const result_buffer<float> best;
    sk::best_match(score::ssd, sk::view(pixels, {width, height}), pattern.view(), best.pointer(), 0);
    CHECK(best.read() == numbers{static_cast<number>(width - 2), static_cast<number>(height - 1), 1});
  }
}
#endif
