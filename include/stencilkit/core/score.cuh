// The two forms of a score for `match`: a distance between two samples, or a function of sums.
#pragma once

#include <stencilkit/core/parameters.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// With I a sample of the image, and T the pattern's that lies on it. A score may need one of the first three.
enum class sum : unsigned char {
  products,              ///< of I * T
  squared_differences,   ///< of (I - T)^2
  absolute_differences,  ///< of |I - T|
  squares,               ///< of I^2, and of T^2
  values                 ///< of I, and of T, for each channel
};

/// `using needs = sk::sums<sk::sum::products, sk::sum::squares>;`
template <sum... Each>
struct sums {
  static constexpr bool has(sum one) { return ((one == Each) || ...); }
};

/// What such a score is called with. Only `count` and the sums that it needs are set.
template <class Number, class Real, int Channels>
struct match_sums {
  /// A float type that is precise enough for where the score goes.
  using real = Real;
  static constexpr int channels = Channels;

  Number count;  ///< of the pixels that the mask selects
  Number products, squared_differences, absolute_differences;
  Number image_squares, pattern_squares;
  pixel<Number, Channels> image, pattern;
};

/// A place in the map of scores, or (-1, -1) if every score is NaN.
template <class T>
struct match_result {
  index_t x, y;
  T score;
};

namespace detail {

template <class Score, class = void>
struct needs_of {
  using type = void;
};
template <class Score>
struct needs_of<Score, std::void_t<typename Score::needs>> {
  using type = typename Score::needs;
};

template <class Score, class = void>
inline constexpr bool greatest_is_best = false;
template <class Score>
inline constexpr bool greatest_is_best<Score, std::void_t<decltype(Score::greatest_is_best)>> = Score::greatest_is_best;

// `static constexpr bool precise_in_float = true`: with float as its `real`, a score is right to one part in 2^18.
template <class Score, class = void>
inline constexpr bool is_precise_in_float = false;
template <class Score>
inline constexpr bool is_precise_in_float<Score, std::void_t<decltype(Score::precise_in_float)>> =
    Score::precise_in_float;

// Two traits of the built-in scores, for float images. `static bool cancels(sums, error)` tells whether a relative
// error in the sums would spoil the score. `ignores_offsets` says that adding a number to a channel does not change it.
template <class Score, class = void>
inline constexpr bool may_cancel = false;
template <class Score>
inline constexpr bool may_cancel<Score, std::void_t<decltype(Score::cancels(match_sums<double, double, 1>{}, 0.0))>> =
    true;
template <class Score, class = void>
inline constexpr bool ignores_offsets = false;
template <class Score>
inline constexpr bool ignores_offsets<Score, std::void_t<decltype(Score::ignores_offsets)>> = Score::ignores_offsets;

// A built-in score sets this if it is one sum as it is. On bytes, it then fits the type of that sum.
template <class Score>
inline constexpr bool is_one_sum = false;

// A distance that is no template says what it takes. One that is gets room to square a difference.
template <class Score, class Scalar, class Parameter = parameter_of<call_parameters, Score, 0>>
using distance_argument =
    std::conditional_t<std::is_void_v<Parameter> || converts_at_call<Scalar, Parameter>,
                       std::conditional_t<sizeof(Scalar) == 2, std::int64_t, widened<Scalar>>, Parameter>;

// 255 * 255 * 65536 is below 2^32.
inline constexpr int most_narrow_samples = 1 << 16;

template <class Score, class Scalar, int Channels, class Real>
constexpr bool is_score() {
  using number = std::conditional_t<is_integer<Scalar>, std::int64_t, double>;
  if constexpr (std::is_void_v<typename needs_of<Score>::type>)
    return std::is_invocable_v<const Score&, widened<Scalar>, widened<Scalar>>;
  else return std::is_invocable_v<const Score&, const match_sums<number, Real, Channels>&>;
}

// A score on one pixel type: which terms are added up, in which types, and how they become its result.
template <class Score, class Scalar, int Channels, class Real>
struct scoring {
  using scalar = Scalar;
  using unweighted = scoring;  // the probes know only this type
  using needs = typename needs_of<Score>::type;
  static constexpr int channels = Channels;
  static constexpr bool is_distance = std::is_void_v<needs>, bytes = sizeof(Scalar) == 1;

