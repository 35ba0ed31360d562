// TIFF through libtiff's strips and tiles, because its RGBA interface cuts samples to 8 bits.
#include <tiffio.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "picture/formats.hpp"
#include "picture/orientation.hpp"

namespace {

// A file in memory, for reading or writing.
class tiff_file {
 public:
  tiff_file(std::string_view contents, const char* mode) : bytes(contents) {
    first_error().clear();
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler([](const char* /*module*/, const char* format, va_list arguments) {
      char message[200];
      std::vsnprintf(message, sizeof message, format, arguments);
      if (first_error().empty()) first_error() = message;
    });
    handle_.reset(TIFFClientOpen(
        "picture", mode, this, read, write, seek, [](thandle_t) { return 0; },
        [](thandle_t file) { return toff_t{of(file).bytes.size()}; }, nullptr, nullptr));
    require(handle_ != nullptr);
  }
  tiff_file(const tiff_file&) = delete;
  tiff_file& operator=(const tiff_file&) = delete;

  operator TIFF*() const { return handle_.get(); }

  static void require(bool succeeded) {
    if (!succeeded) throw std::runtime_error("bad TIFF: " + first_error());
  }

  template <class T>
  [[nodiscard]] T field(std::uint32_t tag, T otherwise = {}) const {
    TIFFGetFieldDefaulted(*this, tag, &otherwise);
    return otherwise;
  }

  std::string bytes;

 private:
  static std::string& first_error() {
    static thread_local std::string message;
    return message;
  }
  static tiff_file& of(thandle_t file) { return *static_cast<tiff_file*>(file); }

  static tmsize_t read(thandle_t file, void* to, tmsize_t count) {
    tiff_file& self = of(file);
    const std::size_t done = self.bytes.copy(static_cast<char*>(to), static_cast<std::size_t>(count),
                                             std::min(self.position_, self.bytes.size()));
    self.position_ += done;
    return static_cast<tmsize_t>(done);
  }
  static tmsize_t write(thandle_t file, void* from, tmsize_t count) {
    tiff_file& self = of(file);
    const auto size = static_cast<std::size_t>(count);
    self.bytes.resize(std::max(self.bytes.size(), self.position_ + size));
    std::memcpy(&self.bytes[self.position_], from, size);
    self.position_ += size;
    return count;
  }
  static toff_t seek(thandle_t file, toff_t offset, int whence) {
    tiff_file& self = of(file);
    return self.position_ =
               offset + (whence == SEEK_CUR ? self.position_ : (whence == SEEK_END ? self.bytes.size() : 0));
  }

