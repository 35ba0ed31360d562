// A PNG that the programs write is shown as its source was.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "examples/png_chunks.hpp"
#include "picture/formats.hpp"
#include "support/files.hpp"
#include "support/programs.hpp"

using namespace std::string_literals;
using Catch::Matchers::EndsWith;
using test::big_endian;
using test::chunk;
using test::chunk_in;
using test::png_file;
using test::png_type;
using samples = std::vector<std::uint16_t>;

namespace {

// The orientation is the second entry, after the image's width.
std::string exif(char orientation, bool little_endian = false) {
  return little_endian
             ? "II*\0\10\0\0\0\2\0\0\1\3\0\1\0\0\0\3\0\0\0\22\1\3\0\1\0\0\0"s + orientation + "\0\0\0\0\0\0\0"s
             : "MM\0*\0\0\0\10\0\2\1\0\0\3\0\0\0\1\0\3\0\0\1\22\0\3\0\0\0\1\0"s + orientation + "\0\0\0\0\0\0"s;
}

std::string resolution(std::size_t x, std::size_t y) { return big_endian(x) + big_endian(y) + '\1'; }

std::string profile() { return "screen\0\0"s + test::zlib_stream("a profile"); }

}  // namespace

TEST_CASE("any maxval is scaled to the range of a PNG") {
  const auto [maxval, middle, scaled, bits] = GENERATE(table<std::uint16_t, std::uint16_t, samples, char>({
      {1023, 512, {0, 32800, 65535}, 10},
      {4095, 1, {0, 16, 65535}, 12},
      {1000, 250, {0, 16384, 65535}, 0},
      {65534, 65533, {0, 65534, 65535}, 0},
      {256, 255, {0, 65279, 65535}, 0},
      {100, 1, {0, 3, 255}, 0},
      {7, 3, {0, 109, 255}, 3},
      {255, 9, {0, 9, 255}, 0},
  }));
  const int channels = GENERATE(1, 3);
  const auto count = static_cast<std::size_t>(channels);
  const std::string png = encode_png({3 / count, 1, channels, maxval, {0, middle, maxval}, {}, false});
  CHECK(decode_png(png).samples == scaled);
  CHECK(chunk_in(png, "sBIT").value_or("") == std::string(bits == 0 ? 0 : count, bits));
}

TEST_CASE("grey of under 8 bits with a transparent shade keeps its shades") {
  const auto [depth, row, shades] = GENERATE(table<char, std::string, samples>({
      {1, "\x60", {0, 255, 255}},
      {2, "\x1C", {0, 85, 255}},
      {4, "\x07\xF0", {0, 119, 255}},
  }));
  const picture again =
      decode_png(encode_png(decode_png(png_file(3, 1, depth, png_type::grey, row, chunk("tRNS", "\0\0"s)))));
  CHECK(again.maxval == 255);
  CHECK(again.samples == shades);
  CHECK(again.alpha == samples{0, 255, 255});
}

TEST_CASE("a PNG is read upright") {
  const auto [orientation, width, shown] = GENERATE(table<char, std::size_t, samples>({
      {1, 3, {1, 2, 3, 4, 5, 6}},
      {2, 3, {3, 2, 1, 6, 5, 4}},
      {3, 3, {6, 5, 4, 3, 2, 1}},
      {4, 3, {4, 5, 6, 1, 2, 3}},
      {5, 2, {1, 4, 2, 5, 3, 6}},
      {6, 2, {4, 1, 5, 2, 6, 3}},
      {7, 2, {6, 3, 5, 2, 4, 1}},
      {8, 2, {3, 6, 2, 5, 1, 4}},
      {9, 3, {1, 2, 3, 4, 5, 6}},
  }));
  const bool late = GENERATE(false, true);
  const std::string turn = chunk("eXIf", exif(orientation, GENERATE(false, true)));
  const picture image = decode_png(
      png_file(3, 2, 8, png_type::grey, "\1\2\3\4\5\6", chunk("tRNS", "\0\1"s) + (late ? "" : turn), late ? turn : ""));
  CHECK(image.width == width);
  REQUIRE(image.samples == shown);
  for (std::size_t i = 0; i < shown.size(); ++i) CHECK(image.alpha[i] == (shown[i] == 1 ? 0 : 255));
}

