// The sum of some term over each output's window, from a staged tile: first down the columns, and then along the rows.
#pragma once

#include <stencilkit/engines/match/dot.cuh>
#include <stencilkit/memory/plane.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Calls take(i, sum) with the sum of term(i) to term(i + count - 1), for each i below Length.
// Integers slide, at two terms for an output whatever the count.
template <int Length, class Sum, class Term, class Take, std::enable_if_t<is_integer<Sum>, int> = 0>
STENCILKIT_INLINE void sum_windows(int count, const Term& term, const Take& take) {
  Sum sum = 0;
  STENCILKIT_UNROLL_BY_8
  for (int i = 0; i < count - 1; ++i) sum += term(i);
  // In batches, since a store may not pass a load.
  constexpr int batch = stencilkit::min(Length, 8);
  STENCILKIT_UNROLL
  for (int first = 0; first < Length; first += batch) {
    Sum sums[batch];
    STENCILKIT_UNROLL
    for (int i = 0; i < batch; ++i) {
      sums[i] = sum + term(first + i + count - 1);
      sum = sums[i] - term(first + i);
    }
    STENCILKIT_UNROLL
    for (int i = 0; i < batch; ++i) take(first + i, sums[i]);
  }
}

// Floats are never subtracted, or a NaN would outlast its window. Four neighbours share their common terms.
template <int Length, class Sum, class Term, class Take, std::enable_if_t<!is_integer<Sum>, int> = 0>
STENCILKIT_INLINE void sum_windows(int count, const Term& term, const Take& take) {
  constexpr int set = 4;
  Sum middles[Length / set] = {};
  STENCILKIT_NO_UNROLL
  for (int t = set - 1; t < count; ++t) {
    STENCILKIT_UNROLL
    for (int s = 0; s < Length / set; ++s) middles[s] += term(s * set + t);
  }
  const int after = stencilkit::max(count, set - 1);
  STENCILKIT_UNROLL
  for (int first = 0; first < Length; first += set) {
    Sum sums[set];
    STENCILKIT_UNROLL
    for (int i = 0; i < set; ++i) {
      sums[i] = middles[first / set];
      STENCILKIT_UNROLL
      for (int t = 0; t < set - 1; ++t) {
        if (t >= i && t < i + count) sums[i] += term(first + t);
        if (t < i && after + t < i + count) sums[i] += term(first + after + t);
      }
    }
    STENCILKIT_UNROLL
    for (int i = 0; i < set; ++i) take(first + i, sums[i]);
  }
}

// Sums in shared memory, for a tile of Height rows. A thread takes a column, and then Height outputs of a row.
template <class Sum, int Height, int WidestWindow>
struct window_plane {
  static constexpr int threads = match_tile_width;
  // One more than a multiple of the banks, so that a warp's rows and runs meet no conflict.
  static constexpr int pitch = match_tile_width + WidestWindow + 1;
  static constexpr int result_pitch = match_tile_width + chunk_bytes / sizeof(Sum),
                       bytes = Height * pitch * sizeof(Sum);

  Sum* data;

  // It ends with a barrier. The first `columns` pixels of each row matter. If it `adds`, the last call's sums stay.
  template <class Block, class Scalar, class Term>
  STENCILKIT_INLINE void sum_columns(const Block& block, plane<Scalar, 1> pixels, int columns, int height, bool adds,
                                     const Term& term) const {
    block.each_thread([&](int thread) {
      const auto sum_column = [&](auto length, int x, int top) {
        sum_windows<decltype(length)::value, Sum>(
            height, [&](int y) { return term(pixels(x, top + y)[0]); },
            [&](int y, Sum sum) {
              Sum& stored = data[(top + y) * pitch + x];
              stored = adds ? stored + sum : sum;
            });
      };
      // The warps share a narrow halo by rows, since three of them would else wait for the fourth.
      constexpr int shared_rows = stencilkit::max(Height / 4, 4);
      const int whole = columns <= threads + warp_threads ? stencilkit::min(columns, threads) : columns;
      STENCILKIT_NO_UNROLL
      for (int x = thread; x < whole; x += threads) sum_column(std::integral_constant<int, Height>{}, x, 0);
      if (const int x = whole + thread % warp_threads, top = thread / warp_threads * shared_rows;
          x < columns && top < Height)
        sum_column(std::integral_constant<int, shared_rows>{}, x, top);
    });
    block.sync();
  }

  // It ends with a barrier, after which `row` gives the results.
  template <class Block>
  STENCILKIT_INLINE void sum_rows(const Block& block, int width) const {
    struct alignas(chunk_bytes) run {
      Sum of[Height];
    };
    typename Block::template per_thread<run, threads> runs;
    block.each_thread([&](int thread) {
      const Sum* const from = data + thread % Height * pitch + thread / Height * Height;
      sum_windows<Height, Sum>(
          width, [&](int x) { return from[x]; }, [&](int x, Sum sum) { runs[thread].of[x] = sum; });
    });
    block.sync();
    block.each_thread(
        [&](int thread) { *reinterpret_cast<run*>(row(thread % Height) + thread / Height * Height) = runs[thread]; });
    block.sync();
  }

  [[nodiscard]] STENCILKIT_INLINE Sum* row(int y) const { return data + y * result_pitch; }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
