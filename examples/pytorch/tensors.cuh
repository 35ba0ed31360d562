// Tensors as stencilkit's arguments. Nothing is copied.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

#include <stencilkit/stencils.cuh>

namespace sk = stencilkit;

// An (H, W) or (N, H, W) tensor as a batch. Rows and planes may have any stride that keeps them apart and in order.
template <class T>
sk::batch<T> batch_of(const char* name, const at::Tensor& tensor) {
  TORCH_CHECK_VALUE(tensor.layout() == at::kStrided, name, " is ", tensor.layout(), ", but must be strided");
  TORCH_CHECK_VALUE(tensor.dim() == 2 || tensor.dim() == 3, name, " has ", tensor.dim(),
                    " dimensions, but must be (H, W) or (N, H, W)");
  TORCH_CHECK_VALUE(!tensor.requires_grad(), name, " requires a gradient, but these have none; pass ", name,
                    ".detach()");
  const at::Tensor planes = tensor.dim() == 2 ? tensor.unsqueeze(0) : tensor;
  const std::int64_t count = planes.size(0), height = planes.size(1), width = planes.size(2);

  // An axis of one element may have any stride.
  const std::int64_t row = height > 1 ? planes.stride(1) : width, plane = count > 1 ? planes.stride(0) : row * height;
  if (tensor.numel() > 0) {
    TORCH_CHECK_VALUE(width == 1 || planes.stride(2) == 1, name, " has a stride of ", planes.stride(2),
                      " along its last axis, but a view needs 1; pass ", name, ".contiguous()");
    TORCH_CHECK_VALUE(row >= width && plane >= (height - 1) * row + width, name, " has strides ", tensor.strides(),
                      ", so its rows or planes overlap or interleave; pass ", name, ".contiguous()");
  }
  if constexpr (!std::is_const_v<T>) tensor.unsafeGetTensorImpl()->bump_version();  // autograd may have saved it
  constexpr std::int64_t bytes = sizeof(T);
  return {sk::view(static_cast<T*>(planes.data_ptr()), {width, height}, row * bytes), count, plane * bytes};
}

inline sk::borders border_named(const std::string& name, double constant) {
  using namespace sk::border;
  for (const sk::border_mode mode : {replicate, reflect, reflect_101, wrap, valid, fixed})
    if (name == sk::name(mode)) return mode;
  TORCH_CHECK_VALUE(name == "constant", "border is '", name,
                    "', but must be constant, replicate, reflect, reflect_101, wrap, valid or fixed");
  return sk::border::constant(constant);
}

// Calls use(where), with torch's current stream on the tensor's GPU, or with sk::host.
template <class Use>
void on_device_of(const at::Tensor& tensor, const Use& use) {
  TORCH_CHECK_VALUE(tensor.is_cuda() || tensor.is_cpu(), "the tensors are on ", tensor.device(),
                    ", but must be on a GPU or the CPU");
  try {
    if (tensor.is_cpu()) return use(sk::host);
    const c10::cuda::CUDAGuard current(tensor.device());
    use(c10::cuda::getCurrentCUDAStream().stream());
  } catch (const sk::invalid_argument& error) {
    C10_THROW_ERROR(ValueError, error.what());
  }
}

inline void require_alike(const char* name, const at::Tensor& tensor, const at::Tensor& src, at::ScalarType type) {
  TORCH_CHECK_VALUE(tensor.device() == src.device(), name, " is on ", tensor.device(), ", but the source is on ",
                    src.device());
  TORCH_CHECK_VALUE(tensor.scalar_type() == type, name, " holds ", tensor.scalar_type(), ", but must hold ", type);
}

// Each type compiles kernels of its own, so list only those that you need.
template <class Functor>
void apply_to_tensors(const Functor& functor, const at::Tensor& src, const at::Tensor& dst, const std::string& border,
                      double constant) {
  require_alike("out", dst, src, src.scalar_type());
  const auto as = [&](auto zero) {
    using T = decltype(zero);
    on_device_of(src, [&](const auto& where) {
      sk::apply(functor, batch_of<const T>("src", src), batch_of<T>("out", dst), border_named(border, constant), where);
    });
  };
  switch (src.scalar_type()) {
    case at::kByte:
      return as(std::uint8_t{});
    case at::kShort:
      return as(std::int16_t{});
    case at::kHalf:
      return as(__half{});
    case at::kFloat:
      return as(float{});
    default:
      TORCH_CHECK_VALUE(false, "src holds ", src.scalar_type(), ", but must hold Byte, Short, Half or Float");
  }
}

// With no dispatch key, torch takes `kernel` to be made of other operators, and a trace records those in its place.
template <class Kernel>
void define_operator(torch::Library& ops, const std::string& schema, Kernel* kernel) {
  ops.def(schema.c_str(), torch::dispatch(c10::DispatchKey::CompositeExplicitAutograd, kernel));
}
