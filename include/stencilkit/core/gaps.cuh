// These make any fold pass over missing values, and count the others.
#pragma once

#include <stencilkit/core/by_slices.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// What `count` values have come to. A single value has a count of 1, or of 0 if it is missing.
template <class T, bool HasWeight = false>
struct tally {
  T value;
  int count;
};
template <class T>
struct tally<T, true> {
  T value;
  int count;
  T weight;  // what ones in their places have come to
};

// A built-in sets this if its weights add up to 1. It is then divided by the weights that remain.
template <class Stage>
inline constexpr bool is_weighted_mean = false;
template <class Stage>
inline constexpr bool is_weighted_mean<sliced<Stage>> = is_weighted_mean<Stage>;

// A built-in fold has `has_tap` if some of its taps do not count, and `finish_over` if its result depends on how many
// do.
template <class Fold, class = void>
inline constexpr bool may_lack_taps = false;
template <class Fold>
inline constexpr bool may_lack_taps<Fold, std::void_t<decltype(&Fold::has_tap)>> = true;
template <class Fold, class = void>
inline constexpr bool needs_count = false;
template <class Fold>
inline constexpr bool needs_count<Fold, std::void_t<decltype(&Fold::finish_over)>> = true;

// One value marks a gap in the source, and an output that has too few taps.
template <class Scalar>
struct marked_gaps {
  widened<Scalar> mark;
  int least_count;

  [[nodiscard]] STENCILKIT_INLINE bool is_gap(widened<Scalar> value) const {
    if constexpr (is_integer<Scalar>) return value == mark;
    else return value == mark || (std::isnan(value) && std::isnan(mark));
  }

  // The result's type must hold the mark too.
  template <class Result>
  [[nodiscard]] STENCILKIT_INLINE auto result_or_gap(Result result, int count) const {
    using wide =
        std::conditional_t<is_integer<Result> && is_integer<Scalar>,
                           std::conditional_t<sizeof(Scalar) < 8 && sizeof(Result) < 8, std::int64_t, int128>, double>;
    if constexpr (is_quotient<Result>) return count < least_count ? Result{mark, 0} : result;
    else if constexpr (may_not_fit<Scalar, Result>())
      return count < least_count ? saturate<wide>(mark) : saturate<wide>(result);
    else return count < least_count ? saturate<Result>(mark) : result;
  }
};

// The source gives tallies.
struct counted_gaps {
  template <class Result>
  static STENCILKIT_INLINE Result result_or_gap(Result result, int /*count*/) {
    return result;
  }
};

// Unless it IsLast, it is the row of a pair, and passes its tally on to the column.
template <class Bound, class Gaps, bool HasWeight, bool IsLast>
struct gap_fold {
  static_assert(!Bound::whole_pixel, "stencilkit: only a fold that runs on each channel can skip values");
  using sum = tally<typename Bound::sum, HasWeight>;
  static constexpr int stride = Bound::stride;

  Bound inner;
  Gaps gaps;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(inner);
  }

  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE sum init(const Value& centre) const {
    sum first{};
    first.value = inner.init(to_pixel(tally_of(centre).value)).of[0];
    if constexpr (HasWeight) first.weight = first.value;
    return first;
  }

  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE sum step(sum so_far, const Value& value, tap at) const {
    const auto next = tally_of(value);
    if (next.count == 0) return so_far;
    if constexpr (may_lack_taps<typename Bound::fold_type>)
      if (!inner.fold.has_tap(at)) return so_far;
    so_far.value = inner.fold.step(so_far.value, Bound::argument_from(to_pixel(next.value), 0), at);
    if constexpr (HasWeight) so_far.weight = inner.fold.step(so_far.weight, weight_of(next), at);
    so_far.count += next.count;
    return so_far;
  }

  template <class Sum, std::enable_if_t<std::is_same_v<Sum, sum> && Bound::merges, int> = 0>
  [[nodiscard]] STENCILKIT_INLINE sum merge(const Sum& a, const Sum& b) const {
    return {inner.fold.merge(a.value, b.value), a.count + b.count};
  }
  template <class Sum, std::enable_if_t<std::is_same_v<Sum, sum> && Bound::inverts, int> = 0>
  [[nodiscard]] STENCILKIT_INLINE sum without(const Sum& all, const Sum& part) const {
    return {inner.fold.without(all.value, part.value), all.count - part.count};
  }

  [[nodiscard]] STENCILKIT_INLINE auto finish(const sum& done) const {
    const auto& fold = inner.fold;
    if constexpr (!IsLast && HasWeight) return as_channel(done);
    else if constexpr (!IsLast)
      return as_channel(tally<decltype(fold.finish(done.value))>{fold.finish(done.value), done.count});
    else if constexpr (HasWeight) return gaps.result_or_gap(done.value / done.weight, done.count);
    else if constexpr (needs_count<typename Bound::fold_type>)
      return gaps.result_or_gap(fold.finish_over(done.value, greatest(done.count, 1)), done.count);
    else return gaps.result_or_gap(fold.finish(done.value), done.count);
  }

 private:
  template <class T, bool Weighted>
  static STENCILKIT_INLINE tally<T, Weighted> tally_of(const boxed<tally<T, Weighted>>& counted) {
    return counted.value;
  }
  template <class Number>
  [[nodiscard]] STENCILKIT_INLINE tally<Number> tally_of(const Number& value) const {
    return {value, gaps.is_gap(value) ? 0 : 1};
  }

  template <class T, bool Weighted>
  static STENCILKIT_INLINE typename Bound::argument weight_of([[maybe_unused]] const tally<T, Weighted>& next) {
    if constexpr (Weighted) return next.weight;
    else return 1;
  }
};

template <class Bound, class Gaps, bool HasWeight, bool IsLast>
inline constexpr bool ignores_centre<gap_fold<Bound, Gaps, HasWeight, IsLast>> =
    ignores_centre<typename Bound::fold_type>;  // NOLINT(readability-redundant-typename): C++17 needs it

// The source holds Scalar.
template <class Scalar, bool HasWeight, class Bound, class Gaps>
auto with_gaps(const Bound& bound, const Gaps& gaps) {
  if constexpr (is_fold_pair<Bound>) {
    using row = decltype(Bound::row);
    return pair_of<Scalar, row::channels>(gap_fold<row, Gaps, HasWeight, false>{bound.row, gaps},
                                          gap_fold<decltype(Bound::column), Gaps, HasWeight, true>{bound.column, gaps},
                                          bound.reach());
  } else {
    return bound_fold<gap_fold<Bound, Gaps, HasWeight, true>, Scalar, Bound::channels>{{bound, gaps}, bound.reach};
  }
}

template <class Stage, class = void>
inline constexpr bool has_fold_form = false;
template <class Stage>
inline constexpr bool has_fold_form<Stage, std::void_t<decltype(fold_for_gaps(std::declval<const Stage&>()))>> = true;

// A window reads its taps by name, so it cannot lose any. A built-in window that can has an overload of fold_for_gaps.
template <class Stage>
auto as_fold(const Stage& stage) {
  if constexpr (has_unbound_form<Stage>) {
    return stage.as_unbound();
  } else if constexpr (has_fold_form<Stage>) {
    return fold_for_gaps(stage);
  } else {
    static_assert(!has_reach<Stage>,
                  "stencilkit: sk::skipping and border::ignore need a fold, a weighted sum, a mean or a rank; a window "
                  "reads its taps by name");
    return stage;
  }
}

// Such a stage marks gaps with `mark`, so a border of that constant is ignored.
struct stage_with_gaps : unbound_stage {
  border_side mark;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
