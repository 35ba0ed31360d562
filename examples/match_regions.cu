// Ten regions, each with its own pattern, matched three ways: on one stream, on ten, and as one batch.
#include <array>
#include <cstdio>
#include <stencilkit/match.cuh>
#include <stencilkit/measure.cuh>
#include <stencilkit/stencils.cuh>

#include "common/gpu.cuh"

constexpr int regions = 10, side = 256, pattern_side = 32, places = side - pattern_side + 1;

struct noise {
  __host__ __device__ unsigned operator()(sk::point at) const {
    const auto mixed = static_cast<unsigned>(at.x * 7919 + at.y * 104729) * 2654435761U;
    return (mixed ^ mixed >> 15) * 2246822519U >> 24;
  }
};

auto make_event() {
  cudaEvent_t event = nullptr;
  sk::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>(event, cudaEventDestroy);
}

struct side_stream {
  cudaStream_t handle = nullptr;
  decltype(make_event()) done = make_event();

  side_stream() { sk::check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
  ~side_stream() { cudaStreamDestroy(handle); }
};

int main() try {
  auto* const stream = cudaStreamPerThread;
  const device_image<std::uint8_t> image(sk::extent<2>(regions * side, side));
  const device_image<float> scores(sk::extent<2>(regions * side, places));
  sk::generate(noise{}, image.view, stream);

  // Pattern i is cut from its region at (20i, 10i).
  std::array<sk::match_item<std::uint8_t, float>, regions> items;
  for (int i = 0; i < regions; ++i) {
    const auto region = image.view.crop({i * side, 0, side, side});
    items[i] = {region, region.crop({20 * i, 10 * i, pattern_side, pattern_side}),
                scores.view.crop({i * side, 0, places, places})};
  }

  const auto one_stream = [&] {
    for (const auto& item : items) sk::match(sk::score::ssd, item.image, item.pattern, item.output, stream);
  };
  const std::array<side_stream, regions> sides;
  const auto start = make_event();
  const auto ten_streams = [&] {
    sk::check(cudaEventRecord(start.get(), stream));
    for (int i = 0; i < regions; ++i) {
      sk::check(cudaStreamWaitEvent(sides[i].handle, start.get()));
      sk::match(sk::score::ssd, items[i].image, items[i].pattern, items[i].output, sides[i].handle);
      sk::check(cudaEventRecord(sides[i].done.get(), sides[i].handle));
    }
    for (const side_stream& each : sides) sk::check(cudaStreamWaitEvent(stream, each.done.get()));
  };
  const auto one_batch = [&] { sk::match(sk::score::ssd, items, stream); };

  const auto report = [&](const char* way, const auto& run) {
    sk::check(cudaMemset2DAsync(scores.view.data(), scores.view.pitch(), 1, scores.view.width() * sizeof(float), places,
                                stream));
    const sk::measurement time = sk::measure([&](cudaStream_t /*the same*/) { run(); }, stream, sk::cache::warm);
    int found = 0;
    for (int i = 0; i < regions; ++i) {
      float score = 1;
      sk::check(cudaMemcpy(&score, &items[i].output(20 * i, 10 * i), sizeof score, cudaMemcpyDefault));
      found += score == 0 ? 1 : 0;
    }
    std::printf("%-12s %7.1f us on the GPU, %7.1f us to enqueue, %d of %d patterns found\n", way, time.seconds * 1e6,
                time.enqueue_seconds * 1e6, found, regions);
  };
  report("one stream:", one_stream);
  report("ten streams:", ten_streams);
  report("one batch:", one_batch);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
