// Times batches of calls: on the GPU between events, with the host's share kept out, and on the CPU by its clock.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>
#include <stencilkit/measure/launch_now.cuh>
#include <stencilkit/runtime/executor.cuh>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// What a first look at a call finds, in seconds.
struct estimate {
  double enqueue, run;
};

struct batch_plan {
  int batches, calls;
  bool flush;            // the cache, before each batch
  bool lead_in = false;  // an untimed call then loads the code again
};

template <class Work>
double wall_seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// `sorted` is not empty.
inline double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place), above = std::min(below + 1, sorted.size() - 1);
  return sorted[below] + (place - static_cast<double>(below)) * (sorted[above] - sorted[below]);
}

// Holds the stream while the host enqueues what follows. Unlike a wait for a flag, it ends whatever the host does.
struct delay_kernel {
  static constexpr launch_bounds bounds{1};

  template <class Block, class Unused>
  static __device__ void run(const Block& /*block*/, long long cycles, int /*no functor*/, Unused& /*sink*/) {
    for (const long long start = clock64(); clock64() - start < cycles;) continue;
  }
};

// A template only so that its kernel is compiled where it is used.
template <class Device>
class gpu_stopwatch {
 public:
  explicit gpu_stopwatch(const Device& device) : device_(device) {
    cudaStreamCaptureStatus capture{};
    own_call().check(cudaStreamIsCapturing(device.stream, &capture), "cannot query the stream");
    if (capture != cudaStreamCaptureStatusNone)
      refuse("the stream is capturing a graph, but measure and tune must run the work and wait for it");
  }

  [[nodiscard]] static std::string device_name() {
    cudaDeviceProp properties{};
    own_call().check(cudaGetDeviceProperties(&properties, current_device()), "cannot query the GPU");
    return properties.name + (" (device " + text(current_device()) + ")");
  }

  void copy(void* to, const void* from, index_t bytes) const {
    own_call().check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, device_.stream),
                     "cannot copy");
  }
  void clear(void* memory, index_t bytes) const {
    own_call().check(cudaMemsetAsync(memory, 0, static_cast<std::size_t>(bytes), device_.stream),
                     "cannot clear memory");
  }
  void wait() const { own_call().check(cudaStreamSynchronize(device_.stream), "the work that is being timed failed"); }

  // The first call loads the kernels and maps the scratch.
  template <class Call>
  [[nodiscard]] estimate warm_up(const Call& call) const {
    const event start = make_event(), stop = make_event();
    call();
    record(start);
    const double enqueue = wall_seconds(call);
    record(stop);
    wait();
    return {enqueue, seconds_between(start, stop)};
  }

  // The seconds for one call in each batch, in rising order.
  template <class Call>
  [[nodiscard]] std::vector<double> time(const Call& call, estimate first_look, batch_plan plan) {
    if (events_cost_ < 0) events_cost_ = quantile(time_batches([] {}, 0, {9, 1, false}), 0.5);
    call();  // the last wait may have unmapped its scratch
    std::vector<double> seconds = time_batches(call, first_look.enqueue, plan);
    for (double& each : seconds) each = std::max(each - events_cost_, 0.0) / plan.calls;
    return seconds;
  }

 private:
  using event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;
  static constexpr double least_delay = 30e-6, longest_delay = 20e-3, fastest_clock = 3e9;

  static event make_event() {
    cudaEvent_t made = nullptr;
    own_call().check(cudaEventCreate(&made), "cannot create an event");
    return {made, cudaEventDestroy};
  }
  void record(const event& mark) const {
    own_call().check(cudaEventRecord(mark.get(), device_.stream), "cannot record an event");
  }
  static double seconds_between(const event& start, const event& stop) {
    float milliseconds = 0;
    own_call().check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "cannot read the events");
    return milliseconds / 1e3;
  }

  // A copy leaves the cache as another stencil would, half of it still to be written back. The timed call pays for
  // that, as the next one would pay for what it leaves.
  void flush() {
    if (!flushed_) {
      cache_bytes_ = Device::attribute(cudaDevAttrL2CacheSize);
      flushed_.emplace(device_.allocate(2 * cache_bytes_));
      clear(flushed_->get(), cache_bytes_);
    }
    copy(static_cast<char*>(flushed_->get()) + cache_bytes_, flushed_->get(), cache_bytes_);
  }

  template <class Call>
  std::vector<double> time_batches(const Call& call, double enqueue_seconds, batch_plan plan) {
    const double delay = std::min(least_delay + 1.5 * enqueue_seconds * (plan.calls + 1), longest_delay);
    std::vector<event> marks;
    marks.reserve(2 * static_cast<std::size_t>(plan.batches));
    for (int i = 0; i < 2 * plan.batches; ++i) marks.push_back(make_event());
    for (std::size_t i = 0; i < marks.size(); i += 2) {
      launch_now<delay_kernel>(device_, 1, static_cast<long long>(delay * fastest_clock));
      if (plan.flush) flush();
      if (plan.lead_in) call();
      record(marks[i]);
      for (int turn = 0; turn < plan.calls; ++turn) call();
      record(marks[i + 1]);
    }
    wait();
    std::vector<double> seconds;
    for (std::size_t i = 0; i < marks.size(); i += 2) seconds.push_back(seconds_between(marks[i], marks[i + 1]));
    std::sort(seconds.begin(), seconds.end());
    return seconds;
  }

  relaxed_capture beside_other_threads_;
  Device device_;
  std::optional<decltype(device_.allocate(0))> flushed_;
  index_t cache_bytes_ = 0;
  double events_cost_ = -1;  // between two that have nothing between them
};

