// `filter` on pictures with transparency.
#include <catch2/generators/catch_generators.hpp>

#include "picture/picture.hpp"
#include "support/files.hpp"
#include "support/programs.hpp"

using samples = std::vector<std::uint16_t>;

namespace {

// On a GPU, --compare checks the CPU's result too.
picture filtered(const picture& input, const std::string& operation) {
  const test::scratch_folder folder;
  write_picture(folder / "in.png", input);
  const auto [status, output] =
      test::run("filter --compare " + operation + " " + folder / "in.png" + " " + folder / "out.png");
  INFO(output);
  REQUIRE(status == 0);
  return read_picture(folder / "out.png");
}

samples visible(const picture& image) {
  samples shown;
  for (std::size_t i = 0; i < image.samples.size(); ++i)
    if (image.alpha[i / static_cast<std::size_t>(image.channels)] != 0) shown.push_back(image.samples[i]);
  return shown;
}

}  // namespace

TEST_CASE("white beside transparent black stays white", "[program]") {
  const std::string operation = GENERATE("box", "gaussian --sigma 1", "convolve --weights '1 2 1' --divisor 4");
  const auto [channels, white] = GENERATE(table<int, std::uint16_t>({{3, 255}, {1, 65535}}));
  INFO(operation);
  const auto count = static_cast<std::size_t>(channels);
  picture image{4, 1, channels, white, samples(2 * count, white), {white, white, 0, 0}, false};
  image.samples.resize(4 * count);
  const picture output = filtered(image, operation);
  CHECK(visible(output) == samples(2 * count, white));
  CHECK(output.alpha == image.alpha);
}

TEST_CASE("in a mean, a colour counts by its alpha", "[program]") {
  const auto [operation, answer] = GENERATE(table<std::string, samples>({
      {"box", {191, 183, 40}},
      {"box --strategy texture", {191, 183, 40}},
      {"box --size 2 --border constant", {50, 69, 13}},
      {"gaussian --sigma 0.5 --strategy grid_stride", {198, 140, 40}},
      {"correlate --weights '1 1 1' --divisor 3 --border valid --strategy tile", {183}},
      {"correlate --weights '1 1 1' --divisor 6 --border fixed", {200, 92, 40}},
      {"correlate --weights '-1 -1 -1' --divisor -3", {191, 183, 40}},
      {"correlate --weights '0 0 1' --divisor 2", {50, 50, 20}},
  }));
  INFO(operation);
  const picture image{4, 1, 1, 255, {200, 100, 9, 40}, {255, 51, 0, 255}, false};
  CHECK(visible(filtered(image, operation)) == answer);
}

TEST_CASE("the colour of a transparent pixel reaches no pixel that shows", "[program]") {
  const auto [operation, answer] = GENERATE(table<std::string, samples>({
      {"erode", {80, 80, 120}},
      {"dilate", {90, 90, 120}},
      {"median --size 5", {80, 90, 120}},
      {"sobel", {40, 40, 0}},
      {"edges --threshold 100", {0, 0, 0}},
      {"correlate --weights '-1 3 -1'", {70, 100, 120}},
  }));
  const std::uint16_t hidden = GENERATE(std::uint16_t{0}, std::uint16_t{255});
  INFO(operation);
  // The line of pixels is a row with one hidden colour, and a column with the other.
  picture image{6, 1, 1, 255, {80, 90, hidden, hidden, 120, hidden}, {255, 9, 0, 0, 255, 0}, false};
  if (hidden != 0 && operation.find("weights") == std::string::npos) std::swap(image.width, image.height);
  CHECK(visible(filtered(image, operation)) == answer);
}
