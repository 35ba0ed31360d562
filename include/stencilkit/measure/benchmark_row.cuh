// One row of Google Benchmark: any work on the GPU, over buffers that rotate.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <memory>
#include <stencilkit/measure/rotation.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct benchmark_load {
  rotation_request buffers;
  index_t pixels = 0, bytes = 0;  // of one call
  int calls_in_turn = 1;          // more if a turn replays a graph
};

using row_call = std::function<void(turn, cudaStream_t)>;
// It runs only if its row does, and its result lives while the row is timed.
using row_setup = std::function<row_call(const rotation<>&)>;

template <class Device = cuda_device>
void time_row(benchmark::State& state, const benchmark_load& load, const row_setup& prepare) {
  cudaStream_t made = nullptr;
  own_call().check(cudaStreamCreate(&made), "no usable GPU");
  const std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream(made, cudaStreamDestroy);
  const Device device{made};
  const rotation<Device> buffers(device, load.buffers);
  const row_call enqueue = prepare(buffers);
  int calls = 0;
  const auto call = [&] { enqueue(buffers[calls++], made); };

  gpu_stopwatch<Device> clock(device);
  const estimate first = clock.warm_up(call);
  const bool is_short = first.run < 1e-3 && load.calls_in_turn == 1;
  const std::vector<double> seconds =
      clock.time(call, first, {static_cast<int>(state.max_iterations), is_short ? 16 : 1, true, is_short});
  std::size_t batch = 0;
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(seconds[batch++] / load.calls_in_turn);
  state.SetItemsProcessed(state.iterations() * load.pixels);
  state.SetBytesProcessed(state.iterations() * load.bytes);
  state.SetLabel(clock.device_name());
}

template <class Device = cuda_device>
void register_row(const std::string& name, const benchmark_load& load, const row_setup& prepare) {
  const auto run = [=](benchmark::State& state) {
    try {
      time_row<Device>(state, load, prepare);
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  // A count, because an iteration reports one call's time but makes many calls.
  benchmark::RegisterBenchmark(name.c_str(), run)->UseManualTime()->Iterations(5)->Unit(benchmark::kMicrosecond);
}

// It reads half of the load's bytes, and writes the other half.
template <class Device = cuda_device>
void register_copy(const std::string& name, benchmark_load load) {
  const index_t bytes = load.buffers.input_bytes = load.buffers.output_bytes = load.bytes / 2;
  register_row<Device>(name, load, [=](const auto& /*buffers*/) {
    return [=](turn at, cudaStream_t stream) {
      own_call().check(
          cudaMemcpyAsync(at.output, at.input, static_cast<std::size_t>(bytes), cudaMemcpyDeviceToDevice, stream),
          "cannot copy");
    };
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
