// The k best places, and masks of weights.
#include <climits>

#include "support/matching.cuh"

using namespace test;
namespace score = sk::score;

namespace {

template <class In, class Score, class Where>
void expect_places(const Score& scoring, reference::score model, const match_case& asked, long k, long distance,
                   const Where& where) {
  const match_buffers<In, double> buffers{asked};
  const buffer<std::int64_t> words(3 * k, 1);
  sk::best_matches(scoring, buffers.input.view(), buffers.pattern(), k, distance,
                   reinterpret_cast<sk::match_result<double>*>(words.view().data()), borders_from(asked.sides), where);
  const numbers answer = reference::best_places(reference_scores<double>(model, asked), k, distance,
                                                sk::detail::greatest_is_best<Score> ? -1 : 1);
  CHECK(reference::first_difference(as_results(words.result()), row_of(answer)) == "");
}

template <class In, class Score>
numbers weighted_scores(const Score& scoring, const image& input, const image& pattern, const image& weights) {
  require_gpu();
  const buffer<In> src(input), pixels(pattern);
  const buffer<float> mask(weights);
  const buffer<double> map(input.width - pattern.width + 1, input.height - pattern.height + 1);
  sk::match(scoring, src.view(), sk::masked(pixels.view(), mask.view()), map.view(), device());
  return map.result().values;
}

bool are_near(const numbers& found, const numbers& expected, number tolerance) {
  return first_mismatch({1, 1, 1, found}, {1, 1, 1, expected}, tolerance).empty();
}

}  // namespace

TEST_CASE("the k best places keep their distance, among many ties") {
  require_gpu();
  unsigned turn = 0;
  for (const auto& [width, height, k, distance] : {std::array<long, 4>{1, 1, 3, 1},
                                                   {9, 5, 60, 1},
                                                   {300, 70, 12, 20},
                                                   {530, 40, 5, 270},
                                                   {20, 100, 9, 33},
                                                   {40, 40, 2, LONG_MAX}}) {
    const auto random = [&](long x, long y) { return reference::random_image(x, y, 1, 0, 3, 1, ++turn); };
    const match_case asked{random(width, height),
                           random(std::min(width, 3L), std::min(height, 2L)),
                           {},
                           every_border()[turn / 2 % 3 * 2 + 1]};
    INFO(width << "x" << height);
    expect_places<u8>(score::ssd, reference::ssd, asked, k, distance, device());
    if constexpr (!on_gpu) expect_places<u8>(score::ssd, reference::ssd, asked, k, distance, sk::host);
  }
}

TEST_CASE("the k greatest of floats pass over NaN") {
  require_gpu();
  const match_case asked{{9, 1, 1, {1, 5, not_a_number, 9, 2, -4, 7, 7, 0}}, row_of({1, 1})};
  expect_places<float>(score::correlation, reference::correlation, asked, 5, 2, device().with(sk::strategy::tile));
}

TEST_CASE("best_matches refuses a count or a distance below 1") {
  require_gpu();
  const buffer<u8> pixels(flat(4, 4, 1));
  const result_buffer<double> best;
  const auto with = [&](long k, long distance) {
    return refusal(
        [&] { sk::best_matches(score::ssd, pixels.view(), pixels.view(), k, distance, best.pointer(), device()); });
  };
  CHECK(with(0, 1) == "k is 0, but must be from 1 to 2147483647");
  CHECK(with(1, 0) == "the least distance is 0, but must be at least 1");
}

TEST_CASE("a mask of weights gives OpenCV's scores") {
  CHECK(are_near(weighted_scores<u8>(score::ssd, row_of({10, 0, 14, 10}), row_of({10, 10}), row_of({1, 0.1})),
                 {1, 100.16, 16}, 1e-7));
  const image input = row_of({3, 9, 4, 1, 8}), pattern = row_of({2, 7, 5}), weights = row_of({0.5, 2, 1});
  CHECK(are_near(weighted_scores<float>(score::correlation_normalized, input, pattern, weights),
                 {0.992223, 0.883187, 0.553675}, 1e-5));
  CHECK(are_near(weighted_scores<float>(score::correlation_coefficient_normalized, input, pattern, weights),
                 {0.936244, -0.159586, -0.750260}, 1e-5));
}

TEST_CASE("under weights a perfect ssd of doubles is 0") {
  CHECK(weighted_scores<double>(score::ssd, flat(2, 1, 0.1), flat(2, 1, 0.1), flat(2, 1, 0.3)) == numbers{0});
}

TEST_CASE("weights of 0 and 1 equal a plain mask, and a flat patch scores 0") {
  for_each_match_case<uchar2, true>([](match_case asked) {
    if (asked.pattern.values.size() > 400) return;
    asked.sides = valid_sides();
    asked.full = false;
    for (number& value : asked.mask.values) value = value != 0 ? 1 : 0;
    CHECK(are_near(weighted_scores<uchar2>(score::correlation_coefficient, asked.input, asked.pattern, asked.mask),
                   reference_scores<double>(reference::coefficient, asked).values, 1e-9));
  });
  CHECK(weighted_scores<float>(score::correlation_coefficient_normalized, flat(3, 1, 0.1), row_of({2, 7, 5}),
                               row_of({0.3, 0.7, 0.1})) == numbers{0});
}