  static constexpr bool wants([[maybe_unused]] sum one) {
    if constexpr (is_distance) return false;
    else return needs::has(one);
  }
  // Bytes lose nothing by expanding the square, which makes it a job for tensor cores. Floats would cancel.
  static constexpr bool expands = bytes && wants(sum::squared_differences);
  static constexpr bool products = expands || wants(sum::products), absolutes = wants(sum::absolute_differences);
  static constexpr bool differences = wants(sum::squared_differences) && !expands;
  static constexpr bool squares = expands || wants(sum::squares), values = wants(sum::values);
  static_assert(is_distance || int{wants(sum::products)} + int{wants(sum::squared_differences)} + int{absolutes} == 1,
                "stencilkit: a score needs exactly one of products, squared_differences and absolute_differences");

  // Floats whose means are wanted are summed as doubles, since taking the means away cancels.
  using value = std::conditional_t<is_distance, distance_argument<Score, Scalar>,
                                   std::conditional_t<!is_integer<Scalar> && values, double, widened<Scalar>>>;

  static auto one_term() {
    if constexpr (is_distance) return widen(std::invoke_result_t<const Score&, value, value>{});
    else return value{};
  }
  using term = decltype(one_term());
  using number = std::conditional_t<is_integer<term>, std::int64_t, double>;
  using wide = std::conditional_t<is_integer<term>, std::uint64_t, double>;
  // It holds the terms of `most_narrow_samples`.
  using narrow = std::conditional_t<!is_integer<term>, term, std::conditional_t<bytes && !is_distance, unsigned, wide>>;
  using argument = match_sums<number, Real, Channels>;
  // What the slow path computes in. A difference of floats needs a double too.
  using precise = std::conditional_t<is_distance || is_integer<Scalar>, value, double>;
  static constexpr bool may_be_redone = !is_integer<term>, takes_offsets = may_be_redone && ignores_offsets<Score>;

  // Of a window, whose first term is that of the pairs; or of the pattern, whose first counts its samples.
  template <class Sum>
  struct terms {
    static constexpr int squares_at = 1, values_at = squares ? 2 : 1, count = values_at + (values ? Channels : 0);
    using sample = value;
    Sum of[count];

    template <class Value>
    STENCILKIT_INLINE void add_sample([[maybe_unused]] Value next) {
      if constexpr (squares) of[squares_at] = add_product(of[squares_at], next, next);
      if constexpr (values) of[values_at] += static_cast<Sum>(next);
    }

    // Channels take turns at values_at, since registers cannot be indexed at run time.
    STENCILKIT_INLINE void next_channel() {
      STENCILKIT_UNROLL
      for (int i = values_at; i + 1 < count; ++i) {
        const Sum waiting = of[i];
        of[i] = of[i + 1];
        of[i + 1] = waiting;
      }
    }

    template <class Other>
    STENCILKIT_INLINE terms& operator+=(const Other& more) {
      STENCILKIT_UNROLL
      for (int i = 0; i < count; ++i) of[i] += static_cast<Sum>(more.of[i]);
      return *this;
    }
  };

  Score score;

  template <class Sum, class Value>
  [[nodiscard]] STENCILKIT_INLINE Sum add_pair(Sum so_far, Value image, Value pattern) const {
    if constexpr (is_distance) {
      return so_far + static_cast<Sum>(widen(call_narrowing(places_of<Value, Value>{}, score, image, pattern)));
    } else if constexpr (products) {
      return add_product(so_far, image, pattern);
    } else {
      const Value distance = stencilkit::abs(image - pattern);
      return absolutes ? so_far + static_cast<Sum>(distance) : add_product(so_far, distance, distance);
    }
  }

