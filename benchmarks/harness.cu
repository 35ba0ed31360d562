#include <benchmark/benchmark.h>

#include <memory>
#include <stencilkit/launch/generate.cuh>

#include "harness.cuh"

namespace bench {
namespace {

constexpr sk::index_t pool_bytes = sk::index_t{2} << 30;

sk::index_t slot_bytes(const workload& work) {
  const sk::index_t larger = work.width * work.height * std::max(work.pixel_bytes, work.dst_pixel_bytes);
  return (larger + work.dst_offset + work.src_offset + 511) / 512 * 512;
}

// Inputs, then outputs. It lasts as long as the process.
char* pools() {
  static char* const memory = [] {
    char* allocated = nullptr;
    sk::check(cudaMalloc(&allocated, 2 * pool_bytes), "cannot allocate the buffers");
    // Else the driver would map a call's scratch anew after every wait.
    cudaMemPool_t scratch = nullptr;
    std::uint64_t keep = UINT64_MAX;
    sk::check(cudaDeviceGetDefaultMemPool(&scratch, 0));
    sk::check(cudaMemPoolSetAttribute(scratch, cudaMemPoolAttrReleaseThreshold, &keep));
    return allocated;
  }();
  return memory;
}

struct random_words {
  noise kind;

  __device__ unsigned operator()(sk::point at) const {
    auto bits = static_cast<std::uint64_t>(at.x + 1) * 0xD6E8FEB86659FD93U;
    for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    const auto word = static_cast<unsigned>(bits >> 32);
    if (kind == noise::doubles && at.x % 2 == 1) return __double2hiint(word * 0x1p-24);
    return kind == noise::floats ? __float_as_uint(static_cast<float>(word) * 0x1p-24F) : word;
  }
};

void time_calls(benchmark::State& state, const workload& work, const call& enqueue) {
  const auto stream = owned(cudaStreamCreate, cudaStreamDestroy);
  const auto make_event = [](cudaEvent_t* event) { return cudaEventCreate(event); };
  const auto start = owned(make_event, cudaEventDestroy), stop = owned(make_event, cudaEventDestroy);
  sk::generate(random_words{work.input_kind}, sk::view(reinterpret_cast<unsigned*>(pools()), pool_bytes / 4),
               stream.get());

  int turn = 0, calls = work.graph_calls != 0 ? work.graph_calls : 1;
  std::function<void()> batch = [&] {
    for (int i = 0; i < calls; ++i) enqueue(turn++ % work.turns(), stream.get());
  };
  if (work.graph_calls != 0) {
    sk::check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    batch();
    const auto graph =
        owned([&](cudaGraph_t* made) { return cudaStreamEndCapture(stream.get(), made); }, cudaGraphDestroy);
    const std::shared_ptr<CUgraphExec_st> replay =
        owned([&](cudaGraphExec_t* made) { return cudaGraphInstantiate(made, graph.get()); }, cudaGraphExecDestroy);
    batch = [&stream, replay] { sk::check(cudaGraphLaunch(replay.get(), stream.get())); };
  }

  const auto seconds_per_call = [&] {
    batch();  // warms up, and keeps the GPU busy while the timed batch is enqueued
    sk::check(cudaEventRecord(start.get(), stream.get()));
    batch();
    sk::check(cudaEventRecord(stop.get(), stream.get()));
    sk::check(cudaEventSynchronize(stop.get()));
    float milliseconds = 0;
    sk::check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
    return milliseconds / 1e3 / calls;
  };
  // A millisecond's work hides the cost of a launch by itself.
  if (work.graph_calls == 0 && seconds_per_call() < 1e-3) calls = 16;
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(seconds_per_call());
  state.SetBytesProcessed(state.iterations() * 2 * work.moved_bytes());
}

}  // namespace

int workload::turns() const { return static_cast<int>(pool_bytes / slot_bytes(*this)); }
char* workload::input(int turn) const { return pools() + turn * slot_bytes(*this); }
char* workload::output(int turn) const { return input(turn) + pool_bytes; }

void add_prepared(const workload& work, const std::string& variant, const std::function<call()>& prepare) {
  const auto run = [work, prepare](benchmark::State& state) {
    try {
      time_calls(state, work, prepare());
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  // A count, because an iteration reports one call's time but makes many calls.
  benchmark::RegisterBenchmark((work.name + "/" + variant).c_str(), run)
      ->UseManualTime()
      ->Iterations(5)
      ->Unit(benchmark::kMicrosecond);
}

void add(const workload& work, const std::string& variant, const call& enqueue) {
  add_prepared(work, variant, [enqueue] { return enqueue; });
}

void add_copy(const workload& work) {
  add(work, "copy", [work](int turn, cudaStream_t stream) {
    sk::check(
        cudaMemcpyAsync(work.output(turn), work.input(turn), work.moved_bytes(), cudaMemcpyDeviceToDevice, stream));
  });
}

}  // namespace bench
