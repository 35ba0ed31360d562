// Matching by tiles. A warp takes 128 outputs in each of a few rows, and keeps their sums in registers while the
// pattern passes through shared memory in bands, a channel at a time.
//
// Sums that would outgrow their registers, or that several blocks have a part of, go to scratch for a later launch.
#pragma once

#include <stencilkit/engines/match/job.cuh>
#include <stencilkit/engines/match/scores.cuh>
#include <stencilkit/engines/match/staging.cuh>
#include <stencilkit/engines/match/storage.cuh>
#include <stencilkit/engines/match/tuning.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Where a sweep starts in shared memory.
struct sweep_origin {
  const char *pixels, *pattern, *mask;
  int pixel_pitch, pattern_pitch, mask_pitch;
};

// Adds a few columns of taps, from top to bottom. Each row of pixels is loaded once, and serves every row of outputs.
template <class Dot, bool Whole, class Terms, int Rows, class Scoring>
STENCILKIT_INLINE void sweep(Terms (&sums)[Rows][outputs_per_row], const Scoring& scoring, sweep_origin from, int lane,
                             int height) {
  constexpr int unrolled = stencilkit::max(Rows, 4);
  const auto load = [&](int y) { return Dot::template pixels<Whole>(from.pixels + y * from.pixel_pitch, lane); };
  decltype(load(0)) rows[Rows];
  [[maybe_unused]] const auto start_values = [&] {
    if constexpr (Dot::sums_values) return typename Dot::template value_sums<Whole>{{from.mask, lane}};
    else return nullptr;
  };
  [[maybe_unused]] auto values = start_values();
  // `turn` says how far the ring of rows has turned. It is a constant, so nothing moves.
  const auto add_row = [&](int y, int turn) {
    rows[(turn + Rows - 1) % Rows] = load(y + Rows - 1);
    Dot::template add<Whole>(
        sums, scoring, [&](int i) { return rows[(turn + i) % Rows]; },
        Dot::template taps<Whole>(from.pattern + y * from.pattern_pitch, from.mask + y * from.mask_pitch, lane));
    if constexpr (Dot::sums_values) values.add(rows[turn % Rows]);
  };

  STENCILKIT_UNROLL
  for (int y = 0; y < Rows - 1; ++y) rows[y] = load(y);
  if constexpr (Dot::sums_values) start_values().give(sums, rows, -1);
  int y = 0;
  STENCILKIT_NO_UNROLL
  for (; y + unrolled <= height; y += unrolled) {
    STENCILKIT_UNROLL
    for (int turn = 0; turn < unrolled; ++turn) add_row(y + turn, turn);
  }
  STENCILKIT_NO_UNROLL
  for (; y < height; ++y) {
    add_row(y, 0);
    STENCILKIT_UNROLL
    for (int i = 0; i < Rows - 1; ++i) rows[i] = rows[i + 1];
  }
  if constexpr (Dot::sums_values) values.give(sums, rows, 1);
}

template <class Dot, int Rows, class Block, class Job, class Scoring>
class match_tile {
  using scalar = typename Scoring::scalar;
  using narrow = typename Scoring::narrow;
  using terms = typename Scoring::template terms<narrow>;
  using totals = typename Scoring::template terms<typename Scoring::wide>;
  static constexpr int threads = match_tile_width, height = threads / warp_threads * Rows;
  using storage = match_storage<Dot, Scoring, height>;

 public:
  STENCILKIT_INLINE match_tile(const Block& block, const Job& job, const Scoring& scoring, unsigned tile)
      : block_(block), job_(job), scoring_(scoring), shared_{block.shared(), job.bands.height} {
    const unsigned row = tile / job.tiles_across;
    area_.corner = {index_t{tile - row * job.tiles_across} * match_tile_width, index_t{row} * height};
    area_.width = static_cast<int>(stencilkit::min(job.width - area_.corner.x, match_tile_width));
    area_.height = static_cast<int>(stencilkit::min(job.height - area_.corner.y, height));
    block.each_thread([&](int thread) {
      outputs_[thread] = {};
      pattern_[thread] = {};
    });
  }