  std::size_t position_ = 0;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

// Thumbnails, and the levels of a pyramid, are not pictures of their own. The file is left at the one that is.
void go_to_only_picture(const tiff_file& file) {
  std::vector<tdir_t> pictures;
  do {
    if ((file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0)
      pictures.push_back(TIFFCurrentDirectory(file));
    if (pictures.size() > 1) throw std::runtime_error(several_pictures);
  } while (TIFFReadDirectory(file) != 0);
  tiff_file::require(TIFFSetDirectory(file, pictures.empty() ? 0 : pictures[0]) != 0);
}

// Narrow samples are packed from a byte's high bit down. libtiff has put wide ones in the host's byte order.
std::uint16_t sample_in(const unsigned char* row, std::size_t index, unsigned bits) {
  std::uint16_t sample = 0;
  if (bits == 16) std::memcpy(&sample, row + 2 * index, 2);
  else sample = static_cast<std::uint16_t>(row[index * bits / 8] >> (8 - bits - index * bits % 8) & ((1U << bits) - 1));
  return sample;
}

// Every sample of every pixel, interleaved. A strip is a tile that is as wide as the picture.
std::vector<std::uint16_t> read_samples(const tiff_file& file, const picture& image, std::size_t per_pixel,
                                        unsigned bits) {
  const bool tiled = TIFFIsTiled(file) != 0;
  const std::size_t width = tiled ? file.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : image.width;
  const std::size_t height = tiled
                                 ? file.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                 : std::min<std::size_t>(file.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), image.height);
  require_within_limit(width, height);
  const std::size_t planes = file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? per_pixel : 1;
  const std::size_t in_plane = per_pixel / planes, row_bytes = (width * in_plane * bits + 7) / 8;
  // Unlike a vector it is not zeroed, so only rows that are really there cost memory and time.
  const std::unique_ptr<unsigned char[]> tile(new unsigned char[row_bytes * height]);

  std::vector<std::uint16_t> samples;
  std::uint32_t number = 0;
  for (std::size_t plane = 0; plane < planes; ++plane)
    for (std::size_t top = 0; top < image.height; top += height)
      for (std::size_t left = 0; left < image.width; left += width) {
        const std::size_t rows = std::min(height, image.height - top), columns = std::min(width, image.width - left);
        const auto size = static_cast<tmsize_t>(row_bytes * (tiled ? height : rows));
        tiff_file::require((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file, number++, tile.get(), size) ==
                           size);
        samples.resize(std::max(samples.size(), (top + rows) * image.width * per_pixel));
        for (std::size_t i = 0; i < rows * columns * in_plane; ++i) {
          const std::size_t y = i / (columns * in_plane), in_row = i % (columns * in_plane);
          samples[((top + y) * image.width + left) * per_pixel + in_row * planes + plane] =
              sample_in(&tile[y * row_bytes], in_row, bits);
        }
      }
  return samples;
}

// Palettes have 16 bits, and most hold 8-bit colours in their high bytes.
void look_up_colours(const tiff_file& file, picture& image) {
  const std::uint16_t *red = nullptr, *green = nullptr, *blue = nullptr;
  tiff_file::require(TIFFGetField(file, TIFFTAG_COLORMAP, &red, &green, &blue) != 0);
  const bool is_grey = std::equal(red, red + image.maxval + 1, green) && std::equal(red, red + image.maxval + 1, blue);
  std::vector<std::uint16_t> colours;
  for (const std::uint16_t index : image.samples)
    if (is_grey) colours.push_back(red[index]);
    else colours.insert(colours.end(), {red[index], green[index], blue[index]});
  const bool is_shallow =
      std::all_of(colours.begin(), colours.end(), [](auto c) { return c % 257 == 0 || c % 256 == 0; });
  for (std::uint16_t& each : colours) each = is_shallow ? each >> 8 : each;
  image = {image.width, image.height, is_grey ? 1 : 3, is_shallow ? 255U : 65535U, colours, {}, false};
}

// The last sample of each pixel becomes alpha.
void split_alpha(picture& image, bool is_premultiplied) {
  const auto channels = static_cast<std::size_t>(image.channels);
  for (std::size_t i = 0; i < image.width * image.height; ++i) {
    const unsigned alpha = image.samples[i * (channels + 1) + channels];
    for (std::size_t c = 0; c < channels; ++c) {
      const unsigned stored = image.samples[i * (channels + 1) + c];
      image.samples[i * channels + c] = rescaled(is_premultiplied ? std::min(stored, alpha) : stored,
                                                 is_premultiplied ? std::max(alpha, 1U) : image.maxval, image.maxval);
    }
    image.alpha.push_back(rescaled(alpha, image.maxval, image.opaque()));
  }
  image.samples.resize(image.width * image.height * channels);
}

display_settings read_display(const tiff_file& file, int channels) {
  display_settings display;
  const auto unit = file.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
  float across = 0, down = 0;
  if (TIFFGetField(file, TIFFTAG_XRESOLUTION, &across) != 0 && TIFFGetField(file, TIFFTAG_YRESOLUTION, &down) != 0)
    display.set_density(across, down, unit == RESUNIT_NONE ? 0 : (unit == RESUNIT_INCH ? inch : 0.01));
  std::uint32_t size = 0;
  if (const char* profile = nullptr; TIFFGetField(file, TIFFTAG_ICCPROFILE, &size, &profile) != 0) {
    display.profile.assign(profile, size);
    display.profile_channels = channels;
  }
  return display;
}

void write_fields(const tiff_file& file, const picture& image) {
  const auto set = [&](std::uint32_t tag, auto... values) {
    tiff_file::require(TIFFSetField(file, tag, values...) != 0);
  };
  set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(image.width));
  set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(image.height));
  set(TIFFTAG_BITSPERSAMPLE, image.is_16_bit() ? 16 : 8);
  set(TIFFTAG_SAMPLESPERPIXEL, image.channels + (image.alpha.empty() ? 0 : 1));
  set(TIFFTAG_PHOTOMETRIC, image.channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_COMPRESSION, COMPRESSION_LZW);
  set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  if (const std::uint16_t kind = EXTRASAMPLE_UNASSALPHA; !image.alpha.empty()) set(TIFFTAG_EXTRASAMPLES, 1, &kind);
  set(TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(file, 0));
  if (const auto& resolution = image.display.resolution; resolution.x != 0) {
    set(TIFFTAG_RESOLUTIONUNIT, resolution.unit == 0 ? RESUNIT_NONE : RESUNIT_CENTIMETER);
    set(TIFFTAG_XRESOLUTION, resolution.x / (resolution.unit == 0 ? 1.0 : 100.0));
    set(TIFFTAG_YRESOLUTION, resolution.y / (resolution.unit == 0 ? 1.0 : 100.0));
  }
  if (const std::string& profile = image.display.profile; !profile.empty())
    set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()), profile.data());
}

}  // namespace

