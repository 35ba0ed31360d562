// The fold form of a functor: a size that may be known only at run time, and one step for each tap.
//
//     extent<2> size() const;            anchor anchor() const;    optional: size / 2
//     Sum init(Value centre) const;      Sum step(Sum sum, Value value, tap at) const;
//     Result finish(Sum sum) const;      Sum merge(Sum a, Sum b) const;    optional, as is without(Sum all, Sum part)
#pragma once

#include <optional>
#include <stencilkit/core/error.cuh>
#include <stencilkit/core/parameters.cuh>
#include <stencilkit/core/quick_form.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// The tap that lies on the centre, counted from the top left.
struct anchor {
  index_t x, y;

  STENCILKIT_INLINE constexpr anchor(detail::integer column, detail::integer row = 0) : x(column.value), y(row.value) {}
};

/// A neighbour's offset from the centre, and its number in row order. Steps come in that order.
struct tap {
  int dx, dy, index;
};

namespace detail {

inline constexpr index_t largest_window = index_t{1} << 30;

// Checks a size and its anchor. `what` names them in an error.
inline margins margins_round(const char* what, extent<2> size, std::optional<anchor> centre) {
  if (size.width < 1 || size.height < 1)
    refuse("the size of ", what, " is ", size.width, "x", size.height, ", but must be at least 1x1");
  if (size.width > largest_window / size.height)
    refuse("the size of ", what, " is ", size.width, "x", size.height, ", which is more than ", largest_window,
           " taps");
  const anchor at = centre.value_or(anchor(size.width / 2, size.height / 2));
  if (at.x < 0 || at.x >= size.width || at.y < 0 || at.y >= size.height)
    refuse("the anchor (", at.x, ", ", at.y, ") lies outside ", what, " of ", size.width, "x", size.height);
  return {static_cast<int>(at.x), static_cast<int>(size.width - 1 - at.x), static_cast<int>(at.y),
          static_cast<int>(size.height - 1 - at.y)};
}

// The anchor of a volume is at size / 2.
inline margins margins_round(const char* what, extent<3> size) {
  if (size.width < 1 || size.height < 1 || size.depth < 1)
    refuse("the size of ", what, " is ", size_text(size), ", but must be at least 1x1x1");
  if (size.width > largest_window / size.height / size.depth)
    refuse("the size of ", what, " is ", size_text(size), ", which is more than ", +largest_window, " taps");
  return margins_round(what, {size.width, size.height}, std::nullopt) +
         swap_yz(margins_round(what, {1, size.depth}, std::nullopt));
}

// NOLINTBEGIN(readability-static-accessed-through-instance): a user's members may be static or not
template <class F>
using size_of = std::decay_t<decltype(std::declval<const F&>().size())>;
// NOLINTEND(readability-static-accessed-through-instance)

template <class F, class = void>
inline constexpr bool is_fold = false;
template <class F>
inline constexpr bool is_fold<F, std::void_t<size_of<F>>> = std::is_same_v<size_of<F>, extent<2>>;

template <class F, class = void>
inline constexpr bool names_anchor = false;
template <class F>
inline constexpr bool names_anchor<F, std::void_t<decltype(&F::anchor)>> = true;

// Any member of that name is called, so that one which is not a const function cannot go unnoticed.
template <class F>
std::optional<anchor> anchor_of([[maybe_unused]] const F& fold) {
  if constexpr (names_anchor<F>) return fold.anchor();
  else return std::nullopt;
}

// If `step` is no template, its parameter says what values are converted to: once, rather than at every tap.
template <class F, class Scalar, int Channels, class Parameter = parameter_of<step_parameters, F, 1>>
struct fold_argument {
  using type = Parameter;
};
template <class F, class Scalar, int Channels>
struct fold_argument<F, Scalar, Channels, void> {
  using type = std::conditional_t<is_whole_pixel<F>, pixel<widened<Scalar>, Channels>, widened<Scalar>>;
};

template <class F, class Value>
using sum_of = std::decay_t<decltype(std::declval<const F&>().init(std::declval<Value>()))>;
template <class F, class Value>
using step_of = std::decay_t<decltype(std::declval<const F&>().step(std::declval<sum_of<F, Value>>(),
                                                                    std::declval<Value>(), tap{}))>;
template <class F, class Value>
using finish_of = std::decay_t<decltype(std::declval<const F&>().finish(std::declval<sum_of<F, Value>>()))>;

template <class F, class Value, class = void>
inline constexpr bool has_fold_steps = false;
template <class F, class Value>
inline constexpr bool has_fold_steps<F, Value, std::void_t<step_of<F, Value>, finish_of<F, Value>>> =
    std::is_same_v<step_of<F, Value>, sum_of<F, Value>>;

template <class F, class Scalar, int Channels>
constexpr bool fold_fits() {
  constexpr bool fits = has_fold_steps<F, typename fold_argument<F, Scalar, Channels>::type>;
  static_assert(fits,
                "stencilkit: a fold needs const init(centre), step(sum, value, tap) and finish(sum), and step returns "
                "the type that init does");
  return fits;
}

// A tile has no room for larger partial sums.
inline constexpr std::size_t most_merged_bytes = 64;

// `Sum merge(Sum, Sum)`: steps ignore their tap, init its centre, and partial sums may be joined in any order.
template <class F, class Sum, class = void>
inline constexpr bool has_merge = false;
template <class F, class Sum>
inline constexpr bool has_merge<F, Sum, std::void_t<decltype(std::declval<const F&>().merge(Sum{}, Sum{}))>> =
    sizeof(Sum) <= most_merged_bytes && alignof(Sum) <= 16 && !is_whole_pixel<F>;

// `Sum without(Sum all, Sum part)`: it undoes a merge exactly, whatever the sums, as in integers that wrap.
template <class F, class Sum, class = void>
inline constexpr bool has_inverse = false;
template <class F, class Sum>
inline constexpr bool has_inverse<F, Sum, std::void_t<decltype(std::declval<const F&>().without(Sum{}, Sum{}))>> = true;

template <class Sum, int Count>
struct fold_sums {
  Sum of[Count];
};

template <class Sum, int Count>
STENCILKIT_INLINE bool is_suspect(const fold_sums<Sum, Count>& sums) {
  return is_suspect(sums.of);
}

// For a weighted sum of floats, whose suspect results have to be computed again: see quick_form.cuh.
template <class Fold>
inline constexpr bool is_float_sum = false;

// A built-in fold whose steps call std::fma sets this.
template <class Fold>
inline constexpr bool steps_by_fma = is_float_sum<Fold>;

// A built-in fold whose init ignores the centre sets this. One that merges has promised it.
template <class Fold>
inline constexpr bool ignores_centre = is_float_sum<Fold>;

// A fold on one pixel type, with its checked reach. Its methods take whole pixels, whether or not the fold does.
template <class Fold, class Scalar, int Channels>
struct bound_fold {
  using fold_type = Fold;
  using scalar = Scalar;
  using argument = typename fold_argument<Fold, Scalar, Channels>::type;
  // A channel, as a tile holds it. Tiles convert with a plain cast, so they keep what `step` has to narrow.
  using held = widened<std::conditional_t<converts_at_call<Scalar, scalar_of<argument>>, Scalar, scalar_of<argument>>>;
  using sum = sum_of<Fold, argument>;
  static constexpr int channels = Channels, stride = stride_of<Fold>;
  static constexpr bool whole_pixel = is_whole_pixel<Fold>, merges = has_merge<Fold, sum> && stride == 1;
  static constexpr bool inverts = merges && has_inverse<Fold, sum>, sums_floats = is_float_sum<Fold>;
  // A large sum suggests a long step, of which fewer copies are better.
  static constexpr bool has_long_step = sizeof(sum) > 8;

