// Streams and threads, for the tests of what calls may do at the same time.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "support/places.cuh"

namespace test {

struct stream {
  cudaStream_t handle = nullptr;

  stream() { sk::check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
  ~stream() { cudaStreamDestroy(handle); }
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
};

// Holds a stream until released, or for five seconds at most.
class gate {
 public:
  explicit gate(cudaStream_t held) : held_(held) { sk::check(cudaLaunchHostFunc(held, wait, &open_)); }
  ~gate() {
    open_ = true;
    cudaStreamSynchronize(held_);
  }
  gate(const gate&) = delete;
  gate& operator=(const gate&) = delete;

 private:
  static void wait(void* open) {
    for (int waited = 0; waited < 5000 && !*static_cast<std::atomic<bool>*>(open); ++waited)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  cudaStream_t held_;
  std::atomic<bool> open_{false};
};

inline void fill(const buffer<u8>& pixels, int value, cudaStream_t on) {
  const auto image = pixels.view();
  sk::check(cudaMemset2DAsync(image.data(), image.pitch(), value, image.width(), image.height(), on));
}

// Ends the capture on `captured`, and calls use(launch), where launch() replays the graph on that stream.
template <class Use>
void with_graph(cudaStream_t captured, const Use& use) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  sk::check(cudaStreamEndCapture(captured, &graph));
  sk::check(cudaGraphInstantiate(&replay, graph));
  use([&] { sk::check(cudaGraphLaunch(replay, captured)); });
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

// Replays it on a flat `src` of two values, which `dst` must then have.
inline void replay_on_flat_images(cudaStream_t captured, const buffer<u8>& src, const buffer<u8>& dst) {
  with_graph(captured, [&](const auto& launch) {
    for (const int value : {10, 90}) {
      fill(src, value, captured);
      launch();
      CHECK(dst.result().values == flat(dst.view().width(), dst.view().height(), value).values);
    }
  });
}

// Under a sanitizer the whole of a long test takes too long.
inline double stress_share() {
  const char* given = std::getenv("STENCILKIT_STRESS_SHARE");
  return given == nullptr ? 1 : std::stod(given);
}

// Runs call(0) and call(1) `times` times, or its share of those, on two threads at once. True if none threw.
template <class Call>
bool on_two_threads(int times, const Call& call) {
  std::atomic<bool> threw{false};
  const auto repeat = [&](int which) {
    try {
      for (int i = 0; i < times * stress_share(); ++i) call(which);
    } catch (const std::exception&) {
      threw = true;
    }
  };
  std::thread other(repeat, 1);
  repeat(0);
  other.join();
  return !threw;
}

}  // namespace test
