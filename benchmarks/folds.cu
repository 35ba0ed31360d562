// Dense filters whose size is given at run time, and a user's fold beside them.
#include "strategies.cuh"

namespace {

using namespace bench;

// As a user would write it: one instruction for each tap, as the built-in has.
struct weighted_magnitudes {
  int side;
  float weights[31 * 31] = {};

  explicit weighted_magnitudes(int taps) : side(taps) {
    const std::vector<float> values = filter_weights(taps);
    std::copy(values.begin(), values.end(), weights);
  }

  [[nodiscard]] sk::extent<2> size() const { return {side, side}; }
  __host__ __device__ static float init(float /*centre*/) { return 0; }
  [[nodiscard]] __host__ __device__ float step(float sum, float value, sk::tap at) const {
    return sum + weights[at.index] * sk::abs(value);
  }
  __host__ __device__ static float finish(float sum) { return sum; }
};

auto dense(int taps) { return sk::correlate(filter_weights(taps), {taps, taps}); }

}  // namespace

void bench::add_fold_rows() {
  for (const int taps : {15, 31}) {
    add_automatic<float>("filter" + std::to_string(taps) + "_f32", dense(taps));
    add_automatic<float>("user_fold" + std::to_string(taps) + "_f32", weighted_magnitudes(taps));
  }
  for (int taps = 3; taps <= widest_swept; taps += 2) {
    add_automatic<u8>("sweep_dense" + std::to_string(taps) + "_u8", dense(taps));
    add_automatic<float>("sweep_dense" + std::to_string(taps) + "_f32", dense(taps));
  }
}
