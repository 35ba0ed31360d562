// A packed copy of a call's buffers, on its device: to put an input back, or to hold other results against.
#pragma once

#include <algorithm>
#include <cmath>
#include <stencilkit/measure/call_record.cuh>
#include <stencilkit/measure/stopwatch.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct deviation {
  double largest_gap = 0, largest_value = 0;  // the second among the finite samples of the copy
};

// `spoil` makes each sample differ from the copy, so that one which is then not written shows.
enum class snapshot_task : unsigned char { save, restore, spoil, compare };

struct snapshot_work {
  samples buffer;
  char* packed;
  snapshot_task task;
  deviation* of_threads;
};

// Types are known only at run time here, so one small kernel serves them all.
struct snapshot_kernel {
  static constexpr launch_bounds bounds{256};

  template <class Block, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, const snapshot_work& work, int /*no functor*/,
                                    Unused& /*sink*/) {
    block.each_thread([&](int thread) {
      const index_t first = block.index() * block.threads() + thread, size = work.buffer.size;
      deviation found;
      for (index_t byte = first * size; byte < work.buffer.total_bytes();
           byte += block.count() * block.threads() * size)
        visit(work, address_of(work.buffer.bytes, byte), work.packed + byte, found);
      if (work.task == snapshot_task::compare) work.of_threads[first] = found;
    });
  }

 private:
  static STENCILKIT_INLINE char* address_of(const footprint& bytes, index_t packed) {
    index_t element = packed / bytes.element_bytes, address = bytes.origin + packed % bytes.element_bytes;
    for (int axis = 0; element != 0; element /= bytes.counts[axis++])
      address += element % bytes.counts[axis] * bytes.steps[axis];
    return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  static STENCILKIT_INLINE void visit(const snapshot_work& work, char* live, char* kept, deviation& found) {
    const int size = work.buffer.size;
    const int spoiled_bits = work.buffer.is_float() ? 0xFF : 0x80;  // either takes a 0 far away
    std::uint64_t live_bits = 0, kept_bits = 0;
    for (int i = 0; i < size; ++i) {
      if (work.task == snapshot_task::save) kept[i] = live[i];
      else if (work.task != snapshot_task::compare)
        live[i] = work.task == snapshot_task::spoil ? static_cast<char>(kept[i] ^ spoiled_bits) : kept[i];
      live_bits |= std::uint64_t{static_cast<unsigned char>(live[i])} << 8 * i;
      kept_bits |= std::uint64_t{static_cast<unsigned char>(kept[i])} << 8 * i;
    }
    if (work.task != snapshot_task::compare) return;

    double gap = 0;
    if (work.buffer.is_float()) {
      const double a = as_real(work.buffer, live_bits), b = as_real(work.buffer, kept_bits);
      if (a != b && !(std::isnan(a) && std::isnan(b))) gap = std::isnan(a - b) ? INFINITY : fabs(a - b);
      if (std::isfinite(b)) found.largest_value = fmax(found.largest_value, fabs(b));
    } else {
      // With the sign bit flipped, signed numbers order as unsigned ones do.
      const std::uint64_t sign =
          work.buffer.kind == number_kind::signed_integer ? std::uint64_t{1} << (8 * size - 1) : 0;
      const std::uint64_t a = live_bits ^ sign, b = kept_bits ^ sign;
      gap = static_cast<double>(a < b ? b - a : a - b);
      found.largest_value = fmax(found.largest_value, static_cast<double>(b < sign ? sign - b : b - sign));
    }
    found.largest_gap = fmax(found.largest_gap, gap);
  }

  static STENCILKIT_INLINE double as_real(const samples& buffer, std::uint64_t bits) {
    if (buffer.size == 8) return bit_copy<double>(bits);
    if (buffer.size == 4) return bit_copy<float>(static_cast<word>(bits));
    if (buffer.kind == number_kind::brain_float) return bit_copy<float>(static_cast<word>(bits << 16));
    return widen(bit_copy<__half>(static_cast<std::uint16_t>(bits)));
  }
};

template <class Device>
class snapshot {
 public:
  snapshot(const Device& device, const samples& buffer)
      : device_(device), packed_(device.allocate(std::max<index_t>(buffer.total_bytes(), 1))) {
    run(snapshot_task::save, buffer);
  }

  // `buffer` has the size and type of the one that was saved.
  void run(snapshot_task task, const samples& buffer, deviation* of_threads = nullptr) const {
    launch_now<snapshot_kernel>(device_, blocks_for(buffer),
                                snapshot_work{buffer, reinterpret_cast<char*>(packed_.get()), task, of_threads});
  }

  // It waits.
  [[nodiscard]] deviation compare(const samples& buffer, const stopwatch<Device>& clock) const {
    std::vector<deviation> all(static_cast<std::size_t>(blocks_for(buffer) * threads));
    const auto bytes = static_cast<index_t>(all.size() * sizeof(deviation));
    const auto found = device_.allocate(bytes);
    run(snapshot_task::compare, buffer, reinterpret_cast<deviation*>(found.get()));
    clock.copy(all.data(), found.get(), bytes);
    clock.wait();
    deviation worst;
    for (const deviation& each : all)
      worst = {std::max(worst.largest_gap, each.largest_gap), std::max(worst.largest_value, each.largest_value)};
    return worst;
  }

 private:
  static constexpr int threads = snapshot_kernel::bounds.threads;
  static index_t blocks_for(const samples& buffer) { return clamp<index_t>(buffer.total_bytes() / 4096, 1, 512); }

  Device device_;
  decltype(device_.allocate(0)) packed_;
};

// Keeps each buffer that a call both reads and writes.
template <class Device>
class preserved_inputs {
 public:
  preserved_inputs(const Device& device, const call_record& call) {
    for (const samples& written : call.written)
      if (std::any_of(call.inputs.begin(), call.inputs.end(),
                      [&](const footprint& input) { return overlap(input, written.bytes); }))
        kept_.emplace_back(written, snapshot<Device>(device, written));
  }

  [[nodiscard]] bool empty() const { return kept_.empty(); }

  void restore() const {
    for (const auto& [buffer, original] : kept_) original.run(snapshot_task::restore, buffer);
  }

  // They are as they were when this returns, and when it throws.
  template <class Work>
  void restore_after(const stopwatch<Device>& clock, const Work& work) const {
    try {
      work();
    } catch (...) {
      restore();
      clock.wait();
      throw;
    }
    restore();
    clock.wait();
  }

 private:
  std::vector<std::pair<samples, snapshot<Device>>> kept_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
