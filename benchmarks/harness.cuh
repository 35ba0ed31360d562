// Times device work with events, over buffers that rotate past the L2 cache. Rows are named WORKLOAD/VARIANT.
#pragma once

#include <functional>
#include <stencilkit/core/view.cuh>
#include <string>
#include <vector>

namespace sk = stencilkit;

namespace bench {

using u8 = std::uint8_t;

struct workload {
  const char* name;
  sk::index_t width, height;
  int pixel_bytes;
  bool floats = false;                 // whether the random input must be valid floats
  int src_offset = 0, dst_offset = 0;  // bytes past an aligned address
  int graph_calls = 0;                 // if not 0, this many calls are replayed from a graph

  [[nodiscard]] sk::index_t bytes() const { return width * height * pixel_bytes; }

  // The buffers of call number `turn`, with a tight pitch.
  template <class T>
  [[nodiscard]] sk::view<const T, 2> src(int turn) const {
    return {reinterpret_cast<const T*>(input(turn) + src_offset), {width, height}};
  }
  template <class T>
  [[nodiscard]] sk::view<T, 2> dst(int turn) const {
    return {reinterpret_cast<T*>(output(turn) + dst_offset), {width, height}};
  }

  [[nodiscard]] int turns() const;  // after which the buffers repeat
  [[nodiscard]] char* input(int turn) const;
  [[nodiscard]] char* output(int turn) const;
};

inline constexpr workload sobel_u8{"sobel_u8", 8192, 8192, 1};
inline constexpr workload custom_u8{"custom_u8", 8192, 8192, 1};
inline constexpr workload sobel_u8_ragged{"sobel_u8_ragged", 8191, 8191, 1, false, 1, 3};
inline constexpr workload sobel_u8_1080p{"sobel_u8_1080p", 1920, 1080, 1, false, 0, 0, 100};
inline constexpr workload filter3_f32{"filter3_f32", 8192, 8192, 4, true};
inline constexpr workload filter5_f32{"filter5_f32", 8192, 8192, 4, true};
inline constexpr workload filter7_f32{"filter7_f32", 8192, 8192, 4, true};
inline constexpr workload diff_i32{"diff_i32", 1 << 28, 1, 4};
inline constexpr workload diff_u8{"diff_u8", 1 << 30, 1, 1};

// Enqueues one call.
using call = std::function<void(int turn, cudaStream_t stream)>;

// `prepare` runs only if the row does, and its result lives while the row is timed.
void add_prepared(const workload& work, const std::string& variant, const std::function<call()>& prepare);
void add(const workload& work, const std::string& variant, const call& enqueue);

// A device-to-device copy of as many bytes, between aligned addresses.
void add_copy(const workload& work);

// One for each file of rows.
void add_sobel_rows();
void add_filter_rows();
void add_difference_rows();
void add_npp_rows();

// Weights with no symmetry and no zero.
inline std::vector<float> filter_weights(int size) {
  std::vector<float> weights(static_cast<std::size_t>(size) * size);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<float>(1 + i % 7) / 256;
  return weights;
}

}  // namespace bench
