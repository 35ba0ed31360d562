// The `match` program.
#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "picture/picture.hpp"
#include "support/files.hpp"
#include "support/programs.hpp"

namespace {

using samples = std::vector<std::uint16_t>;

picture row(const samples& values, unsigned maxval = 255, int channels = 1, const samples& alpha = {}) {
  return {values.size() / static_cast<std::size_t>(channels), 1, channels, maxval, values, alpha, false};
}

picture crop(const picture& image, std::size_t left, std::size_t top, std::size_t width, std::size_t height) {
  const auto channels = static_cast<std::size_t>(image.channels);
  picture part{width, height, image.channels, image.maxval, {}, {}, false};
  for (std::size_t y = top; y < top + height; ++y)
    std::copy_n(&image.samples[(y * image.width + left) * channels], width * channels,
                std::back_inserter(part.samples));
  return part;
}

struct match_run {
  test::scratch_folder folder;

  [[nodiscard]] test::finished run(const picture& image, const picture& pattern, const std::string& options) const {
    write_picture(folder / "image.png", image);
    write_picture(folder / "pattern.png", pattern);
    return test::run("match " + folder / "image.png" + " " + folder / "pattern.png" + " " + options);
  }

  [[nodiscard]] std::string last_line(const picture& image, const picture& pattern,
                                      const std::string& options = "") const {
    const auto [status, output] = run(image, pattern, options);
    INFO(output);
    REQUIRE(status == 0);
    CHECK_THAT(output, Catch::Matchers::ContainsSubstring(test::on_gpu ? "ran on: GPU" : "ran on: CPU"));
    const std::size_t start = output.rfind('\n', output.size() - 2) + 1;
    return output.substr(start, output.size() - 1 - start);
  }
};

}  // namespace

TEST_CASE("match finds a patch of the cat at its own place", "[program]") {
  const picture cat = read_picture(test::data_file("chelsea.png"));
  CHECK(match_run{}.last_line(cat, crop(cat, 150, 95, 48, 40)) == "150 95 0");
}

TEST_CASE("match finds a patch of the cat when only one of the two is grey", "[program]") {
  const picture cat = read_picture(test::data_file("chelsea.png"));
  // These are Pillow's integer weights.
  picture grey{cat.width, cat.height, 1, 255, {}, {}, false};
  for (std::size_t i = 0; i < cat.samples.size(); i += 3)
    grey.samples.push_back(static_cast<std::uint16_t>(
        (19595 * cat.samples[i] + 38470 * cat.samples[i + 1] + 7471 * cat.samples[i + 2] + 32768) >> 16));
  CHECK_THAT(match_run{}.last_line(cat, crop(grey, 50, 40, 32, 32)), Catch::Matchers::StartsWith("50 40 "));
  CHECK_THAT(match_run{}.last_line(grey, crop(cat, 50, 40, 32, 32)), Catch::Matchers::StartsWith("50 40 "));
}

TEST_CASE("match finds the formula by which a grey copy was made", "[program]") {
  const auto [red, green, name] = GENERATE(table<std::uint16_t, std::uint16_t, std::string>({
      {76, 150, "Rec. 601 luma"},
      {54, 182, "Rec. 709 luma"},
      {127, 220, "sRGB luminance"},
      {85, 85, "the mean of the channels"},
      {128, 128, "HSL lightness"},
  }));
  // The first two pixels are nearly those greys, so they win by any other formula.
  const auto r = static_cast<std::uint16_t>(red + 2), g = static_cast<std::uint16_t>(green + 2);
  const picture colour = row({r, r, r, g, g, g, 255, 0, 0, 0, 255, 0}, 255, 3);
  const match_run match;
  CHECK_THAT(
      match.run(colour, row({red, green}), "").output,
      Catch::Matchers::ContainsSubstring("compared in grey, as " + name) && Catch::Matchers::EndsWith("\n2 0 0\n"));
  CHECK(match.last_line(row({r, g, red, green}), crop(colour, 2, 0, 2, 1), "--score sad") == "2 0 0");
}

TEST_CASE("match takes a grey picture as grey however it is stored", "[program]") {
  const match_run match;
  const picture colour = row({80, 80, 80, 255, 0, 0, 0, 0, 255}, 255, 3);
  CHECK(match.last_line(colour, row({76, 76, 76}, 255, 3)) == "1 0 0");
  CHECK(match.last_line(colour, row({76, 76, 76, 1, 2, 3}, 255, 3, {255, 0})) == "1 0 0");
  CHECK(match.last_line(row({85, 85, 85, 76, 76, 76}, 255, 3), row({255, 0, 0}, 255, 3)) == "1 0 0");
  CHECK(match.last_line(row({20000, 20000, 20000, 65535, 0, 0}, 65535, 3), row({19595}, 65535)) == "1 0 0");
  // A grey part of a colour picture is found at its own place, and not at a red as bright.
  CHECK(match.last_line(row({255, 0, 0, 76, 76, 76}, 255, 3), row({76})) == "1 0 0");
}

