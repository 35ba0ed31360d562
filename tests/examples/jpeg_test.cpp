// JPEG files, as cameras write them and as they go wrong.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "picture/formats.hpp"
#include "support/files.hpp"

using Catch::Matchers::EndsWith;
using namespace std::string_literals;

namespace {

// Each channel rises at its own rate, so that a swap or a turn shows.
picture ramps(int channels) {
  picture image{24, 9, channels, 255, {}, {}, false};
  for (int i = 0; i < 24 * 9 * channels; ++i)
    image.samples.push_back(
        static_cast<std::uint16_t>(i / channels % 24 * (4 + 2 * (i % channels)) + i / channels / 24 * 7));
  return image;
}

int largest_error(const picture& found, const picture& expected) {
  REQUIRE(found.samples.size() == expected.samples.size());
  int largest = 0;
  for (std::size_t i = 0; i < found.samples.size(); ++i)
    largest = std::max(largest, std::abs(found.samples[i] - expected.samples[i]));
  return largest;
}

}  // namespace

TEST_CASE("a JPEG keeps its samples nearly, and its profile and resolution exactly") {
  picture image = ramps(GENERATE(1, 3));
  image.display.set_density(300, 150, inch);
  image.display.profile = "\0\1\0\4"s + std::string(65536, 'p');  // which takes two markers
  image.display.profile_channels = image.channels;
  const picture found = decode_png(encode_png(decode_jpeg(encode_jpeg(image))));
  CHECK(found.channels == image.channels);
  CHECK(largest_error(found, image) <= 3);
  CHECK((found.display.profile == image.display.profile));
  CHECK((found.display.resolution.x == 11811 && found.display.resolution.y == 5906));
}

TEST_CASE("a JPEG is scaled to 8 bits") {
  CHECK(decode_jpeg(encode_jpeg({1, 1, 1, 15, {5}, {}, false})).samples[0] == 85);
}

TEST_CASE("a JPEG from a camera held upright is turned, and what follows it is left") {
  const picture image = ramps(1);
  const std::string exif = "\xFF\xE1\0\42Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0\0\0\0\0"s;
  const picture found = decode_jpeg(encode_jpeg(image).insert(2, exif) + encode_jpeg(ramps(3)));
  REQUIRE((found.width == 9 && found.height == 24));
  CHECK(std::abs(found.samples[0] - 8 * 7) <= 3);
  CHECK(std::abs(found.samples.back() - 23 * 4) <= 3);
}

TEST_CASE("a JPEG that is cut short or too large is refused") {
  std::string whole = encode_jpeg(ramps(3));
  for (std::size_t size = 3; size + 2 < whole.size(); ++size)
    REQUIRE_THROWS_WITH(decode_jpeg(whole.substr(0, size)), "truncated: the file ends in the middle of the JPEG");
  whole.replace(whole.find("\xFF\xC0") + 5, 4, "u0u0");
  CHECK_THROWS_WITH(decode_jpeg(whole),
                    "the picture is 30000x30000, but the limit is 268435456 pixels, as in 16384x16384");
}

TEST_CASE("what a JPEG would lose is refused") {
  const test::scratch_folder folder;
  const std::string path = folder / "out.JPEG";
  CHECK_THROWS_WITH(write_picture(path, {1, 1, 1, 255, {5}, {9}, false}), EndsWith("only .png and .tif keep"));
  CHECK_THROWS_WITH(write_picture(path, {1, 1, 1, 1023, {5}, {}, false}), EndsWith("over 8 bits, which .jpg lacks"));
  CHECK_THROWS_WITH(require_writable(path, {70000, 1, 1, 255, {}, {}, false}), EndsWith("65500 pixels along a side"));
  CHECK(folder.count() == 0);
  write_picture(path, ramps(3));
  CHECK(largest_error(read_picture(path), ramps(3)) <= 3);
}
