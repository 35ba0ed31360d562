// Picture files for the examples: PGM, PPM and PNG, as raw samples that are never rescaled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

struct picture {
  std::size_t width = 0, height = 0;
  int channels = 1;                    // of colour: 1 or 3
  unsigned maxval = 255;               // the largest value that a sample may have
  std::vector<std::uint16_t> samples;  // row by row, channels interleaved
  std::vector<std::uint16_t> alpha;    // empty, or one for each pixel, up to 255 or 65535 as the depth has it
  bool ascii = false;                  // as a PGM or PPM

  [[nodiscard]] bool is_16_bit() const { return maxval > 255; }
};

// These throw std::runtime_error with one line that names the file and the cause.

// The contents tell the format.
picture read_picture(const std::string& path);
// The extension picks the format. It leaves a whole file or none.
void write_picture(const std::string& path, const picture& image);
bool keeps_colour(const std::string& path);
// Throws if that format is unknown, or would lose colour or alpha.
void require_writable(const std::string& path, const picture& image);
