// Holds the bands at a slab's edges, and moves their rows: within a rank's memory, and to its neighbours.
#pragma once

#include <cstring>
#include <memory>
#include <stencilkit/core/view.cuh>
#include <stencilkit/mpi/communicator.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Rows that go to one neighbour, and the place for those that come back.
struct halo_swap {
  char* out;
  char* in;
  int bytes, peer;
  int out_tag, in_tag;
};

// Memory that is kept from one call to the next, and only ever grows.
class kept_memory {
 public:
  enum class kind : unsigned char { host, pinned, device };

  explicit kept_memory(kind where) : where_(where) {}

  void reserve(index_t wanted) {
    if (wanted <= capacity()) return;
    memory_.reset();
    if (where_ == kind::device) wanted = round_up(wanted, shared_block_bytes);
    const auto size = static_cast<std::size_t>(wanted);
    void* fresh = nullptr;
    if (where_ == kind::host) {
      memory_ = {::operator new(size, alignment), [](void* owned) { ::operator delete(owned, alignment); }};
    } else if (where_ == kind::pinned) {
      own_call().check(cudaMallocHost(&fresh, size), "cannot allocate pinned memory for the halos");
      memory_ = {fresh, cudaFreeHost};
    } else {  // not from a pool, whose memory some MPI libraries cannot share between processes
      own_call().check(cudaMalloc(&fresh, size), "cannot allocate memory for the halos");
      memory_ = {fresh, cudaFree};
    }
    bytes_ = wanted;
  }

  [[nodiscard]] index_t capacity() const { return memory_ ? bytes_ : 0; }
  [[nodiscard]] char* data() const { return static_cast<char*>(memory_.get()); }

  static constexpr std::align_val_t alignment{256};

 private:
  // CUDA packs smaller allocations into blocks of this size, and shares only whole blocks between processes.
  static constexpr index_t shared_block_bytes = index_t{2} << 20;

  kind where_;
  std::shared_ptr<void> memory_;
  index_t bytes_ = 0;
};

struct halo_memory {
  kept_memory host{kept_memory::kind::host}, pinned{kept_memory::kind::pinned}, device{kept_memory::kind::device};
};

struct host_halo_exchange {
  communicator& ranks;
  halo_memory& memory;

  [[nodiscard]] char* reserve(index_t band_bytes, index_t /*message_bytes*/) const {
    memory.host.reserve(band_bytes);
    return memory.host.data();
  }

  template <class From, class T, int Rank>
  static void copy(const view<From, Rank>& from, const view<T, Rank>& to) {
    for (index_t z = 0; z < to.depth(); ++z)
      for (index_t y = 0; y < to.height(); ++y)
        std::memcpy(&to(0, y, z), &from(0, y, z), static_cast<std::size_t>(to.width()) * sizeof(T));
  }

  template <class Work>
  void swap_during(const std::vector<halo_swap>& swaps, const Work& work) const {
    for (const halo_swap& each : swaps)
      ranks.start_swap(each.out, each.out_tag, each.in, each.in_tag, each.bytes, each.peer);
    work();
    ranks.finish_swaps();
  }

  static void finish() {}
};

// Everything is on the caller's stream. The host waits only for the rows that leave, and talks while the GPU works.
//
//     stream   | rows out |         work         | rows in |
//     host                | exchange |
class device_halo_exchange {
 public:
  device_halo_exchange(communicator& ranks, halo_memory& memory, cudaStream_t stream, bool staged)
      : ranks_(ranks), memory_(memory), stream_(stream), staged_(staged) {}

  [[nodiscard]] char* reserve(index_t band_bytes, index_t message_bytes) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    own_call().check(cudaStreamIsCapturing(stream_, &capture), "no usable GPU");
    if (capture != cudaStreamCaptureStatusNone)
      refuse("the stream is capturing a graph, which cannot hold MPI's calls");

    cudaEvent_t event = nullptr;
    own_call().check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cannot create an event");
    rows_are_out_.reset(event);
    if (staged_) memory_.pinned.reserve(2 * message_bytes);
    if (band_bytes > memory_.device.capacity()) {
      memory_.device.reserve(band_bytes);
      // The padding of rows travels with them, and a sanitizer would report it as never written.
      own_call().check(
          cudaMemsetAsync(memory_.device.data(), 0, static_cast<std::size_t>(memory_.device.capacity()), stream_),
          "cannot clear the halos");
    }
    return memory_.device.data();
  }

  template <class From, class T, int Rank>
  void copy(const view<From, Rank>& from, const view<T, Rank>& to) const {
    const auto row_bytes = static_cast<std::size_t>(to.width()) * sizeof(T);
    // A long 1-D view's pitch is more than a copy accepts.
    const auto pitch = [&](index_t bytes) { return Rank == 1 ? row_bytes : static_cast<std::size_t>(bytes); };
    for (index_t z = 0; z < to.depth(); ++z)
      own_call().check(cudaMemcpy2DAsync(&to(0, 0, z), pitch(to.pitch()), &from(0, 0, z), pitch(from.pitch()),
                                         row_bytes, static_cast<std::size_t>(to.height()), cudaMemcpyDefault, stream_),
                       "cannot copy a slab's edge");
  }

  template <class Work>
  void swap_during(const std::vector<halo_swap>& swaps, const Work& work) const {
    each_route(swaps, [&](const halo_swap& each, char* out, char* /*in*/) { stage(out, each.out, each.bytes); });
    own_call().check(cudaEventRecord(rows_are_out_.get(), stream_), "cannot record an event");
    work();
    // By then the last exchange's rows have left the staging memory too.
    own_call().check(cudaEventSynchronize(rows_are_out_.get()), "the work on a slab failed");
    each_route(swaps, [&](const halo_swap& each, const char* out, char* in) {
      ranks_.start_swap(out, each.out_tag, in, each.in_tag, each.bytes, each.peer);
    });
    ranks_.finish_swaps();
    each_route(swaps, [&](const halo_swap& each, char* /*out*/, const char* in) { stage(each.in, in, each.bytes); });
  }

  // The next call may reuse the bands on another stream.
  void finish() const { own_call().check(cudaStreamSynchronize(stream_), "the work on a slab failed"); }

 private:
  // Calls visit(swap, out, in) with the addresses that MPI gets.
  template <class Visit>
  void each_route(const std::vector<halo_swap>& swaps, const Visit& visit) const {
    index_t used = 0;
    for (const halo_swap& each : swaps) {
      if (staged_) visit(each, memory_.pinned.data() + used, memory_.pinned.data() + used + each.bytes);
      else visit(each, each.out, each.in);
      used += index_t{2} * each.bytes;
    }
  }

  void stage(void* to, const void* from, int bytes) const {
    if (staged_)
      own_call().check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream_),
                       "cannot stage a halo");
  }

  communicator& ranks_;
  halo_memory& memory_;
  cudaStream_t stream_;
  bool staged_;
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> rows_are_out_{nullptr, cudaEventDestroy};
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
