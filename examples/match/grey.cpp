#include "match/grey.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace {

double linear_light(double srgb) { return srgb <= 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4); }
double srgb_of(double linear) {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}
double rec_709(double red, double green, double blue) { return 0.2126 * red + 0.7152 * green + 0.0722 * blue; }

struct formula {
  const char* name;
  double (*grey)(double red, double green, double blue);  // all from 0 to 1
};

constexpr formula formulas[] = {
    {"in grey, as Rec. 601 luma", [](double r, double g, double b) { return 0.299 * r + 0.587 * g + 0.114 * b; }},
    {"in grey, as Rec. 709 luma", rec_709},
    {"in grey, as sRGB luminance",
     [](double r, double g, double b) { return srgb_of(rec_709(linear_light(r), linear_light(g), linear_light(b))); }},
    {"in grey, as the mean of the channels", [](double r, double g, double b) { return (r + g + b) / 3; }},
    {"in grey, as HSL lightness",
     [](double r, double g, double b) { return (std::min({r, g, b}) + std::max({r, g, b})) / 2; }},
};

picture in_grey(const picture& image, const formula& by) {
  if (image.channels == 1) return image;
  picture grey{image.width, image.height, 1, image.maxval, {}, image.alpha, false};
  const double white = image.maxval;
  for (std::size_t i = 0; i < image.samples.size(); i += 3) {
    const double shade = by.grey(image.samples[i] / white, image.samples[i + 1] / white, image.samples[i + 2] / white);
    grey.samples.push_back(static_cast<std::uint16_t>(std::lround(shade * white)));
  }
  return grey;
}

}  // namespace

bool looks_grey(const picture& image, bool is_pattern) {
  const auto channels = static_cast<std::size_t>(image.channels);
  const bool masked = is_pattern && !image.alpha.empty();
  for (std::size_t i = 0; i < image.samples.size(); ++i)
    if (image.samples[i] != image.samples[i - i % channels] && (!masked || image.alpha[i / channels] != 0))
      return false;
  return true;
}

void set_channels(picture& image, int channels) {
  if (channels == image.channels) return;
  std::vector<std::uint16_t> samples;
  for (std::size_t i = 0; i < image.samples.size(); i += static_cast<std::size_t>(image.channels))
    samples.insert(samples.end(), static_cast<std::size_t>(channels), image.samples[i]);
  image.samples = std::move(samples);
  image.channels = channels;
}

const char* convert_to_fit(picture& image, picture& pattern,
                           const std::function<double(const picture&, const picture&)>& least_ssd) {
  // The pattern may be a grey part of a colour picture, which grey could confuse with a coloured part as bright.
  if (looks_grey(pattern, true)) {
    set_channels(pattern, 3);
    if (least_ssd(image, pattern) == 0) return "in colour";
  }
  const formula* best = formulas;
  double least = HUGE_VAL;
  for (const formula& each : formulas) {
    const double ssd = least_ssd(in_grey(image, each), in_grey(pattern, each));
    if (ssd < least) best = &each;
    least = std::min(least, ssd);
    if (least == 0) break;
  }
  image = in_grey(image, *best);
  pattern = in_grey(pattern, *best);
  return best->name;
}
