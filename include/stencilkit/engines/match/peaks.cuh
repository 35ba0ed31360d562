// These find the best places of a map of scores, one after another, and rule out the places near each.
//
// Each cell of the map keeps its best, so a place costs one look at those, and one at the few cells that it touches.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/match/best_sink.cuh>
#include <stencilkit/engines/match/job.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A thread has one column of a cell, and a word whose bits are the rows of it that are ruled out.
template <class Stored, class Candidate>
struct score_cells {
  using candidate = Candidate;
  static constexpr int width = 256, height = 32;
  static constexpr int winner_at = reduction_bytes_for<Candidate>(width);  // in shared memory

  const Stored* scores;
  index_t pitch;  // in scores
  tiling cells;
  word* ruled_out;
  Candidate* bests;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(scores, ruled_out, bests);
  }

  [[nodiscard]] STENCILKIT_INLINE word& rows_out(index_t x, index_t row) const {
    return ruled_out[row * cells.width + x];
  }

  // rows(x) gives that word.
  template <class Block, class Rows>
  STENCILKIT_INLINE void find_best(const Block& block, index_t column, index_t row, const Rows& rows) const {
    typename Block::template per_thread<Candidate, width> own;
    block.each_thread([&](int thread) {
      const point first(column * width + thread, row * height);
      best_keeper<Candidate> mine{cells.width};
      if (first.x < cells.width) {
        // The loads come first, so that they need not wait for that word.
        const auto count = static_cast<int>(stencilkit::min(cells.height - first.y, height));
        const Stored* next = hide_from_optimizer(scores + first.y * pitch + first.x);
        Stored loaded[height] = {};
        STENCILKIT_UNROLL
        for (int y = 0; y < height; ++y, next += pitch)
          if (y < count) loaded[y] = *next;
        const word out = rows(first.x) | ~(~word{0} >> (height - count));
        // Backwards, so that one comparison passes over NaN and lets the earlier of two equals win.
        Candidate found = Candidate::none();
        int at = -1;
        STENCILKIT_UNROLL
        for (int y = height - 1; y >= 0; --y) {
          if ((out >> y & 1) != 0 || !found.is_matched_by(loaded[y])) continue;
          found.score = loaded[y];
          at = y;
        }
        if (at >= 0) mine.take(first + point(0, at), {{found.score}});
      }
      own[thread] = mine.best;
    });
    reduce<width>(block, own, better{}, [&](const Candidate& best) { bests[row * cells.across + column] = best; });
  }
};

struct cell_bests_kernel {
  static constexpr launch_bounds bounds{256};

  template <class Block, class Cells>
  static STENCILKIT_INLINE void run(const Block& block, const Cells& map, int /*no functor*/, no_sink& /*sink*/) {
    const index_t row = block.index() / map.cells.across;
    map.find_best(block, block.index() - row * map.cells.across, row,
                  [&](index_t x) { return map.rows_out(x, row) = 0; });
  }
};

template <class T>
struct wanted_places {
  match_result<T>* results;
  index_t count, least_distance;
};

// It is one block, because each place depends on those before it.
struct peaks_kernel {
  static constexpr launch_bounds bounds{256};

  template <class Block, class Cells, class T>
  static STENCILKIT_INLINE void run(const Block& block, const Cells& map, const wanted_places<T>& wanted,
                                    no_sink& /*sink*/) {
    using candidate = typename Cells::candidate;
    auto& winner = *reinterpret_cast<point*>(block.shared() + Cells::winner_at);
    index_t found = 0;
    STENCILKIT_NO_UNROLL
    for (; found < wanted.count; ++found) {
      best_among<bounds.threads, 4>(block, map.bests, map.cells.count, [&](const candidate& best) {
        const match_result<T> result = wanted.results[found] = result_of<T>(best, map.cells.width);
        winner = {result.x, result.y};
      });
      block.sync();
      if (winner.x < 0) break;
      rule_out(block, map, clip_to(map.cells, winner.x, winner.y, wanted.least_distance - 1));
    }
    block.each_thread([&](int thread) {
      for (index_t i = found + 1 + thread; i < wanted.count; i += bounds.threads)
        wanted.results[i] = result_of<T>(candidate::none(), 1);
    });
  }

 private:
  static STENCILKIT_INLINE rect clip_to(const tiling& cells, index_t x, index_t y, index_t near) {
    const index_t left = x - stencilkit::min(x, near), top = y - stencilkit::min(y, near);
    return {left, top, x - left + 1 + stencilkit::min(cells.width - 1 - x, near),
            y - top + 1 + stencilkit::min(cells.height - 1 - y, near)};
  }

  template <class Block, class Cells>
  static STENCILKIT_INLINE void rule_out(const Block& block, const Cells& map, rect area) {
    STENCILKIT_NO_UNROLL
    for (index_t row = area.y / Cells::height; row * Cells::height < area.y + area.height; ++row) {
      const auto rows_before = [&](index_t y) {
        return static_cast<word>((index_t{1} << clamp<index_t>(y - row * Cells::height, 0, 32)) - 1);
      };
      const word rows = rows_before(area.y + area.height) & ~rows_before(area.y);
      STENCILKIT_NO_UNROLL
      for (index_t column = area.x / Cells::width; column * Cells::width < area.x + area.width; ++column) {
        map.find_best(block, column, row, [&](index_t x) {
          return map.rows_out(x, row) |= x >= area.x && x < area.x + area.width ? rows : 0;
        });
        block.sync();
      }
    }
  }
};

// The scores are `pitch` apart from row to row.
template <bool Greatest, class Planner, class Stored, class T>
void add_peaks(const Planner& planner, const Stored* scores, index_t pitch, extent<2> size,
               const wanted_places<T>& wanted) {
  using best = candidate<Stored, Greatest>;
  using cells_type = score_cells<Stored, best>;
  const tiling cells(size.width, size.height, cells_type::width, cells_type::height);
  const cells_type map{scores, pitch, cells, planner.template reserve_scratch<word>(size.width * cells.down),
                       planner.template reserve_scratch<best>(cells.count)};
  const auto launch_for = [](index_t blocks, const char* reason) {
    kernel_launch launch =
        launch_of(strategy_kind::grid_stride, {1, cells_type::height, false, cells_type::width}, blocks, reason);
    launch.shared_bytes = cells_type::winner_at + sizeof(point);
    launch.engine = "peaks";
    return launch;
  };
  planner.template add_as_is<cell_bests_kernel>(launch_for(cells.count, "each cell of the map finds its best"), map, 0,
                                                no_sink{}, list_of());
  planner.template add_as_is<peaks_kernel>(launch_for(1, "each place rules out those near it"), map, wanted, no_sink{},
                                           list_of());
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
