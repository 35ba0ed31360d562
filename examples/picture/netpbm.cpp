// PGM and PPM: P2 and P3 are ASCII, P5 and P6 are binary.
#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "picture/formats.hpp"

namespace {

constexpr std::string_view spaces = " \t\r\n\v\f";

// Text editors put this before an ASCII file.
std::string_view without_byte_order_mark(std::string_view bytes) {
  return bytes.substr(bytes.substr(0, 3) == "\xEF\xBB\xBF" ? 3 : 0);
}

// Reads numbers that are set apart by spaces and comments.
struct scanner {
  std::string_view rest;

  void skip_to(std::size_t offset) { rest.remove_prefix(std::min(offset, rest.size())); }
  void skip_comment() {
    if (!rest.empty() && rest[0] == '#') skip_to(rest.find_first_of("\r\n"));
  }

  bool at_end() {
    for (skip_to(rest.find_first_not_of(spaces)); !rest.empty() && rest[0] == '#';
         skip_to(rest.find_first_not_of(spaces)))
      skip_comment();
    return rest.empty();
  }

  // `name` is called only for an error.
  template <class Name>
  std::uint32_t number(const Name& name) {
    if (at_end()) throw std::runtime_error("truncated: the file ends before " + name());
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    skip_to(static_cast<std::size_t>(end - rest.data()));
    if (error == std::errc::result_out_of_range) throw std::runtime_error(name() + " is too large");
    if (error != std::errc() || (!rest.empty() && rest[0] != '#' && spaces.find(rest[0]) == std::string_view::npos))
      throw std::runtime_error(name() + " is not a whole number of 0 or more");
    return value;
  }

  std::uint32_t field(const char* name) {
    const std::uint32_t value = number([&] { return std::string("the header's ") + name; });
    if (value == 0) throw std::runtime_error(std::string("the header's ") + name + " is 0");
    return value;
  }
};

// One space ends the header, and the next byte is a sample even if it looks like another. The exception is CR LF, when
// the header's other lines end in it or the file has just that byte to spare.
void skip_to_raster(scanner& text, std::string_view file, std::size_t raster_bytes) {
  text.skip_comment();
  const bool crlf_header = file.substr(0, file.size() - text.rest.size()).find("\r\n") != std::string_view::npos;
  const bool crlf = text.rest.substr(0, 2) == "\r\n" && (crlf_header || text.rest.size() == raster_bytes + 2);
  text.skip_to(crlf ? 2 : 1);
}

// Padding may follow the samples. Anything else means that they were not where the header says.
void require_nothing_left(scanner text, bool ascii, const std::string& size) {
  if (!ascii) text.skip_to(text.rest.find_first_not_of(std::string(spaces) + '\0'));
  if ((ascii ? text.at_end() : text.rest.empty())) return;
  if (is_netpbm(text.rest)) throw std::runtime_error(several_pictures);
  throw std::runtime_error("the file holds more than the header's " + size + " pixels" +
                           (ascii ? "" : "; the header may be wrong, or the file written in text mode"));
}

}  // namespace

bool is_netpbm(std::string_view start) {
  start = without_byte_order_mark(start);
  return start.size() >= 2 && start[0] == 'P' && std::string_view("2356").find(start[1]) != std::string_view::npos;
}

void require_netpbm_within_limit(std::string_view start) {
  scanner text{without_byte_order_mark(start).substr(2)};
  std::size_t sides[2] = {};
  try {
    for (std::size_t& side : sides) side = text.field("size");
  } catch (const std::runtime_error&) {
    return;
  }
  require_within_limit(sides[0], sides[1]);
}

picture decode_netpbm(std::string_view bytes) {
  bytes = without_byte_order_mark(bytes);
  picture image;
  image.ascii = bytes[1] == '2' || bytes[1] == '3';
  image.channels = bytes[1] == '3' || bytes[1] == '6' ? 3 : 1;
  scanner text{bytes.substr(2)};
  image.width = text.field("width");
  image.height = text.field("height");
  image.maxval = text.field("maxval");
  if (image.maxval > 65535)
    throw std::runtime_error("the header's maxval is " + std::to_string(image.maxval) + ", above 65535");

  // An ASCII sample takes a space and a digit at least. Nothing is allocated for samples that cannot be there.
  const std::size_t pixels = image.width * image.height, channels = static_cast<std::size_t>(image.channels);
  const std::size_t pixel_bytes = channels * (image.ascii || image.is_16_bit() ? 2 : 1);
  if (!image.ascii) skip_to_raster(text, bytes, pixels * pixel_bytes);
  const std::string size = std::to_string(image.width) + "x" + std::to_string(image.height);
  if (pixels > text.rest.size() / pixel_bytes)
    throw std::runtime_error("truncated: the header claims " + size + " pixels, but only " +
                             std::to_string(text.rest.size()) + " bytes follow it");

  require_within_limit(image.width, image.height);
  image.samples.resize(pixels * channels);
  const auto* raster = reinterpret_cast<const unsigned char*>(text.rest.data());
  for (std::size_t i = 0; i < image.samples.size(); ++i) {
    const auto name = [&] { return "sample " + std::to_string(i + 1) + " of " + std::to_string(image.samples.size()); };
    const std::uint32_t value = image.ascii ? text.number(name) : take_sample(raster, image.is_16_bit());
    if (value > image.maxval)
      throw std::runtime_error(name() + " is " + std::to_string(value) + ", above the maxval of " +
                               std::to_string(image.maxval));
    image.samples[i] = static_cast<std::uint16_t>(value);
  }
  if (!image.ascii) text.skip_to(pixels * pixel_bytes);
  require_nothing_left(text, image.ascii, size);
  return image;
}

std::string encode_netpbm(const picture& image, int channels) {
  const char* magic = image.ascii ? (channels == 1 ? "P2\n" : "P3\n") : (channels == 1 ? "P5\n" : "P6\n");
  std::string bytes = magic + std::to_string(image.width) + " " + std::to_string(image.height) + "\n" +
                      std::to_string(image.maxval) + "\n";
  constexpr std::size_t per_line = 9;  // the format wants lines of at most 70 characters
  const std::size_t per_row = image.width * static_cast<std::size_t>(channels);
  const auto repeats = static_cast<std::size_t>(channels / image.channels);
  for (std::size_t i = 0; i < per_row * image.height; ++i) {
    const std::uint16_t sample = image.samples[i / repeats];
    const std::size_t in_row = i % per_row + 1;
    if (image.ascii) bytes += std::to_string(sample) + (in_row == per_row || in_row % per_line == 0 ? '\n' : ' ');
    else append_sample(bytes, sample, image.is_16_bit());
  }
  return bytes;
}
