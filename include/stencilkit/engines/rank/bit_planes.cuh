// A bit plane holds one bit of each of 32 keys, so one instruction compares that bit of them all.
#pragma once

#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// key(i) gives key i, of Bits bits. Afterwards bit i of planes[b] is bit b of that key.
template <int Bits, class Key>
STENCILKIT_INLINE void transpose_keys(word (&planes)[Bits], const Key& key) {
  STENCILKIT_UNROLL
  for (int i = 0; i < 32; ++i) planes[i % Bits] = (i < Bits ? 0 : planes[i % Bits]) + (key(i) << i / Bits * Bits);

  // Each round swaps the two off-diagonal quarters of every square of twice its span.
  STENCILKIT_UNROLL
  for (int round = 0; round < ceil_log2(Bits); ++round) {
    const int span = 1 << round;
    const word low = ~word{0} / ((word{1} << span) + 1);
    STENCILKIT_UNROLL
    for (int i = 0; i < Bits; ++i) {
      if ((i & span) != 0) continue;
      const word upper = planes[i], lower = planes[i + span];
      planes[i] = (upper & low) | (lower << span & ~low);
      planes[i + span] = (upper >> span & low) | (lower & ~low);
    }
  }
}

// Counting bits is the slowest instruction here, and a full adder saves one of three.
STENCILKIT_INLINE int count_bits(word a, word b, word c) {
  return count_bits(a ^ b ^ c) + 2 * count_bits((a & b) | (c & (a | b)));
}

// These are the taps that can still be the answer.
template <int Words>
class rank_candidates {
  static_assert(Words % 3 == 0);

 public:
  // The window starts `shift` bits into its first word. mask[1] is the first word of its mask.
  STENCILKIT_INLINE void start(const word* mask, int shift) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Words; ++i)
      open_[i] = static_cast<word>((std::uint64_t{mask[i + 1]} << 32 | mask[i]) << shift >> 32);
  }

  // This counts those that have a 0 in the plane.
  STENCILKIT_INLINE int split(const word* plane) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Words; ++i) zeros_[i] = open_[i] & ~plane[i];
    int count = 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < Words; i += 3) count += count_bits(zeros_[i], zeros_[i + 1], zeros_[i + 2]);
    return count;
  }

  // It keeps those if `zeros` is all ones, and the others if it is 0.
  STENCILKIT_INLINE void keep(word zeros) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Words; ++i) open_[i] = zeros_[i] ^ (open_[i] & ~zeros);
  }

 private:
  word open_[Words], zeros_[Words];
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
