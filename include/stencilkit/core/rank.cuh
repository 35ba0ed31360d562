// A rank filter, bound to a pixel type. It is no fold, because it has to see its window more than once.
#pragma once

#include <stencilkit/core/gaps.cuh>
#include <stencilkit/core/ordered_key.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A window is a stream of cross-sections. Each is `depth` rows of `across` taps, and they follow each other along y,
// or along x if the window is wide and flat. Taps are numbered in that order.
struct stream_order {
  bool along_x;
  int along, across, depth;

  STENCILKIT_INLINE constexpr explicit stream_order(margins reach)
      : along_x(reach.width() > 2 * index_t{reach.height()}),
        along(along_x ? reach.width() : reach.height()),
        across(along_x ? reach.height() : reach.width()),
        depth(reach.depth()) {}

  [[nodiscard]] STENCILKIT_INLINE constexpr int section() const { return across * depth; }
  [[nodiscard]] STENCILKIT_INLINE constexpr int taps() const { return along * section(); }

  // This calls visit(number, place) for each tap. A place counts from the window's first corner.
  STENCILKIT_NO_EXEC_CHECK
  template <class Visit>
  STENCILKIT_INLINE void each_tap(const Visit& visit) const {
    STENCILKIT_NO_UNROLL
    for (int step = 0, number = 0; step < along; ++step) {
      STENCILKIT_NO_UNROLL
      for (int z = 0; z < depth; ++z) {
        STENCILKIT_NO_UNROLL
        for (int i = 0; i < across; ++i) visit(number++, along_x ? point(step, i, z) : point(i, step, z));
      }
    }
  }
};

// A mask has a bit for each tap, between words of zeros, so that it can be read at any shift.
struct rank_mask {
  static constexpr int most_carried_taps = 1025, most_streamed_taps = 1024 * 33 - 31;
  static constexpr int carried_words = 34;

  // Lanes that share a window read on to the end of their share, which is less than half as far again.
  static constexpr int words_for(int taps) { return greatest(carried_words, taps / 32 * 3 / 2 + 8); }
};

struct carried_mask {
  std::uint32_t words[rank_mask::carried_words];
};

// A box that is too large for any tile has no words.
struct mask_in_memory {
  const std::uint32_t* words;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(words);
  }
};

// Only NaN is missing.
struct no_gaps {
  template <class Result>
  static STENCILKIT_INLINE Result result_or_gap(Result result, int /*count*/) {
    return result;
  }
};

template <class Scalar, int Channels, class Mask, class Gaps = no_gaps>
struct bound_rank {
  using scalar = Scalar;
  using result = pixel<widened<Scalar>, Channels>;
  static constexpr int channels = Channels, stride = 1;
  static constexpr bool has_mark = std::is_same_v<Gaps, marked_gaps<Scalar>>,
                        carries_mask = !std::is_same_v<Mask, mask_in_memory>;

  Mask mask;
  margins reach;
  int rank, count;  // of the taps under the mask
  Gaps gaps;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(mask);
  }

  // With gaps, a rank keeps its share of the values that remain.
  [[nodiscard]] STENCILKIT_INLINE int rank_among(int remaining) const {
    return rarely(remaining != count) ? static_cast<int>((2 * index_t{rank} + 1) * remaining / (2 * index_t{count}))
                                      : rank;
  }

  // read(offset) gives a neighbour. Each pass over the window halves the range of keys that holds the answer.
  template <class Read>
  [[nodiscard]] STENCILKIT_INLINE auto select(const Read& read) const {
    using number = decltype(tally_of(read(point())[0]).value);
    pixel<decltype(gaps.result_or_gap(number{}, 0)), Channels> found{};
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c)
      found[c] = select<number>([&](point offset) { return tally_of(read(offset)[c]); });
    return found;
  }

 private:
  template <class Number, class Read>
  [[nodiscard]] STENCILKIT_INLINE auto select(const Read& read) const {
    using keys = ordered_keys<Number>;
    using key = typename keys::key;
    key low = keys::last, high = 0;
    int remaining = 0;
    each_key<keys>(read, [&](key each) {
      low = stencilkit::min(low, each);
      high = stencilkit::max(high, each);
      ++remaining;
    });
    const int wanted = rank_among(remaining);
    while (low < high) {
      const key middle = low + (high - low) / 2;
      key below = low, above = high;
      int at_most = 0;
      each_key<keys>(read, [&](key each) {
        if (each <= middle) {
          below = stencilkit::max(below, each);
          ++at_most;
        } else {
          above = stencilkit::min(above, each);
        }
      });
      if (wanted < at_most) high = below;
      else low = above;
    }
    return gaps.result_or_gap(keys::value_of(low), remaining);
  }

  template <class Keys, class Read, class Visit>
  STENCILKIT_INLINE void each_key(const Read& read, const Visit& visit) const {
    const bool is_box = count == stream_order(reach).taps();
    stream_order(reach).each_tap([&](int number, point place) {
      if (!is_box && (mask.words[1 + number / 32] >> number % 32 & 1) == 0) return;
      const auto tap = read(place - point(reach.left, reach.up, reach.front));
      // NOLINTNEXTLINE(misc-redundant-expression): it is false of NaN
      if (tap.count != 0 && tap.value == tap.value) visit(Keys::key_of(tap.value));
    });
  }

  template <class T>
  static STENCILKIT_INLINE tally<T> tally_of(const boxed<tally<T>>& counted) {
    return counted.value;
  }
  template <class T>
  [[nodiscard]] STENCILKIT_INLINE tally<widened<T>> tally_of(const T& value) const {
    if constexpr (has_mark) return {widen(value), gaps.is_gap(widen(value)) ? 0 : 1};
    else return {widen(value), 1};
  }
};

template <class Bound>
inline constexpr bool is_bound_rank = false;
template <class Scalar, int Channels, class Mask, class Gaps>
inline constexpr bool is_bound_rank<bound_rank<Scalar, Channels, Mask, Gaps>> = true;

template <class Source, bool HasWeight, class Scalar, int Channels, class Mask, class Gaps>
bound_rank<Scalar, Channels, Mask, Gaps> with_gaps(const bound_rank<Scalar, Channels, Mask>& bound, const Gaps& gaps) {
  return {bound.mask, bound.reach, bound.rank, bound.count, gaps};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
