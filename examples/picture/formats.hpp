// Pictures to and from the bytes of a file. Errors are std::runtime_error, and do not name the file.
#pragma once

#include <stdexcept>
#include <string_view>

#include "picture/picture.hpp"

// `start` is at least the file's first 8 bytes, or all of a shorter one.
bool is_netpbm(std::string_view start);
inline bool is_png(std::string_view start) { return start.substr(0, 4) == "\x89PNG"; }
inline bool is_jpeg(std::string_view start) { return start.substr(0, 3) == "\xFF\xD8\xFF"; }
inline bool is_tiff(std::string_view start) {
  using namespace std::string_view_literals;
  start = start.substr(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

picture decode_netpbm(std::string_view bytes);
picture decode_png(std::string_view bytes);
picture decode_jpeg(std::string_view bytes);
picture decode_tiff(std::string_view bytes);

// The largest sensors in cameras and phones have about 200 million.
inline constexpr std::size_t most_pixels = std::size_t{1} << 28;

inline void require_within_limit(std::size_t width, std::size_t height) {
  if (width * height > most_pixels)
    throw std::runtime_error("the picture is " + std::to_string(width) + "x" + std::to_string(height) +
                             ", but the limit is " + std::to_string(most_pixels) + " pixels, as in 16384x16384");
}
// It leaves a header that is broken, or that goes on past `start`, to the decoder.
void require_netpbm_within_limit(std::string_view start);

inline constexpr const char* several_pictures = "the file holds more than one picture; save each in a file of its own";

// With 3 channels, a grey picture repeats its samples.
std::string encode_netpbm(const picture& image, int channels);
// These have no maxval, so samples are scaled to the range of their depth.
std::string encode_png(const picture& image);
std::string encode_jpeg(const picture& original);
std::string encode_tiff(const picture& original);

// With a maxval of 255 or 65535, and in RGB if its profile is for that.
picture as_stored(picture image);

inline std::uint16_t rescaled(unsigned sample, unsigned maxval, unsigned new_maxval) {
  return static_cast<std::uint16_t>((sample * new_maxval + maxval / 2) / maxval);
}

inline constexpr double inch = 0.0254;

// Netpbm and PNG store a 16-bit sample with its high byte first.
inline std::uint16_t take_sample(const unsigned char*& bytes, bool is_16_bit) {
  const unsigned first = *bytes++;
  return static_cast<std::uint16_t>(is_16_bit ? first << 8 | *bytes++ : first);
}

inline void append_sample(std::string& bytes, std::uint16_t sample, bool is_16_bit) {
  if (is_16_bit) bytes += static_cast<char>(sample >> 8);
  bytes += static_cast<char>(sample);
}
