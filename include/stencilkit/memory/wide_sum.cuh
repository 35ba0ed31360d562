// The types that `reduce` adds in, so that no term is narrowed and no total wraps.
#pragma once

#include <stencilkit/core/saturate.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// For terms that no plain type can add up: 128-bit integers, and whatever a lambda returns, which the host cannot see.
struct mixed_sum {
  int128 whole;
  double real;

  template <class Term>
  static STENCILKIT_INLINE mixed_sum of(Term term) {
    if constexpr (is_integer<Term>) {
      constexpr int128 largest_exact = int128{1} << 80;
      if (const auto exact = saturate<int128>(term); exact > -largest_exact && exact < largest_exact) return {exact, 0};
    }
    return {0, saturate<double>(term)};
  }

  friend STENCILKIT_INLINE mixed_sum operator+(mixed_sum a, mixed_sum b) {
    return {a.whole + b.whole, a.real + b.real};
  }
};

// What one block adds terms in. Term is void if it is not known.
template <class Term>
struct block_sum {
  using type = std::conditional_t<
      !is_integer<Term>, double,
      std::conditional_t<sizeof(Term) <= 4, std::int64_t, std::conditional_t<sizeof(Term) == 8, int128, mixed_sum>>>;
};
template <>
struct block_sum<void> {
  using type = mixed_sum;
};

// What the blocks' sums are added in.
template <class Sum>
using grid_sum = std::conditional_t<std::is_same_v<Sum, std::int64_t>, int128, Sum>;

template <class Total, class Term>
STENCILKIT_INLINE Total as_total(Term term) {
  if constexpr (std::is_same_v<Total, mixed_sum>) return mixed_sum::of(term);
  else return saturate<Total>(term);
}

template <class Answer, class Total>
STENCILKIT_INLINE Answer as_answer(Total total) {
  if constexpr (!std::is_same_v<Total, mixed_sum>) return saturate<Answer>(total);
  else if (total.real == 0) return saturate<Answer>(total.whole);
  else return saturate<Answer>(static_cast<double>(total.whole) + total.real);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
