#include "picture/picture.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "picture/formats.hpp"
#include "picture/output.hpp"

namespace {

// Its functions are null if the program was built without the library.
struct codec {
  const char *format, *library;
  picture (*decode)(std::string_view) = nullptr;
  std::string (*encode)(const picture&) = nullptr;

  [[nodiscard]] const codec& built() const {
    if (decode != nullptr) return *this;
    throw std::runtime_error(std::string(format) + " needs " + library + ", which this program was built without");
  }
};

constexpr codec png{"PNG", "libpng",
#ifdef STENCILKIT_WITH_PNG
                    decode_png, encode_png
#endif
};
constexpr codec jpeg{"JPEG", "libjpeg-turbo",
#ifdef STENCILKIT_WITH_JPEG
                     decode_jpeg, encode_jpeg
#endif
};
constexpr codec tiff{"TIFF", "libtiff",
#ifdef STENCILKIT_WITH_TIFF
                     decode_tiff, encode_tiff
#endif
};

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  return extension;
}

// Null for PGM and PPM, which need no library.
const codec* codec_for(const std::string& extension) {
  if (extension == ".png") return &png.built();
  if (extension == ".jpg" || extension == ".jpeg") return &jpeg.built();
  if (extension == ".tif" || extension == ".tiff") return &tiff.built();
  if (extension == ".pgm" || extension == ".ppm" || extension == ".pnm") return nullptr;
  throw std::runtime_error("the extension picks the format, and must be .png, .jpg, .tif, .pgm, .ppm or .pnm");
}

// The file's start is enough to refuse a foreign or a huge one, however long it is.
auto decoder_for(std::string_view start) {
  if (is_png(start)) return png.built().decode;
  if (is_jpeg(start)) return jpeg.built().decode;
  if (is_tiff(start)) return tiff.built().decode;
  if (!is_netpbm(start)) throw std::runtime_error("not a PNG, JPEG, TIFF, PGM or PPM file");
  require_netpbm_within_limit(start);
  return decode_netpbm;
}

picture decode_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string start(4096, '\0');
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (!file.is_open() || file.bad()) throw std::runtime_error(std::strerror(errno));
  start.resize(static_cast<std::size_t>(file.gcount()));
  if (start.empty()) throw std::runtime_error("the file is empty");

  const auto decode = decoder_for(start);
  std::ostringstream rest;
  rest << file.rdbuf();
  return decode(start + rest.str());
}

void require_nothing_lost(const std::string& extension, const picture& image) {
  const codec* const format = codec_for(extension);
  if (!image.alpha.empty() && format != &png && format != &tiff)
    throw std::runtime_error("the picture has alpha, which only .png and .tif keep");
  if (extension == ".pgm" && image.channels != 1) throw std::runtime_error("the picture has colour, which .pgm lacks");
  if (format == &jpeg && image.is_16_bit()) throw std::runtime_error("the picture has over 8 bits, which .jpg lacks");
  if (format == &jpeg && std::max(image.width, image.height) > 65500)
    throw std::runtime_error("a JPEG has at most 65500 pixels along a side");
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
  require_writable_file(path);
  try {
    require_nothing_lost(extension_of(path), image);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot write " + path + ": " + error.what());
  }
}

void write_picture(const std::string& path, const picture& image) { write_pictures({{path, image}}); }

void write_pictures(const std::vector<picture_file>& files) {
  std::vector<output_file> encoded;
  for (const auto& [path, image] : files) {
    require_writable(path, image);
    const std::string extension = extension_of(path);
    const codec* const format = codec_for(extension);
    encoded.push_back({path, format != nullptr ? format->encode(image)
                                               : encode_netpbm(image, extension == ".ppm" ? 3 : image.channels)});
  }
  write_files(encoded);
}
