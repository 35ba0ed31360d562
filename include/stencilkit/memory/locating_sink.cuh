// The sink that finds the least or the greatest result, and its place.
#pragma once

#include <stencilkit/core/boxed.cuh>
#include <stencilkit/memory/reduce_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// An output, and where `apply` would store it. With no outputs, x is -1.
template <class T>
struct located {
  T value;
  point at;
};

namespace detail {

template <class T>
struct candidate_at {
  T value;
  index_t x, y, z;
};

template <class T, class Total>
STENCILKIT_INLINE void set_answer(located<T>& answer, int /*channel*/, boxed<candidate_at<Total>> best) {
  answer = {saturate<T>(best.value.value), {best.value.x, best.value.y, best.value.z}};
}

// A NaN wins, so that it shows. Of equal values, the first in memory order wins.
template <bool Greatest>
struct keep_best_place {
  template <class T>
  STENCILKIT_INLINE boxed<candidate_at<T>> operator()(const boxed<candidate_at<T>>& first,
                                                      const boxed<candidate_at<T>>& second) const {
    const candidate_at<T>&a = first.value, &b = second.value;
    if (a.x < 0 || b.x < 0) return a.x < 0 ? second : first;
    if (beats(a.value, b.value)) return first;
    if (beats(b.value, a.value)) return second;
    return (a.z != b.z ? a.z < b.z : (a.y != b.y ? a.y < b.y : a.x < b.x)) ? first : second;
  }

  template <class T>
  static STENCILKIT_INLINE bool beats(T a, T b) {
    return !(Greatest ? a <= b : a >= b) && b == b;  // NOLINT(misc-redundant-expression): it is false of NaN
  }
};

// A thread may meet its cells in any order. Unless it IsVolume, z numbers the items, which have an answer each.
template <class T, bool Greatest, bool IsVolume, class Answer>
struct locating_sink
    : reduce_sink<boxed<candidate_at<T>>, 1, keep_best_place<Greatest>, boxed<candidate_at<T>>, Answer> {
  template <class Result>
  STENCILKIT_INLINE void take(point at, const pixel<Result, 1>& result) {
    boxed<candidate_at<T>>& best = this->so_far[0];
    const T value = saturate<T>(result[0]);
    if (!keep_best_place<Greatest>::beats(best.value.value, value))
      best = this->join(best, as_channel(candidate_at<T>{value, at.x, at.y, IsVolume ? at.z : 0}));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
