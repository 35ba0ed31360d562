// A block lays out a weighted sum's weights in shared memory, so that a wide load gives a value's weight in each output
// of a run.
//
//     value 0   w0 0  0
//     value 1   w1 0  0      These are three outputs, whose windows start two values apart.
//     value 2   w2 w0 0
#pragma once

#include <stencilkit/core/fold.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This finds the number in the sums of one channel, however many folds have wrapped it.
template <class Sums>
STENCILKIT_INLINE auto& only_number(Sums& sums) {
  if constexpr (std::is_floating_point_v<Sums>) return sums;
  else return only_number(sums.of[0]);
}

struct weight_table_layout {
  static constexpr int together = 4;  // The values of a row come in groups of this many.
  int rows, taps, values;             // There is no table if it has no rows.
};

template <class Real, int Length>
struct weight_table {
  static constexpr int line_bytes = Length * sizeof(Real);

  // This is one thread's share. Threads read different parameters one after another, so each weight is read only once.
  template <class Fold>
  static STENCILKIT_INLINE void fill(char* table, int thread, int threads, const Fold& fold,
                                     const weight_table_layout& layout, int tap_step) {
    STENCILKIT_NO_UNROLL
    for (int row = 0; row < layout.rows; ++row, table += layout.values * line_bytes) {
      STENCILKIT_NO_UNROLL
      for (int t = thread - (Length - 1) * tap_step; t < layout.values; t += threads) {
        typename Fold::state weight{};
        if (t >= 0 && t < layout.taps) fold.step(weight, to_pixel(Real{1}), {0, 0, row * layout.taps + t});
        STENCILKIT_UNROLL
        for (int i = 0; i < Length; ++i)
          if (const int value = t + i * tap_step; value >= 0 && value < layout.values)
            reinterpret_cast<Real*>(table)[value * Length + i] = only_number(weight);
      }
    }
  }

  // This gives the weights of Count outputs from First on.
  template <int First, int Count>
  static STENCILKIT_INLINE void load(Real (&weights)[Count], const char* line) {
    word words[sizeof weights / word_bytes];
    load_words<space::shared, sizeof weights>(words, line + First * sizeof(Real));
    memcpy(weights, words, sizeof weights);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
