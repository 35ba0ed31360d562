// A fold whose merge has an exact inverse, at a cost that does not depend on its size. A block walks down a strip.
//
//     - - - - - - - - - -     the row that leaves        Each column keeps its sum in a register.
//     | | | | | | | | | |                                Prefix sums of those along the row
//     + + + + + + + + + +     the row that enters        make an output the difference of two.
//
// A window much taller than a strip starts from the totals of the strips below, which an earlier launch finds.
#pragma once

#include <stencilkit/core/fold.cuh>
#include <stencilkit/engines/fold/tuning.cuh>
#include <stencilkit/gpu/block_scan.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A warp's columns lie together, and its threads take them in turn.
template <int Count>
STENCILKIT_INLINE int column_of(int thread, int i) {
  return thread / warp_threads * warp_threads * Count + thread % warp_threads + i * warp_threads;
}

// One thread's Count columns of the source, and their sums.
template <class Fold, class Image, int Count>
class running_columns {
 public:
  using scalar = typename Fold::scalar;
  using row = pixel<widened<scalar>, Fold::channels>[Count];
  typename Fold::state sums[Count];

  STENCILKIT_INLINE void start(const Fold& fold, const Image& image, int thread, index_t left) {
    low_constants_ = high_constants_ = 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) {
      const index_t x = left + column_of<Count>(thread, i);
      columns_[i] = static_cast<unsigned>(image.x.resolve(x));
      low_constants_ |= image.x.in_low_constant(x) ? 1U << i : 0;
      high_constants_ |= image.x.in_high_constant(x) ? 1U << i : 0;
      sums[i] = fold.nothing();
    }
  }

  // Two rows, so that their loads are in flight together.
  STENCILKIT_INLINE void read(row (&values)[2], const Image& image, index_t upper, index_t lower) const {
    const bool rows_inside = upper >= 0 && lower < image.y.size;
    const index_t rows[] = {rows_inside ? upper : image.y.resolve(upper), rows_inside ? lower : image.y.resolve(lower)};
    STENCILKIT_UNROLL
    for (int r = 0; r < 2; ++r) {
      const decltype(image.read) line{hide_from_optimizer(image.read.address(0, rows[r])), 0};
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i) values[r][i] = convert<widened<scalar>>(line(columns_[i], 0));
    }
    if (rows_inside && (low_constants_ | high_constants_) == 0) return;
    overlay(values[0], image, upper);
    overlay(values[1], image, lower);
  }

  STENCILKIT_INLINE void add_rows(const Fold& fold, const Image& image, index_t first, int count) {
    STENCILKIT_NO_UNROLL
    for (int y = 0; y < count; y += 2) {
      row values[2];
      read(values, image, first + y, first + stencilkit::min(y + 1, count - 1));
      STENCILKIT_UNROLL
      for (int i = 0; i < 2 * Count; ++i)
        if (y + i / Count < count) fold.step(sums[i % Count], values[i / Count][i % Count], tap{});
    }
  }

 private:
  STENCILKIT_INLINE void overlay(row& values, const Image& image, index_t y) const {
    STENCILKIT_NO_UNROLL
    for (int side = 0; side < 2; ++side) {
      const bool whole_row = side == 0 ? image.y.in_low_constant(y) : image.y.in_high_constant(y);
      const auto& axis = whole_row ? image.y : image.x;
      const unsigned which = whole_row ? ~0U : (side == 0 ? low_constants_ : high_constants_);
      if (which == 0) continue;
      const auto constant = convert<widened<scalar>>(side == 0 ? axis.low_constant : axis.high_constant);
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i)
        if ((which >> i & 1) != 0) values[i] = constant;
      if (whole_row) return;
    }
  }

  unsigned columns_[Count];                  // in the source
  unsigned low_constants_, high_constants_;  // a bit for each column that lies in one
};

template <class State>
struct running_work {
  tiling strips;
  State* totals = nullptr;  // of each column, over each strip's height from the first tap; null if there are none
  index_t totals_width = 0;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(totals);
  }
};

// Its strips cover the taps rather than the outputs.
template <class Tuning>
struct strip_totals_kernel {
  static constexpr launch_bounds bounds{Tuning::shape.threads};
  static constexpr int count = Tuning::shape.columns;

  template <class Block, class State, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const running_work<State>& work, const Fold& fold,
                                    Sink& /*sink*/, const Source& source) {
    work.strips.template each_tile<false>(block, [&](const output_tile_area& strip) {
      const point origin = source.first_centre + strip.corner + point(-fold.reach.left, -fold.reach.up);
      State* const totals = work.totals + strip.corner.y / strip.height * work.totals_width + strip.corner.x;
      block.each_thread([&](int thread) {
        running_columns<Fold, decltype(source.image), count> columns;
        columns.start(fold, source.image, thread, origin.x);
        columns.add_rows(fold, source.image, origin.y, strip.height);
        STENCILKIT_UNROLL
        for (int i = 0; i < count; ++i)
          if (const int x = column_of<count>(thread, i); x < strip.width) totals[x] = columns.sums[i];
      });
    });
  }
};

template <class Tuning>
struct running_sums_kernel {
  static constexpr launch_bounds bounds{Tuning::shape.threads};
  static constexpr int count = Tuning::shape.columns;

