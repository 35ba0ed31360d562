// A run of neighbouring outputs of a fold, along one axis, for a number of taps that is known only at run time.
//
//     values   v v v v v v v v|v v v v|v v v v|v v v v|     loaded a group at a time, each once
//     tap 0    o o o o o o o o
//     tap 1      o o o o o o o o                            every value serves every output of the run
//     tap 2        o o o o o o o o
//
// The code is unrolled for a stretch of taps and left early, so each value has a register's name and nothing moves.
#pragma once

#include <stencilkit/core/fold.cuh>
#include <stencilkit/memory/plane.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

enum class axis : unsigned char { x, y };

// Four pixels are a whole number of chunks, because a plane's scalars have at least four bytes.
inline constexpr int load_group = 4;

// The pixels that `outputs` in a line read. The last few are loaded and not used.
STENCILKIT_INLINE constexpr int line_length(int outputs, int stride, int taps) {
  return outputs * stride + round_up(taps, load_group);
}

// The pixels from the corner of a plane along Axis. Along x, the corner and every load start at a multiple of
// `load_group`.
template <axis Axis, class Held, int Channels>
struct line {
  using value = pixel<Held, Channels>;
  static constexpr axis direction = Axis;
  static constexpr int together = Axis == axis::x ? load_group : 1, access_bytes = together * sizeof(value);
  plane<Held, Channels> start;

  STENCILKIT_INLINE value operator[](int i) const { return Axis == axis::x ? start(i, 0) : start(0, i); }
  [[nodiscard]] STENCILKIT_INLINE line from(int i) const {
    return {Axis == axis::x ? start.from(i, 0) : start.from(0, i)};
  }

  template <int Count>
  STENCILKIT_INLINE void load(value* to, int first) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; i += together) {
      word words[access_bytes / word_bytes];
      load_words<space::shared, access_bytes>(words, from(first + i).start.data);
      memcpy(static_cast<void*>(to + i), words, access_bytes);
    }
  }

  // Sets the first Count pixels to result(i).
  template <int Count, class Result>
  STENCILKIT_INLINE void store(const Result& result) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; i += together) {
      value values[together];
      STENCILKIT_UNROLL
      for (int j = 0; j < together; ++j) values[j] = convert<Held>(result(i + j));
      word words[access_bytes / word_bytes];
      memcpy(words, values, access_bytes);
      store_words<space::shared, access_bytes>(from(i).start.data, words);
    }
  }
};

template <axis Axis, class Held, int Channels>
STENCILKIT_INLINE line<Axis, Held, Channels> along(plane<Held, Channels> start) {
  return {start};
}

// A line that skips `gap` pixels after its first `before`. No load straddles the gap, unless that is empty.
template <class Line>
struct line_with_gap {
  using value = typename Line::value;
  static constexpr axis direction = Line::direction;
  Line whole;
  int before, gap;

  [[nodiscard]] STENCILKIT_INLINE Line from(int i) const { return whole.from(i < before ? i : i + gap); }
  template <int Count>
  STENCILKIT_INLINE void load(value* to, int first) const {
    from(first).template load<Count>(to, 0);
  }
};

// A rectangle of a fold's taps, counted from its top left.
struct band {
  int left, top, width, height;
};

// These are the merges of each run's length of a row. In a long window, each group of those has a merge too.
template <class Sums>
struct run_totals {
  static constexpr int group = 8, fewest_for_groups = 3 * group;
  Sums *of_runs, *of_groups;

  template <class Fold>
  STENCILKIT_INLINE void merge_into(Sums& all, const Fold& fold, int first, int count) const {
    const auto add = [&](const Sums* totals, int begin, int end) {
      for (int i = begin; i < end; ++i) fold.merge(all, totals[i]);
    };
    const int end = first + count;
    if (count >= fewest_for_groups) {
      add(of_runs, first, round_up(first, +group));
      add(of_groups, ceil_div(first, +group), end / group);
      first = end / group * group;
    }
    add(of_runs, first, end);
  }
};

// Each stretch of taps loads its first values again, unless the run is rotating.
enum class unrolling : unsigned char {
  usual,
  longer,   // for values that are dear to load, as each is converted
  rotating  // each group takes the registers of the last one that was used up
};

// The sums of Length outputs. Channels is 1 where the scalars of a per-channel fold are taken as pixels.
template <class Fold, int Length, int Channels = Fold::channels, unrolling Unrolling = unrolling::usual>
class fold_run {
  using sums = typename Fold::template sums<Channels>;
  static constexpr int stride = Fold::stride, span = Length * stride;
  static constexpr bool rotates = Unrolling == unrolling::rotating && !Fold::has_long_step;
  static constexpr int stretch =
      Fold::has_long_step ? 8 : (rotates ? span + load_group : (Unrolling == unrolling::usual ? 16 : 28));
  static_assert(Length % load_group == 0);