TEST_CASE("EXIF data that is cut before its orientation leaves a picture as it is") {
  for (std::size_t size = 0; size < 32; ++size)
    CHECK(decode_png(png_file(2, 1, 8, png_type::grey, "\1\2", chunk("eXIf", exif(2).substr(0, size)))).samples ==
          samples{1, 2});
}

TEST_CASE("filter keeps the colour space and the resolution, and turns the picture upright") {
  const test::scratch_folder folder;
  const auto [name, data] = GENERATE(table<std::string, std::string>({
      {"gAMA", big_endian(100000)},
      {"sRGB", "\1"},
      {"cHRM", std::string(32, '\1')},
      {"cICP", "\11\20\0\1"s},
      {"iCCP", profile()},
  }));
  folder.write("in.png", png_file(2, 1, 8, png_type::rgb, "\1\2\3\4\5\6",
                                  chunk(name, data) + chunk("pHYs", resolution(100, 200)) + chunk("eXIf", exif(8))));
  REQUIRE(test::run("filter box --size 1 " + folder / "in.png" + " " + folder / "out.png").status == 0);
  const std::string png = folder.read("out.png");
  CHECK(chunk_in(png, name) == data);
  CHECK(chunk_in(png, "pHYs") == resolution(200, 100));
  CHECK(!chunk_in(png, "eXIf"));
  CHECK(decode_png(png).height == 2);
  CHECK(decode_png(png).samples == samples{4, 5, 6, 1, 2, 3});
}

TEST_CASE("a grey palette with an RGB profile is written as RGB") {
  const picture grey =
      decode_png(png_file(1, 1, 8, png_type::palette, "\0"s, chunk("iCCP", profile()) + chunk("PLTE", "\7\7\7")));
  CHECK(grey.samples == samples{7});
  CHECK(decode_png(encode_png(grey)).samples == samples{7, 7, 7});
  CHECK(chunk_in(encode_png(grey), "iCCP") == profile());
}

TEST_CASE("match counts from the corner that is shown, and its outputs are shown the same way") {
  const test::scratch_folder folder;
  folder.write("in.png",
               png_file(3, 2, 8, png_type::grey, "\1\2\3\4\5\6",
                        chunk("iCCP", profile()) + chunk("pHYs", resolution(100, 200)) + chunk("eXIf", exif(6))));
  folder.write("pattern.pgm", "P2 2 1 255 6 3");
  CHECK_THAT(test::run("match " + folder / "in.png" + " " + folder / "pattern.pgm" + " --map " + folder / "map.png" +
                       " --mark " + folder / "mark.png")
                 .output,
             EndsWith("\n0 2 0\n"));
  const std::string map = folder.read("map.png"), mark = folder.read("mark.png");
  CHECK(decode_png(mark).samples == samples{4, 1, 5, 2, 255, 255});
  CHECK(chunk_in(mark, "iCCP") == profile());
  CHECK(!chunk_in(map, "iCCP"));
  CHECK(chunk_in(mark, "pHYs") == resolution(200, 100));
  CHECK(chunk_in(map, "pHYs") == resolution(200, 100));
}

TEST_CASE("a PNG of several pictures is refused") {
  const auto frames = [](std::size_t count) { return chunk("acTL", big_endian(count) + big_endian(0)); };
  const std::string control = chunk("fcTL", std::string(26, '\0')), frame = control + chunk("fdAT", "data");
  const auto file = [](const std::string& before, const std::string& after) {
    return png_file(1, 1, 8, png_type::grey, "\5", before, after);
  };
  const std::string animated = "the file is an animated PNG; save each frame in a file of its own";
  CHECK_THROWS_WITH(decode_png(file(frames(2) + control, frame)), animated);
  CHECK_THROWS_WITH(decode_png(file(frames(1), frame)), animated);
  CHECK_THROWS_WITH(decode_png(file("", "") + file("", "")), several_pictures);
  CHECK(decode_png(file(frames(1) + control, "")).samples == samples{5});
}