  template <class Block, class State, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const running_work<State>& work, const Fold& fold, Sink& sink,
                                    const Source& source) {
    using columns_type = running_columns<Fold, decltype(source.image), count>;
    struct column_state {
      columns_type columns;
      typename columns_type::row ends[2];  // the first and the last row of the window
    };
    typename Block::template per_thread<column_state, bounds.threads> states;
    auto* const line = reinterpret_cast<State*>(block.shared());
    const int height = fold.reach.height();

    work.strips.template each_tile<false>(block, [&](const output_tile_area& strip) {
      const point origin = source.first_centre + strip.corner + point(-fold.reach.left, -fold.reach.up);
      const auto fetch = [&](column_state& mine, int y) {
        mine.columns.read(mine.ends, source.image, origin.y + y, origin.y + y + height - 1);
      };
      block.each_thread([&](int thread) {
        columns_type& columns = states[thread].columns;
        columns.start(fold, source.image, thread, origin.x);
        const int totalled = add_totals(columns.sums, thread, work, fold, strip);
        columns.add_rows(fold, source.image, origin.y + totalled, height - 1 - totalled);
        fetch(states[thread], 0);
      });

      STENCILKIT_NO_UNROLL
      for (int y = 0; y < strip.height; ++y) {
        block.each_thread([&](int thread) { advance(states[thread], line + column_of<count>(thread, 0), fold); });
        block.sync_warp();
        sum_prefixes(block, line, fold);
        block.each_thread([&](int thread) {
          if (y + 1 < strip.height) fetch(states[thread], y + 1);
          const int first = column_of<count>(thread, 0);
          give(fold, line + first, sink, strip.corner + point(first, y), strip.width - first);
        });
        block.sync();
      }
    });
  }

 private:
  // Returns the rows that the totals stand for.
  template <class State, class Fold>
  static STENCILKIT_INLINE int add_totals(State (&sums)[count], int thread, const running_work<State>& work,
                                          const Fold& fold, const output_tile_area& strip) {
    if (work.totals == nullptr) return 0;
    const int step = work.strips.tile_height, whole = (fold.reach.height() - 1) / step;
    const int first = column_of<count>(thread, 0);
    const State* totals = work.totals + strip.corner.y / step * work.totals_width + strip.corner.x + first;
    STENCILKIT_NO_UNROLL
    for (int row = 0; row < whole; ++row, totals += work.totals_width) {
      STENCILKIT_UNROLL
      for (int i = 0; i < count; ++i)
        if (first + i * warp_threads < strip.width + fold.reach.width() - 1)
          fold.merge(sums[i], totals[i * warp_threads]);
    }
    return whole * step;
  }

  template <class Walker, class State, class Fold>
  static STENCILKIT_INLINE void advance(Walker& mine, State* shown, const Fold& fold) {
    STENCILKIT_UNROLL
    for (int i = 0; i < count; ++i) {
      State& sum = mine.columns.sums[i];
      State left = fold.nothing();
      fold.step(sum, mine.ends[1][i], tap{});
      shown[i * warp_threads] = sum;
      fold.step(left, mine.ends[0][i], tap{});
      sum = fold.without(sum, left);
    }
  }

  // One thread's outputs among the next `width`. A whole batch has no test, so that its chains of arithmetic overlap.
  template <class Fold, class State, class Sink>
  static STENCILKIT_INLINE void give(const Fold& fold, const State* prefixes, Sink& sink, point at, int width) {
    constexpr int batch = count % 7 == 0 ? 7 : count;
    const auto window = [&](int x) { return fold.without(prefixes[x + fold.reach.width()], prefixes[x]); };
    int x = 0;
    STENCILKIT_NO_UNROLL
    for (; x < count * warp_threads && x + (batch - 1) * warp_threads < width; x += batch * warp_threads) {
      State windows[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) windows[i] = window(x + i * warp_threads);
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) sink.take(at + point(index_t{x} + i * warp_threads), fold.finish(windows[i]));
    }
    STENCILKIT_NO_UNROLL
    for (; x < stencilkit::min(width, count * warp_threads); x += warp_threads)
      sink.take(at + point(x), fold.finish(window(x)));
  }

  // Replaces each sum in the line with the merge of those before it. A thread takes `count` in a row.
  template <class Block, class State, class Fold>
  static STENCILKIT_INLINE void sum_prefixes(const Block& block, State* line, const Fold& fold) {
    struct run {
      State before[count];
    };
    typename Block::template per_thread<run, bounds.threads> runs;
    typename Block::template per_thread<State, bounds.threads> totals;
    const auto merged = [&](State a, const State& b) {
      fold.merge(a, b);
      return a;
    };
    block.each_thread([&](int thread) {
      totals[thread] = fold.nothing();
      STENCILKIT_UNROLL
      for (int i = 0; i < count; ++i) {
        runs[thread].before[i] = totals[thread];
        fold.merge(totals[thread], line[thread * count + i]);
      }
    });
    exclusive_scan(block, totals, line + block.threads() * count, fold.nothing(), merged);
    block.each_thread([&](int thread) {
      STENCILKIT_UNROLL
      for (int i = 0; i < count; ++i) line[thread * count + i] = merged(totals[thread], runs[thread].before[i]);
    });
    block.sync();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