  template <int N>
  using sums = fold_sums<sum, whole_pixel ? 1 : N>;
  using state = sums<Channels>;
  using result =
      std::conditional_t<whole_pixel, pixel_of<finish_of<Fold, argument>>, pixel<finish_of<Fold, argument>, Channels>>;

  Fold fold;
  margins reach;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(fold);
  }

  template <class T, int N>
  [[nodiscard]] STENCILKIT_INLINE sums<N> init(const pixel<T, N>& centre) const {
    sums<N> started{};
    STENCILKIT_UNROLL
    for (int c = 0; c < (whole_pixel ? 1 : N); ++c)
      started.of[c] = fold.init(as_argument<parameter_of<init_parameters, Fold, 0>>(argument_from(centre, c)));
    return started;
  }

  template <class T, int N>
  STENCILKIT_INLINE void step(sums<N>& so_far, const pixel<T, N>& value, tap at) const {
    STENCILKIT_UNROLL
    for (int c = 0; c < (whole_pixel ? 1 : N); ++c) so_far.of[c] = fold.step(so_far.of[c], argument_from(value, c), at);
  }

  // For a fold that sums floats: one output, by the slow path. read(dx, dy) gives its neighbours.
  STENCILKIT_NO_EXEC_CHECK
  template <class Read>
  [[nodiscard]] STENCILKIT_INLINE auto careful_sums(const Read& read) const {
    using real = decltype(fold.weight(tap{}));
    constexpr int count = channels_of<std::decay_t<decltype(read(0, 0))>>;
    careful_sum<real> each[count];
    bool all_are_nan = false;
    tap at{};
    STENCILKIT_NO_UNROLL
    for (at.dy = -reach.up; at.dy <= reach.down && !all_are_nan; ++at.dy) {
      STENCILKIT_NO_UNROLL
      for (at.dx = -reach.left; at.dx <= reach.right && !all_are_nan; ++at.dx, ++at.index) {
        const auto value = convert<real>(read(at.dx, at.dy));
        all_are_nan = true;
        STENCILKIT_UNROLL
        for (int c = 0; c < count; ++c) {
          each[c].add(fold.weight(at), value[c]);
          all_are_nan &= each[c].is_nan();
        }
      }
    }
    fold_sums<real, count> done{};
    STENCILKIT_UNROLL
    for (int c = 0; c < count; ++c) done.of[c] = each[c].result();
    if constexpr (whole_pixel) return sums<count>{{done}};
    else return done;
  }

