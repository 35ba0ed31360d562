#include "picture/picture.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "picture/formats.hpp"
#include "picture/output.hpp"

namespace {

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  return extension;
}

picture decode_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(8, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file.is_open() || file.bad()) throw std::runtime_error(std::strerror(errno));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  if (bytes.empty()) throw std::runtime_error("the file is empty");

  // Judged by its start, so that a foreign file is refused at once however long it is.
  const bool png = is_png(bytes);
  if (!png && !is_netpbm(bytes)) throw std::runtime_error("not a PGM, PPM or PNG file");
  bytes.append(std::istreambuf_iterator<char>(file), {});
  return png ? decode_png(bytes) : decode_netpbm(bytes);
}

}  // namespace

picture read_picture(const std::string& path) {
  try {
    return decode_file(path);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot read " + path + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw std::runtime_error("cannot read " + path + ": the header claims more pixels than memory holds");
  }
}

bool keeps_colour(const std::string& path) { return extension_of(path) != ".pgm"; }

void require_writable(const std::string& path, const picture& image) {
  const std::string extension = extension_of(path);
  const auto refuse = [&](const char* cause) { throw std::runtime_error("cannot write " + path + ": " + cause); };
  require_writable_file(path);
  if (extension == ".png") return;
  if (extension != ".pgm" && extension != ".ppm" && extension != ".pnm")
    refuse("the extension picks the format, and must be .pgm, .ppm, .pnm or .png");
  if (!image.alpha.empty()) refuse("the picture has alpha, which only .png keeps");
  if (!keeps_colour(path) && image.channels != 1) refuse("the picture has colour, which only .ppm and .png keep");
}

void write_picture(const std::string& path, const picture& image) { write_pictures({{path, image}}); }

void write_pictures(const std::vector<picture_file>& files) {
  std::vector<output_file> encoded;
  for (const auto& [path, image] : files) {
    require_writable(path, image);
    const std::string extension = extension_of(path);
    encoded.push_back({path, extension == ".png" ? encode_png(image)
                                                 : encode_netpbm(image, extension == ".ppm" ? 3 : image.channels)});
  }
  write_files(encoded);
}
