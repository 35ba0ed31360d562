// PNG through libpng's full interface, because the simplified one applies gamma.
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "picture/formats.hpp"
#include "picture/orientation.hpp"

namespace {

[[noreturn]] void fail(png_structp /*png*/, const char* message) {
  throw std::runtime_error(std::string("bad PNG: ") + message);
}
void ignore_warning(png_structp /*png*/, const char* /*message*/) {}

template <bool Reading>
struct codec {
  png_structp png = (Reading ? png_create_read_struct : png_create_write_struct)(PNG_LIBPNG_VER_STRING, nullptr, fail,
                                                                                 ignore_warning);
  png_infop info = png_create_info_struct(png);

  codec() { png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); }
  codec(const codec&) = delete;
  codec& operator=(const codec&) = delete;
  ~codec() {
    if constexpr (Reading) png_destroy_read_struct(&png, &info, nullptr);
    else png_destroy_write_struct(&png, &info);
  }
};

void read_bytes(png_structp png, png_bytep to, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) throw std::runtime_error("truncated: the file ends in the middle of the PNG");
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

void write_bytes(png_structp png, png_bytep from, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(from), count);
}

// A grey or RGB file may name one colour as transparent. libpng would rescale samples while making alpha of it.
void add_keyed_alpha(picture& image, const png_color_16& key) {
  for (std::size_t i = 0; i < image.samples.size(); i += static_cast<std::size_t>(image.channels)) {
    const std::uint16_t* colour = &image.samples[i];
    const bool keyed = image.channels == 1 ? colour[0] == key.gray
                                           : colour[0] == key.red && colour[1] == key.green && colour[2] == key.blue;
    image.alpha.push_back(keyed ? 0 : image.opaque());
  }
}

// Optimisers often store a grey picture with a palette.
bool has_grey_palette(const codec<true>& file) {
  png_colorp colours = nullptr;
  int count = 0;
  png_get_PLTE(file.png, file.info, &colours, &count);
  return std::all_of(colours, colours + count,
                     [](png_color each) { return each.red == each.green && each.red == each.blue; });
}

using chunk_map = std::map<std::string, std::string>;

// These are taken as plain bytes, so that libpng neither corrects them nor needs to know them.
constexpr png_byte raw_chunks[][5] = {"cHRM", "cICP", "cLLI", "gAMA", "iCCP", "mDCV", "sRGB", "acTL", "eXIf", "fcTL"};
constexpr int colour_chunk_count = 7;  // they come first

chunk_map chunks_so_far(const codec<true>& file) {
  png_unknown_chunkp chunks = nullptr;
  const int count = png_get_unknown_chunks(file.png, file.info, &chunks);
  chunk_map named;
  for (int i = 0; i < count; ++i)
    named.emplace(reinterpret_cast<const char*>(chunks[i].name),
                  std::string(chunks[i].data, chunks[i].data + chunks[i].size));
  return named;
}

// Unless an fcTL chunk comes before the still picture, that is a picture besides the frames.
void require_still(const chunk_map& before_pixels) {
  const auto animation = before_pixels.find("acTL");
  if (animation == before_pixels.end() || animation->second.size() < 4) return;
  const png_uint_32 frames = png_get_uint_32(reinterpret_cast<png_const_bytep>(animation->second.data()));
  if (frames > before_pixels.count("fcTL"))
    throw std::runtime_error("the file is an animated PNG; save each frame in a file of its own");
}

// The chunk has a name, two zeros and a zlib stream. A profile starts with its size. A broken one gives nothing.
std::string profile_in(const std::string& chunk) {
  const std::string stream = chunk.substr(std::min(std::strlen(chunk.c_str()) + 2, chunk.size()));
  const auto inflated = [&](uLongf size) {
    std::string bytes(size, '\0');
    const int status = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                                  reinterpret_cast<const Bytef*>(stream.data()), stream.size());
    return std::pair(bytes, status == Z_OK && size == bytes.size());
  };
  constexpr uLongf largest = 255 * 65519;  // that a JPEG can hold
  const uLongf size = png_get_uint_32(reinterpret_cast<png_const_bytep>(inflated(4).first.data()));
  const auto [profile, is_whole] = inflated(std::min(size, largest));
  return is_whole ? profile : "";
}

std::string chunk_of(const std::string& profile) {
  uLongf size = compressBound(profile.size());
  std::string stream(size, '\0');
  compress(reinterpret_cast<Bytef*>(stream.data()), &size, reinterpret_cast<const Bytef*>(profile.data()),
           profile.size());
  return std::string("ICC profile\0\0", 13) + stream.substr(0, size);
}

display_settings read_display(const codec<true>& file, const chunk_map& chunks, int stored_channels) {
  display_settings display;
  png_get_pHYs(file.png, file.info, &display.resolution.x, &display.resolution.y, &display.resolution.unit);
  for (int i = 0; i < colour_chunk_count; ++i)
    if (const auto chunk = chunks.find(reinterpret_cast<const char*>(raw_chunks[i])); chunk != chunks.end())
      display.colour_chunks.insert(*chunk);
  if (chunks.count("iCCP") == 0) return display;
  display.profile = profile_in(chunks.at("iCCP"));
  display.profile_channels = stored_channels;
  return display;
}

