// A fold or a separable window takes two steps through shared memory: runs along the rows, then runs down the columns.
#pragma once

#include <stencilkit/engines/common/fold_run.cuh>
#include <stencilkit/engines/graph/merged_run.cuh>
#include <stencilkit/engines/graph/tuning.cuh>
#include <stencilkit/graph/graph.cuh>
#include <stencilkit/memory/cell_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A run of a fold reads this. If it is of OneChannel, `start` is moved to that.
template <axis Axis, class Held, class Tile, bool OneChannel>
struct cell_line {
  using value = pixel<Held, OneChannel ? 1 : Tile::channels>;
  static constexpr axis direction = Axis;

  Tile start;

  [[nodiscard]] STENCILKIT_INLINE cell_line from(int i) const {
    return {Axis == axis::x ? start.from(i, 0) : start.from(0, i)};
  }
  STENCILKIT_INLINE value operator[](int i) const {
    using scalars = pixel<typename Tile::scalar, channels_of<value>>;
    return convert<Held>(load_aligned<scalars, space::shared>(from(i).start.data));
  }

  template <int Count>
  STENCILKIT_INLINE void load(value* to, int first) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) to[i] = (*this)[first + i];
  }
};

// This gives result(functor, i) for a run. A built-in on floats runs its quick form, and then repeats what is suspect.
template <int Run, bool OnFloats, class Functor, class Result>
STENCILKIT_INLINE auto run_of_results(const Functor& functor, const Result& result) {
  run_of<decltype(result(functor, 0)), Run> run;
  STENCILKIT_UNROLL
  for (int i = 0; i < Run; ++i)
    if constexpr (has_quick_form<Functor>) run[i] = result(quick_form_of(functor), i);
    else run[i] = result(functor, i);
  if constexpr (has_quick_form<Functor> && OnFloats)
    if (rarely(is_suspect(run.values)))
      change_in_a_loop(run.values,
                       [&](int i, const auto& quick) { return is_suspect(quick) ? result(functor, i) : quick; });
  return run;
}

// Each kind of line has `along<Axis, Run>(first_centre, position)`, where position(i) is that of output i.
template <class Functor, class Pixel, bool OnFloats>
struct window_line {
  using result = passed_pixel<window_result<Functor, Pixel>>;
  static constexpr int bytes = sizeof(result), rows_read_ahead = 0;
  static constexpr bool is_fold = false;

  Functor functor;

  template <axis Axis, int Run, class Tile, class Position>
  [[nodiscard]] STENCILKIT_INLINE auto along(Tile first, const Position& position) const {
    return run_of_results<Run, OnFloats>(functor, [&](const auto& form, int i) {
      const Tile centre = Axis == axis::x ? first.from(i, 0) : first.from(0, i);
      return saturate<result>(evaluate(form, 0, 0, cell_patch<Tile, typename Functor::reach>{centre, position(i)}));
    });
  }
};

// Unless it IsDense, all its taps lie along the run.
template <class Fold, bool IsDense>
struct fold_line {
  using result = passed_pixel<typename Fold::result>;
  // Three channels load one by one anyway, and taking turns needs a third of the registers.
  static constexpr bool takes_turns = Fold::channels == 3 && !Fold::whole_pixel;
  static constexpr int together = takes_turns ? 1 : Fold::channels;
  static constexpr int bytes =
      greatest(int{sizeof(typename Fold::held)} * Fold::channels, int{sizeof(typename Fold::state)}) *
      (Fold::merges || sizeof(typename Fold::sum) * together <= 4 ? 1 : 2);
  static constexpr int rows_read_ahead = Fold::merges ? 0 : load_group;
  static constexpr bool is_fold = true;

