// A watch hands a round its tiles, and sees each value that a step changes.
#pragma once

#include <stencilkit/engines/common/deal_out.cuh>
#include <stencilkit/engines/resident/work.cuh>
#include <stencilkit/gpu/across_blocks.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct no_watch {
  static constexpr bool has_test = false, skips_rest = false;

  template <bool SkipsCells = false, class Block, class Work, class Visit>
  static STENCILKIT_INLINE void each_tile(const Block& block, const Work& work, const Visit& visit) {
    STENCILKIT_NO_UNROLL
    for (auto i = static_cast<int>(block.index()); i < work.tiles; i += static_cast<int>(block.count()))
      visit(work.corner_of(i));
  }
};

// This lies in scratch. Three reports take turns, so that one is cleared while the others are written and read.
struct watch_memory {
  round_report* reports;
  unsigned long long* woken_in;  // for each tile, the last round that woke it
  int* lists;                    // of the tiles that are woken, for odd rounds and for even ones

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(reports, woken_in, lists);
  }
};

template <class Rule>
struct watched_rule {
  Rule rule;
  watch_memory memory;
  cell_index<int> spread;  // a change reaches this many tiles away within a round

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(memory);
  }
};

template <class Rule>
class change_watch {
 public:
  static constexpr bool has_test = true, skips_rest = Rule::skips_rest;

  template <class Block, class Work>
  STENCILKIT_INLINE change_watch(const Block& block, const Work& work, const watched_rule<Rule>& asked)
      : asked_(asked), awake_(work.tiles) {
    deal_out(block, 3, [&](index_t i) { asked.memory.reports[i] = {}; });
    if constexpr (skips_rest)
      deal_out(block, work.tiles, [&](index_t i) {
        asked.memory.woken_in[i] = 0;
        list(work, 0)[i] = list(work, 1)[i] = 0;
      });
    block.each_thread([&](int thread) {
      if (thread == 0) own_report(block) = {};
    });
    sync_grid(block);
  }

  // A value that was NaN and still is has not changed. So a field may use NaN for the cells that it lacks.
  template <class Pixel>
  STENCILKIT_INLINE bool fails(int step, const Pixel& before, const Pixel& after) {
    bool any = false;
    STENCILKIT_UNROLL
    for (int c = 0; c < channels_of<Pixel>; ++c) {
      // NOLINTNEXTLINE(misc-const-correctness): only floats change it
      bool passes = asked_.rule.test(before[c], after[c]);
      if constexpr (!is_integer<scalar_of<Pixel>>) {
        if (rarely(std::isnan(after[c]))) {
          passes = std::isnan(before[c]);
          nans_ |= passes ? 0 : 1U << step;
        }
      }
      any |= !passes;
    }
    return any;
  }
  STENCILKIT_INLINE void note_failure(int step) { unmet_ |= 1U << step; }

  // visit(corner) returns the tiles_to_wake, which all its threads agree on.
  // If SkipsCells, the visits differ in length. Each must then have a barrier, and a round may have one such call.
  template <bool SkipsCells = false, class Block, class Work, class Visit>
  STENCILKIT_INLINE void each_tile(const Block& block, const Work& work, const Visit& visit) {
    STENCILKIT_NO_UNROLL
    for (auto i = static_cast<int>(block.index()); i < awake_; i = next_after<SkipsCells>(i, block)) {
      const int tile = !skips_rest || !has_list_ ? i : (i == block.index() ? first_tile_ : list(work, round_)[i]);
      [[maybe_unused]] const unsigned woken = visit(work.corner_of(tile));
      if constexpr (skips_rest)
        if (woken != 0) wake(block, work, work.place_of(tile), woken);
    }
  }

