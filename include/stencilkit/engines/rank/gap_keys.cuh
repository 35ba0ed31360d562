// These keys order the pixels of a rank filter, with the gaps last.
#pragma once

#include <stencilkit/core/rank.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// An integer that marks gaps gives up its key, so that the last key means a gap for every type.
template <class Stage>
struct gap_keys : ordered_keys<typename Stage::scalar> {
  using scalar = typename Stage::scalar;
  using plain = ordered_keys<scalar>;
  using key = typename plain::key;
  static constexpr bool has_gaps = Stage::has_mark || !is_integer<scalar>,
                        moves = Stage::has_mark && is_integer<scalar>;
  static constexpr int planes = plain::bits + (has_gaps ? 1 : 0);

  static STENCILKIT_INLINE key key_of([[maybe_unused]] const Stage& stage, scalar value) {
    const key own = plain::key_of(value);
    if constexpr (Stage::has_mark)
      if (stage.gaps.is_gap(widen(value))) return plain::last;
    if constexpr (moves) return own - (own > key_of_mark(stage) ? 1 : 0);
    else return own;
  }

  static STENCILKIT_INLINE auto value_of([[maybe_unused]] const Stage& stage, key found) {
    if constexpr (moves) return plain::value_of(found + (found >= key_of_mark(stage) ? 1 : 0));
    else return plain::value_of(found);
  }

 private:
  static STENCILKIT_INLINE key key_of_mark(const Stage& stage) {
    return plain::key_of(static_cast<scalar>(stage.gaps.mark));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
