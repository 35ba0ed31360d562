// Builds and inspects PNG files byte by byte, with no code of the examples or of libpng.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace test {

inline std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

inline std::string chunk(const std::string& name, const std::string& data) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : name + data) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0xEDB88320 : 0);
  }
  return big_endian(data.size()) + name + data + big_endian(~crc);
}

// It gives a zlib stream of one stored block, for under 256 bytes.
inline std::string zlib_stream(const std::string& data) {
  std::uint32_t sum = 1, sum_of_sums = 0;
  for (const unsigned char byte : data) sum_of_sums += sum += byte;
  const auto size = static_cast<char>(data.size());
  return std::string{'\x78', 1, 1, size, 0, static_cast<char>(~size), '\xFF'} + data +
         big_endian(sum_of_sums % 65521 << 16 | sum);
}

enum class png_type : char { grey = 0, rgb = 2, palette = 3 };

// `rows` holds packed rows of equal length. `before` and `after` hold chunks, for either side of the pixels.
inline std::string png_file(std::size_t width, std::size_t height, char depth, png_type type, const std::string& rows,
                            const std::string& before = "", const std::string& after = "") {
  std::string filtered;
  for (std::size_t y = 0; y < height; ++y)
    filtered += '\0' + rows.substr(y * rows.size() / height, rows.size() / height);
  return "\x89PNG\r\n\x1A\n" +
         chunk("IHDR", big_endian(width) + big_endian(height) + std::string{depth, static_cast<char>(type), 0, 0, 0}) +
         before + chunk("IDAT", zlib_stream(filtered)) + after + chunk("IEND", "");
}

inline std::optional<std::string> chunk_in(const std::string& png, const std::string& name) {
  for (std::size_t at = 8; at < png.size();) {
    std::size_t size = 0;
    for (const unsigned char byte : png.substr(at, 4)) size = size << 8 | byte;
    if (png.substr(at + 4, 4) == name) return png.substr(at + 8, size);
    at += size + 12;
  }
  return std::nullopt;
}

}  // namespace test
