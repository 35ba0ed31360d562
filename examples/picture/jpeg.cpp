// JPEG through libjpeg-turbo.
#include <cstdio>  // jpeglib.h needs it first
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <cmath>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "picture/formats.hpp"
#include "picture/orientation.hpp"

namespace {

[[noreturn]] void fail(j_common_ptr state) {
  if (state->err->msg_code == JWRN_JPEG_EOF)
    throw std::runtime_error("truncated: the file ends in the middle of the JPEG");
  char message[JMSG_LENGTH_MAX];
  state->err->format_message(state, message);
  throw std::runtime_error(std::string("bad JPEG: ") + message);
}

// After most warnings libjpeg makes up the pixels that it lacks. These few are about metadata, which cameras bend.
void fail_on_lost_pixels(j_common_ptr state, int level) {
  const int code = state->err->msg_code;
  if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_BOGUS_ICC) fail(state);
}

template <class State>
struct codec : State {
  jpeg_error_mgr errors{};

  codec() : State{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = fail_on_lost_pixels;
  }
  codec(const codec&) = delete;
  codec& operator=(const codec&) = delete;
  ~codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
};

using malloced = std::unique_ptr<unsigned char, decltype(&std::free)>;

unsigned orientation_of(const jpeg_decompress_struct& file) {
  for (const auto* marker = file.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (marker->marker == JPEG_APP0 + 1 && data.substr(0, 4) == "Exif") return exif_orientation(data);
  }
  return 1;
}

display_settings read_display(jpeg_decompress_struct& file, int channels) {
  display_settings display;
  // JFIF's units are none, inches and centimetres.
  if (file.density_unit != 0 || file.X_density != file.Y_density)
    display.set_density(file.X_density, file.Y_density,
                        file.density_unit == 0 ? 0 : (file.density_unit == 1 ? inch : 0.01));
  JOCTET* profile = nullptr;
  unsigned size = 0;
  if (jpeg_read_icc_profile(&file, &profile, &size) != FALSE) {
    const malloced owned(profile, std::free);
    display.profile.assign(profile, profile + size);
    display.profile_channels = channels;
  }
  return display;
}

}  // namespace

picture decode_jpeg(std::string_view bytes) {
  codec<jpeg_decompress_struct> file;
  jpeg_create_decompress(&file);
  jpeg_mem_src(&file, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  for (const int marker : {JPEG_APP0 + 1, JPEG_APP0 + 2}) jpeg_save_markers(&file, marker, 0xFFFF);  // EXIF and ICC
  jpeg_read_header(&file, TRUE);
  require_within_limit(file.image_width, file.image_height);
  if (file.out_color_space != JCS_GRAYSCALE && file.out_color_space != JCS_RGB)
    throw std::runtime_error("the JPEG is CMYK; save it as RGB or grey");

  picture image{file.image_width, file.image_height, file.num_components, 255, {}, {}, false};
  image.display = read_display(file, image.channels);
  const unsigned orientation = orientation_of(file);
  jpeg_start_decompress(&file);
  std::vector<JSAMPLE> row(image.width * static_cast<std::size_t>(image.channels));
  for (JSAMPROW start = row.data(); file.output_scanline < file.output_height;) {
    jpeg_read_scanlines(&file, &start, 1);
    image.samples.insert(image.samples.end(), row.begin(), row.end());
  }
  make_upright(image, orientation);
  return image;
}

std::string encode_jpeg(const picture& original) {
  const picture image = as_stored(original);
  codec<jpeg_compress_struct> file;
  jpeg_create_compress(&file);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&file, &bytes, &size);
  file.image_width = static_cast<JDIMENSION>(image.width);
  file.image_height = static_cast<JDIMENSION>(image.height);
  file.input_components = image.channels;
  file.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&file);
  // A filter's result is to be looked at closely, so colour keeps its full resolution.
  jpeg_set_quality(&file, 95, TRUE);
  file.comp_info[0].h_samp_factor = file.comp_info[0].v_samp_factor = 1;
  if (const auto& resolution = image.display.resolution; resolution.x != 0) {
    const auto density = [&](double value) {
      return static_cast<UINT16>(std::fmin(std::fmax(std::round(value * (resolution.unit == 0 ? 1 : inch)), 1), 65535));
    };
    file.density_unit = resolution.unit == 0 ? 0 : 1;
    file.X_density = density(resolution.x);
    file.Y_density = density(resolution.y);
  }

  jpeg_start_compress(&file, TRUE);
  if (const std::string& profile = image.display.profile; !profile.empty())
    jpeg_write_icc_profile(&file, reinterpret_cast<const JOCTET*>(profile.data()),
                           static_cast<unsigned>(profile.size()));
  std::vector<JSAMPLE> row(image.width * static_cast<std::size_t>(image.channels));
  auto sample = image.samples.begin();
  for (JSAMPROW start = row.data(); file.next_scanline < file.image_height;) {
    for (JSAMPLE& each : row) each = static_cast<JSAMPLE>(*sample++);
    jpeg_write_scanlines(&file, &start, 1);
  }
  jpeg_finish_compress(&file);
  const malloced owned(bytes, std::free);
  return {bytes, bytes + size};
}
