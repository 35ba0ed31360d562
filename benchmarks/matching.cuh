// The buffers of the matching workloads, which stencilkit and NPP share.
#pragma once

#include "harness.cuh"

namespace bench {

template <class T>
struct matching {
  static constexpr sk::index_t side = 4096;
  workload work;
  int pattern_side;

  // matching<u8>("ssd", 32) is ssd32_u8.
  matching(const std::string& name, int taps, const std::string& type = std::is_same_v<T, float> ? "_f32" : "_u8")
      : work{name + std::to_string(taps) + type, side, side, sizeof(T), noise::of<T>(), sizeof(float)},
        pattern_side(taps) {}

  [[nodiscard]] sk::view<const T, 2> image(turn at) const { return work.src<T>(at); }
  [[nodiscard]] sk::view<const T, 2> pattern(turn at, int which = 0) const {
    return image(at).crop({5 + 64 * which, 77, pattern_side, pattern_side});
  }
  // With the pitch that cudaMallocPitch would give.
  [[nodiscard]] sk::view<float, 2> scores(turn at) const {
    return work.dst<float>(at).crop({0, 0, side - pattern_side + 1, side - pattern_side + 1});
  }

  // Regions of 256x256, at places that are not aligned.
  [[nodiscard]] sk::view<const T, 2> region(turn at, int which) const {
    return image(at).crop({3 + 301 * which, 1 + 200 * which, 256, 256});
  }
  [[nodiscard]] sk::view<float, 2> region_scores(turn at, int which) const {
    return scores(at).crop({256 * which, 0, 257 - pattern_side, 257 - pattern_side});
  }
};

inline matching<u8> regions(int count) {
  matching<u8> buffers("", 32);
  buffers.work.name = "regions" + std::to_string(count) + "_u8";
  return buffers;
}

inline constexpr int pattern_sides[] = {8, 16, 32, 64, 128};

}  // namespace bench
