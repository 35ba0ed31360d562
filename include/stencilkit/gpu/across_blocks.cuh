// The blocks of one launch wait for each other, and share counters. On the CPU such a launch has one block.
#pragma once

#include <stencilkit/gpu/kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Each block then sees what all have written. Unless there is only one, the launch must be cooperative.
//
// The driver gives such a launch a word for this. <cooperative_groups.h> would find it too, but takes 1.6 s to compile.
STENCILKIT_INLINE void sync_grid(const cuda_block& /*block*/) {
#ifdef __CUDA_ARCH__
  __syncthreads();
  if (gridDim.x == 1) return;
  if (threadIdx.x == 0) {
    unsigned high = 0, low = 0, found = 0, now = 0;  // NOLINT(misc-const-correctness): the asm writes them
    asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
    const std::uint64_t word = (std::uint64_t{high} << 32 | low) + sizeof(unsigned);
    // The shares add up to the top bit, so the last block to arrive flips it and leaves the other bits as they were.
    const unsigned share = blockIdx.x == 0 ? (1U << 31) - (gridDim.x - 1) : 1;
    asm volatile("atom.release.gpu.add.u32 %0, [%1], %2;" : "=r"(found) : "l"(word), "r"(share) : "memory");
    // NOLINTNEXTLINE(bugprone-infinite-loop): the load sets `now`
    do asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(word) : "memory");
    while ((now ^ found) >> 31 == 0);
  }
  __syncthreads();
#endif
}
template <class Block>
STENCILKIT_INLINE void sync_grid(const Block& block) {
  block.sync();
}

// The last block sees what the first thread of each other has written, and leaves the counter 0 again.
template <class Block>
STENCILKIT_INLINE bool is_last_to_finish(const Block& block, unsigned& counter) {
  const auto last = static_cast<unsigned>(block.count() - 1);
  bool is_last = false;
  block.each_thread([&](int thread) {
    if (thread != 0) return;
    unsigned before = 0;  // NOLINT(misc-const-correctness): the asm writes it
#ifdef __CUDA_ARCH__
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;" : "=r"(before) : "l"(&counter), "r"(last) : "memory");
#else
    before = counter;
    counter = before == last ? 0 : before + 1;
#endif
    is_last = before == last;
  });
  return block.any(is_last);
}

// Each of these returns the value before.
STENCILKIT_INLINE unsigned fetch_or(unsigned& shared, unsigned bits) {
#ifdef __CUDA_ARCH__
  return atomicOr(&shared, bits);
#else
  return __atomic_fetch_or(&shared, bits, __ATOMIC_RELAXED);
#endif
}
STENCILKIT_INLINE unsigned fetch_add(unsigned& shared, unsigned more) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&shared, more);
#else
  return __atomic_fetch_add(&shared, more, __ATOMIC_RELAXED);
#endif
}
STENCILKIT_INLINE unsigned long long fetch_and_set(unsigned long long& shared, unsigned long long value) {
#ifdef __CUDA_ARCH__
  return atomicExch(&shared, value);
#else
  return __atomic_exchange_n(&shared, value, __ATOMIC_RELAXED);
#endif
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
