#include "support/sweep.cuh"

using namespace test;

namespace {

reference::stencil median_of(int size) {
  return reference::gather(reference::ones(size, size, size / 2, size / 2), [](numbers& values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
  });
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

TEST_CASE("the 5x5 network is right for every count of ones in each column") {
  for (unsigned code = 0; code < 6 * 6 * 6 * 6 * 6; ++code) {
    columns_of_bits window{{}, code % 5};
    int total = 0;
    for (unsigned x = 0, rest = code; x < 5; ++x, rest /= 6) total += window.ones[x] = static_cast<int>(rest % 6);
    REQUIRE(sk::median<5>{}(window) == (total >= 13 ? 1 : 0));
  }
}