 public:
  // The first output's centre is pixel `first` of the line.
  template <class Line>
  STENCILKIT_INLINE void init(const Fold& fold, Line in, int first = 0) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Length; ++i) sums_[i] = fold.init(in[first + i * stride]);
  }

  // Steps through `count` taps along the line. The first output meets `first` at its start.
  template <class Line>
  STENCILKIT_INLINE void add_taps(const Fold& fold, Line in, tap first, int count) {
    assume(count > 0);
    if constexpr (Fold::merges) {
      constexpr int most_sharing = Length % 16 == 0 ? 16 : Length;
      if (count >= most_sharing) share<most_sharing>(fold, in, count, nothing<Line>(fold));
      else if (count >= load_group) share<load_group>(fold, in, count, nothing<Line>(fold));
      else share_nothing(fold, in, count);
    } else {
      typename Line::value values[rotates ? stretch : span + stretch];
      if constexpr (rotates) in.template load<span>(values, 0);
      STENCILKIT_NO_UNROLL
      for (int done = 0; done < count; done += stretch) {
        if constexpr (!rotates) in.template load<span>(values, done);
        if (!slide(fold, in.from(done), values, later<Line>(first, done), count - done)) break;
      }
    }
  }

  // The merge of the Length values that start the line.
  template <class Line>
  [[nodiscard]] static STENCILKIT_INLINE sums total(const Fold& fold, Line in) {
    typename Line::value values[Length];
    in.template load<Length>(values, 0);
    sums all = nothing<Line>(fold);
    STENCILKIT_UNROLL
    for (const auto& value : values) fold.step(all, value, {});
    return all;
  }

  // add_taps for a fold that merges, given total() from each multiple of Length. What all windows have in common comes
  // from those, and the rest from a line that skips it. The first taps save a merge, which is dear for a struct.
  template <class Line>
  STENCILKIT_INLINE void add_taps(const Fold& fold, Line in, const run_totals<sums>& totals, int run, int count,
                                  bool are_first) {
    const int skipped = stencilkit::max(count / Length - 1, 0);
    sums common = nothing<Line>(fold);
    totals.merge_into(common, fold, run + 1, skipped);
    const line_with_gap<Line> ends{in, Length, skipped * Length};
    if (count >= Length) share<Length>(fold, ends, count - skipped * Length, common, are_first && sizeof(sums) > 8);
    else if (count >= load_group) share<load_group>(fold, in, count, common);
    else share_nothing(fold, in, count);
  }

  STENCILKIT_INLINE void add_to_each(const Fold& fold, const sums& common) {
    STENCILKIT_UNROLL
    for (sums& each : sums_) fold.merge(each, common);
  }

  // All of a fold whose taps lie in one line.
  template <class Line>
  STENCILKIT_INLINE void add_all(const Fold& fold, Line in) {
    const margins reach = fold.reach;
    init(fold, in, reach.left + reach.up);
    add_taps(fold, in, {-reach.left, -reach.up, 0}, Line::direction == axis::x ? reach.width() : reach.height());
    redo_suspects(fold, [&](int i, int dx, int dy) { return in[i * stride + reach.left + dx + reach.up + dy]; });
  }

  // The slow path of a float sum, which must follow the last tap. read(i, dx, dy) gives the neighbours of output i.
  template <class Read>
  STENCILKIT_INLINE void redo_suspects([[maybe_unused]] const Fold& fold, [[maybe_unused]] const Read& read) {
    if constexpr (Fold::sums_floats)
      if (rarely(is_suspect(sums_)))
        change_in_a_loop(sums_, [&](int i, const sums& found) {
          return is_suspect(found) ? fold.careful_sums([&](int dx, int dy) { return read(i, dx, dy); }) : found;
        });
  }

  // The rectangle `taps` of a fold. Along y, it is one tap wide.
  template <axis Axis, class Held>
  STENCILKIT_INLINE void add_band(const Fold& fold, plane<Held, Channels> corner, band taps) {
    tap first{taps.left - fold.reach.left, taps.top - fold.reach.up, taps.top * fold.reach.width() + taps.left};
    STENCILKIT_NO_UNROLL
    for (int y = 0; y < (Axis == axis::x ? taps.height : 1); ++y, ++first.dy, first.index += fold.reach.width())
      add_taps(fold, along<Axis>(corner.from(0, y)), first, Axis == axis::x ? taps.width : taps.height);
  }

  [[nodiscard]] STENCILKIT_INLINE auto result(const Fold& fold, int i) const { return fold.finish(sums_[i]); }

  template <class Line>
  STENCILKIT_INLINE void store(const Fold& fold, Line to) const {
    to.template store<Length>([&](int i) { return result(fold, i); });
  }

 private:
  template <class Line>
  static STENCILKIT_INLINE tap later(tap at, int by) {
    constexpr bool along_x = Line::direction == axis::x;
    return {at.dx + (along_x ? by : 0), at.dy + (along_x ? 0 : by), at.index + by};
  }

  // This takes the taps from First on, and returns whether they fill the stretch. A whole group has no test between its
  // taps, so their loads are in flight together. The last few taps leave the loop, which keeps their many copies out of
  // its way through the instruction cache.
  // It is a recursion because the compiler would give the exits of a loop one copy, with indices into memory.
  template <int First = 0, class Line, class Value, int Count>
  STENCILKIT_INLINE bool slide(const Fold& fold, Line in, Value (&values)[Count], tap first, int count) {
    const auto load = [&] { in.template load<load_group>(values + (span + First) % Count, span + First); };
    const auto step = [&](int t) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Length; ++i) fold.step(sums_[i], values[(i * stride + t) % Count], later<Line>(first, t));
    };
    if (Fold::merges || rarely(First + load_group > count)) {
      if (First < count) step(First);
      if (First + 1 < count) {
        load();
        step(First + 1);
        if (First + 2 < count) step(First + 2);
      }
      return false;
    }
    load();
    STENCILKIT_UNROLL
    for (int t = First; t < First + load_group; ++t) step(t);
    if constexpr (!Fold::merges && First + load_group < stretch)
      return slide<First + load_group>(fold, in, values, first, count);
    else return true;
  }

  // Fewer taps than a group.
  template <class Line>
  STENCILKIT_INLINE void share_nothing(const Fold& fold, Line in, int count) {
    typename Line::value values[span + load_group];
    in.template load<span>(values, 0);
    slide(fold, in, values, {}, count);
  }

  // Count neighbouring windows that are at least Count long have their middle in common:
  //
  //     s s s s m m m m m m              s: a suffix of the first Count values, p: a prefix of those after the middle
  //       s s s m m m m m m p            So an output costs three steps and its share of the middle,
  //         s s m m m m m m p p          and nothing is ever subtracted.
  template <int Count, class Line>
  STENCILKIT_INLINE void share(const Fold& fold, Line in, int count, const sums& skipped, bool overwrites = false) {
    constexpr int sets = Length / Count;
    const int whole = count / load_group * load_group;
    sums middles[sets];
    STENCILKIT_UNROLL
    for (sums& middle : middles) middle = skipped;
    STENCILKIT_NO_UNROLL
    for (int first = Count; first < whole; first += load_group) {
      STENCILKIT_UNROLL
      for (int set = 0; set < sets; ++set) {
        typename Line::value values[load_group];
        in.template load<load_group>(values, set * Count + first);
        STENCILKIT_UNROLL
        for (const auto& value : values) fold.step(middles[set], value, {});
      }
    }
    if (count - whole == 0) add_prefixes<Count, 0>(fold, in.from(whole), middles, overwrites);
    else if (count - whole == 1) add_prefixes<Count, 1>(fold, in.from(whole), middles, overwrites);
    else if (count - whole == 2) add_prefixes<Count, 2>(fold, in.from(whole), middles, overwrites);
    else add_prefixes<Count, 3>(fold, in.from(whole), middles, overwrites);

    typename Line::value values[Length];
    in.template load<Length>(values, 0);
    sums suffix{};
    STENCILKIT_UNROLL
    for (int i = Length - 1; i >= 0; --i) {
      if ((i + 1) % Count == 0) suffix = nothing<Line>(fold);
      fold.step(suffix, values[i], {});
      fold.merge(sums_[i], suffix);
    }
  }

  // The line starts with the last Rest values of the first middle.
  template <int Count, int Rest, class Line>
  STENCILKIT_INLINE void add_prefixes(const Fold& fold, Line in, sums (&middles)[Length / Count], bool overwrites) {
    typename Line::value values[Length + load_group];
    in.template load<(Rest > 1 ? Length + load_group : Length)>(values, 0);
    STENCILKIT_UNROLL
    for (int i = 0; i < Length; ++i) {
      STENCILKIT_UNROLL
      for (int last = 0; last < Rest; ++last)
        if (i % Count == 0) fold.step(middles[i / Count], values[i + last], {});
      if (i % Count != 0) fold.step(middles[i / Count], values[i + Rest - 1], {});
      if (overwrites) sums_[i] = middles[i / Count];
      else fold.merge(sums_[i], middles[i / Count]);
    }
  }

  template <class Line>
  static STENCILKIT_INLINE sums nothing(const Fold& fold) {
    return fold.init(typename Line::value{});
  }

  sums sums_[Length];
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
