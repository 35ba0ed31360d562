// Pictures to and from the bytes of a file. Errors are std::runtime_error, and do not name the file.
#pragma once

#include <string_view>

#include "picture/picture.hpp"

// `start` is the file's first 8 bytes, or all of a shorter one.
bool is_netpbm(std::string_view start);
bool is_png(std::string_view start);

picture decode_netpbm(std::string_view bytes);
picture decode_png(std::string_view bytes);

inline constexpr const char* several_pictures = "the file holds more than one picture; save each in a file of its own";

// With 3 channels, a grey picture repeats its samples.
std::string encode_netpbm(const picture& image, int channels);
// PNG has no maxval, so samples are scaled to the range of their depth.
std::string encode_png(const picture& image);

// Both formats store a 16-bit sample with its high byte first.
inline std::uint16_t take_sample(const unsigned char*& bytes, bool is_16_bit) {
  const unsigned first = *bytes++;
  return static_cast<std::uint16_t>(is_16_bit ? first << 8 | *bytes++ : first);
}

inline void append_sample(std::string& bytes, std::uint16_t sample, bool is_16_bit) {
  if (is_16_bit) bytes += static_cast<char>(sample >> 8);
  bytes += static_cast<char>(sample);
}
