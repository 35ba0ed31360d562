// Large patterns of floats by FFT.
#include "support/matching.cuh"

using namespace test;
namespace score = sk::score;

namespace {

// It has a large mean, a flat patch, a NaN and an infinity. The pattern is a crop of it from (70, 5).
match_case harsh_case(number mean) {
  image input = reference::random_image(230, 72, 1, mean - 1, mean + 1, 0x1p-10, 1);
  for (long i = 0; i < 67 * 66; ++i) input.values.begin()[i / 67 * 230 + 140 + i % 67] = 0;
  input.values[230 * 2 + 3] = not_a_number;
  input.values[230 * 70 + 228] = INFINITY;
  return {input, reference::crop(input, 70, 5, 65, 64)};
}

template <class Score>
image by_transform(const Score& scoring, const match_case& asked, const image& shape) {
  require_gpu();
  const match_buffers<float, double> buffers{asked};
  const buffer<double> map(shape.width, shape.height);
  CHECK(
      sk::plan_match(scoring, buffers.input.view(), buffers.pattern(), map.view(), borders_from(asked.sides), device())
          .launches.back()
          .engine == std::string("fft_match"));
  sk::match(scoring, buffers.input.view(), buffers.pattern(), map.view(), borders_from(asked.sides), device());
  return map.result();
}

}  // namespace

TEST_CASE("by FFT a perfect ssd is 0, and a NaN spoils only its windows") {
  const match_case asked = harsh_case(3);
  const image answer = reference_scores<double>(reference::ssd, asked), found = by_transform(score::ssd, asked, answer);
  CHECK(first_mismatch(found, answer, 1e-5) == "");
  CHECK(found.values[5 * 166 + 70] == 0);
}

TEST_CASE("by FFT a coefficient keeps its digits on a large mean, and is 0 on a flat patch") {
  const match_case asked = harsh_case(1000);
  const image answer = reference_scores<double>(reference::coefficient_normalized, asked);
  const image found = by_transform(score::correlation_coefficient_normalized, asked, answer);
  CHECK(first_mismatch(found, answer, 1e-4) == "");
  CHECK(found.values[141] == 0);
}

TEST_CASE("by FFT the best correlation is found in a later tile, through a border") {
  require_gpu();
  const image input = reference::random_image(1100, 7, 1, -1, 1, 0x1p-10, 2);
  const match_case asked{input, reference::crop(input, 400, 1, 700, 6), {}, every_border()[2]};
  const match_buffers<float, double> buffers{asked};
  const result_buffer<double> best;
  sk::best_match(score::correlation_normalized, buffers.input.view(), buffers.pattern(), best.pointer(),
                 sk::border::reflect, device());
  CHECK(reference::first_difference(row_of(best.read()), row_of({750, 4, 1}), 1e-12) == "");
}
