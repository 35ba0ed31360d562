// Buffers of random samples that calls take in turn, so that none finds its own in the cache.
#pragma once

#include <algorithm>
#include <memory>
#include <stencilkit/engines/common/deal_out.cuh>
#include <stencilkit/measure/stopwatch.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The bits of a 64-bit word that are random, and those that are set. Any bits make an integer, but floats are kept
// between 2 and 32, clear of NaNs and denormals.
struct noise {
  std::uint64_t random = ~std::uint64_t{0}, set = 0;

  template <class Pixel, class Scalar = scalar_of<Pixel>>
  static constexpr noise of() {
    if (is_integer<Scalar>) return {};
    constexpr int bits = 8 * sizeof(Scalar);
    constexpr int fraction = bits == 64 ? 52 : (bits == 32 ? 23 : (std::is_same_v<Scalar, __half> ? 10 : 7));
    constexpr std::uint64_t in_each = ~std::uint64_t{0} / (~std::uint64_t{0} >> (64 - bits));
    return {((std::uint64_t{4} << fraction) - 1) * in_each, (std::uint64_t{1} << (bits - 2)) * in_each};
  }
};

struct noise_kernel {
  static constexpr launch_bounds bounds{256};

  template <class Block>
  static __device__ void run(const Block& block, index_t count, noise kind, std::uint64_t* words) {
    deal_out(block, count, [&](index_t i) {
      auto bits = static_cast<std::uint64_t>(i + 1);
      for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
      words[i] = ((bits ^ bits >> 32) & kind.random) | kind.set;
    });
  }
};

// The buffers of one call. Both are aligned for a texture.
struct turn {
  int index;
  char *input, *output;
};

struct rotation_request {
  index_t input_bytes, output_bytes;
  noise contents;
  int most_turns = 17;  // a batch and its lead-in
};

template <class Device = cuda_device>
class rotation {
 public:
  rotation(const Device& device, const rotation_request& asked)
      : output_offset_(round_up(asked.input_bytes + 1, alignment)),
        turn_bytes_(output_offset_ + round_up(asked.output_bytes + 1, alignment)) {
    const index_t enough_bytes = index_t{16} * Device::attribute(cudaDevAttrL2CacheSize);
    turns_ = static_cast<int>(std::min<index_t>(1 + ceil_div(enough_bytes, turn_bytes_), asked.most_turns));
    void* memory = nullptr;
    own_call().check(cudaMalloc(&memory, static_cast<std::size_t>(turns_ * turn_bytes_)),
                     "cannot allocate the buffers");
    memory_.reset(memory);
    launch_now<noise_kernel>(device, 4096, turns_ * turn_bytes_ / 8, asked.contents,
                             static_cast<std::uint64_t*>(memory));
  }

  [[nodiscard]] int turns() const { return turns_; }
  turn operator[](int call) const {
    char* const input = static_cast<char*>(memory_.get()) + call % turns_ * turn_bytes_;
    return {call % turns_, input, input + output_offset_};
  }

 private:
  static constexpr index_t alignment = 512;

  index_t output_offset_, turn_bytes_;
  int turns_ = 0;
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
