// The calls that programs make most, at usual sizes. This file is compiled once for each pixel type, with CASE defined.
#include <stencilkit/stencils.cuh>

#include "harness.cuh"

namespace {

using namespace bench;

constexpr int threads = 256, calls_in_graph = 12;

struct sharpen {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return 5 * in(0, 0) - (in(0, -1) + in(-1, 0) + in(1, 0) + in(0, 1));
  }
};

// A graph may give cudaMemcpyAsync to a copy engine, which would be slower than this.
__global__ void copy_chunks(const uint4* from, uint4* to, sk::index_t count) {
  if (const sk::index_t i = sk::index_t{blockIdx.x} * threads + threadIdx.x; i < count) to[i] = from[i];
}

template <class T, class Functor>
void add_sizes(const std::string& name, const Functor& functor) {
  for (const sk::extent<2> size : {sk::extent<2>(1920, 1080), {3840, 2160}, {4001, 3001}, {8192, 8192}}) {
    workload work = workload::of<T>("everyday_" + name + "_" + std::to_string(size.width), size.width, size.height);
    work.graph_calls = calls_in_graph;
    const sk::extent<2> made = sk::output_extent(functor, size, sk::border::reflect_101);
    const sk::index_t chunks = (work.bytes() + made.width * made.height * work.pixel_bytes) / 2 / 16;
    add(work, "copy", [=](turn at, cudaStream_t stream) {
      copy_chunks<<<static_cast<unsigned>(chunks / threads + 1), threads, 0, stream>>>(
          reinterpret_cast<const uint4*>(at.input), reinterpret_cast<uint4*>(at.output), chunks);
    });
    add(work, "auto", [=](turn at, cudaStream_t stream) {
      sk::apply(functor, work.src<T>(at), sk::view(work.dst<T>(at).data(), made), sk::border::reflect_101, stream);
    });
  }
}

template <class T>
void add_calls(const std::string& type) {
  add_sizes<T>("sharpen_" + type, sharpen{});
  add_sizes<T>("gauss9_" + type, sk::gaussian(1.0));
  add_sizes<T>("gauss25_" + type, sk::gaussian(3.0));
  add_sizes<T>("filter5_" + type, sk::correlate(filter_weights(5), {5, 5}));
  add_sizes<T>("box15_" + type, sk::box(15));
  add_sizes<T>("pyramid_" + type, sk::pyramid_down{});
  add_sizes<T>("erode5_" + type, sk::erode(5));
  add_sizes<T>("disk11_" + type, sk::erode(disk(11), {11, 11}));
  add_sizes<T>("open3_" + type, sk::erode(3) | sk::dilate(3));
  add_sizes<T>("median3_" + type, sk::median<3>{});
  add_sizes<T>("slopes_" + type, sk::gaussian<5>(1.1) | sk::sobel{});
}

template <int Case>
bool add_case() {
  if constexpr (Case == 0) add_calls<u8>("u8");
  if constexpr (Case == 1) add_calls<uchar3>("u8x3");
  if constexpr (Case == 2) add_calls<uchar4>("u8x4");
  if constexpr (Case == 3) add_calls<std::uint16_t>("u16");
  if constexpr (Case == 4) add_calls<__half>("f16");
  if constexpr (Case == 5) add_calls<float>("f32");
  if constexpr (Case == 6) add_calls<float3>("f32x3");
  if constexpr (Case == 7) add_calls<double>("f64");
  return true;
}

[[maybe_unused]] const bool added = add_case<CASE>();  // NOLINT(bugprone-throwing-static-initialization)

}  // namespace
