// What the CPU pays: to enqueue a call, and to run one itself.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <stencilkit/stencils.cuh>

#include "harness.cuh"

namespace {

using namespace bench;

__global__ void nothing() {}

// Bursts short enough that the queue never fills, so that only the host's share is timed.
template <class Enqueue>
void time_enqueue(benchmark::State& state, const Enqueue& enqueue) try {
  constexpr int burst = 200;
  cudaStream_t stream = nullptr;
  sk::check(cudaStreamCreate(&stream), "no usable GPU");
  enqueue(stream);
  for ([[maybe_unused]] auto iteration : state) {
    sk::check(cudaStreamSynchronize(stream));
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < burst; ++i) enqueue(stream);
    state.SetIterationTime(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / burst);
  }
  sk::check(cudaStreamDestroy(stream));
} catch (const std::exception& error) {
  state.SkipWithError(error.what());
}

void enqueue_bare(benchmark::State& state) {
  time_enqueue(state, [](cudaStream_t stream) { nothing<<<1, 128, 0, stream>>>(); });
}

void enqueue_apply(benchmark::State& state) {
  const workload small = workload::of<u8>("", 64, 64);
  std::optional<sk::detail::rotation<>> buffers;
  time_enqueue(state, [&](cudaStream_t stream) {
    if (!buffers) buffers.emplace(sk::detail::cuda_device{stream}, sk::detail::rotation_request{4096, 4096, {}});
    const turn at = (*buffers)[0];
    sk::apply(sk::sobel{}, small.src<u8>(at), small.dst<u8>(at), sk::border::replicate, stream);
  });
}

BENCHMARK(enqueue_bare)->Name("enqueue/bare")->UseManualTime()->Iterations(200)->Unit(benchmark::kMicrosecond);
BENCHMARK(enqueue_apply)->Name("enqueue/auto")->UseManualTime()->Iterations(200)->Unit(benchmark::kMicrosecond);

void double_loop(const u8* src, u8* dst, int width, int height) {
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) {
      const auto in = [&](int dx, int dy) {
        return src[std::clamp(y + dy, 0, height - 1) * width + std::clamp(x + dx, 0, width - 1)];
      };
      const int gx = (in(1, -1) - in(-1, -1)) + 2 * (in(1, 0) - in(-1, 0)) + (in(1, 1) - in(-1, 1));
      const int gy = (in(-1, 1) - in(-1, -1)) + 2 * (in(0, 1) - in(0, -1)) + (in(1, 1) - in(1, -1));
      dst[y * width + x] = static_cast<u8>(std::min(255, std::abs(gx) + std::abs(gy)));
    }
}

// This program is built without OpenMP, so the host target has one thread.
void host_target(const u8* src, u8* dst, int width, int height) {
  sk::apply(sk::sobel{}, sk::view(src, {width, height}), sk::view(dst, {width, height}), sk::border::replicate,
            sk::host);
}

template <void (*Sobel)(const u8*, u8*, int, int)>
void on_cpu(benchmark::State& state) {
  constexpr int width = 1920, height = 1080;
  std::vector<u8> src(std::size_t{width} * height), dst(src.size());
  std::generate(src.begin(), src.end(), [random = std::mt19937(1)]() mutable { return static_cast<u8>(random()); });
  Sobel(src.data(), dst.data(), width, height);
  for ([[maybe_unused]] auto iteration : state) {
    Sobel(src.data(), dst.data(), width, height);
    benchmark::DoNotOptimize(dst.data());
    benchmark::ClobberMemory();
  }
}

BENCHMARK(on_cpu<double_loop>)->Name("sobel_u8_cpu/loop")->Iterations(20)->Unit(benchmark::kMicrosecond);
BENCHMARK(on_cpu<host_target>)->Name("sobel_u8_cpu/host")->Iterations(20)->Unit(benchmark::kMicrosecond);

}  // namespace