void write_header(const codec<false>& file, const picture& image, int channels, int depth) {
  const int colour_type = (channels == 3 ? PNG_COLOR_MASK_COLOR : 0) | (image.alpha.empty() ? 0 : PNG_COLOR_MASK_ALPHA);
  png_set_IHDR(file.png, file.info, static_cast<png_uint_32>(image.width), static_cast<png_uint_32>(image.height),
               depth, colour_type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // With sBIT, a reader can shift the scaled samples back.
  for (int bits = 1; bits < depth; ++bits)
    if (image.maxval == (1U << bits) - 1) {
      const auto colour = static_cast<png_byte>(bits);
      const png_color_8 significant{colour, colour, colour, colour, static_cast<png_byte>(depth)};
      png_set_sBIT(file.png, file.info, &significant);
    }
  const auto& resolution = image.display.resolution;
  if (resolution.x != 0) png_set_pHYs(file.png, file.info, resolution.x, resolution.y, resolution.unit);
  png_write_info(file.png, file.info);
  chunk_map chunks = image.display.colour_chunks;
  if (!image.display.profile.empty()) chunks.emplace("iCCP", chunk_of(image.display.profile));
  for (const auto& [name, data] : chunks)
    png_write_chunk(file.png, reinterpret_cast<png_const_bytep>(name.c_str()),
                    reinterpret_cast<png_const_bytep>(data.data()), data.size());
}

int depth_for(const picture& image, int channels) {
  if (channels == 1 && image.alpha.empty())
    for (const int depth : {1, 2, 4})
      if (image.maxval == (1U << depth) - 1) return depth;
  return image.is_16_bit() ? 16 : 8;
}

}  // namespace

picture decode_png(std::string_view bytes) {
  const codec<true> file;
  std::string_view rest = bytes;
  png_set_read_fn(file.png, &rest, read_bytes);
  png_set_keep_unknown_chunks(file.png, PNG_HANDLE_CHUNK_ALWAYS, reinterpret_cast<png_const_bytep>(raw_chunks),
                              std::size(raw_chunks));
  png_read_info(file.png, file.info);
  const chunk_map before_pixels = chunks_so_far(file);
  require_still(before_pixels);

  picture image;
  image.width = png_get_image_width(file.png, file.info);
  image.height = png_get_image_height(file.png, file.info);
  require_within_limit(image.width, image.height);
  constexpr std::size_t best_deflate_ratio = 1032;
  if (png_get_rowbytes(file.png, file.info) > bytes.size() * best_deflate_ratio / image.height)
    throw std::runtime_error("truncated: the header claims " + std::to_string(image.width) + "x" +
                             std::to_string(image.height) + " pixels, which a file of " + std::to_string(bytes.size()) +
                             " bytes cannot hold");

  const int colour_type = png_get_color_type(file.png, file.info);
  const bool palette = colour_type == PNG_COLOR_TYPE_PALETTE;
  const int stored_channels = (colour_type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1;
  image.channels = palette && has_grey_palette(file) ? 1 : stored_channels;
  image.maxval = palette ? 255 : (1U << png_get_bit_depth(file.png, file.info)) - 1;
  image.display = read_display(file, before_pixels, stored_channels);
  png_color_16p key = nullptr;
  if (palette) png_set_palette_to_rgb(file.png);
  else png_get_tRNS(file.png, file.info, nullptr, nullptr, &key);
  png_set_packing(file.png);
  const int passes = png_set_interlace_handling(file.png);
  png_read_update_info(file.png, file.info);

  // Unlike a vector, calloc touches nothing, so only the rows that are really there cost memory and time.
  const std::size_t row_bytes = png_get_rowbytes(file.png, file.info);
  const std::unique_ptr<png_byte, decltype(&std::free)> rows(
      static_cast<png_byte*>(std::calloc(image.height, row_bytes)), std::free);
  if (!rows) throw std::bad_alloc();
  for (int pass = 0; pass < passes; ++pass)
    for (std::size_t y = 0; y < image.height; ++y) png_read_row(file.png, rows.get() + y * row_bytes, nullptr);
  png_read_end(file.png, file.info);
  if (is_png(rest.substr(0, 8))) throw std::runtime_error(several_pictures);

  const bool has_alpha = png_get_channels(file.png, file.info) > stored_channels;
  const unsigned char* next = rows.get();
  for (std::size_t i = 0; i < image.width * image.height; ++i) {
    for (int c = 0; c < image.channels; ++c) image.samples.push_back(take_sample(next, image.is_16_bit()));
    next += stored_channels - image.channels;
    if (has_alpha) image.alpha.push_back(take_sample(next, image.is_16_bit()));
  }
  if (key != nullptr) add_keyed_alpha(image, *key);
  make_upright(image, exif_orientation(chunks_so_far(file)["eXIf"]));
  return image;
}

std::string encode_png(const picture& image) {
  const codec<false> file;
  std::string bytes;
  png_set_write_fn(file.png, &bytes, write_bytes, [](png_structp) {});
  // An RGB profile is not valid in a grey file, and a grey palette may have had one.
  const int channels = std::max(image.channels, image.display.profile_channels), depth = depth_for(image, channels);
  write_header(file, image, channels, depth);
  png_set_packing(file.png);

  const unsigned white = (1U << depth) - 1;
  auto sample = image.samples.begin(), alpha = image.alpha.begin();
  for (std::size_t y = 0; y < image.height; ++y) {
    std::string row;
    for (std::size_t x = 0; x < image.width; ++x, sample += image.channels) {
      for (int c = 0; c < channels; ++c)
        append_sample(row, rescaled(sample[c % image.channels], image.maxval, white), image.is_16_bit());
      if (!image.alpha.empty()) append_sample(row, *alpha++, image.is_16_bit());
    }
    png_write_row(file.png, reinterpret_cast<png_const_bytep>(row.data()));
  }
  png_write_end(file.png, nullptr);
  return bytes;
}
