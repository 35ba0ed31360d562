#include "filter/operation.cuh"

namespace {

// The store saturates this to white.
struct white_above {
  float threshold;
  __host__ __device__ int operator()(float slope) const { return slope > threshold ? 65535 : 0; }
};

}  // namespace

operation edges_operation(const options& chosen, unsigned maxval) {
  const auto threshold = sk::saturate<float>(chosen.threshold.value_or(maxval / 4.0));
  return operation::of(sk::gaussian<5>(chosen.sigma) | sk::sobel{} | sk::map(white_above{threshold}));
}
