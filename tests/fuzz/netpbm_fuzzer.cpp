// For libFuzzer: any bytes are either refused, or give a picture that survives being saved and read again.
#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "picture/formats.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (!is_netpbm(bytes.substr(0, 8))) return 0;
  picture image;
  try {
    image = decode_netpbm(bytes);
  } catch (const std::runtime_error&) {
    return 0;
  }
  const picture again = decode_netpbm(encode_netpbm(image, image.channels));
  const bool whole = !image.samples.empty() && image.samples.size() == image.width * image.height * image.channels &&
                     *std::max_element(image.samples.begin(), image.samples.end()) <= image.maxval;
  if (!whole || again.samples != image.samples || again.width != image.width || again.maxval != image.maxval)
    std::abort();
  return 0;
}
