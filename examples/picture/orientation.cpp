#include "picture/orientation.hpp"

#include <algorithm>
#include <utility>

unsigned exif_orientation(std::string_view exif) {
  // Some writers keep the prefix that the data has in a JPEG.
  constexpr std::string_view prefix("Exif\0\0", 6);
  if (exif.substr(0, prefix.size()) == prefix) exif.remove_prefix(prefix.size());

  const bool little_endian = exif.substr(0, 2) == "II";
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i)
      value = value << 8 | static_cast<unsigned char>(exif[at + (little_endian ? bytes - 1 - i : i)]);
    return value;
  };
  constexpr std::size_t tiff_magic = 42, orientation_tag = 274, entry_bytes = 12;
  if (number(2, 2) != tiff_magic) return 1;
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * entry_bytes, value = number(entry + 8, 2);
    if (number(entry, 2) == orientation_tag && value >= 1 && value <= 8) return static_cast<unsigned>(value);
  }
  return 1;
}

void make_upright(picture& image, unsigned orientation) {
  if (orientation == 1) return;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const auto turn = [&](std::vector<std::uint16_t>& values, std::size_t channels) {
    std::vector<std::uint16_t> turned(values.size());
    for (std::size_t i = 0; i < values.size() / channels; ++i) {
      const std::size_t column = i % image.width, row = i / image.width;
      const std::size_t x = from_right ? image.width - 1 - column : column;
      const std::size_t y = from_bottom ? image.height - 1 - row : row;
      const std::size_t shown = transposed ? x * image.height + y : y * image.width + x;
      std::copy_n(&values[i * channels], channels, &turned[shown * channels]);
    }
    values = std::move(turned);
  };
  turn(image.samples, static_cast<std::size_t>(image.channels));
  turn(image.alpha, 1);
  if (!transposed) return;
  std::swap(image.width, image.height);
  std::swap(image.display.resolution.x, image.display.resolution.y);
}