class cpu_stopwatch {
 public:
  template <class Device>
  explicit cpu_stopwatch(const Device& /*device*/) {}

  [[nodiscard]] static std::string device_name() {
    const int threads = host_device::threads();
    return "CPU (" + text(threads) + (threads == 1 ? " thread)" : " threads)");
  }

  static void copy(void* to, const void* from, index_t bytes) {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
    keep(to);
  }
  static void clear(void* memory, index_t bytes) {
    std::memset(memory, 0, static_cast<std::size_t>(bytes));
    keep(memory);
  }
  static void wait() {}

  template <class Call>
  [[nodiscard]] static estimate warm_up(const Call& call) {
    return {0, wall_seconds(call)};
  }

  template <class Call>
  [[nodiscard]] std::vector<double> time(const Call& call, estimate /*first_look*/, batch_plan plan) {
    std::vector<double> seconds(static_cast<std::size_t>(plan.batches));
    for (double& each : seconds) {
      if (plan.flush) flush();
      if (plan.lead_in) call();
      each = wall_seconds([&] {
               for (int turn = 0; turn < plan.calls; ++turn) {
                 call();
                 keep(&turn);
               }
             }) /
             plan.calls;
    }
    std::sort(seconds.begin(), seconds.end());
    return seconds;
  }

 private:
  // The compiler may not drop stores that nothing reads.
  static void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

  // Plain stores, since memset would pass the cache by.
  void flush() {
    constexpr index_t least_bytes = index_t{32} << 20, line_bytes = 64;
    const index_t bytes = std::max<index_t>(sysconf(_SC_LEVEL3_CACHE_SIZE), least_bytes);
    flushed_.resize(static_cast<std::size_t>(bytes));
    char* const lines = flushed_.data();
#ifdef _OPENMP
#pragma omp parallel for
#endif
    for (index_t at = 0; at < bytes; at += line_bytes) ++lines[at];
    keep(lines);
  }

  std::vector<char> flushed_;
};

template <class Device>
using stopwatch = std::conditional_t<Device::is_cuda, gpu_stopwatch<Device>, cpu_stopwatch>;

}  // namespace detail
STENCILKIT_END_NAMESPACE
