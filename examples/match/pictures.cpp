#include "match/pictures.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "match/grey.hpp"

namespace {

std::string size_of(const picture& image) { return std::to_string(image.width) + "x" + std::to_string(image.height); }

}  // namespace

void require_comparable(const picture& image, picture& pattern) {
  if (pattern.width > image.width || pattern.height > image.height)
    throw std::runtime_error("the pattern is " + size_of(pattern) + " and the image is " + size_of(image) +
                             ", but the pattern must fit in the image");
  set_maxval(pattern, image.maxval);

  const auto hidden = static_cast<std::size_t>(std::count(pattern.alpha.begin(), pattern.alpha.end(), 0));
  if (hidden == 0) pattern.alpha.clear();
  if (hidden == pattern.width * pattern.height) throw std::runtime_error("every pixel of the pattern is transparent");
}

score_picture draw_scores(const std::vector<double>& scores, std::size_t width) {
  // The score of a black patch may be the largest float, which would leave no shades for the rest.
  constexpr double huge = std::numeric_limits<float>::max();
  const double least = *std::min_element(scores.begin(), scores.end());
  double greatest = least;
  for (const double score : scores)
    if (score < huge) greatest = std::max(greatest, score);

  picture image{width, scores.size() / width, 1, 65535, {}, {}, false};
  for (const double score : scores) {
    const double shade = score > greatest ? 1 : (score > least ? (score - least) / (greatest - least) : 0);
    image.samples.push_back(static_cast<std::uint16_t>(std::lround(shade * image.maxval)));
  }
  return {image, least, greatest};
}

picture outlined(picture image, const picture& pattern, std::size_t left, std::size_t top, bool stays_grey) {
  // A grey profile is not valid in a colour file.
  if (!stays_grey && image.display.profile_channels != 1) set_channels(image, 3);
  const auto white = static_cast<std::uint16_t>(image.maxval);
  for (std::size_t y = 0; y < pattern.height; ++y)
    for (std::size_t x = 0; x < pattern.width; ++x) {
      if (x != 0 && y != 0 && x + 1 != pattern.width && y + 1 != pattern.height) continue;
      const std::size_t at = (top + y) * image.width + left + x;
      if (image.channels == 1) image.samples[at] = image.samples[at] > white / 2 ? 0 : white;
      else std::copy_n(std::initializer_list<std::uint16_t>{white, 0, 0}.begin(), 3, &image.samples[3 * at]);
      if (!image.alpha.empty()) image.alpha[at] = image.opaque();
    }
  return image;
}
