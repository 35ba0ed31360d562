// A run of outputs of a fold that merges, along a line whose pixels can be read one by one from any offset.
//
//     s s s s m m m m m m              s: a suffix of the first few values, p: a prefix of those after the middle
//       s s s m m m m m m p            So an output costs three steps and its share of the middle,
//         s s m m m m m m p p          and nothing is subtracted, unless the fold can do that exactly.
#pragma once

#include <stencilkit/core/fold.cuh>
#include <stencilkit/memory/cell_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Fold, int Run, class Line>
class merged_run {
  using value = typename Line::value;
  using sums = typename Fold::template sums<channels_of<value>>;

 public:
  // The line starts with the first tap of the first output.
  STENCILKIT_INLINE merged_run(const Fold& fold, Line in, int count) : fold_(fold) {
    constexpr int most_sharing = stencilkit::min(Run % 8 == 0 ? 8 : 4, Run);
    if (count == 3) unrolled<3>(in);
    else if (count == 5) unrolled<5>(in);
    else if (count == 7) unrolled<7>(in);
    else if (count == 9) unrolled<9>(in);
    else if (count >= most_sharing) in_sets<most_sharing>(in, count);
    else in_sets<1>(in, count);
  }

  [[nodiscard]] STENCILKIT_INLINE auto result(const Fold& fold, int i) const { return fold.finish(sums_[i]); }

 private:
  [[nodiscard]] STENCILKIT_INLINE sums nothing() const { return fold_.init(value{}); }

  // The sizes that people mostly use read each value once.
  template <int Count>
  STENCILKIT_INLINE void unrolled(Line in) {
    value values[Run + Count - 1];
    STENCILKIT_UNROLL
    for (int i = 0; i < Run + Count - 1; ++i) values[i] = in[i];
    if constexpr (Fold::inverts) {
      sums all = nothing();
      STENCILKIT_UNROLL
      for (int i = 0; i < Run + Count - 1; ++i) {
        fold_.step(all, values[i], {});
        if (i < Count - 1) continue;
        sums_[i - (Count - 1)] = all;
        sums oldest = nothing();
        fold_.step(oldest, values[i - (Count - 1)], {});
        STENCILKIT_UNROLL
        for (int c = 0; c < channels_of<value>; ++c) all.of[c] = fold_.fold.without(all.of[c], oldest.of[c]);
      }
    } else {
      STENCILKIT_UNROLL
      for (int first = 0; first < Run; first += Count) {
        sums suffix = nothing(), prefix = nothing();
        STENCILKIT_UNROLL
        for (int i = first + Count - 1; i >= first; --i) {
          fold_.step(suffix, values[i], {});
          if (i < Run) sums_[i] = suffix;
        }
        STENCILKIT_UNROLL
        for (int i = first + 1; i < first + Count && i < Run; ++i) {
          fold_.step(prefix, values[i + Count - 1], {});
          fold_.merge(sums_[i], prefix);
        }
      }
    }
  }

  // Each Set of neighbouring windows has its middle in common.
  template <int Set>
  STENCILKIT_INLINE void in_sets(Line in, int count) {
    sums middles[Run / Set];
    STENCILKIT_UNROLL
    for (sums& middle : middles) middle = nothing();
    if constexpr (Set == 1) {
      STENCILKIT_NO_UNROLL
      for (int tap = 1; tap < count; ++tap) add_tap<Set>(middles, in.from(tap));
    } else {
      STENCILKIT_UNROLL_BY_4
      for (int tap = Set; tap < count; ++tap) add_tap<Set>(middles, in.from(tap));
    }
    STENCILKIT_UNROLL
    for (int first = 0; first < Run; first += Set) {
      sums suffix = nothing(), prefix = middles[first / Set];
      STENCILKIT_UNROLL
      for (int i = first + Set - 1; i >= first; --i) {
        fold_.step(suffix, in[i], {});
        sums_[i] = suffix;
      }
      STENCILKIT_UNROLL
      for (int i = first; i < first + Set; ++i) {
        if (i > first) fold_.step(prefix, in.from(count)[i - 1], {});
        fold_.merge(sums_[i], prefix);
      }
    }
  }

  template <int Set>
  STENCILKIT_INLINE void add_tap(sums (&middles)[Run / Set], Line in) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Run / Set; ++i) fold_.step(middles[i], in[i * Set], {});
  }

  const Fold& fold_;
  sums sums_[Run];
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