picture decode_tiff(std::string_view bytes) {
  tiff_file file(bytes, "rm");  // NOLINT(misc-const-correctness): libtiff changes it
  go_to_only_picture(file);
  picture image{file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                1,
                0,
                {},
                {},
                false};
  require_within_limit(image.width, image.height);

  const unsigned bits = file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const unsigned format = file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (bits == 0 || 16 % bits != 0 || (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID))
    throw std::runtime_error(
        "the TIFF has " + std::to_string(bits) + "-bit " +
        (format == SAMPLEFORMAT_IEEEFP ? "floats" : (format == SAMPLEFORMAT_INT ? "signed samples" : "samples")) +
        "; save it with unsigned ones of 8 or 16 bits");
  auto colours = file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (colours == PHOTOMETRIC_YCBCR && file.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
    TIFFSetField(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    colours = PHOTOMETRIC_RGB;
  }
  if (colours > PHOTOMETRIC_PALETTE) throw std::runtime_error("the TIFF is CMYK, Lab or YCbCr; save it as RGB or grey");
  image.channels = colours == PHOTOMETRIC_RGB ? 3 : 1;
  image.maxval = (1U << bits) - 1;

  std::uint16_t extras = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(file, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const bool has_alpha = extras == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED && colours != PHOTOMETRIC_PALETTE;
  const int per_pixel = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  if (per_pixel != image.channels + (has_alpha ? 1 : 0))
    throw std::runtime_error("the TIFF has " + std::to_string(per_pixel) +
                             " bands; save it as grey or RGB, with or without alpha");

  image.samples = read_samples(file, image, static_cast<std::size_t>(per_pixel), bits);
  if (has_alpha) split_alpha(image, kinds[0] == EXTRASAMPLE_ASSOCALPHA);
  if (colours == PHOTOMETRIC_PALETTE) look_up_colours(file, image);
  if (colours == PHOTOMETRIC_MINISWHITE)
    for (std::uint16_t& each : image.samples) each = static_cast<std::uint16_t>(image.maxval - each);
  image.display = read_display(file, colours >= PHOTOMETRIC_RGB ? 3 : 1);
  make_upright(image, file.field<std::uint16_t>(TIFFTAG_ORIENTATION));
  return image;
}

std::string encode_tiff(const picture& original) {
  const picture image = as_stored(original);
  // The classic format has 32-bit offsets, and LZW can make noise half as large again.
  const char* const mode = image.samples.size() + image.alpha.size() < 1U << 30 ? "w" : "w8";
  tiff_file file({}, mode);  // NOLINT(misc-const-correctness): libtiff changes it
  write_fields(file, image);

  auto sample = image.samples.begin(), alpha = image.alpha.begin();
  for (std::uint32_t y = 0; y < image.height; ++y) {
    std::vector<std::uint16_t> row;
    for (std::size_t x = 0; x < image.width; ++x, sample += image.channels) {
      row.insert(row.end(), sample, sample + image.channels);
      if (!image.alpha.empty()) row.push_back(*alpha++);
    }
    std::vector<std::uint8_t> narrow(row.begin(), image.is_16_bit() ? row.begin() : row.end());
    tiff_file::require(
        TIFFWriteScanline(file, image.is_16_bit() ? static_cast<void*>(row.data()) : narrow.data(), y, 0) == 1);
  }
  tiff_file::require(TIFFFlush(file) != 0);
  return file.bytes;
}