  Fold fold;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(fold);
  }

  template <axis Axis, int Run, class Tile, class Position>
  [[nodiscard]] STENCILKIT_INLINE auto along(Tile first, const Position& /*position*/) const {
    run_of<result, Run> run;
    STENCILKIT_UNROLL
    for (int turn = 0; turn < (takes_turns ? Fold::channels : 1); ++turn) {
      const auto sums = sums_along<Axis, Run>(Tile{first.data + turn * int{sizeof(typename Tile::scalar)}});
      STENCILKIT_UNROLL
      for (int i = 0; i < Run; ++i)
        if constexpr (takes_turns) run[i][turn] = saturate_scalar<scalar_of<result>>(sums.result(fold, i)[0]);
        else run[i] = saturate<result>(sums.result(fold, i));
    }
    return run;
  }

 private:
  template <axis Axis, int Run, class Tile>
  [[nodiscard]] STENCILKIT_INLINE auto sums_along(Tile first) const {
    using line = cell_line<Axis, typename Fold::held, Tile, takes_turns>;
    const margins reach = fold.reach;
    if constexpr (Fold::merges) {
      return merged_run<Fold, Run, line>(fold, line{first.from(-reach.left, -reach.up)},
                                         Axis == axis::x ? reach.width() : reach.height());
    } else {
      fold_run<Fold, Run, together> sums;
      if constexpr (IsDense) {
        sums.init(fold, line{first});
        tap left{-reach.left, -reach.up, 0};
        STENCILKIT_NO_UNROLL
        for (; left.dy <= reach.down; ++left.dy, left.index += reach.width())
          sums.add_taps(fold, line{first.from(left.dx, left.dy)}, left, reach.width());
        sums.redo_suspects(fold, [&](int i, int dx, int dy) { return line{first.from(dx, dy)}[i]; });
      } else {
        sums.add_all(fold, line{first.from(-reach.left, -reach.up)});
      }
      return sums;
    }
  }
};

// A dense fold is done once its rows are.
template <class Pixel>
struct copied_line {
  static constexpr int bytes = sizeof(Pixel), rows_read_ahead = 0;
  static constexpr bool is_fold = false;

  template <axis Axis, int Run, class Tile, class Position>
  [[nodiscard]] static STENCILKIT_INLINE auto along(Tile first, const Position& /*position*/) {
    run_of<wide_pixel<Pixel>, Run> run;
    STENCILKIT_UNROLL
    for (int i = 0; i < Run; ++i) run[i] = first.load(0, i);
    return run;
  }
};

template <class Rows, class Columns, bool IsDense = false>
struct two_steps {
  using between = typename Rows::result;
  static constexpr bool is_dense = IsDense;

  Rows rows;
  Columns columns;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(rows, columns);
  }
};

template <class T>
inline constexpr bool has_two_steps = false;
template <class Rows, class Columns, bool IsDense>
inline constexpr bool has_two_steps<two_steps<Rows, Columns, IsDense>> = true;

template <int Rank, class Bound>
auto steps_of_fold(const Bound& bound) {
  if constexpr (Rank == 1 && is_fold_pair<Bound>) {
    return steps_of_fold<Rank>(as_one_row(bound));
  } else if constexpr (Rank > 1 && is_separable<Bound>) {
    const auto& [row, column] = halves_of(bound);
    return two_steps<fold_line<std::decay_t<decltype(row)>, false>, fold_line<std::decay_t<decltype(column)>, false>>{
        {row}, {column}};
  } else {
    using rows = fold_line<Bound, true>;
    return two_steps<rows, copied_line<typename rows::result>, true>{{bound}, {}};
  }
}

template <class Pixel, class Pair>
auto steps_of_pair(const Pair& pair) {
  // Rows of integers give floats that need no care.
  constexpr bool is_exact = is_integer<scalar_of<Pixel>>;
  using rows = window_line<decltype(pair.row), Pixel, !is_exact>;
  using columns = window_line<decltype(pair.column), typename rows::result, !is_exact || !has_quick_form<Pair>>;
  return two_steps<rows, columns>{{pair.row}, {pair.column}};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
