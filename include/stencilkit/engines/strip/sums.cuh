// The sums that a thread keeps while it goes down a strip. Each row that arrives is used at once, and then dropped.
//
//     row y  ->  the last row of taps of output y - 2   -> result
//            ->  the middle row of taps of output y - 1
//            ->  the first row of taps of output y
//
// A sum moves up a place as it takes a row. The step that adds to it also moves it, so the loop needs no unrolling.
#pragma once

#include <stencilkit/core/separable.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A kernel holds Width outputs side by side, and up to Taps along each axis. If IsExact, it has just that many.
struct strip_shape {
  int width, taps;
  bool is_exact;
};

// These take taps from First on, of one row. Its values are scalars, so the taps lie Channels apart.
template <class Tuning, int Channels, int First = 0, class Fold, class Sums, class Values>
STENCILKIT_INLINE void step_along_row(const Fold& fold, Sums& sums, const Values& values, tap at, int taps) {
  constexpr strip_shape shape = Tuning::shape;
  STENCILKIT_UNROLL
  for (int i = 0; i < shape.width; ++i)
    fold.step(sums.of[i], values[i + First * Channels], {at.dx + First, at.dy, at.index + First});
  // This is a recursion because the compiler would give the exits of a loop one copy, with indices into memory.
  if constexpr (First + 1 < shape.taps)
    if (shape.is_exact || First + 1 < taps) step_along_row<Tuning, Channels, First + 1>(fold, sums, values, at, taps);
}

template <int Taps, bool IsExact, class Row>
class strip_sums {
 public:
  STENCILKIT_INLINE strip_sums(int rows_of_taps, const Row& started) : first_(IsExact ? 0 : Taps - rows_of_taps) {
    STENCILKIT_UNROLL
    for (Row& each : waiting_) each = started;
  }

  // add(sums, k) steps through row k of the taps, and start() gives the sums of the next row of outputs.
  template <class Add, class Start>
  STENCILKIT_INLINE Row advance(const Add& add, const Start& start) {
    Row done = waiting_[Taps - 1];
    add(done, Taps - 1 - first_);
    move_up<Taps - 1>(add, start);
    return done;
  }

 private:
  template <int Place, class Add, class Start>
  STENCILKIT_INLINE void move_up([[maybe_unused]] const Add& add, const Start& start) {
    if constexpr (Place > 0) {
      if (Place > first_) {
        waiting_[Place] = waiting_[Place - 1];
        add(waiting_[Place], Place - 1 - first_);
        return move_up<Place - 1>(add, start);
      }
    }
    waiting_[Place] = start();
  }

  int first_;  // a fold that has fewer rows of taps starts at this place
  Row waiting_[Taps];
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
