// Plans and refusals, which need no GPU and never touch the memory that they are told about.
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/matching.cuh"

using namespace test;
using sk::strategy_kind;
namespace score = sk::score;

namespace {

template <class T = u8>
sk::view<T, 2> at(long slot, long width, long height) {
  return {reinterpret_cast<T*>(slot << 40), {width, height}};  // NOLINT(performance-no-int-to-ptr)
}

template <class Score>
sk::launch_plan plan_for(const Score& scoring, long side, long pattern_side) {
  const long places = side - pattern_side + 1;
  return sk::plan_match(scoring, at(1, side, side), at(2, pattern_side, pattern_side), at<float>(3, places, places),
                        wide_device());
}

struct energy_ratio {
  using needs = sk::sums<sk::sum::products, sk::sum::squares>;
  template <class Sums>
  __host__ __device__ float operator()(const Sums& of) const {
    return static_cast<float>(of.products) / static_cast<float>(of.image_squares + 1);
  }
};

template <class Pattern, class Where>
std::string refusal_of(const Pattern& pattern, sk::view<float, 2> scores, const sk::borders& border,
                       const Where& where) {
  return refusal([&] { sk::plan_match(score::ssd, at(1, 64, 48), pattern, scores, border, where); });
}
template <class Pattern>
std::string refusal_of(const Pattern& pattern, sk::view<float, 2> scores = at<float>(3, 57, 45),
                       const sk::borders& border = sk::border::valid) {
  return refusal_of(pattern, scores, border, wide_device());
}

}  // namespace

TEST_CASE("products of bytes go to tensor cores, in a user's score too") {
  CHECK(plan_for(score::ssd, 4096, 32).launches.at(0).strategy == strategy_kind::tensor);
  CHECK(plan_for(energy_ratio{}, 4096, 32).launches.at(0).strategy == strategy_kind::tensor);
  CHECK(plan_for(score::sad, 4096, 32).launches.at(0).strategy == strategy_kind::tile);
  CHECK(plan_for(score::ssd, 4096, 256).scratch_bytes == 0);
}

TEST_CASE("a small region, or a pattern as large as the image, still spreads over the device") {
  CHECK(plan_for(score::ssd, 256, 32).launches.size() == 1);
  for (const auto& [side, pattern_side] : {std::pair{256, 32}, {256, 200}, {1024, 900}, {4096, 4096}})
    CHECK(plan_for(score::ssd, side, pattern_side).launches.at(0).blocks >= 100);
}

TEST_CASE("a large pattern is shared among blocks even when its batch has plenty") {
  const std::vector<sk::match_item<u8, float>> items{{at(1, 1024, 1024), at(2, 1024, 1024), at<float>(3, 1, 1)},
                                                     {at(1, 4096, 4096), at(2, 1, 1), at<float>(4, 4096, 4096)}};
  CHECK(sk::plan_match(score::ssd, items, wide_device()).launches.at(0).blocks >= 4096 + 100);
}

TEST_CASE("a match fits a card with 64 KB of shared memory") {
  const sk::detail::executor<emulated_device> small_card{{64L * 1024}, {}};
  CHECK(sk::plan_match(score::ssd, at(1, 999, 999), at(2, 500, 500), at<float>(3, 500, 500), small_card)
            .launches.at(0)
            .shared_bytes <= 64L * 1024);
}

TEST_CASE("a batch takes one launch, and names a bad item") {
  std::vector<sk::match_item<u8, float>> items;
  items.reserve(10);
  for (long i = 0; i < 10; ++i) items.push_back({at(1, 256, 256), at(2, 32 + i, 32), at<float>(3 + i, 225 - i, 225)});
  CHECK(sk::plan_match(score::ssd, items, wide_device()).launches.size() == 1);

  const auto refused = [&] { return refusal([&] { sk::plan_match(score::ssd, items, wide_device()); }); };
  items[4].output = at<float>(3, 221, 225);
  CHECK_THAT(refused(), Catch::Matchers::Matches(
                            "the map of scores of item [04] and the map of scores of item [04] share elements"));
  items[4].output = at<float>(7, 5, 5);
  CHECK(refused() == "item 4: the map of scores is 5x5, but a 36x32 pattern on a 256x256 image gives 221x225");
}

TEST_CASE("a match's refusal gives both sizes") {
  const auto pattern = at(2, 8, 4);
  CHECK(refusal_of(pattern) == "nothing was refused");
  CHECK(refusal_of(at(2, 0, 4)) == "the pattern is 0x4 and the image is 64x48, but the pattern must not be empty");
  CHECK(refusal_of(at(2, 8, 49), at<float>(3, 64, 48), sk::border::wrap) ==
        "the pattern is 8x49 and the image is 64x48, but the pattern must fit in the image");
  CHECK(refusal_of(sk::masked(pattern, at(4, 4, 8))) == "the mask is 4x8, but the pattern is 8x4");
  CHECK(refusal_of(pattern, at<float>(3, 64, 48)) ==
        "the map of scores is 64x48, but a 8x4 pattern on a 64x48 image gives 57x45");
}

TEST_CASE("the other refusals of a match") {
  const auto pattern = at(2, 8, 4);
  const auto scores = at<float>(3, 57, 45);
  const auto valid = sk::border::valid;
  CHECK(refusal_of(at(0, 8, 4)) == "the pattern is 8x4, but its pointer is null");
  CHECK(refusal_of(pattern, at<float>(1, 57, 45)) == "the map of scores and the image share elements");
  CHECK(refusal_of(pattern, at<float>(2, 57, 45)) == "the map of scores and the pattern share elements");
  CHECK(refusal_of(pattern, scores, valid, device().scratch(pattern.data(), 64)) ==
        "the scratch and the pattern share elements");
  CHECK(refusal_of(pattern, scores, sk::border::fixed) == "border::fixed copies pixels, which are not scores");
  CHECK(refusal_of(pattern, scores, sk::border::constant(-1)) ==
        "the border's constant is -1, but src holds the integers from 0 to 255");
  CHECK(refusal_of(pattern, scores, valid, device().with(sk::strategy::texture)) ==
        "strategy::texture cannot serve: src is not an sk::texture");
  CHECK(refusal([&] {
          sk::plan_match(sk::score::sad, pattern, pattern, scores.crop({0, 0, 1, 1}),
                         device().with(sk::strategy::tensor));
        }) == "strategy::tensor cannot serve: it needs bytes, and a score of products or squared differences");
  CHECK(refusal([&] {
          sk::plan(sk::sobel{}, pattern, at(3, 8, 4), sk::border::wrap, device().with(sk::strategy::tensor));
        }) == "strategy::tensor cannot serve: it is for match alone");

  const auto best = [&](long slot, const auto& where) {
    auto* const result = reinterpret_cast<sk::match_result<float>*>(at(slot, 1, 1).data());
    return refusal([&] { sk::plan_match(score::ssd, at(1, 64, 48), pattern, result, where); });
  };
  CHECK(best(0, device()) == "the pointer to the result is null");
  CHECK(best(3, device().with(sk::grid{2, 64})) == "the grid has 64 threads in a block, but best_match needs 128");
}
