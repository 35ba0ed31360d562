// The two forms of a score for `match`: a distance between two samples, or a function of sums.
#pragma once

#include <stencilkit/core/saturate.cuh>

namespace stencilkit {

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

// A distance that is no template says what it takes. One that is gets room to square a difference.
template <class Result, class Score, class Sample>
std::decay_t<Sample> sample_parameter(Result (Score::*)(Sample, Sample) const);

template <class Score, class Scalar, class = void>
struct distance_argument {
  using type = std::conditional_t<sizeof(Scalar) == 2, std::int64_t, widened<Scalar>>;
};
template <class Score, class Scalar>
struct distance_argument<Score, Scalar, std::void_t<decltype(sample_parameter(&Score::operator()))>> {
  using type = decltype(sample_parameter(&Score::operator()));
};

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
  using value = std::conditional_t<is_distance, typename distance_argument<Score, Scalar>::type,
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

  // Of a window, whose first term is that of the pairs; or of the pattern, whose first counts its samples.
  template <class Sum>
  struct terms {
    static constexpr int squares_at = 1, values_at = squares ? 2 : 1, count = values_at + (values ? Channels : 0);
    using sample = value;
    Sum of[count];

    STENCILKIT_INLINE void add_sample([[maybe_unused]] value next) {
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

  template <class Sum>
  [[nodiscard]] STENCILKIT_INLINE Sum add_pair(Sum so_far, value image, value pattern) const {
    if constexpr (is_distance) {
      return so_far + static_cast<Sum>(widen(score(image, pattern)));
    } else if constexpr (products) {
      return add_product(so_far, image, pattern);
    } else {
      const value distance = stencilkit::abs(image - pattern);
      return absolutes ? so_far + static_cast<Sum>(distance) : add_product(so_far, distance, distance);
    }
  }

  static constexpr bool has_rough_score = bytes && !is_distance && is_precise_in_float<Score>;

  template <class Precision = Real, class Sum>
  [[nodiscard]] STENCILKIT_INLINE auto finish(const terms<Sum>& window,
                                              [[maybe_unused]] const terms<Sum>& pattern) const {
    const auto pairs = static_cast<number>(window.of[0]);
    if constexpr (is_distance) {
      return pairs;
    } else {
      match_sums<number, Precision, Channels> all{};
      all.count = static_cast<number>(pattern.of[0] / Channels);
      if constexpr (expands)
        all.squared_differences = static_cast<number>(window.of[1] + pattern.of[1] - 2 * window.of[0]);
      (products ? all.products : (absolutes ? all.absolute_differences : all.squared_differences)) = pairs;
      if constexpr (squares) {
        all.image_squares = static_cast<number>(window.of[1]);
        all.pattern_squares = static_cast<number>(pattern.of[1]);
      }
      if constexpr (values) {
        STENCILKIT_UNROLL
        for (int c = 0; c < Channels; ++c) {
          all.image[c] = static_cast<number>(window.of[terms<Sum>::values_at + c]);
          all.pattern[c] = static_cast<number>(pattern.of[terms<Sum>::values_at + c]);
        }
      }
      return score(all);
    }
  }

  // Integer factors are not negative, so this is one widening instruction.
  template <class Sum>
  static STENCILKIT_INLINE Sum add_product(Sum so_far, value a, value b) {
    if constexpr (is_integer<Sum>) return so_far + Sum{static_cast<unsigned>(a)} * static_cast<unsigned>(b);
    else return std::fma(Sum{a}, Sum{b}, so_far);
  }
};

// 255 * 255 * 65536 is below 2^32.
inline constexpr int most_narrow_samples = 1 << 16;

template <class T>
inline constexpr bool is_scoring = false;
template <class Score, class Scalar, int Channels, class Real>
inline constexpr bool is_scoring<scoring<Score, Scalar, Channels, Real>> = true;

}  // namespace detail
}  // namespace stencilkit
