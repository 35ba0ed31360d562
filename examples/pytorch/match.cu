// Template matching on (H, W) tensors of bytes or floats.
#include <stencilkit/match.cuh>

#include "tensors.cuh"

namespace {

template <class Use>
void with_score(const std::string& name, const Use& use) {
  using namespace sk::score;
  if (name == "ssd") return use(ssd);
  if (name == "ssd_normalized") return use(ssd_normalized);
  if (name == "correlation") return use(correlation);
  TORCH_CHECK_VALUE(name == "correlation_coefficient_normalized", "score is '", name,
                    "', but must be ssd, ssd_normalized, correlation or correlation_coefficient_normalized");
  use(correlation_coefficient_normalized);
}

template <class T>
sk::strided_view<T, 2> image_of(const char* name, const at::Tensor& tensor) {
  TORCH_CHECK_VALUE(tensor.dim() == 2, name, " has ", tensor.dim(), " dimensions, but must be (H, W)");
  const auto any = view_of<T>(name, tensor);
  return {any.data(), {any.width(), any.height()}, {any.stride(0), any.stride(1)}};
}

// Only the image may have any strides.
template <class T>
sk::view<T, 2> rows_of(const char* name, const at::Tensor& tensor) {
  const auto image = image_of<T>(name, tensor);
  TORCH_CHECK_VALUE(tensor.is_contiguous(), name, " has strides ", tensor.strides(), ", but must be contiguous");
  return {image.data(), image.extent()};
}

void match(const at::Tensor& image, const at::Tensor& pattern, const at::Tensor& out, const std::string& score,
           const std::string& border, double constant) {
  require_alike("pattern", pattern, image, image.scalar_type());
  require_alike("out", out, image, at::kDouble);
  const auto as = [&](auto zero) {
    using T = const decltype(zero);
    const auto whole = image_of<T>("image", image);
    const auto part = rows_of<T>("pattern", pattern);
    const auto scores = rows_of<double>("out", out);
    const sk::borders sides = border_named(border, constant);
    with_score(score, [&](const auto& scorer) {
      on_device_of(
          image, [&](const auto& where) { return sk::plan_match(scorer, whole, part, scores, sides, where); },
          [&](const auto& where) { sk::match(scorer, whole, part, scores, sides, where); });
    });
  };
  const at::ScalarType type = image.scalar_type();
  TORCH_CHECK_VALUE(type == at::kByte || type == at::kFloat, "image holds ", type, ", but must hold Byte or Float");
  if (type == at::kByte) as(std::uint8_t{});
  else as(float{});
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(stencilkit, ops) {
  define_operator(
      ops, "match(Tensor image, Tensor pattern, Tensor(a!) out, str score, str border, float constant) -> ()", match);
}
