#include "filter/operation.cuh"

namespace {

// The store saturates this to white.
struct white_above {
  float threshold;
  __host__ __device__ int operator()(float slope) const { return slope > threshold ? 65535 : 0; }
};

operation make(const options& chosen, const picture& input) {
  const auto threshold = sk::saturate<float>(chosen.threshold.value_or(input.maxval / 4.0));
  return operation::of(sk::gaussian<5>(chosen.sigma) | sk::sobel{} | sk::map(white_above{threshold}));
}

const offer offered({"edges"}, make);

}  // namespace
