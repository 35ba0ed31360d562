// A warp adds the product of two matrices of halves, 16x16 and 16x8, to one of floats.
//
// Lane 4g + t holds rows g and g + 8 of the first and of the sum, and column g of the second. Of each line it holds
// the pair from 2t, and that from 2t + 8 if there is one.
#pragma once

#include <stencilkit/gpu/kernel.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct left_fragment {
  word pairs[2][2];  // by column, and then by row
};
struct right_fragment {
  word pairs[2];
};

STENCILKIT_INLINE word half_pair(float low, float high) {
  return bit_copy<word>(static_cast<__half2_raw>(__floats2half2_rn(low, high)));
}

// left(own[thread]) and right(own[thread]) give a thread's fragments.
template <class Own, class Left, class Right>
STENCILKIT_INLINE void add_half_product(const cuda_block& /*block*/, [[maybe_unused]] int thread,
                                        [[maybe_unused]] float (&sum)[4], [[maybe_unused]] const Own& own,
                                        [[maybe_unused]] const Left& left, [[maybe_unused]] const Right& right) {
#ifdef __CUDA_ARCH__
  const left_fragment a = left(own[thread]);
  const right_fragment b = right(own[thread]);
  // clang-format off
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a.pairs[0][0]), "r"(a.pairs[0][1]), "r"(a.pairs[1][0]), "r"(a.pairs[1][1]), "r"(b.pairs[0]), "r"(b.pairs[1]));
#else
  // Turing takes the same fragments in two halves.
  STENCILKIT_UNROLL
  for (int i = 0; i < 2; ++i)
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]) : "r"(a.pairs[i][0]), "r"(a.pairs[i][1]), "r"(b.pairs[i]));
#endif
  // clang-format on
#endif
}

// On the CPU a thread fetches the fragments of the lanes that it would have met. The constraint leaves a
// block that derives from cuda_block to the overload above.
template <class Block, class Own, class Left, class Right,
          std::enable_if_t<!std::is_base_of_v<cuda_block, Block>, int> = 0>
STENCILKIT_INLINE void add_half_product(const Block& block, int thread, float (&sum)[4], const Own& own,
                                        const Left& left, const Right& right) {
  const auto half_of = [](word pair, int which) { return extract<__half>(&pair, which); };
  const int lane = thread % warp_threads;
  for (int t = 0; t < 4; ++t) {
    const left_fragment a = block.from_lane(own, thread, t - lane % 4, left);
    for (int column = 0; column < 2; ++column) {
      const right_fragment b = block.from_lane(own, thread, 4 * (2 * (lane % 4) + column) + t - lane, right);
      for (int i = 0; i < 8; ++i)
        sum[i / 4 * 2 + column] += half_of(a.pairs[i / 2 % 2][i / 4], i % 2) * half_of(b.pairs[i / 2 % 2], i % 2);
    }
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
