// The neighbours of the usual workloads: masks, strides, colour, chains with folds, and images that are far from
// square.
#include "strategies.cuh"

namespace {

using namespace bench;

struct bilateral {
  struct sums {
    float centre, weighted, weight;
  };
  int side;

  [[nodiscard]] sk::extent<2> size() const { return {side, side}; }
  __host__ __device__ static sums init(float centre) { return {centre, 0, 0}; }
  __host__ __device__ static sums step(sums so_far, float value, sk::tap at) {
    const float apart = value - so_far.centre, far = static_cast<float>(at.dx * at.dx + at.dy * at.dy);
    const float weight = expf(-0.5F / space_variance * far - 0.5F / level_variance * apart * apart);
    return {so_far.centre, so_far.weighted + weight * value, so_far.weight + weight};
  }
  __host__ __device__ static float finish(sums all) { return all.weighted / all.weight; }
};

struct gradient_products {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float3 operator()(sk::pixel<int, 2> slope) const {
    const float x = static_cast<float>(slope[0]) / 1024, y = static_cast<float>(slope[1]) / 1024;
    return {x * x, y * y, x * y};
  }
};

struct corner_response {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float operator()(sk::pixel<float, 3> mean) const {
    return mean[0] * mean[1] - mean[2] * mean[2] - 0.04F * (mean[0] + mean[1]) * (mean[0] + mean[1]);
  }
};

auto harris(int side) {
  return sk::gradient{} | sk::map(gradient_products{}) | sk::box(side) | sk::map(corner_response{});
}

}  // namespace

void bench::add_shape_rows() {
  for (const int side : {11, 31})
    add_automatic<u8>("erode_disk" + std::to_string(side) + "_u8", sk::erode(disk(side), {side, side}));
  add_plain<uchar4>(dilate_cross3_u8x4(), sk::dilate(disk(3), {3, 3}));

  add_plain<uchar4>({"pyramid_down_u8x4", image_side, image_side, 4, {}, 1}, sk::pyramid_down{});
  add_plain<float>(pyramid_down_f32_1080p(), sk::pyramid_down{});

  add_automatic<float4>("gauss5_f32x4", sk::gaussian<5>(1.1));
  add_automatic<float4>("box5_f32x4", sk::box(5));
  add_plain<uchar3>(filter5_u8x3(), sk::correlate(filter_weights(5), {5, 5}));
  add_plain<u8>(bilateral5_u8_1080p(), bilateral{5});

  add_plain<u8, float>({"harris_box5_f32", 3840, 2160, 1, {}, 4}, harris(5));
  add_plain<u8, float>(harris3_u8(), harris(3));
  const auto one = sk::correlate<5, 5>(filter_weights(5).data());
  const auto eight = one | one | one | one | one | one | one | one;  // NOLINT(misc-redundant-expression): it is a chain
  add_plain<std::uint16_t>(workload::of<std::uint16_t>("chain8_u16_4k", 3840, 2160), eight);

  add_plain<float>(workload::of<float>("box_f32_narrow", 64, 1 << 20), sk::box({1, 65}));
  add_plain<float>(workload::of<float>("gauss_f32_one_row", 1 << 24, 1), sk::gaussian({20, 0}));
  add_plain<float>(workload::of<float>("gauss_sigma25_f32_1080p", 1920, 1080), sk::gaussian(25));

  const sk::borders zeros = sk::border::constant(0);
  add_batch<u8>("gauss_u8_tiny_batch", 81632, 28, sk::gaussian(1.0));
  add_batch<float>("filter3_f32_tiny_batch", 49152, 14, sk::correlate<3, 3>(filter_weights(3).data()), zeros);
  add_batch<__half>("gauss23_f16_small_batch", 12288, 56, sk::gaussian(2.75, 11), zeros);
}