  STENCILKIT_INLINE void add_band(band taps) {
    STENCILKIT_NO_UNROLL
    for (int c = 0; c < Scoring::channels; ++c) {
      stage(taps, c);
      block_.each_thread([&](int thread) { add_pairs(thread, taps); });
      // The squares of all channels make one sum, so they share the pass along the rows if they have the plane alone.
      constexpr bool shares_rows = !storage::finds_values;
      if constexpr (storage::finds_squares) {
        sum_columns(taps, shares_rows && c > 0,
                    [](scalar value) { return Scoring::add_product(narrow{}, widen(value), widen(value)); });
        if (!shares_rows || c + 1 == Scoring::channels) add_windows<terms::squares_at>(taps);
      }
      if constexpr (storage::finds_squares && storage::finds_values) block_.sync();
      if constexpr (storage::finds_values) {
        sum_columns(taps, false, [](scalar value) { return static_cast<narrow>(value); });
        add_windows<terms::values_at>(taps);
      }
      block_.each_thread([&](int thread) {
        each_output(thread, [](terms& sums, int /*x*/, int /*y*/) { sums.next_channel(); });
        pattern_[thread].next_channel();
      });
      // Finding windows ends with barriers, which the next band's staging may rely on.
      if constexpr (!storage::finds_squares && !storage::finds_values) block_.sync();
    }
  }

  // Moves the sums so far into scratch. All tiles have the same pattern, so only the first keeps its sums.
  STENCILKIT_INLINE void flush(int part, bool first) {
    const auto add = [&](totals& stored, const terms& sums) { stored = (first ? totals{} : totals(stored)) += sums; };
    totals* const all = hide_from_optimizer(job_.template totals_of<totals>(part));
    if (area_.corner == point{}) reduce_pattern([&](const terms& sums) { add(all[job_.width * job_.height], sums); });
    block_.each_thread([&](int thread) {
      pattern_[thread] = {};
      each_output(thread, [&](terms& sums, int x, int y) {
        if (x < area_.width && y < area_.height) add(all[(area_.corner.y + y) * job_.width + area_.corner.x + x], sums);
        sums = {};
      });
    });
  }

  STENCILKIT_INLINE void give_scores(unsigned tile) {
    reduce_pattern([&](const terms& sums) { shared_.pattern_sums() = sums; });
    block_.sync();
    const terms pattern = shared_.pattern_sums();
    give_to<threads>(block_, job_, tile, [&](int thread, auto& sink) {
      const int top = thread / warp_threads * Rows;
      if (top >= area_.height) return;
      STENCILKIT_UNROLL
      for (int first = 0; first < outputs_per_row; first += Dot::run) {
        const int x = Dot::column(thread % warp_threads, first);
        if (x >= area_.width && !needs_every_lane<Scoring>) return;
        const auto sums = [&](int dx, int y) { return outputs_[thread].of[y][first + dx]; };
        const summed_block<Dot::run, Rows, Scoring, terms, decltype(sums)> block{
            scoring_, pattern, sums, area_.corner + point(x, top), area_.width - x, area_.height - top};
        if constexpr (keeps_best<decltype(job_.sink)> && Scoring::has_rough_score) block.give_nearly_best(sink);
        else block.give_to(sink, job_);
      }
    });
  }

 private:
  template <class Use>
  STENCILKIT_INLINE void reduce_pattern(const Use& use) {
    reduce<threads>(block_, pattern_, [](terms a, const terms& b) { return a += b; }, use);
  }

