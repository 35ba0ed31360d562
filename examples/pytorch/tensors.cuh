// Tensors as stencilkit's arguments. Nothing is copied.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/GradMode.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

#include <stencilkit/stencils.cuh>

namespace sk = stencilkit;

// An (H, W), (C, H, W) or (N, C, H, W) tensor with any strides, such as a slice of a channels-last one.
template <class T>
sk::strided_view<T, 3, sk::any_channels> view_of(const char* name, const at::Tensor& tensor) {
  TORCH_CHECK_VALUE(tensor.dim() >= 2 && tensor.dim() <= 4, name, " has ", tensor.dim(),
                    " dimensions, but must be (H, W), (C, H, W) or (N, C, H, W)");
  TORCH_CHECK_VALUE(!tensor.requires_grad() || !c10::GradMode::is_enabled(), name,
                    " requires a gradient, but this operator has none; pass ", name, ".detach()");
  if constexpr (!std::is_const_v<T>) tensor.unsafeGetTensorImpl()->bump_version();  // autograd may have saved it

  // Dimensions count from the last, and one that the tensor lacks has a single element.
  const auto size = [&](int back) { return back <= tensor.dim() ? tensor.size(-back) : 1; };
  const auto bytes = [&](int back) { return back <= tensor.dim() ? tensor.stride(-back) * tensor.element_size() : 0; };
  const sk::strided_view<T, 3> first(static_cast<T*>(tensor.data_ptr()), {size(1), size(2), size(4)},
                                     {bytes(1), bytes(2), bytes(4)});
  return first.with_channels(size(3), bytes(3));
}

inline sk::borders border_named(const std::string& name, double constant) {
  using namespace sk::border;
  for (const sk::border_mode mode : {replicate, reflect, reflect_101, wrap, valid, fixed})
    if (name == sk::name(mode)) return mode;
  TORCH_CHECK_VALUE(name == "constant", "border is '", name,
                    "', but must be constant, replicate, reflect, reflect_101, wrap, valid or fixed");
  return sk::border::constant(constant);
}

// Calls run(where), with torch's current stream on the tensor's GPU, or with sk::host. On a GPU the scratch that
// plan(where) asks for comes from torch's allocator, which keeps it for that stream until the work is done.
template <class Plan, class Run>
void on_device_of(const at::Tensor& tensor, const Plan& plan, const Run& run) {
  try {
    if (tensor.is_cpu()) return run(sk::host);
    const c10::cuda::CUDAGuard current(tensor.device());
    const auto stream = sk::on(c10::cuda::getCurrentCUDAStream().stream());
    const sk::index_t bytes = plan(stream).scratch_bytes;
    if (bytes == 0) return run(stream);
    const at::Tensor scratch = at::empty({bytes}, tensor.options().dtype(at::kByte));
    run(stream.scratch(scratch.data_ptr(), bytes));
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
template <bool TakesDouble = false, class Functor>
void apply_to_tensors(const Functor& functor, const at::Tensor& src, const at::Tensor& dst, const std::string& border,
                      double constant) {
  require_alike("out", dst, src, src.scalar_type());
  const auto as = [&](auto zero) {
    using T = decltype(zero);
    const auto from = sk::batch(view_of<const T>("src", src));
    const auto to = sk::batch(view_of<T>("out", dst));
    const sk::borders sides = border_named(border, constant);
    on_device_of(
        src, [&](const auto& where) { return sk::plan(functor, from, to, sides, where); },
        [&](const auto& where) { sk::apply(functor, from, to, sides, where); });
  };
  if constexpr (TakesDouble)
    if (src.scalar_type() == at::kDouble) return as(double{});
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
      TORCH_CHECK_VALUE(false, "src holds ", src.scalar_type(), ", but must hold Byte, Short, Half",
                        TakesDouble ? ", Float or Double" : " or Float");
  }
}

// One function serves both devices. stencil_ops.py registers what a trace runs in its place.
template <class Kernel>
void define_operator(torch::Library& ops, const std::string& schema, Kernel* kernel) {
  const std::string name = schema.substr(0, schema.find('('));
  ops.def(schema.c_str());
  for (const c10::DispatchKey device : {c10::DispatchKey::CPU, c10::DispatchKey::CUDA})
    ops.impl(name.c_str(), torch::dispatch(device, kernel));
}
