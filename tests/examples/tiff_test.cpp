// TIFF files in the layouts that scanners, microscopes and editors write. They are built here byte by byte.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "examples/png_chunks.hpp"
#include "picture/formats.hpp"
#include "support/files.hpp"

using Catch::Matchers::StartsWith;
using samples = std::vector<std::uint16_t>;
using namespace std::string_literals;

namespace {

enum tag : std::uint16_t {  // NOLINT(readability-enum-initial-value): the others follow in order
  subfile = 254,
  width = 256,
  height,
  bits,
  photometric = 262,
  strips = 273,
  orientation,
  per_pixel = 277,
  strip_rows,
  strip_bytes,
  planar = 284,
  palette = 320,
  tile_width = 322,
  tile_height,
  tiles,
  tile_bytes,
  extra = 338,
  format
};
using fields = std::map<tag, samples>;

std::string two_bytes(std::size_t value) { return test::big_endian(value).substr(2); }

// Appends a big-endian directory, whose values are all 16-bit, and its strips or tiles. It returns where the link to
// the next directory is.
std::size_t add_page(std::string& file, std::size_t link, fields all, const std::vector<std::string>& parts) {
  const bool tiled = all.count(tile_width) != 0;
  all.insert({{bits, {8}}, {photometric, {1}}, {height, {1}}});
  for (const std::string& part : parts) {
    all[tiled ? tiles : strips].push_back(static_cast<std::uint16_t>(file.size()));
    all[tiled ? tile_bytes : strip_bytes].push_back(static_cast<std::uint16_t>(part.size()));
    file += part;
  }
  std::string directory = two_bytes(all.size());
  for (const auto& [name, values] : all) {
    std::string bytes;
    for (const std::uint16_t value : values) bytes += two_bytes(value);
    directory += two_bytes(name) + two_bytes(3) + test::big_endian(values.size()) +
                 (bytes.size() <= 4 ? (bytes + "\0\0"s).substr(0, 4) : test::big_endian(file.size()));
    file += bytes;
  }
  file.replace(link, 4, test::big_endian(file.size()));
  file += directory + test::big_endian(0);
  return file.size() - 4;
}

std::string tiff(const fields& all, const std::vector<std::string>& parts) {
  std::string file = "MM\0*\0\0\0\0"s;
  add_page(file, 4, all, parts);
  return file;
}

}  // namespace

TEST_CASE("every depth of a TIFF keeps its samples, alpha, profile and resolution") {
  const unsigned maxval = GENERATE(255U, 65535U);
  picture image{131, 70, GENERATE(1, 3), maxval, {}, {}, false};
  for (unsigned i = 0; i < 131U * 70 * static_cast<unsigned>(image.channels); ++i)
    image.samples.push_back(static_cast<std::uint16_t>(i * 7919 % (maxval + 1)));
  if (GENERATE(false, true)) image.alpha.assign(image.samples.rbegin(), image.samples.rbegin() + 131 * 70);
  image.display.set_density(300, 150, inch);
  image.display.profile = "a profile";

  const test::scratch_folder folder;
  write_picture(folder / "out.tif", image);
  const picture found = read_picture(folder / "out.tif");
  CHECK((found.maxval == maxval && found.samples == image.samples && found.alpha == image.alpha));
  CHECK(found.display.profile == "a profile");
  CHECK((found.display.resolution.x == 11811 && found.display.resolution.y == 5906));
}

TEST_CASE("each layout of a TIFF gives the picture that it shows") {
  const auto read = [](const fields& all, const std::vector<std::string>& parts) {
    return decode_tiff(tiff(all, parts));
  };
  CHECK(read({{width, {2}}, {bits, {16}}}, {"\1\2\3\4"}).samples == samples{258, 772});
  CHECK(read({{width, {1}}, {height, {3}}, {strip_rows, {2}}}, {"\1\2", "\3"}).samples == samples{1, 2, 3});
  CHECK(read({{width, {2}}, {photometric, {2}}, {per_pixel, {3}}, {planar, {2}}}, {"\1\2", "\3\4", "\5\6"}).samples ==
        samples{1, 3, 5, 2, 4, 6});
  CHECK(read({{width, {3}}, {height, {2}}, {bits, {1}}, {photometric, {0}}}, {"\x80\x60"}).samples ==
        samples{0, 1, 1, 1, 0, 0});
  CHECK(read({{width, {2}}, {height, {2}}, {orientation, {6}}}, {"\1\2\3\4"}).samples == samples{3, 1, 4, 2});
  CHECK(read({{width, {2}}, {bits, {1}}, {photometric, {3}}, {palette, {0, 257, 514, 771, 1028, 65535}}}, {"\x80"})
            .samples == samples{1, 3, 255, 0, 2, 4});

  samples two_tiles(16, 7);
  two_tiles.push_back(9);
  CHECK(read({{width, {17}}, {tile_width, {16}}, {tile_height, {16}}}, {std::string(256, 7), std::string(256, 9)})
            .samples == two_tiles);

  const picture premultiplied = read({{width, {2}}, {per_pixel, {2}}, {extra, {1}}}, {"\x11\x33\0\0"s});
  CHECK((premultiplied.samples == samples{85, 0} && premultiplied.alpha == samples{51, 0}));
}

TEST_CASE("a TIFF's thumbnail is passed over, and a second picture is refused") {
  std::string file = "MM\0*\0\0\0\0"s;
  const std::size_t link =
      add_page(file, add_page(file, 4, {{subfile, {1}}, {width, {1}}}, {"t"}), {{width, {2}}}, {"\1\2"});
  CHECK(decode_tiff(file).samples == samples{1, 2});
  add_page(file, link, {{width, {2}}}, {"\3\4"});
  CHECK_THROWS_WITH(decode_tiff(file), several_pictures);
}

TEST_CASE("a TIFF that cannot be read is refused with its cause") {
  const auto [all, cause] = GENERATE(table<fields, std::string>({
      {{{width, {1}}, {bits, {32}}, {format, {3}}}, "the TIFF has 32-bit floats"},
      {{{width, {1}}, {bits, {16}}, {format, {2}}}, "the TIFF has 16-bit signed samples"},
      {{{width, {1}}, {photometric, {5}}, {per_pixel, {4}}}, "the TIFF is CMYK"},
      {{{width, {1}}, {per_pixel, {4}}}, "the TIFF has 4 bands"},
      {{{width, {30000}}, {height, {30000}}}, "the picture is 30000x30000, but the limit is"},
      {{{width, {9000}}, {height, {9000}}}, "bad TIFF: "},
  }));
  CHECK_THROWS_WITH(decode_tiff(tiff(all, {"abcd"})), StartsWith(cause));
  CHECK_THROWS_WITH(decode_tiff("II*\0\10\0\0\0\1"s), StartsWith("bad TIFF: "));
}
