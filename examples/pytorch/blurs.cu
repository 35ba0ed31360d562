// Filters with a size that is given at run time. Pairs are (x, y).
#include <array>

#include "tensors.cuh"

namespace {

using pair = std::array<std::int64_t, 2>;

void gaussian(const at::Tensor& src, const at::Tensor& out, const std::string& border, double constant, double sigma_x,
              double sigma_y) {
  apply_to_tensors(sk::gaussian({sigma_x, sigma_y}), src, out, border, constant);
}

void box(const at::Tensor& src, const at::Tensor& out, const std::string& border, double constant, pair size,
         pair anchor) {
  apply_to_tensors(sk::box({size[0], size[1]}, sk::anchor(anchor[0], anchor[1])), src, out, border, constant);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(stencilkit, ops) {
  define_operator(
      ops, "gaussian(Tensor src, Tensor(a!) out, str border, float constant, float sigma_x, float sigma_y) -> ()",
      gaussian);
  define_operator(ops, "box(Tensor src, Tensor(a!) out, str border, float constant, int[2] size, int[2] anchor) -> ()",
                  box);
}
