// The derivatives beyond the 3x3 Sobel, against their tables written out.
#include "support/sweep.cuh"

using namespace test;

namespace {

reference::table line_of(const numbers& values) {
  const auto size = static_cast<int>(values.size());
  return {size, 1, size / 2, 0, values};
}

reference::stencil product(const numbers& row, const numbers& column) {
  return reference::correlate(reference::outer_product(line_of(row), line_of(column)));
}

reference::stencil l1_of(const numbers& differ, const numbers& smooth) {
  reference::stencil both = product(differ, smooth);
  both.output = [gx = both.output, gy = product(smooth, differ).output](const reference::neighbourhood& in) {
    return std::fabs(gx(in)) + std::fabs(gy(in));
  };
  return both;
}

}  // namespace

TEST_CASE("sobel<5> on bytes") {
  sweep<u8, u16, places::usual>(sk::sobel<5>{}, l1_of({-1, -2, 0, 2, 1}, {1, 4, 6, 4, 1}));
}

TEST_CASE("sobel_y<7> is exact on the whole range of uint32") {
  const reference::stencil model = product({1, 6, 15, 20, 15, 6, 1}, {-1, -4, -5, 0, 5, 4, 1});
  compare<unsigned, std::int64_t, places::usual>(
      sk::sobel_y<7>{}, {model}, reference::random_image(40, 20, 1, 0, 0x1p32L - 1, 1, 1), every_border()[3]);
}

TEST_CASE("scharr on doubles") { sweep<double, double, places::usual>(sk::scharr{}, l1_of({-1, 0, 1}, {3, 10, 3})); }

TEST_CASE("laplacian on bytes, in lanes") {
  sweep<u8, u8, places::usual>(sk::laplacian{}, reference::correlate({3, 3, 1, 1, {0, 1, 0, 1, -4, 1, 0, 1, 0}}));
}

TEST_CASE("gradient gives dx and dy, of the steepest channel") {
  reference::stencil model = product({-1, 0, 1}, {1, 2, 1});
  model.channels = 2;
  model.output = [gx = model.output, gy = product({1, 2, 1}, {-1, 0, 1}).output](const reference::neighbourhood& in) {
    number longest = -1, answer = 0;
    for (reference::neighbourhood one{in.source, in.sides, in.x, in.y, 0}; one.channel < in.source.channels;
         ++one.channel) {
      const number x = gx(one), y = gy(one);
      if (x * x + y * y > longest) answer = in.channel == 0 ? x : y;
      longest = std::max(longest, x * x + y * y);
    }
    return answer;
  };
  sweep<u8, short2, places::usual>(sk::gradient{}, model);
  compare<ushort3, int2, places::usual>(sk::gradient{}, {model}, reference::random_image(40, 9, 3, 0, 65535, 1, 2),
                                        every_border()[2]);
}
