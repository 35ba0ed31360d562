// Times device work with events, over buffers that rotate past the L2 cache. Rows are named WORKLOAD/VARIANT.
#pragma once

#include <functional>
#include <memory>
#include <stencilkit/core/view.cuh>
#include <string>
#include <vector>

namespace sk = stencilkit;

namespace bench {

using u8 = std::uint8_t;

// Any bits make an integer, but not a float of ordinary size.
enum class noise : unsigned char { bytes, floats, doubles };

struct workload {
  std::string name;
  sk::index_t width, height;
  int pixel_bytes;
  noise input_kind = noise::bytes;
  int src_offset = 0, dst_offset = 0;  // bytes past an aligned address
  int graph_calls = 0;                 // if not 0, this many calls are replayed from a graph
  int margin = 0;                      // the pixels that dst lacks along each axis, with the valid border
  int dst_pixel_bytes = pixel_bytes;

  [[nodiscard]] sk::index_t bytes() const { return width * height * pixel_bytes; }
  // The mean of what is read and what is written.
  [[nodiscard]] sk::index_t moved_bytes() const {
    return (bytes() + (width - margin) * (height - margin) * dst_pixel_bytes) / 2;
  }

  // The buffers of call number `turn`, with a tight pitch.
  template <class T>
  [[nodiscard]] sk::view<const T, 2> src(int turn) const {
    return {reinterpret_cast<const T*>(input(turn) + src_offset), {width, height}};
  }
  template <class T>
  [[nodiscard]] sk::view<T, 2> dst(int turn) const {
    return {reinterpret_cast<T*>(output(turn) + dst_offset), {width - margin, height - margin}};
  }

  [[nodiscard]] int turns() const;  // after which the buffers repeat
  [[nodiscard]] char* input(int turn) const;
  [[nodiscard]] char* output(int turn) const;
};

inline workload sobel_u8() { return {"sobel_u8", 8192, 8192, 1}; }
inline workload custom_u8() { return {"custom_u8", 8192, 8192, 1}; }
inline workload sobel_u8_ragged() { return {"sobel_u8_ragged", 8191, 8191, 1, noise::bytes, 1, 3}; }
inline workload sobel_u8_1080p() { return {"sobel_u8_1080p", 1920, 1080, 1, noise::bytes, 0, 0, 100}; }
inline workload filter3_f32() { return {"filter3_f32", 8192, 8192, 4, noise::floats}; }
inline workload filter5_f32() { return {"filter5_f32", 8192, 8192, 4, noise::floats}; }
inline workload filter7_f32() { return {"filter7_f32", 8192, 8192, 4, noise::floats}; }
inline workload diff_i32() { return {"diff_i32", 1 << 28, 1, 4}; }
inline workload diff_u8() { return {"diff_u8", 1 << 30, 1, 1}; }

// 8192 x 8192, named for the work and the type: square<u8>("box31") is box31_u8.
template <class T>
workload square(const std::string& work) {
  constexpr bool floats = std::is_same_v<T, float>;
  return {work + (floats ? "_f32" : "_u8"), 8192, 8192, sizeof(T), floats ? noise::floats : noise::bytes};
}

inline workload gauss5_u8x3() { return {"gauss5_u8x3", 8192, 8192, 3}; }
inline workload gauss5_u8x4() { return {"gauss5_u8x4", 8192, 8192, 4}; }
inline workload gauss9_f64x4() { return {"gauss9_f64x4", 4096, 4096, 32, noise::doubles, 0, 0, 0, 8}; }

// The sweep has every odd size from 3 to this.
inline constexpr int widest_swept = 63;

template <class Handle>
using owner = std::unique_ptr<Handle, cudaError_t (*)(Handle*)>;

template <class Handle, class Create>
owner<Handle> owned(Create create, cudaError_t (*destroy)(Handle*)) {
  Handle* handle = nullptr;
  sk::check(create(&handle));
  return {handle, destroy};
}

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
void add_blur_rows();
void add_fold_rows();
void add_unweighted_rows();
void add_difference_rows();
void add_match_rows();
void add_composing_rows();
void add_npp_rows();
void add_npp_match_rows();

// Weights with no symmetry and no zero.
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

}  // namespace bench
