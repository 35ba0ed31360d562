#include <numeric>
#include <random>

#include "support/sweep.cuh"

using namespace test;

namespace {

reference::stencil median_of(int size) {
  return reference::gather(reference::ones(size, size, size / 2, size / 2), reference::median);
}

// Zeros and ones, with ones[x] of them in column x.
struct columns_of_bits {
  static constexpr bool whole_pixel = false;
  int ones[5];
  unsigned order;

  __host__ __device__ int operator()(int dx, int dy) const {
    return (dy + 2 + static_cast<int>(order)) % 5 < ones[dx + 2] ? 1 : 0;
  }
};

}  // namespace

TEST_CASE("median<3> on bytes") { sweep<u8, u8>(sk::median<3>{}, median_of(3)); }
TEST_CASE("median<5> on bytes") {
  unsigned turn = 0;
  for (const reference::border& sides : every_border()) {
    const image input = reference::random_image(75, 23, 1, 0, 255, 1, turn);
    compare<u8, u8, places::usual>(sk::median<5>{}, {median_of(5)}, input, sides, every_layout[turn++ % 7]);
  }
}
TEST_CASE("median<3> on three channels of floats") {
  sweep<float3, float3, places::usual>(sk::median<3>{}, median_of(3));
}

TEST_CASE("a median passes bytes to the next stage") {
  require_gpu();
  const auto chain = sk::median<3>{} | sk::sobel_x{};
  const std::vector model{median_of(3), reference::correlate({3, 3, 1, 1, {-1, 0, 1, -2, 0, 2, -1, 0, 1}})};
  unsigned turn = 0;
  for (const reference::border& sides : every_border()) {
    const image input = reference::random_image(75, 23, 1, 0, 255, 1, turn);
    compare<u8, short, places::usual>(chain, model, input, sides, every_layout[turn++ % 7]);
  }

  const buffer<u8> src(128, 40);
  const buffer<short> dst(128, 40);
  CHECK(sk::plan(chain, src.view(), dst.view(), sk::border::reflect, device()).scratch_bytes == 128 * 40);
}

TEST_CASE("a median passes over NaN, wherever it lies") {
  std::mt19937 random(1);
  const auto median_of_shuffled = [&](auto functor, std::size_t nans) {
    constexpr int side = decltype(functor)::reach::width;
    std::vector<float> values(std::size_t{side} * side, NAN);
    std::iota(values.begin() + static_cast<long>(nans), values.end(), 0.F);
    std::shuffle(values.begin(), values.end(), random);
    return functor(sk::window_at<typename decltype(functor)::reach>(sk::view(values.data(), {side, side}),
                                                                    {side / 2, side / 2}, sk::border::wrap));
  };
  for (std::size_t turn = 0; turn < 1000; ++turn) {
    REQUIRE(median_of_shuffled(sk::median<3>{}, turn % 9) == static_cast<float>(static_cast<int>(9 - turn % 9) >> 1));
    REQUIRE(median_of_shuffled(sk::median<5>{}, turn % 25) ==
            static_cast<float>(static_cast<int>(25 - turn % 25) >> 1));
  }
  CHECK(std::isnan(median_of_shuffled(sk::median<3>{}, 9)));
}

TEST_CASE("the 5x5 network is right for every count of ones in each column") {
  for (unsigned code = 0; code < 6 * 6 * 6 * 6 * 6; ++code) {
    columns_of_bits window{{}, code % 5};
    int total = 0;
    for (unsigned x = 0, rest = code; x < 5; ++x, rest /= 6) total += window.ones[x] = static_cast<int>(rest % 6);
    REQUIRE(sk::median<5>{}(window) == (total >= 13 ? 1 : 0));
  }
}
