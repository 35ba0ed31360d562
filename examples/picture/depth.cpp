// Changes of a picture's depth.
#include <algorithm>

#include "picture/formats.hpp"

void set_maxval(picture& image, unsigned maxval) {
  const unsigned was_opaque = image.opaque();
  for (std::uint16_t& sample : image.samples) sample = rescaled(sample, image.maxval, maxval);
  image.maxval = maxval;
  // A pixel that shows at all goes on doing so.
  for (std::uint16_t& alpha : image.alpha)
    alpha = std::max<std::uint16_t>(rescaled(alpha, was_opaque, image.opaque()), alpha != 0 ? 1 : 0);
}

picture as_stored(picture image) {
  set_maxval(image, image.opaque());
  if (image.channels >= image.display.profile_channels) return image;
  std::vector<std::uint16_t> colours;
  for (const std::uint16_t grey : image.samples) colours.insert(colours.end(), 3, grey);
  image.samples = std::move(colours);
  image.channels = 3;
  return image;
}
