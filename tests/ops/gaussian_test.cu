#include "support/sweep.cuh"

using namespace test;
namespace border = sk::border;

namespace {

using rgba64 = sk::pixel<double, 4>;

reference::stencil blur(number sigma_x, int radius_x, number sigma_y, int radius_y) {
  return reference::correlate(
      reference::outer_product(reference::gaussian(sigma_x, radius_x), reference::gaussian(sigma_y, radius_y)));
}

}  // namespace

TEST_CASE("gaussian<5> on bytes") { sweep<u8, float>(sk::gaussian<5>(1.1), blur(1.1, 2, 1.1, 2), {0, 255}, 1e-4); }

TEST_CASE("gaussian<3> on RGBA bytes, with a sigma for each axis") {
  sweep<uchar4, uchar4, places::usual>(sk::gaussian<3>({0.7, 2}), blur(0.7, 1, 2, 1), {0, 255}, 1);
}

TEST_CASE("gaussian<9> on RGBA doubles, which is too large for registers") {
  unsigned turn = 0;
  for (const reference::border& sides : every_border()) {
    const image input = reference::random_image(41, 23, 4, 0, 1, 0x1p-40L, turn);
    compare<rgba64, rgba64, places::usual>(sk::gaussian<9>(1.5), {blur(1.5, 4, 1.5, 4)}, input, sides,
                                           every_layout[turn++ % 7], 1e-14);
  }
}

TEST_CASE("gaussian has the weights and the default radius of scipy.ndimage") {
  // gaussian_filter1d of a spike, with sigma 0.9 and so a radius of 4.
  const numbers expected{0, 2.27687568e-05, 1.71364324e-03, 3.75262770e-02, 2.39102722e-01, 4.43269178e-01};
  image spike = flat(11, 1, 0), answer = row_of(expected);
  spike.values[5] = 1;
  answer.values.insert(answer.values.end(), expected.rbegin() + 1, expected.rend());
  answer.width = 11;
  expect<u8, float>(sk::gaussian({0.9, 0}), spike, border::constant(0), answer, {}, 1e-7);
}

TEST_CASE("sigma 0 leaves that axis alone") {
  const image input = reference::random_image(20, 9, 1, 0, 255, 1, 6);
  expect<u8, float>(sk::gaussian(0), input, border::valid, input);
  expect<u8, float>(sk::gaussian(0, 4), input, border::valid, input);
  expect<u8, float>(sk::gaussian<5>(0), input, border::constant(9), input);
  compare<u8, float>(sk::gaussian({0, 1.3}, 3), {blur(1, 0, 1.3, 3)}, input, every_border()[0], {}, 1e-4);
}

TEST_CASE("gaussian agrees bit for bit everywhere, and with its window") {
  const image input = reference::random_image(150, 40, 1, 0, 255, 1, 7);
  image first;
  const auto same = [&](const image& found) {
    if (first.values.empty()) first = found;
    CHECK(reference::first_difference(found, first) == "");
  };
  apply_everywhere<u8, float>(sk::gaussian<5>(1.1), input, 150, 40, border::reflect, {}, same);
  for (const layouts where : {every_layout[0], every_layout[2]})
    apply_everywhere<u8, float>(sk::gaussian(1.1, 2), input, 150, 40, border::reflect, where, same);
}

TEST_CASE("there is no cap on taps") {
  // The emulator has no time for 2001 taps along both axes at once.
  const long size = on_gpu ? 64 : 2;
  const double other = on_gpu ? 250 : 2;
  for (const auto& blur : {sk::gaussian({250, other}), sk::gaussian({other, 250})})
    expect<u8, float, places::usual>(blur, flat(size, size, 100), border::replicate, flat(size, size, 100), {}, 0.03);
}

TEST_CASE("shared memory is sized for doubles") {
  const image ones{9, 5, 4, flat(36, 5, 1).values};
  for (const int radius : {20, 30, 120})
    expect<rgba64, rgba64, places::usual>(sk::gaussian(radius / 4.0), ones, border::reflect, ones, {}, 1e-12);
}

TEST_CASE("a flat 16-bit image stays exactly flat") {
  // Nearly equal weights are the worst case, since every step then rounds the same way.
  for (const auto& [sigma, radius] : {std::pair{1.0, 4}, {1e9, 59}, {1e9, 60}, {1e9, 3000}, {700.0, 2800}}) {
    INFO("radius " << radius);
    image levels = reference::random_image(1, on_gpu ? 4000 : 8, 1, 60000, 65535, 1, 8);
    // With no blur down it, each row of a column is a flat image of its own.
    expect<u16, u16, places::usual>(sk::gaussian({sigma, 0}, radius), levels, border::replicate, levels);
    if (radius < 100)
      expect<u16, u16, places::usual>(sk::gaussian(sigma, radius), flat(3, 3, 65535 - radius), border::wrap,
                                      flat(3, 3, 65535 - radius));
  }
}
