// The examples' picture files, as people really save them and as they go wrong.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "examples/png_chunks.hpp"
#include "picture/formats.hpp"
#include "support/files.hpp"

using Catch::Matchers::StartsWith;
using samples = std::vector<std::uint16_t>;

TEST_CASE("binary samples that look like spaces are samples") {
  CHECK(decode_netpbm("P5\n4 1\n255\n\r\n #").samples == samples{13, 10, 32, 35});
  CHECK(decode_netpbm("P5\r2 1\r255\r\n ").samples == samples{10, 32});
}

TEST_CASE("every legal header is read") {
  const picture image = decode_netpbm("P5\n2 # w\n1\t1023\n\x01\x02\x03\xFF");
  CHECK(image.samples == samples{258, 1023});
  CHECK(image.maxval == 1023);
  CHECK(decode_netpbm("P5#a\n#b\n 002 1 255#c\nAB").samples == samples{65, 66});
}

TEST_CASE("files from text editors and Windows read like clean ones") {
  CHECK(decode_netpbm("\xEF\xBB\xBFP2\r\n# note\r\n2 2\r\n9\r\n\r\n1\t2 # row\r\n3 4").samples == samples{1, 2, 3, 4});
  CHECK(decode_netpbm("P5\r\n2 1\r\n255\r\nAB").samples == samples{65, 66});
  CHECK(decode_netpbm("P5\r\n2 1\r\n255\r\nAB\r\n").samples == samples{65, 66});
  CHECK(decode_netpbm("P5\n2 1\n255\nAB\n").samples == samples{65, 66});
}

TEST_CASE("a bad PGM or PPM is refused with its cause") {
  const auto [bytes, cause] = GENERATE(table<std::string, std::string>({
      {"P5\n4", "truncated: the file ends before the header's height"},
      {"P5\n4 1\n255\nabc", "truncated: the header claims 4x1 pixels, but only 3 bytes follow it"},
      {"P6 4294967295 4294967295 65535 a",
       "truncated: the header claims 4294967295x4294967295 pixels, but only 1 bytes follow it"},
      {"P2 3 1 9 1 2      ", "truncated: the file ends before sample 3 of 3"},
      {"P5 99999999999 1 255 a", "the header's width is too large"},
      {"P5 -1 1 255 a", "the header's width is not a whole number of 0 or more"},
      {"P5 1 0 255 a", "the header's height is 0"},
      {"P5 1 1 70000 ab", "the header's maxval is 70000, above 65535"},
      {"P2 2 1 9 1 10", "sample 2 of 2 is 10, above the maxval of 9"},
      {"P2 2 1 9 1.5 2", "sample 1 of 2 is not a whole number of 0 or more"},
      {"P2 2 1 9 1 2 3", "the file holds more than the header's 2x1 pixels"},
      {"P2 1 1 9 1\nP2 1 1 9 2", "the file holds more than one picture; save each in a file of its own"},
      {"P5 1 1 255 aP6 1 1 255 abc", "the file holds more than one picture; save each in a file of its own"},
      {"P5\r\n4 1\r\n255\r\nabc", "truncated: the header claims 4x1 pixels, but only 3 bytes follow it"},
      {"P5\r\n3 1\r\n255\r\na\r\nc",
       "the file holds more than the header's 3x1 pixels; the header may be wrong, or the file written in text mode"},
  }));
  CHECK_THROWS_WITH(decode_netpbm(bytes), cause);
}