  template <class Step>
  STENCILKIT_INLINE void each_output(int thread, const Step& step) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Rows * outputs_per_row; ++i) {
      const int y = i / outputs_per_row, x = i % outputs_per_row;
      step(outputs_[thread].of[y][x], Dot::column(thread % warp_threads, x), thread / warp_threads * Rows + y);
    }
  }

  STENCILKIT_INLINE void stage(band taps, int c) {
    // A user's distance gets real pixels for the outputs that hang over the edge too.
    const int columns = Scoring::is_distance ? round_up(area_.width, outputs_per_row) : area_.width;
    const int rows = Scoring::is_distance ? round_up(area_.height, Rows) : area_.height;
    block_.each_thread([&](int thread) {
      start_staging_pixels<threads>(shared_.pixels(), thread, job_.image,
                                    area_.corner + point(job_.left + taps.left, job_.top + taps.top), c,
                                    columns + taps.width - 1, rows + taps.height - 1);
      stage_pattern<threads, Dot>(shared_, thread, job_, taps, c, pattern_[thread]);
      finish_copies();
    });
    block_.sync();
  }

  STENCILKIT_INLINE void add_pairs(int thread, band taps) {
    const int lane = thread % warp_threads, top = thread / warp_threads * Rows;
    if (top >= area_.height || (!Dot::needs_whole_warp && Dot::column(lane, 0) >= area_.width)) return;
    const auto origin = [&](int x) {
      return sweep_origin{shared_.pixels().from(x, top).data,
                          shared_.pattern().from(Dot::lead + x, 0).data,
                          shared_.mask().from(Dot::lead + x, 0).data,
                          shared_.pixels().pitch,
                          shared_.pattern().pitch,
                          shared_.mask().pitch};
    };
    int x = 0;
    if constexpr (!Dot::masked || Dot::lead > 0) {
      STENCILKIT_NO_UNROLL
      for (; x + Dot::step <= Dot::swept(taps.width); x += Dot::step)
        sweep<Dot, true>(outputs_[thread].of, scoring_, origin(x), lane, taps.height);
    }
    STENCILKIT_NO_UNROLL
    for (; x < Dot::swept(taps.width); x += Dot::step)
      sweep<Dot, false>(outputs_[thread].of, scoring_, origin(x), lane, taps.height);
  }

  template <class Term>
  STENCILKIT_INLINE void sum_columns(band taps, bool adds, const Term& term) {
    shared_.windows().sum_columns(block_, shared_.pixels(), area_.width + taps.width - 1, taps.height, adds, term);
  }

  template <int Which>
  STENCILKIT_INLINE void add_windows(band taps) {
    const auto windows = shared_.windows();
    windows.sum_rows(block_, taps.width);
    block_.each_thread([&](int thread) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Rows * outputs_per_row; i += Dot::run) {
        const int y = i / outputs_per_row, x = i % outputs_per_row;
        word words[Dot::run * sizeof(narrow) / word_bytes];
        load_words<space::shared, sizeof words>(
            words, windows.row(thread / warp_threads * Rows + y) + Dot::column(thread % warp_threads, x));
        STENCILKIT_UNROLL
        for (int j = 0; j < Dot::run; ++j) outputs_[thread].of[y][x + j].of[Which] += extract<narrow>(words, j);
      }
    });
  }

  struct outputs {
    terms of[Rows][outputs_per_row];
  };

  const Block& block_;
  const Job& job_;
  const Scoring& scoring_;
  storage shared_;
  output_tile_area area_;
  typename Block::template per_thread<outputs, threads> outputs_;
  typename Block::template per_thread<terms, threads> pattern_;
};

template <class Dot, class Tuning>
struct match_tile_kernel {
  static constexpr match_tile_shape shape = Tuning::shape;
  static constexpr launch_bounds bounds{match_tile_width, shape.resident_blocks};

  template <class Block, class Jobs, class Scoring>
  static STENCILKIT_INLINE void run(const Block& block, const Jobs& jobs, const Scoring& scoring, no_sink& /*sink*/) {
    jobs.template each_unit<shape.any_grid>(
        block, [&](const auto& job, index_t unit) { run_unit(block, job, scoring, static_cast<unsigned>(unit)); });
  }

 private:
  template <class Job>
  static STENCILKIT_INLINE band band_at(const Job& job, int index) {
    const match_bands& bands = job.bands;
    const int row = bands.across == 1 ? index : index / bands.across;
    const int left = (index - row * bands.across) * bands.width, top = row * bands.height;
    return {left, top, stencilkit::min(bands.width, job.pattern_width - left),
            stencilkit::min(bands.height, job.pattern_height - top)};
  }

  template <class Block, class Job, class Scoring>
  static STENCILKIT_INLINE void run_unit(const Block& block, const Job& job, const Scoring& scoring, unsigned unit) {
    const match_bands& bands = job.bands;
    const unsigned index = job.parts == 1 ? unit : unit % job.tiles;
    const int part = job.parts == 1 ? 0 : static_cast<int>(unit / job.tiles);
    const int first = part * bands.per_part, end = stencilkit::min(first + bands.per_part, bands.count);
    const int band_samples = bands.width * bands.height * Scoring::channels;
    match_tile<Dot, shape.rows, Block, Job, Scoring> tile(block, job, scoring, index);

    int next = first;
    while (true) {
      int samples = 0;
      const bool fresh = next == first;
      do {
        tile.add_band(band_at(job, next++));
        samples += band_samples;
      } while (next < end && (!job.leaves_totals || samples + band_samples <= most_narrow_samples));
      if (!job.leaves_totals) return tile.give_scores(index);
      tile.flush(part, fresh);
      if (next == end) return;
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
