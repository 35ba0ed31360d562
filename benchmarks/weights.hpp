// The weights that stencilkit and NPP are both given.
#pragma once

#include <vector>

namespace bench {

// With no symmetry and no zero.
inline std::vector<float> filter_weights(int size) {
  std::vector<float> weights(static_cast<std::size_t>(size) * size);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<float>(1 + i % 7) / 256;
  return weights;
}

inline std::vector<float> line_weights(int size) {
  std::vector<float> weights = filter_weights(size);
  weights.resize(static_cast<std::size_t>(size));
  return weights;
}

inline std::vector<unsigned char> disk(int size) {
  std::vector<unsigned char> mask;
  const int radius = size / 2;
  for (int y = -radius; y <= radius; ++y)
    for (int x = -radius; x <= radius; ++x) mask.push_back(x * x + y * y <= radius * radius ? 1 : 0);
  return mask;
}

// The bilateral filter's variances, in pixels and in grey levels.
inline constexpr float space_variance = 4, level_variance = 400;

}  // namespace bench
