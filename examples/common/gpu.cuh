// Finding a GPU, holding images on it, and timing it.
#pragma once

#include <memory>
#include <stencilkit/core/view.cuh>
#include <string>

namespace sk = stencilkit;

inline std::string gpu_name() {
  cudaDeviceProp properties{};
  sk::check(cudaGetDeviceProperties(&properties, 0));
  return std::string("GPU (") + properties.name + ")";
}

inline auto make_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  sk::check(cudaEventCreateWithFlags(&event, flags));
  return std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>(event, cudaEventDestroy);
}

// The mean of several launches, after one that loads the kernel.
template <class Launch>
double device_seconds(const Launch& launch, cudaStream_t stream = nullptr) {
  constexpr int launches = 20;
  const auto start = make_event(), stop = make_event();
  launch();
  sk::check(cudaEventRecord(start.get(), stream));
  for (int i = 0; i < launches; ++i) launch();
  sk::check(cudaEventRecord(stop.get(), stream));
  sk::check(cudaEventSynchronize(stop.get()), "the kernel failed");
  float milliseconds = 0;
  sk::check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
  return milliseconds / 1e3 / launches;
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
