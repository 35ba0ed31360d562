// A stencil of your own as a PyTorch operator.
#include "tensors.cuh"

namespace {

struct sharpening {
  using reach = sk::radius<1, 1>;
  float amount;

  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    const auto edge = 4 * in(0, 0) - in(-1, 0) - in(1, 0) - in(0, -1) - in(0, 1);
    return static_cast<float>(in(0, 0)) + amount * static_cast<float>(edge);
  }
};

void sharpen(const at::Tensor& src, const at::Tensor& out, const std::string& border, double constant, double amount) {
  apply_to_tensors(sharpening{static_cast<float>(amount)}, src, out, border, constant);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(stencilkit, ops) {
  define_operator(ops, "sharpen(Tensor src, Tensor(a!) out, str border, float constant, float amount) -> ()", sharpen);
}