TEST_CASE("every depth and format keeps its samples") {
  const unsigned maxval = GENERATE(1U, 15U, 255U, 65535U);
  const int channels = GENERATE(1, 3);
  picture image{11, 2, channels, maxval, {}, {}, GENERATE(false, true)};
  for (unsigned i = 0; i < 22U * static_cast<unsigned>(channels); ++i)
    image.samples.push_back(static_cast<std::uint16_t>(i * 7919 % (maxval + 1)));

  const picture netpbm = decode_netpbm(encode_netpbm(image, channels));
  CHECK(netpbm.samples == image.samples);
  CHECK(netpbm.maxval == maxval);
  CHECK(netpbm.ascii == image.ascii);
  const picture png = decode_png(encode_png(image));
  CHECK(png.maxval == (channels == 1 ? maxval : std::max(maxval, 255U)));
  samples scaled = image.samples;
  for (std::uint16_t& sample : scaled) sample = static_cast<std::uint16_t>(sample * (png.maxval / maxval));
  CHECK(png.samples == scaled);
  image.alpha.assign(22, 200);
  CHECK(decode_png(encode_png(image)).alpha == image.alpha);
}

TEST_CASE("a grey palette gives a grey picture, and a transparent colour gives alpha") {
  using namespace std::string_literals;
  const picture indexed = decode_png(
      "\211\120\116\107\15\12\32\12\0\0\0\15\111\110\104\122\0\0\0\2\0\0\0\1\10\3\0\0\0\303"
      "\374\217\270\0\0\0\6\120\114\124\105\7\7\7\132\132\132\75\124\313\214\0\0\0\13\111\104\101\124\170"
      "\234\143\140\144\0\0\0\5\0\2\321\146\63\170\0\0\0\0\111\105\116\104\256\102\140\202"s);
  CHECK(indexed.channels == 1);
  CHECK(indexed.samples == samples{90, 7});
  CHECK(decode_png("\211\120\116\107\15\12\32\12\0\0\0\15\111\110\104\122\0\0\0\2\0\0\0\1\10\0\0\0\0\321"
                   "\111\40\126\0\0\0\2\164\122\116\123\0\5\6\371\71\267\0\0\0\13\111\104\101\124\170\234\143\140\141"
                   "\5\0\0\20\0\12\307\245\144\305\0\0\0\0\111\105\116\104\256\102\140\202"s)
            .alpha == samples{255, 0});
}

TEST_CASE("a PNG cut anywhere is refused") {
  const std::string whole = encode_png({3, 2, 1, 255, {1, 2, 3, 4, 5, 6}, {}, false});
  for (std::size_t size = 4; size < whole.size(); ++size)
    CHECK_THROWS_WITH(decode_png(whole.substr(0, size)), StartsWith("truncated"));
  std::string damaged = whole;
  damaged[20] = '\x7F';
  CHECK_THROWS_WITH(decode_png(damaged), "bad PNG: IHDR: CRC error");
}

TEST_CASE("a PNG header that claims more than the file holds is refused") {
  const std::string large = encode_png({4000, 4000, 1, 255, samples(16'000'000), {}, false});
  CHECK_THROWS_WITH(decode_png(large.substr(0, 100)),
                    "truncated: the header claims 4000x4000 pixels, which a file of 100 bytes cannot hold");
}

TEST_CASE("a PNG past the limit is refused from its header") {
  CHECK_THROWS_WITH(decode_png(test::png_file(300000000, 1, 8, test::png_type::grey, "")),
                    "the picture is 300000000x1, but the limit is 268435456 pixels, as in 16384x16384");
}

TEST_CASE("PngSuite files give their stored samples, with no gamma") {
  const picture grey = read_picture(test::data_file("basn0g08.png"));
  for (std::size_t i = 0; i < 256; ++i) REQUIRE(grey.samples[i] == i);
  CHECK(read_picture(test::data_file("ibasn2c08.png")).samples ==
        read_picture(test::data_file("basn2c08.png")).samples);
  CHECK(read_picture(test::data_file("basn0g01.png")).maxval == 1);
  CHECK(read_picture(test::data_file("basn0g16.png")).samples[1] == 2304);
  CHECK(read_picture(test::data_file("basn3p08.png")).channels == 3);
  CHECK(read_picture(test::data_file("basn4a08.png")).alpha.size() == 1024);
}
