// The rows that sk::register_benchmarks cannot give, timed as its own are: peers, matches, volumes and graphs.
// Rows are named WORKLOAD/VARIANT.
#pragma once

#include <stencilkit/measure/benchmark_row.cuh>

#include "weights.hpp"

namespace sk = stencilkit;

namespace bench {

using u8 = std::uint8_t;
using sk::detail::noise, sk::detail::turn;
using call = sk::detail::row_call;

inline constexpr sk::index_t image_side = 8192;
// The sweep has every odd size from 3 to this.
inline constexpr int widest_swept = 63;

struct workload {
  std::string name;
  sk::index_t width, height;
  int pixel_bytes;
  noise contents;
  int dst_pixel_bytes = pixel_bytes;   // for each pixel of the source
  int src_offset = 0, dst_offset = 0;  // bytes past an aligned address
  int graph_calls = 0;                 // if not 0, this many calls are replayed from a graph

  template <class T>
  static workload of(const std::string& name, sk::index_t width, sk::index_t height) {
    return {name, width, height, sizeof(T), noise::of<T>()};
  }

  [[nodiscard]] sk::index_t bytes() const { return width * height * pixel_bytes; }

  // With a tight pitch.
  template <class T>
  [[nodiscard]] sk::view<const T, 2> src(turn at) const {
    return {reinterpret_cast<const T*>(at.input + src_offset), {width, height}};
  }
  template <class T>
  [[nodiscard]] sk::view<T, 2> dst(turn at) const {
    return {reinterpret_cast<T*>(at.output + dst_offset), {width, height}};
  }
};

// Named for the work and the type: square<u8>("box31") is box31_u8.
template <class T>
workload square(const std::string& work) {
  return workload::of<T>(work + (std::is_same_v<T, float> ? "_f32" : "_u8"), image_side, image_side);
}

inline workload sobel_u8_ragged() { return {"sobel_u8_ragged", image_side - 1, image_side - 1, 1, {}, 1, 1, 3}; }
inline workload sobel_u8_1080p() { return {"sobel_u8_1080p", 1920, 1080, 1, {}, 1, 0, 0, 100}; }

inline workload pyramid_down_f32_1080p() { return {"pyramid_down_f32_1080p", 1920, 1080, 4, noise::of<float>(), 1}; }
inline workload bilateral5_u8_1080p() { return workload::of<u8>("bilateral5_u8_1080p", 1920, 1080); }
inline workload harris3_u8() { return {"harris3_u8", image_side, image_side, 1, {}, 4}; }
inline workload filter5_u8x3() { return workload::of<uchar3>("filter5_u8x3", image_side, image_side); }
inline workload dilate_cross3_u8x4() { return workload::of<uchar4>("dilate_cross3_u8x4", image_side, image_side); }
inline workload median7_f32() { return workload::of<float>("median7_f32", 4096, 4096); }
inline workload median15_u16() { return workload::of<std::uint16_t>("median15_u16", 4096, 4096); }

template <class Handle>
using owner = std::unique_ptr<Handle, cudaError_t (*)(Handle*)>;

template <class Handle, class Create>
owner<Handle> owned(Create create, cudaError_t (*destroy)(Handle*)) {
  Handle* handle = nullptr;
  sk::check(create(&handle));
  return {handle, destroy};
}

template <class T>
std::shared_ptr<T> on_device(const std::vector<T>& values) {
  const std::size_t bytes = values.size() * sizeof(T);
  T* copy = nullptr;
  sk::check(cudaMalloc(&copy, bytes));
  std::shared_ptr<T> owner(copy, cudaFree);
  sk::check(cudaMemcpy(copy, values.data(), bytes, cudaMemcpyHostToDevice));
  return owner;
}

// `prepare` runs only if the row does, and its result lives while the row is timed.
void add_prepared(const workload& work, const std::string& variant, const sk::detail::row_setup& prepare);
void add(const workload& work, const std::string& variant, const call& enqueue);

// A device-to-device copy that moves as many bytes as the work reads and writes, between aligned addresses.
void add_copy(const workload& work);

// One for each file of rows.
void add_sobel_rows();
void add_filter_rows();
void add_blur_rows();
void add_fold_rows();
void add_unweighted_rows();
void add_plain_window_rows();
void add_difference_rows();
void add_match_rows();
void add_composing_rows();
void add_shape_rows();
void add_layout_rows();
void add_graph_rows();
void add_solver_rows();
void add_wide_rows();
void add_cliff_rows();
void add_npp_rows();
void add_npp_match_rows();

}  // namespace bench
