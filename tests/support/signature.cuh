// A fold that any slip in a kernel changes.
#pragma once

#include "support/sweep.cuh"

namespace test {

// Depends on the centre, on every member of a tap, and on the order of the steps.
struct signature {
  int width, height, anchor_x, anchor_y;

  [[nodiscard]] sk::extent<2> size() const { return {width, height}; }
  [[nodiscard]] sk::anchor anchor() const { return {anchor_x, anchor_y}; }

  template <class Value>
  __host__ __device__ unsigned init(Value centre) const {
    return static_cast<unsigned>(centre);
  }
  template <class Value>
  __host__ __device__ unsigned step(unsigned sum, Value value, sk::tap at) const {
    return 3 * sum + static_cast<unsigned>(value) + static_cast<unsigned>(5 * at.dx + 7 * at.dy + 11 * at.index);
  }
  __host__ __device__ static int finish(unsigned sum) { return static_cast<int>(sum >> 1); }

  template <class At>
  [[nodiscard]] int by_hand(const At& at) const {
    unsigned sum = init(at(0, 0));
    for (int i = 0; i < width * height; ++i) {
      const int dx = i % width - anchor_x, dy = i / width - anchor_y;
      sum = step(sum, at(dx, dy), {dx, dy, i});
    }
    return finish(sum);
  }

  [[nodiscard]] reference::stencil model() const {
    return {anchor_x, width - 1 - anchor_x, anchor_y, height - 1 - anchor_y,
            [*this](const reference::neighbourhood& in) {
              return by_hand([&](int dx, int dy) { return static_cast<int>(in(dx, dy)); });
            }};
  }
};

}  // namespace test
