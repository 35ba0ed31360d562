#include "stress/trial.cuh"
#include "support/matching.cuh"

namespace test {
namespace {

namespace by = sk::strategy;

image any_pattern(trial& each, long widest, long tallest, int channels = 1) {
  const long width = each.dice.between(1, std::min(each.size[0], widest));
  return each.dice.values({width, each.dice.between(1, std::min(each.size[1], tallest)), 1}, channels, 0, 255).rows;
}

std::string of_bytes(trial& each) {
  const image input = each.source<u8>({80, 24, 1}, {true, false}, harshness::range_ends).rows;
  const image pattern = any_pattern(each, 20, 4);
  const buffer<u8> src(input, each.any_layout()), sought(pattern, each.any_layout());
  return each.mismatch<int>(
      reference::match(reference::ssd, input, pattern, {}, each.flat_sides()), [&](const auto& dst) {
        sk::match(sk::score::ssd, src.view(), sought.view(), dst, each.border(), each.where(by::tensor, by::tile));
      });
}

std::string under_mask(trial& each) {
  const image input = each.source<uchar3>({50, 10, 1}, {true, false}, harshness::range_ends).rows;
  const image pattern = any_pattern(each, 36, 3, 3);
  const image selected = each.dice.values({pattern.width, pattern.height, 1}, 1, 0, 2).rows;
  const buffer<uchar3> src(input, each.any_layout()), sought(pattern, each.any_layout());
  const buffer<u8> mask(selected, each.any_layout());
  return each.mismatch<int>(
      reference::match(reference::ssd, input, pattern, selected, each.flat_sides()), [&](const auto& dst) {
        sk::match(sk::score::ssd, src.view(), sk::masked(sought.view(), mask.view()), dst, each.border(), each.where());
      });
}

// A few patterns are large enough for an FFT. Those get few outputs, since the reference takes long over each.
std::string of_floats(trial& each) {
  const bool is_large = each.between(0, 15) == 0;
  image input = each.source<float>({60, 16, 1}, {true, false}).rows, pattern = any_pattern(each, 12, 4);
  if (is_large) {
    each.sides.fill({reference::mode::valid});
    const long width = each.dice.between(32, 300), height = 4096 / width + each.dice.between(1, 9);
    each.size = {width + each.dice.between(0, 12), height + each.dice.between(0, 4), 1};
    input = made_harsh<float>(each.dice.values(each.size, 1, 0, 100).rows, each.kind, 1);
    pattern = each.dice.values({width, height, 1}, 1, 0, 255).rows;
  }
  if (each.between(0, 9) == 0) pattern.values.back() = INFINITY;
  const image answer = reference::match(reference::coefficient, input, pattern, {}, each.flat_sides());
  const buffer<float> src(input, each.any_layout()), sought(pattern, each.any_layout());
  const auto taps = static_cast<number>(pattern.values.size());
  return each.mismatch<double>(
      answer,
      [&](const auto& dst) {
        sk::match(sk::score::correlation_coefficient, src.view(), sought.view(), dst, each.border(), each.where());
      },
      [&](const image& found) {
        return reference::first_difference(found, answer, taps * taps * 0x1p-24L * 100 * 255);
      });
}

std::string best_of_many(trial& each) {
  const image input = each.source<short>({300, 12, 1}, {false, false}).rows, pattern = any_pattern(each, 3, 2);
  const long k = each.dice.between(1, 12), distance = each.dice.between(1, 40);
  const numbers answer =
      reference::best_places(reference::match(reference::sad, input, pattern, {}, each.flat_sides()), k, distance, 1);
  const buffer<short> src(input, each.any_layout()), sought(pattern, each.any_layout());
  const buffer<std::int64_t> words(3 * k, 1);
  sk::best_matches(sk::score::sad, src.view(), sought.view(), k, distance,
                   reinterpret_cast<sk::match_result<double>*>(words.view().data()), each.border(), each.where());
  if (!words.guards_intact()) return "a guard byte was touched";
  return reference::first_difference(as_results(words.read()), row_of(answer));
}

}  // namespace

std::vector<job> match_jobs() {
  return {{"match on bytes", 2, of_bytes},
          {"match on colour under a mask", 1, under_mask},
          {"a coefficient of floats", 1, of_floats},
          {"the best matches of int16", 1, best_of_many}};
}

}  // namespace test
