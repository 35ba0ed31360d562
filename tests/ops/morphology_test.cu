#include <array>

#include "support/sweep.cuh"

using namespace test;
namespace border = sk::border;

using reference::greatest;
using reference::least;

TEST_CASE("erode with a rectangle, on halves") {
  sweep<__half, __half, places::usual>(sk::erode({5, 2}), reference::gather(reference::ones(5, 2, 2, 1), least));
}

TEST_CASE("dilate with rectangles of each kind of pass, on two channels of int8") {
  const image input = reference::random_image(70, 37, 2, -128, 127, 1, 1);
  unsigned turn = 0;
  for (const auto& [width, height] : {std::pair{3, 3}, {18, 4}, {1, 300}})
    compare<char2, char2, places::usual>(
        sk::dilate({width, height}, sk::anchor{width / 2, height / 3}),
        {reference::gather(reference::ones(width, height, width / 2, height / 3), greatest)}, input,
        every_border()[turn++]);
}

TEST_CASE("erode and dilate with a mask, which neither flips") {
  const std::array<bool, 6> mask{true, false, false, true, false, true};
  const reference::table model{3, 2, 1, 1, {mask.begin(), mask.end()}};
  sweep<unsigned, unsigned, places::usual>(sk::erode(mask, {3, 2}), reference::gather(model, least));

  require_gpu();
  const buffer<u8> on_device({3, 2, 1, {1, 0, 0, 255, 0, 2}});
  compare<float, float, places::usual>(sk::dilate(on_device.view()), {reference::gather(model, greatest)},
                                       reference::random_image(40, 9, 1, -16, 16, 0.25, 2), every_border()[3]);
}

TEST_CASE("erode passes over NaN, unless there is nothing else") {
  const number nan = std::numeric_limits<number>::quiet_NaN();
  apply_everywhere<__half, __half, places::usual>(
      sk::erode({2, 1}), row_of({3, nan, nan, 5, 4}), 4, 1, border::valid, {}, [](const image& found) {
        CHECK(std::isnan(found.values[1]));
        CHECK(numbers{found.values[0], found.values[2], found.values[3]} == numbers{3, 5, 4});
      });
}
