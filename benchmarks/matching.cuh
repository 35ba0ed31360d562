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
      : work{name + std::to_string(taps) + type, side, side, sizeof(T),
             std::is_same_v<T, float> ? noise::floats : noise::bytes},
        pattern_side(taps) {
    work.margin = taps - 1;
    work.dst_pixel_bytes = sizeof(float);
  }

  [[nodiscard]] sk::view<const T, 2> image(int turn) const { return work.src<T>(turn); }
  [[nodiscard]] sk::view<const T, 2> pattern(int which = 0) const {
    return image(0).crop({5 + 64 * which, 77, pattern_side, pattern_side});
  }
  // With the pitch that cudaMallocPitch would give.
  [[nodiscard]] sk::view<float, 2> scores(int turn) const {
    return {
        reinterpret_cast<float*>(work.output(turn)), {side - work.margin, side - work.margin}, side * sizeof(float)};
  }

  // Regions of 256x256, at places that are not aligned.
  [[nodiscard]] sk::view<const T, 2> region(int turn, int which) const {
    return image(turn).crop({3 + 301 * which, 1 + 200 * which, 256, 256});
  }
  [[nodiscard]] sk::view<float, 2> region_scores(int turn, int which) const {
    return scores(turn).crop({256 * which, 0, 256 - work.margin, 256 - work.margin});
  }
};

inline matching<u8> regions(int count) {
  matching<u8> buffers("", 32);
  buffers.work.name = "regions" + std::to_string(count) + "_u8";
  return buffers;
}

inline constexpr int pattern_sides[] = {8, 16, 32, 64, 128};

}  // namespace bench
