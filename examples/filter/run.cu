#include <algorithm>
#include <chrono>
#include <memory>
#include <sstream>
#include <stencilkit/stencilkit.cuh>

#include "filter/run.hpp"

namespace sk = stencilkit;

namespace {

sk::borders border_named(const std::string& name) {
  using namespace sk::border;
  for (const sk::border_mode mode : {replicate, reflect, reflect_101, wrap, valid, fixed})
    if (name == sk::name(mode)) return mode;
  return constant(0);
}

template <class Work>
double wall_seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The mean of several launches, after one that loads the kernel.
template <class Launch>
double device_seconds(const Launch& launch) {
  const auto make_event = [] {
    cudaEvent_t event = nullptr;
    sk::check(cudaEventCreate(&event));
    return std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>(event, cudaEventDestroy);
  };
  constexpr int launches = 20;
  const auto start = make_event(), stop = make_event();
  launch();
  sk::check(cudaEventRecord(start.get()));
  for (int i = 0; i < launches; ++i) launch();
  sk::check(cudaEventRecord(stop.get()));
  sk::check(cudaEventSynchronize(stop.get()), "the kernel failed");
  float milliseconds = 0;
  sk::check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
  return milliseconds / 1e3 / launches;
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
};

template <class Pixel>
void copy(const sk::view<Pixel, 2>& from, const sk::view<Pixel, 2>& to) {
  sk::check(cudaMemcpy2D(to.data(), to.pitch(), from.data(), from.pitch(), from.width() * sizeof(Pixel), from.height(),
                         cudaMemcpyDefault));
}

std::string text_of(const sk::launch_plan& plan) {
  std::ostringstream text;
  text << plan;
  return text.str();
}

template <class Functor, class Pixel>
outcome on_cpu(const Functor& functor, const sk::view<Pixel, 2>& src, const sk::view<Pixel, 2>& dst,
               const sk::borders& border) {
  outcome result;
  result.device = "CPU";
  result.plan = text_of(sk::plan(functor, src, dst, border, sk::host));
  result.seconds = wall_seconds([&] { sk::apply(functor, src, dst, border, sk::host); });
  return result;
}

template <class Functor, class Pixel>
outcome on_gpu(const Functor& functor, const sk::view<Pixel, 2>& src, const sk::view<Pixel, 2>& dst,
               const sk::borders& border, const std::string& strategy) {
  outcome result;
  cudaDeviceProp properties{};
  sk::check(cudaGetDeviceProperties(&properties, 0));
  result.device = std::string("GPU (") + properties.name + ")";

  const device_image<Pixel> input(src.extent()), output(dst.extent());
  result.transfer_seconds = wall_seconds([&] { copy(src, input.view); });
  const auto run = [&](const auto& source, auto strategy_tag) {
    const auto where = sk::on(nullptr).with(strategy_tag);
    result.plan = text_of(sk::plan(functor, source, output.view, border, where));
    result.seconds = device_seconds([&] { sk::apply(functor, source, output.view, border, where); });
  };
  if (strategy == "texture") run(sk::texture(input.view), sk::strategy::texture);
  else if (strategy == "tile") run(input.view, sk::strategy::tile);
  else if (strategy == "grid_stride") run(input.view, sk::strategy::grid_stride);
  else run(input.view, sk::strategy::automatic);
  result.transfer_seconds += wall_seconds([&] { copy(output.view, dst); });
  return result;
}

// The part of `input` that has outputs, with its alpha but no samples yet.
template <class Reach>
picture output_for(const picture& input, bool valid) {
  const std::size_t left = valid ? Reach::left : 0, top = valid ? Reach::up : 0;
  const std::size_t lost_columns = valid ? Reach::width - 1 : 0, lost_rows = valid ? Reach::height - 1 : 0;
  if (input.width <= lost_columns || input.height <= lost_rows)
    throw std::runtime_error("--border valid leaves nothing of a " + std::to_string(input.width) + "x" +
                             std::to_string(input.height) + " picture");
  picture output{
      input.width - lost_columns, input.height - lost_rows, input.channels, input.maxval, {}, {}, input.ascii};
  for (std::size_t y = 0; y < output.height && !input.alpha.empty(); ++y)
    std::copy_n(&input.alpha[(y + top) * input.width + left], output.width, std::back_inserter(output.alpha));
  return output;
}

template <class Sample, int Channels, class Functor>
outcome run_as(const Functor& functor, const picture& input, const options& chosen, processor where) {
  using pixel = sk::pixel<Sample, Channels>;
  picture output = output_for<typename Functor::reach>(input, chosen.border == "valid");
  std::vector<Sample> from(input.samples.begin(), input.samples.end()), to(output.width * output.height * Channels);
  const auto src = sk::view(reinterpret_cast<pixel*>(from.data()), {input.width, input.height});
  const auto dst = sk::view(reinterpret_cast<pixel*>(to.data()), {output.width, output.height});

  const sk::borders border = border_named(chosen.border);
  outcome result =
      where == processor::gpu ? on_gpu(functor, src, dst, border, chosen.strategy) : on_cpu(functor, src, dst, border);
  // The library saturates to the sample's type, and a file's maxval may be lower.
  for (const Sample sample : to)
    output.samples.push_back(static_cast<Sample>(std::min<unsigned>(sample, output.maxval)));
  result.image = std::move(output);
  return result;
}

template <class Functor>
outcome run_functor(const Functor& functor, const picture& input, const options& chosen, processor where) {
  if (input.is_16_bit())
    return (input.channels == 1 ? run_as<std::uint16_t, 1, Functor> : run_as<std::uint16_t, 3, Functor>)(functor, input,
                                                                                                         chosen, where);
  return (input.channels == 1 ? run_as<std::uint8_t, 1, Functor> : run_as<std::uint8_t, 3, Functor>)(functor, input,
                                                                                                     chosen, where);
}

__global__ void probe() {}

}  // namespace

// Asking about a kernel also finds a GPU that this program was not compiled for.
std::optional<std::string> gpu_problem() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
  if (status == cudaSuccess) return std::nullopt;
  return cudaGetErrorString(status);
}

outcome run_filter(const picture& input, const options& chosen, processor where) {
  if (chosen.scale) return run_functor(sk::sobel{}.scaled(*chosen.scale), input, chosen, where);
  return run_functor(sk::sobel{}, input, chosen, where);
}
