// These say what to reduce outputs to, and where the answer goes. `reduce` takes one, and so may a zip as dst.
#pragma once

#include <stencilkit/calls/apply_graph.cuh>
#include <stencilkit/engines/reduce/totals.cuh>
#include <stencilkit/runtime/kept_scratch.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct add {
  template <class T>
  STENCILKIT_INLINE T operator()(T a, T b) const {
    return a + b;
  }
};

// A NaN wins, so that a norm shows it.
template <bool Greatest>
struct keep_extreme {
  template <class T>
  STENCILKIT_INLINE T operator()(T a, T b) const {
    return (Greatest ? a > b : a < b) || a != a ? a : b;  // NOLINT(misc-redundant-expression): true of NaN
  }
};

// An operation's result is the type of its operands, whatever it returns.
template <class Op>
struct closed {
  Op op;

  template <class T>
  STENCILKIT_INLINE T operator()(T a, T b) const {
    return static_cast<T>(op(a, b));
  }
};

template <class T>
using total_of = widened<scalar_of<T>>;

}  // namespace detail

/// Where `reduce` leaves its answer, and how it joins two values.
template <class T, class Op>
struct reduction {
  T* answer;
  Op op;
  detail::total_of<T> identity;
};

/// `op(a, b)` may be applied in any order and grouping, and `identity` changes nothing, however often it is joined.
template <class T, class Op>
reduction<T, Op> into(T* answer, Op op, detail::total_of<T> identity) {
  return {answer, op, identity};
}
template <class T>
reduction<T, detail::add> sum_into(T* answer) {
  return {answer, {}, 0};
}
template <class T>
reduction<T, detail::keep_extreme<true>> max_into(T* answer) {
  using range = detail::limits<detail::total_of<T>>;
  if constexpr (range::has_infinity) return {answer, {}, -range::infinity()};
  else return {answer, {}, range::min()};
}
template <class T>
reduction<T, detail::keep_extreme<false>> min_into(T* answer) {
  using range = detail::limits<detail::total_of<T>>;
  return {answer, {}, range::has_infinity ? range::infinity() : range::max()};
}

template <class T, bool Greatest>
struct locating_reduction {
  located<T>* answer;
};

/// The least output or the greatest, and its place. A NaN wins, and of equal outputs the first in row order does.
template <class T>
locating_reduction<T, false> argmin_into(located<T>* answer) {
  return {answer};
}
template <class T>
locating_reduction<T, true> argmax_into(located<T>* answer) {
  return {answer};
}

namespace detail {

template <class T, class Op>
inline constexpr bool is_reduction<reduction<T, Op>> = true;
template <class T, bool Greatest>
inline constexpr bool is_reduction<locating_reduction<T, Greatest>> = true;

template <class T, class Op>
constexpr bool operation_fits() {
  constexpr bool rounds = rounds_floats<parameter_of<call_parameters, Op, 0>, T>;
  static_assert(!rounds,
                "stencilkit: the operation takes integers, but the answer is a float; take floats, or end the functor "
                "with sk::as<T> and reduce into an integer");
  return !rounds;
}

template <class Total, int Channels, class T, class Op, class Executor>
auto sink_for(const reduction<T, Op>& to, const Executor& where) {
  pixel<Total, Channels> identity{};  // NOLINT(misc-const-correctness): it stays 0 only for a sum
  if constexpr (!std::is_same_v<Op, add>)
    for (int c = 0; c < Channels; ++c) identity[c] = to.identity;
  using join = closed<decltype(callable_on(to.op, where))>;
  using wide = std::conditional_t<std::is_same_v<Op, add>, grid_sum<Total>, Total>;
  return reduce_sink<Total, Channels, join, wide, T>{join{callable_on(to.op, where)}, identity, to.answer};
}

template <class T>
view<T, 1> answers_at(T* first, index_t count) {
  if (first == nullptr && count != 0) refuse("the pointer to the answer is null");
  const view<T, 1> answers(first, count);
  require_well_formed("the answer", answers);
  return answers;
}

template <class Sink>
struct reduced_part {
  static constexpr bool is_stored = false;
  Sink sink;

  template <class Planner>
  void reserve(const Planner& planner, kernel_launch& launch, bool has_one_answer) {
    sink.reserve(planner, launch, 1, has_one_answer);
    may_keep_scratch(planner);
  }
  template <class Planner>
  void finish(const Planner& planner, index_t first, index_t count) const {
    if (sink.finished == nullptr)
      add_totals_pass<typename Sink::wide>(planner, sink.answers + first, count, sink.of_blocks, sink.blocks,
                                           sink.so_far, sink.join);
  }
};

template <class T, class Op, class Pixel>
struct graph_output_field<reduction<T, Op>, Pixel> {
  static constexpr bool is_stored = false, sums = std::is_same_v<Op, add>;
  using total = std::conditional_t<sums, typename block_sum<scalar_of<Pixel>>::type, total_of<T>>;

  template <class First>
  static constexpr bool fits() {
    constexpr bool has_channels = !is_complex<T> && (channels_of<T> == 1 || channels_of<T> == channels_of<Pixel>);
    static_assert(has_channels, "stencilkit: the answer is one number, or has as many channels as the functor gives");
    return has_channels && operation_fits<T, Op>();
  }

  static view<T, 1> memory(const reduction<T, Op>& to, index_t answers, index_t first) {
    return answers_at(to.answer + first, answers);
  }

  template <stack Stack, class Packer, class Executor>
  static auto part(const reduction<T, Op>& to, Packer& /*copies*/, const Executor& where) {
    const auto sink = sink_for<total, channels_of<Pixel>>(to, where);
    return reduced_part<std::decay_t<decltype(sink)>>{sink};
  }
};

// Outputs are compared as they are, and only the winner is narrowed.
template <class T, bool Greatest, class Pixel>
struct graph_output_field<locating_reduction<T, Greatest>, Pixel> {
  static constexpr bool is_stored = false;
  using compared = widened<scalar_of<Pixel>>;

  template <class First>
  static constexpr bool fits() {
    constexpr bool has_one_channel = is_scalar<T> && channels_of<Pixel> == 1;
    static_assert(has_one_channel, "stencilkit: argmin_into and argmax_into compare outputs of one channel");
    return has_one_channel;
  }

  static view<index_t, 1> memory(const locating_reduction<T, Greatest>& to, index_t answers, index_t first) {
    return answers_at(reinterpret_cast<index_t*>(to.answer + first),
                      answers * index_t{sizeof(located<T>) / sizeof(index_t)});
  }

  template <stack Stack, class Packer, class Executor>
  static auto part(const locating_reduction<T, Greatest>& to, Packer& /*copies*/, const Executor& /*where*/) {
    const compared worst = Greatest ? max_into<compared>(nullptr).identity : min_into<compared>(nullptr).identity;
    const auto nothing = as_channel(candidate_at<compared>{worst, -1, 0, 0});
    using sink = locating_sink<compared, Greatest, Stack == stack::slices, located<T>>;
    return reduced_part<sink>{{{{}, {nothing}, to.answer}}};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
