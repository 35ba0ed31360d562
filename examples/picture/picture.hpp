// Picture files for the examples: PNG, JPEG, TIFF, PGM and PPM, as raw samples with no gamma applied.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

// A file may say how it is to be shown, and one that is made from it says the same.
struct display_settings {
  struct {
    std::uint32_t x = 0, y = 0;  // pixels per unit, or 0 if the file does not say
    int unit = 0;                // 1 for a metre; 0 gives only a pixel's shape
  } resolution;
  std::map<std::string, std::string> colour_chunks;  // a PNG's gamma, profile and their like, by the chunk's name
  std::string profile;                               // ICC
  int profile_channels = 0;                          // 0 with no profile; one suits either grey or RGB

  // In pixels for each unit of so many `metres`, which are 0 if there is no unit.
  void set_density(double across, double down, double metres) {
    const auto per_metre = [&](double density) {
      return static_cast<std::uint32_t>(std::fmin(std::fmax(std::round(density / (metres == 0 ? 1 : metres)), 1), 2e9));
    };
    if (across > 0 && down > 0) resolution = {per_metre(across), per_metre(down), metres == 0 ? 0 : 1};
  }
};

struct picture {
  std::size_t width = 0, height = 0;
  int channels = 1;                    // of colour: 1 or 3
  unsigned maxval = 255;               // the largest value that a sample may have
  std::vector<std::uint16_t> samples;  // row by row, channels interleaved
  std::vector<std::uint16_t> alpha;    // empty, or one for each pixel, up to opaque()
  bool ascii = false;                  // as a PGM or PPM
  display_settings display{};          // NOLINT(readability-redundant-member-init): the braces let a list omit it

  [[nodiscard]] bool is_16_bit() const { return maxval > 255; }
  [[nodiscard]] std::uint16_t opaque() const { return is_16_bit() ? 65535 : 255; }
};

// Scales the samples, so that black and white stay black and white.
void set_maxval(picture& image, unsigned maxval);

struct picture_file {
  std::string path;
  const picture& image;
};

// These throw std::runtime_error with one line that names the file and the cause.

// The contents tell the format. The picture comes upright, as a viewer shows it.
picture read_picture(const std::string& path);
// The extension picks the format. They leave every file whole, or none.
void write_picture(const std::string& path, const picture& image);
void write_pictures(const std::vector<picture_file>& files);
bool keeps_colour(const std::string& path);
// Throws if the file cannot be written, or its format is unknown or would lose colour, depth or alpha.
void require_writable(const std::string& path, const picture& image);