  // This is the barrier between two rounds.
  template <class Block, class Work>
  STENCILKIT_INLINE round_report end_round(const Block& block, [[maybe_unused]] const Work& work) {
    round_report &own = own_report(block), &all = asked_.memory.reports[turn_];
    turn_ = turn_ == 2 ? 0 : turn_ + 1;
    if (unmet_ != 0) fetch_or(own.unmet, unmet_);
    if (rarely(nans_ != 0)) fetch_or(own.nans, nans_);
    block.sync();
    block.each_thread([&](int thread) {
      if (thread != 0) return;
      if (own.unmet != 0) fetch_or(all.unmet, own.unmet);
      if (own.nans != 0) fetch_or(all.nans, own.nans);
      own = {};
      if (block.index() == 0) asked_.memory.reports[turn_] = {};
    });
    sync_grid(block);
    unmet_ = nans_ = 0;
    ++round_;
    const round_report found = all;
    if constexpr (skips_rest) {
      // This load does not wait for the count.
      if (block.index() < work.tiles) first_tile_ = list(work, round_)[block.index()];
      awake_ = static_cast<int>(found.woken);
    }
    has_list_ = true;
    return found;
  }

  template <class Work>
  STENCILKIT_INLINE void wake_all(const Work& work) {
    awake_ = work.tiles;
    has_list_ = false;
  }

 private:
  template <class Block>
  static STENCILKIT_INLINE round_report& own_report(const Block& block) {
    return block_notes::of(block).report;
  }
  template <class Work>
  [[nodiscard]] STENCILKIT_INLINE int* list(const Work& work, unsigned long long round) const {
    return asked_.memory.lists + (round % 2 == 0 ? 0 : work.tiles);
  }

  // A counter hands out uneven tiles, since with fixed turns a block waits up to a third of a round for the slowest.
  template <bool FromCounter, class Block>
  [[nodiscard]] STENCILKIT_INLINE int next_after(int done, const Block& block) const {
    const auto blocks = static_cast<int>(block.count());
    if (!FromCounter || awake_ <= blocks) return done + blocks;
    int& next = block_notes::of(block).next_tile;
    block.each_thread([&](int thread) {
      // The first threads are busy waking tiles.
      if (thread == block.threads() - 1)
        next = blocks + static_cast<int>(fetch_add(asked_.memory.reports[turn_].claimed, 1));
    });
    block.sync();
    return next;
  }

  template <class Block, class Work>
  STENCILKIT_INLINE void wake(const Block& block, const Work& work, cell_index<int> place, unsigned sides) const {
    const cell_index<int> far = asked_.spread;
    const auto towards = [&](unsigned side, int tiles) { return (sides & side) != 0 ? tiles : 0; };
    const int left = towards(wakes_left, far.x), wide = left + 1 + towards(wakes_right, far.x);
    const int up = towards(wakes_above, far.y), tall = up + 1 + towards(wakes_below, far.y);
    const int across = work.across.value(), down = work.down.value();
    const auto along = [](const auto& axis, int tile, int tiles) {
      if (!rarely(tile < 0 || tile >= tiles)) return tile;
      const bool wraps = axis.low == border_mode::wrap || axis.high == border_mode::wrap;
      return wraps ? (tile % tiles + tiles) % tiles : clamp(tile, 0, tiles - 1);
    };
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int i = thread; i < wide * tall * (2 * far.z + 1); i += block.threads()) {
        const int row = i / wide, slice = Work::radii::z == 0 ? 0 : row / tall;
        const int x = along(work.axes.x, place.x + i - row * wide - left, across),
                  y = along(work.axes.y, place.y + row - slice * tall - up, down),
                  z = along(work.axes.z, place.z + slice - far.z, work.axes.z.size);
        const int tile = (z * down + y) * across + x;
        if (fetch_and_set(asked_.memory.woken_in[tile], round_ + 1) != round_ + 1)
          list(work, round_ + 1)[fetch_add(asked_.memory.reports[turn_].woken, 1)] = tile;
      }
    });
  }

  const watched_rule<Rule>& asked_;
  unsigned long long round_ = 0;
  int turn_ = 0, awake_, first_tile_ = 0;
  unsigned unmet_ = 0, nans_ = 0;
  bool has_list_ = false;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
