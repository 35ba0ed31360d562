// Morphology, the median and derivatives. Pairs are (x, y).
#include <array>

#include "tensors.cuh"

namespace {

using pair = std::array<std::int64_t, 2>;

template <bool Erode>
void extreme(const at::Tensor& src, const at::Tensor& out, const std::string& border, double constant, pair size,
             pair anchor) {
  const sk::extent<2> shape(size[0], size[1]);
  const sk::anchor centre(anchor[0], anchor[1]);
  if constexpr (Erode) apply_to_tensors(sk::erode(shape, centre), src, out, border, constant);
  else apply_to_tensors(sk::dilate(shape, centre), src, out, border, constant);
}

template <class Functor>
void window(const at::Tensor& src, const at::Tensor& out, const std::string& border, double constant) {
  apply_to_tensors(Functor{}, src, out, border, constant);
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(stencilkit, ops) {
  const auto schema = [](const std::string& name, const char* more = "") {
    return name + "(Tensor src, Tensor(a!) out, str border, float constant" + more + ") -> ()";
  };
  define_operator(ops, schema("erode", ", int[2] size, int[2] anchor"), extreme<true>);
  define_operator(ops, schema("dilate", ", int[2] size, int[2] anchor"), extreme<false>);
  define_operator(ops, schema("median"), window<sk::median<3>>);
  define_operator(ops, schema("sobel_x"), window<sk::sobel_x<>>);
  define_operator(ops, schema("sobel_y"), window<sk::sobel_y<>>);
}
