// Filters with weights. They come as lists, and are copied before the call returns, so a graph keeps them.
#include <array>

#include "tensors.cuh"

namespace {

using pair = std::array<std::int64_t, 2>;  // x, y

void correlate(const at::Tensor& src, const at::Tensor& out, const std::string& border, double constant,
               const std::vector<double>& values, pair size, pair anchor) {
  const std::vector<float> weights(values.begin(), values.end());
  const sk::extent<2> shape(size[0], size[1]);
  const sk::anchor centre(anchor[0], anchor[1]);
  // gradcheck needs doubles.
  apply_to_tensors<true>(sk::correlate(weights, shape, centre), src, out, border, constant);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(stencilkit, ops) {
  define_operator(ops,
                  "correlate(Tensor src, Tensor(a!) out, str border, float constant, float[] weights, int[2] size, "
                  "int[2] anchor) -> ()",
                  correlate);
}