  template <int N>
  STENCILKIT_INLINE void merge(fold_sums<sum, N>& so_far, const fold_sums<sum, N>& other) const {
    STENCILKIT_UNROLL
    for (int c = 0; c < N; ++c) so_far.of[c] = fold.merge(so_far.of[c], other.of[c]);
  }

  // For a fold that merges.
  [[nodiscard]] STENCILKIT_INLINE state nothing() const { return init(pixel<held, Channels>{}); }

  [[nodiscard]] STENCILKIT_INLINE state without(state all, const state& part) const {
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) all.of[c] = fold.without(all.of[c], part.of[c]);
    return all;
  }

  template <int N>
  [[nodiscard]] STENCILKIT_INLINE auto finish(const fold_sums<sum, N>& done) const {
    if constexpr (whole_pixel) {
      return to_pixel(fold.finish(done.of[0]));
    } else {
      pixel<scalar_of<result>, N> results{};
      STENCILKIT_UNROLL
      for (int c = 0; c < N; ++c) results[c] = fold.finish(done.of[c]);
      return results;
    }
  }

  template <class T, int N>
  static STENCILKIT_INLINE argument argument_from(const pixel<T, N>& value, [[maybe_unused]] int c) {
    if constexpr (whole_pixel) return saturate<argument>(convert<held>(value));
    else if constexpr (may_not_fit<Scalar, argument>()) return saturate<argument>(value[c]);
    else return static_cast<argument>(widen(value[c]));
  }
};

// A fold whose reach turns out to be Reach, as a window. Unless Exact, its reach may be smaller.
template <class Bound, class Reach, bool Exact = true>
struct fold_as_window {
  using reach = Reach;
  static constexpr bool whole_pixel = true;
  Bound fold;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(fold);
  }

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    const auto result = quick(in);
    if constexpr (Bound::sums_floats)
      if (rarely(is_suspect(result))) {
        const gathered_taps<Reach, Window> taps(in);
        return fold.finish(fold.careful_sums(
            [&](int dx, int dy) { return taps.values[(dy + Reach::up) * Reach::width + dx + Reach::left]; }));
      }
    return result;
  }

  template <class Window>
  [[nodiscard]] STENCILKIT_INLINE auto quick(const Window& in) const {
    const margins own = Exact ? margins_of<Reach>() : fold.reach;
    auto so_far = fold.init(in(0, 0));
    STENCILKIT_UNROLL
    for (int i = 0; i < Reach::width * Reach::height; ++i) {
      const int dx = i % Reach::width - Reach::left, dy = i / Reach::width - Reach::up;
      const bool in_row = dx == 0 || (dx < 0 ? -dx <= own.left : dx <= own.right);
      const bool in_column = dy == 0 || (dy < 0 ? -dy <= own.up : dy <= own.down);
      // A tap that it lacks is stepped as the centre, and dropped. A branch for each took half as long again.
      const bool has_tap = in_row && in_column;
      const int x = has_tap ? dx : 0, y = has_tap ? dy : 0;
      auto next = so_far;
      fold.step(next, in(dx, dy), {x, y, (y + own.up) * own.width() + x + own.left});
      if (has_tap) so_far = next;
    }
    return fold.finish(so_far);
  }
};

template <class Bound, class Reach, bool Exact>
inline constexpr bool has_quick_form<fold_as_window<Bound, Reach, Exact>> = Bound::sums_floats;

}  // namespace detail
STENCILKIT_END_NAMESPACE
