// Naming a GPU, and holding images on it.
#pragma once

#include <memory>
#include <stdexcept>
#include <stencilkit/stencils.cuh>
#include <string>

namespace sk = stencilkit;

// A build for a machine with no GPU generates no kernels, so it need not compile the calls that would launch them.
#ifdef STENCILKIT_NO_GPU
inline constexpr bool has_kernels = false;
#else
inline constexpr bool has_kernels = true;
#endif

[[noreturn]] inline void refuse_without_kernels() {
  throw std::runtime_error("this program was built with STENCILKIT_NO_GPU");
}

inline std::string gpu_name() {
  cudaDeviceProp properties{};
  sk::check(cudaGetDeviceProperties(&properties, 0));
  return std::string("GPU (") + properties.name + ")";
}

template <class From, class Pixel>
void copy(const sk::view<From, 2>& from, const sk::view<Pixel, 2>& to) {
  sk::check(cudaMemcpy2D(to.data(), to.pitch(), from.data(), from.pitch(), from.width() * sizeof(Pixel), from.height(),
                         cudaMemcpyDefault));
}

template <class Pixel>
struct device_image {
  std::unique_ptr<void, decltype(&cudaFree)> memory{nullptr, cudaFree};
  sk::view<Pixel, 2> view;

  explicit device_image(sk::extent<2> size) {
    void* data = nullptr;
    std::size_t pitch = 0;
    sk::check(cudaMallocPitch(&data, &pitch, size.width * sizeof(Pixel), size.height), "cannot allocate on the GPU");
    memory.reset(data);
    view = {static_cast<Pixel*>(data), size, pitch};
  }
  explicit device_image(const sk::view<const Pixel, 2>& on_host) : device_image(on_host.extent()) {
    copy(on_host, view);
  }
};
