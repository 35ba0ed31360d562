// A bad parameter is named.
#include "support/places.cuh"

using namespace test;

namespace {

template <class Functor, class Border = sk::border_mode>
std::string refusal_on_8x6(const Functor& functor, const Border& border, long width = 8, long height = 6) {
  const buffer<u8> src(8, 6), dst(width, height);
  return refusal([&] { sk::plan(functor, src.view(), dst.view(), border, device()); });
}

}  // namespace

TEST_CASE("a bad sigma or radius") {
  const std::string must = ", but must be finite and not negative";
  CHECK(refusal([] { sk::gaussian(-1); }) == "sigma is -1" + must);
  CHECK(refusal([] { sk::gaussian({1, std::numeric_limits<double>::infinity()}, 2); }) == "sigma is inf" + must);
  CHECK(refusal([] { sk::gaussian<5>(std::numeric_limits<float>::quiet_NaN()); }) == "sigma is nan" + must);
  CHECK(refusal([] { sk::gaussian(1e30); }) == "sigma is 1e+30, but its radius of 4 sigma may be at most 536870911");
  CHECK(refusal([] { sk::gaussian(0, -2); }) == "the radius is -2, but must be from 0 to 536870911");
}

TEST_CASE("empty weights, and an anchor outside them") {
  const std::vector<float> none, six(6);
  CHECK(refusal([&] { sk::correlate(none, {0, 0}); }) == "the size of the weights is 0x0, but must be at least 1x1");
  CHECK(refusal([&] { sk::convolve(sk::view<float, 2>{}); }) ==
        "the size of the weights is 0x0, but must be at least 1x1");
  CHECK(refusal([&] { sk::separable(six, none); }) ==
        "the size of the column weights is 0x1, but must be at least 1x1");
  CHECK(refusal([&] { sk::correlate(six, {2, 2}); }) == "the size of the weights is 2x2, but 6 values were given");
  CHECK(refusal([&] { sk::correlate(none.data(), {2, 2}); }) == "the pointer to the weights is null");
  CHECK(refusal([&] { sk::correlate(six, {3, 2}, sk::anchor{1, 2}); }) ==
        "the anchor (1, 2) lies outside the weights of 3x2");
  CHECK(refusal([&] { sk::separable(six, six, sk::anchor{0, -1}); }) ==
        "the anchor (0, -1) lies outside the weights of 6x6");
  CHECK(refusal([] { sk::box({3, -1}); }) == "the size of the box is 3x-1, but must be at least 1x1");
  CHECK(refusal([] { sk::dilate(40000); }) ==
        "the size of the rectangle is 40000x40000, which is more than 1073741824 taps");
  CHECK(refusal([&] { sk::erode(six, {3, 2}); }) == "the mask is all zeros, so it selects no pixel");
}

TEST_CASE("a valid border with weights larger than the image") {
  const std::string message =
      "border::valid leaves no output: the window or weights of 9x3 do not fit in an image of 8x6";
  CHECK(refusal_on_8x6(sk::correlate(std::vector<float>(27), {9, 3}), sk::border::valid) == message);
  CHECK(refusal_on_8x6(sk::box({9, 3}), sk::border::valid, 1, 4) == message);
}

TEST_CASE("outputs of another size, with a stride or border::full") {
  CHECK(refusal_on_8x6(sk::pyramid_down{}, sk::border::wrap) == "dst is 8x6, but the stride on a 8x6 src gives 4x3");
  CHECK(refusal_on_8x6(sk::box(3), sk::border::full) == "dst is 8x6, but border::full on a 8x6 src gives 10x8");
  CHECK(refusal_on_8x6(sk::box(3), sk::border::full(sk::border::valid)) ==
        "border::full reads outside src, so no side of it may be valid or fixed");
}

TEST_CASE("a fold that reaches up, on a 1-D view") {
  const buffer<u8> src(8, 1), dst(8, 1);
  CHECK(refusal([&] { sk::plan(sk::box(3), src.row(), dst.row(), sk::border::wrap, device()); }) ==
        "the functor is 3x3, but a 1-D view has no rows above or below; give its size or sigma as {x, y}");
}

TEST_CASE("weights in dst, and scratch that does not serve") {
  const buffer<u8> src(flat(8, 6, 1)), dst(8, 6), memory(4096, 1);
  CHECK(refusal([&] {
          sk::plan(sk::correlate(dst.view().crop({1, 1, 2, 2})), src.view(), dst.view(), sk::border::wrap, device());
        }) == "the view of weights lies in dst, which would overwrite it");

  const auto with_scratch = [&](void* start, int bytes) {
    return refusal([&] {
      sk::apply(sk::erode({1, 2}), src.view(), dst.view(), sk::border::fixed,
                device().with(sk::strategy::grid_stride).scratch(start, bytes));
    });
  };
  u8* const spare = memory.row().data();
  CHECK(with_scratch(spare, 255) == "the scratch has 255 bytes, but the plan needs 256");
  CHECK(with_scratch(nullptr, 256) == "the scratch is 256, but its pointer is null");
  CHECK(with_scratch(spare + 4, 256) == "the scratch starts 4 bytes past a multiple of 16");
  CHECK(with_scratch(src.view().data(), 256) == "the scratch shares bytes with src");
  CHECK(dst.result().values == flat(8, 6, 0xCD).values);
  CHECK(with_scratch(spare, 256) == "nothing was refused");
  CHECK(dst.result().values == flat(8, 6, 1).values);
}
