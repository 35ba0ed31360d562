#include <cmath>

#include "support/sweep.cuh"

using namespace test;

namespace {

number l1(number gx, number gy) { return std::fabs(gx) + std::fabs(gy); }

}  // namespace

TEST_CASE("sobel on bytes") {
  sweep<u8, u8>(sk::sobel{}, reference::sobel(l1));
  // Gentle slopes, because noise of full range saturates nearly every output.
  sweep<u8, u8>(sk::sobel{}, reference::sobel(l1), {200, 255});
}

TEST_CASE("sobel on RGB bytes") { sweep<uchar3, uchar3>(sk::sobel{}, reference::sobel(l1), {0, 60}); }

TEST_CASE("sobel_x is positive rightward, and clamps its negative lanes") {
  sweep<u8, u8>(sk::sobel_x{}, reference::sobel([](number gx, number) { return gx; }));
  expect<u8>(sk::sobel_x{}, row_of({0, 10, 30, 5}), sk::border::replicate, row_of({40, 120, 0, 0}));
}

TEST_CASE("sobel_y is positive downward, and exact on the whole range of int32") {
  sweep<int, std::int64_t>(sk::sobel_y{}, reference::sobel([](number, number gy) { return gy; }));
  expect<int, std::int64_t>(sk::sobel_y{}, {1, 3, 1, {0, 10, 5}}, sk::border::replicate, {1, 3, 1, {40, 20, -20}});
}

TEST_CASE("sobel_l2 on halves") {
  sweep<__half, float>(sk::sobel_l2{},
                       reference::sobel([](number gx, number gy) { return std::sqrt(gx * gx + gy * gy); }),
                       values::of<__half>(), 2e-5);
}

TEST_CASE("a scaled sobel rounds once") {
  sweep<u16, u16>(sk::sobel{}.scaled(0.125), reference::sobel([](number gx, number gy) { return l1(gx, gy) / 8; }));
}