TEST_CASE("each score of match", "[program]") {
  const auto [name, answer] = GENERATE(table<std::string, std::string>({
      {"ssd", "0 0 10"},
      {"sad", "0 0 4"},
      {"ssd_normalized", "0 0 0.274721128"},
      {"correlation", "1 0 1021"},
      {"correlation_normalized", "3 0 1"},
      {"correlation_coefficient", "1 0 121.5"},
      {"correlation_coefficient_normalized", "0 0 1"},
  }));
  CHECK(match_run{}.last_line(row({2, 7, 250, 6, 8}), row({3, 4}), "--score " + name) == answer);
}

TEST_CASE("match takes a pattern however it was saved", "[program]") {
  const match_run match;
  const picture grey = row({9, 1, 2, 3, 7});
  CHECK(match.last_line(grey, row({2, 2, 2, 4, 4, 4}, 255, 3, {255, 255})) == "2 0 1");
  CHECK(match.last_line(row({9, 0, 0, 2, 2, 3}, 255, 3), row({2})) == "1 0 0");
  CHECK(match.last_line(grey, row({1, 99, 3}, 255, 1, {255, 0, 128})) == "1 0 0");
  CHECK(match.last_line(grey, row({2 * 257, 3 * 257}, 65535)) == "2 0 0");
  CHECK(match.last_line(row({3, 3 * 257, 9}, 65535), row({3})) == "1 0 0");
  CHECK(match.last_line(row({0, 0, 1}, 65535), row({65535, 65535}, 65535)) == "1 0 8589541381");
}

TEST_CASE("match prints the best few places, and stops when none is left", "[program]") {
  const match_run match;
  const picture image = row({5, 6, 0, 0, 5, 7, 5, 9});
  using Catch::Matchers::EndsWith;
  CHECK_THAT(match.run(image, row({5, 6}), "--best 3").output, EndsWith("scratch\n0 0 0\n4 0 1\n6 0 9\n"));
  CHECK_THAT(match.run(image, row({5, 6}), "--best 9 --distance 5 --map " + match.folder / "map.png").output,
             EndsWith("\n0 0 0\n5 0 5\n"));
}

TEST_CASE("match saves the map and the outline", "[program]") {
  const match_run match;
  const picture image{4, 3, 1, 255, {0, 5, 5, 5, 0, 5, 200, 5, 0, 5, 5, 5}, {}, false};
  const picture pattern{3, 3, 1, 255, {5, 5, 5, 5, 200, 5, 5, 5, 5}, {}, false};
  CHECK(match.last_line(image, pattern, "--map " + match.folder / "map.png" + " --mark " + match.folder / "mark.pgm") ==
        "1 0 0");
  CHECK(read_picture(match.folder / "map.png").samples == samples{65535, 0});
  CHECK(read_picture(match.folder / "mark.pgm").samples ==
        samples{0, 255, 255, 255, 0, 255, 200, 255, 0, 255, 255, 255});

  CHECK(match.last_line(row({0, 1, 2, 4}), row({4}),
                        "--score ssd_normalized --map " + match.folder / "map.pgm" + " --mark " +
                            match.folder / "mark.png") == "3 0 0");
  CHECK(read_picture(match.folder / "map.pgm").samples == samples{65535, 65535, 14563, 0});
  CHECK(read_picture(match.folder / "mark.png").samples == samples{0, 0, 0, 1, 1, 1, 2, 2, 2, 255, 0, 0});
}

#if !STENCILKIT_TEST_ON_GPU
TEST_CASE("match names the cause of bad input, and leaves no file", "[program]") {
  const match_run match;
  const auto expect = [&](const picture& pattern, const std::string& options, const std::string& cause) {
    const auto [status, output] = match.run(row({1, 2}), pattern, options);
    CHECK(status == 1);
    CHECK_THAT(output, Catch::Matchers::StartsWith("match: ") && Catch::Matchers::ContainsSubstring(cause));
    CHECK(match.folder.count() == 2);
  };
  const std::string map = "--map " + match.folder / "map.png";
  expect(row({1, 2, 3}), map, "the pattern is 3x1 and the image is 2x1, but the pattern must fit in the image");
  expect(row({1}, 255, 1, {0}), "", "every pixel of the pattern is transparent");
  expect(row({1}), "--score best", "--score is 'best', but must be one of: ssd, ");
  expect(row({1}), "--best 0", "--best is '0', but must be a whole number from 1 to 999999");
  expect(row({1}), "--distance 3", "--distance needs a --best of 2 or more");
  expect(row({1}), "--target gpu", "no usable GPU");
  expect(row({1}), "--map ''", "--map is empty");
  CHECK(match.run(row({1, 2}), row({1}), "--target cpu >/dev/full").status == 1);
  expect(row({1}), "third", "'third' is one argument too many");
  expect(row({1}), map + " --mark " + match.folder / "missing/mark.png", "No such file or directory");
  expect(row({1}), map + " --mark " + match.folder / "./map.png", "which would overwrite the --map");
  expect(row({1}), "--mark " + match.folder / "image.png", "which would overwrite IMAGE");
}
#endif
