#include "filter/alpha.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace {

// A breadth-first search from every pixel that shows reaches each of the others from its nearest.
void spread_visible_colours(picture& image) {
  const auto channels = static_cast<std::size_t>(image.channels);
  std::vector<bool> coloured(image.alpha.begin(), image.alpha.end());
  std::queue<std::size_t> front;
  for (std::size_t i = 0; i < coloured.size(); ++i)
    if (coloured[i]) front.push(i);
  for (; !front.empty(); front.pop()) {
    const std::size_t from = front.front();
    const auto spread = [&](std::size_t to) {
      if (coloured[to]) return;
      coloured[to] = true;
      std::copy_n(&image.samples[from * channels], channels, &image.samples[to * channels]);
      front.push(to);
    };
    if (from % image.width != 0) spread(from - 1);
    if ((from + 1) % image.width != 0) spread(from + 1);
    if (from >= image.width) spread(from - image.width);
    if (from + image.width < coloured.size()) spread(from + image.width);
  }
}

}  // namespace

bool has_transparency(const picture& image) {
  return std::any_of(image.alpha.begin(), image.alpha.end(), [&](auto alpha) { return alpha != image.opaque(); });
}

std::optional<double> total_weight_of_mean(const options& chosen) {
  if (chosen.op == "gaussian" || chosen.op == "box") return 1;
  const std::vector<double>& weights = chosen.weights.values;
  if (weights.empty()) return std::nullopt;
  const auto [least, greatest] = std::minmax_element(weights.begin(), weights.end());
  if ((*least < 0) == (*greatest > 0)) return std::nullopt;
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

picture without_hidden_colours(picture image, const std::string& op) {
  if (op != "erode" && op != "dilate") {
    spread_visible_colours(image);
    return image;
  }
  const auto passed_over = static_cast<std::uint16_t>(op == "erode" ? image.maxval : 0);
  for (std::size_t i = 0; i < image.samples.size(); ++i)
    if (image.alpha[i / static_cast<std::size_t>(image.channels)] == 0) image.samples[i] = passed_over;
  return image;
}
