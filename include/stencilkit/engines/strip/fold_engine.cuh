// This engine runs a fold of up to 9x9 that takes each channel by itself.
#pragma once

#include <stencilkit/engines/strip/byte_extremes.cuh>
#include <stencilkit/engines/strip/folds.cuh>
#include <stencilkit/engines/strip/layout.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct strip_engine {
  static constexpr const char* name = "strip";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu && Options::rank == 2;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return serves<typename Problem::bound>() && Problem::may_unroll && Problem::reader::in_memory &&
                   sizeof(typename Problem::reader::scalar) * Problem::reader::channels <= strip_tuning::widest_pixel
               ? fit::maybe()
               : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto& io = problem.io;
    if (!suits_strips(io, strip_tuning::narrowest_bytes)) return verdict::declined();

    if constexpr (compares_bytes<typename Problem::bound, typename Problem::sink_type>()) {
      constexpr extreme which = *extreme_taken_by<typename Problem::bound::fold_type>;
      const margins reach = problem.stage.reach;
      if (reach == margins_of<radius<1, 1>>()) add_byte_extremes<which, 3, true>(planner, reach, io);
      else if (reach == margins_of<radius<2, 2>>()) add_byte_extremes<which, 5, true>(planner, reach, io);
      else if (greatest(reach.width(), reach.height()) > strip_tuning::most_taps || is_small_and_aligned(planner, io))
        return verdict::declined();
      else add_byte_extremes<which, strip_tuning::most_taps, false>(planner, reach, io);
      return verdict::accepted();
    } else if constexpr (!is_separable<typename Problem::bound>) {
      const auto& fold = problem.stage;
      using sum = typename Problem::bound::sum;
      return answer(add_square<sum, 3, 5, 7>(planner, fold, fold.reach, io) ||
                    (fold.reach.width() * fold.reach.height() <= strip_tuning::most_dense_taps &&
                     add_any<sum>(planner, fold, fold.reach, io)));
    } else {
      const auto& pair = halves_of(problem.stage);
      using sum = typename decltype(pair.column)::sum;
      if (add_square<sum, 3, 5>(planner, pair, pair.reach(), io)) return verdict::accepted();
      // A march is as fast on other sizes, unless it has to store narrow scalars one at a time.
      if constexpr (sizeof(typename Problem::reader::scalar) >= word_bytes) {
        return verdict::declined();
      } else {
        return answer((!is_small_and_aligned(planner, io) && add_square<sum, 9>(planner, pair, pair.reach(), io)) ||
                      (!io.sink.is_aligned({}) && add_any<sum>(planner, pair, pair.reach(), io)));
      }
    }
  }

 private:
  static constexpr verdict answer(bool added) { return added ? verdict::accepted() : verdict::declined(); }

  // A march is faster there than a strip of many taps.
  template <class Planner, class Reader, class Sink>
  static bool is_small_and_aligned(const Planner& planner, const stage_io<Reader, Sink>& io) {
    return io.sink.is_aligned({}) &&
           planner.outputs_per_multiprocessor(io.width * io.height * Reader::channels) < strip_tuning::fewest_for_nine;
  }

  // A column's sums start before its centre has been found.
  template <class Bound>
  static constexpr bool serves() {
    if constexpr (is_fold_pair<Bound>)
      return ignores_centre<typename decltype(Bound::row)::fold_type> &&
             ignores_centre<typename decltype(Bound::column)::fold_type>;
    else if constexpr (is_bound_window<Bound>) return false;
    else return !Bound::whole_pixel && Bound::stride == 1 && !Bound::has_long_step;
  }

  template <class Bound, class Sink>
  static constexpr bool compares_bytes() {
    if constexpr (is_fold_pair<Bound>) return false;
    else
      return extreme_taken_by<typename Bound::fold_type>.has_value() && sizeof(typename Bound::scalar) == 1 &&
             std::is_same_v<Sink, view_sink<typename Bound::scalar, Bound::channels>>;
  }

  template <extreme Which, int Taps, bool IsExact, class Planner, class Io>
  static void add_byte_extremes(const Planner& planner, margins reach, const Io& io) {
    using tuned = shape_constant<strip_shape, strip_tuning::width(Taps, 1, 2, 1), Taps, IsExact>;
    add_strip_pass<byte_extreme_loop<Which, tuned>>(planner, reach, io, false,
                                                    "the extremes fit in registers, two to each");
  }

  // A user's dense fold may do any amount of arithmetic.
  template <class Folds>
  static constexpr bool has_cheap_steps() {
    if constexpr (is_fold_pair<Folds>) return true;
    else return steps_by_fma<typename Folds::fold_type>;
  }

  // Centred squares of these sides have kernels of their own.
  template <class Sum, int... Sides, class Planner, class Folds, class Io>
  static bool add_square(const Planner& planner, const Folds& folds, margins reach, const Io& io) {
    return ((reach == margins_of<radius<Sides / 2, Sides / 2>>() && add<Sum, Sides, true>(planner, folds, io)) || ...);
  }

  // This kernel skips the taps that a fold lacks.
  template <class Sum, class Planner, class Folds, class Io>
  static bool add_any(const Planner& planner, const Folds& folds, margins reach, const Io& io) {
    return greatest(reach.width(), reach.height()) <= strip_tuning::most_taps &&
           add<Sum, strip_tuning::most_taps, false>(planner, folds, io);
  }

  template <class Sum, int Taps, bool IsExact, class Planner, class Folds, class Reader, class Sink>
  static bool add(const Planner& planner, const Folds& folds, const stage_io<Reader, Sink>& io) {
    constexpr int scalar_bytes = sizeof(typename Reader::scalar);
    constexpr int width = strip_tuning::width(Taps, scalar_bytes, sizeof(Sum), Sink::pixel_bytes / Sink::channels);
    add_strip_pass<fold_loop<shape_constant<strip_shape, width, Taps, IsExact>>>(
        planner, folds, io, scalar_bytes >= word_bytes && has_cheap_steps<Folds>(), "the fold's sums fit in registers");
    return true;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