  static constexpr bool has_rough_score = bytes && !is_distance && is_precise_in_float<Score>;

  template <class Precision = Real, class Sum>
  [[nodiscard]] STENCILKIT_INLINE auto finish(const terms<Sum>& window,
                                              [[maybe_unused]] const terms<Sum>& pattern) const {
    if constexpr (is_distance) return static_cast<number>(window.of[0]);
    else return score(sums_of<Precision>(window, pattern));
  }

  // Whether float sums may have overflowed, or lost terms that were too small.
  template <class Sum>
  static STENCILKIT_INLINE bool may_be_out_of_range(const terms<Sum>& window,
                                                    [[maybe_unused]] const terms<Sum>& pattern) {
    constexpr auto least = static_cast<Sum>(0x1p-100);
    const auto is_safe = [](Sum total) { return total >= least && total < limits<Sum>::infinity(); };
    const Sum pairs = std::fabs(window.of[0]);
    if constexpr (std::is_same_v<narrow, double>) return false;
    else if constexpr (is_distance || (absolutes && !squares)) return !(pairs < limits<Sum>::infinity());
    else if constexpr (!squares) return !is_safe(pairs);
    else return !is_safe(window.of[1]) || !is_safe(pattern.of[1]) || (!products && !is_safe(pairs));
  }

  // Whether their rounding may have spoilt the score.
  template <class Sum>
  static STENCILKIT_INLINE bool may_have_cancelled([[maybe_unused]] const terms<Sum>& window,
                                                   [[maybe_unused]] const terms<Sum>& pattern) {
    if constexpr (may_cancel<Score>) {
      const double in_one_sum = std::fmin(static_cast<double>(pattern.of[0]), double{most_narrow_samples});
      return Score::cancels(sums_of<double>(window, pattern), in_one_sum * (limits<narrow>::epsilon() / 2));
    } else {
      return false;
    }
  }

  template <class Precision, class Sum>
  static STENCILKIT_INLINE auto sums_of(const terms<Sum>& window, const terms<Sum>& pattern) {
    // The coefficients multiply their sums, which takes far fewer instructions if they know that those are short.
    using given = std::conditional_t<ignores_offsets<Score> && std::is_same_v<Sum, unsigned>, unsigned, number>;
    match_sums<given, Precision, Channels> all{};
    all.count = static_cast<given>(pattern.of[0] / Channels);
    if constexpr (expands)
      all.squared_differences = static_cast<given>(window.of[1] + pattern.of[1] - 2 * window.of[0]);
    (products ? all.products : (absolutes ? all.absolute_differences : all.squared_differences)) =
        static_cast<given>(window.of[0]);
    if constexpr (squares) {
      all.image_squares = static_cast<given>(window.of[1]);
      all.pattern_squares = static_cast<given>(pattern.of[1]);
    }
    if constexpr (values) {
      STENCILKIT_UNROLL
      for (int c = 0; c < Channels; ++c) {
        all.image[c] = static_cast<given>(window.of[terms<Sum>::values_at + c]);
        all.pattern[c] = static_cast<given>(pattern.of[terms<Sum>::values_at + c]);
      }
    }
    return all;
  }

  // For integers this is one widening instruction. Signed sums wrap into their two's complement.
  template <class Sum, class Value>
  static STENCILKIT_INLINE Sum add_product(Sum so_far, Value a, Value b) {
    if constexpr (is_integer<Sum> && std::is_signed_v<Scalar>) return so_far + static_cast<Sum>(std::int64_t{a} * b);
    else if constexpr (is_integer<Sum>) return so_far + Sum{static_cast<unsigned>(a)} * static_cast<unsigned>(b);
    else return std::fma(Sum{a}, Sum{b}, so_far);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
