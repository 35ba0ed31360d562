// What the CPU pays to enqueue a call.
#include <benchmark/benchmark.h>

#include <chrono>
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

}  // namespace
