// From a thread's sums to its sink.
#pragma once

#include <stencilkit/engines/match/best_sink.cuh>
#include <stencilkit/engines/match/redo.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The sums of Width x Height outputs from `corner`, as far as `width` and `height` allow. `sums(x, y)` gives one.
template <int Width, int Height, class Scoring, class Terms, class Sums>
struct summed_block {
  const Scoring& scoring;
  const Terms& pattern;
  const Sums& sums;
  point corner;
  int width, height;

  template <class Sink, class Job>
  STENCILKIT_INLINE void give_to(Sink& sink, [[maybe_unused]] const Job& job) const {
    using result = decltype(scoring.finish(pattern, pattern));
    result scores[Width * Height];
    STENCILKIT_UNROLL
    for (int i = 0; i < Width * Height; ++i) scores[i] = scoring.finish(safe_sums(i), pattern);
    if constexpr (Scoring::may_be_redone) {
      doubts in;
      STENCILKIT_UNROLL
      for (int i = 0; i < Width * Height; ++i)
        if (exists(i)) in.add<Scoring>(i, sums(i % Width, i / Width), pattern);
      redo_scores<Width>(scores, in, job, scoring,
                         {corner.x, corner.y, stencilkit::min(width, Width), stencilkit::min(height, Height)});
    }
    pixel<result, Width> rows[Height];
    STENCILKIT_UNROLL
    for (int i = 0; i < Width * Height; ++i) rows[i / Width][i % Width] = scores[i];
    sink.take_scalars(corner, 0, rows, width, height);
  }

  // Most cards have few double units, so floats first rule out all but the nearly best.
  template <class Candidate>
  STENCILKIT_INLINE void give_nearly_best(best_keeper<Candidate>& keeper) const {
    constexpr float sign = Candidate::greatest ? -1 : 1, margin = 0x1p-16F;
    float rough[Width * Height], least = limits<float>::infinity();
    STENCILKIT_UNROLL
    for (int i = 0; i < Width * Height; ++i) {
      rough[i] = sign * scoring.template finish<float>(safe_sums(i), pattern);
      if (exists(i)) least = std::fmin(least, rough[i]);
    }
    const float bound = least + std::fabs(least) * margin;
    unsigned left = 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < Width * Height; ++i) left |= exists(i) && !(rough[i] > bound) ? 1U << i : 0;

    STENCILKIT_NO_UNROLL
    for (; left != 0; left &= left - 1) {
      const int next = lowest_bit(left);
      Terms chosen = sums(0, 0);
      STENCILKIT_UNROLL
      for (int i = 1; i < Width * Height; ++i) chosen = i == next ? sums(i % Width, i / Width) : chosen;
      keeper.take(corner + point(next % Width, next / Width), {{scoring.finish(chosen, pattern)}});
    }
  }

 private:
  [[nodiscard]] STENCILKIT_INLINE bool exists(int i) const { return i % Width < width && i / Width < height; }

  // Outputs that hang over the edge have sums of stale memory. On the CPU, a user's score might trap on those.
  [[nodiscard]] STENCILKIT_INLINE Terms safe_sums(int i) const {
#ifndef __CUDA_ARCH__
    if (!exists(i)) return sums(0, 0);
#endif
    return sums(i % Width, i / Width);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
