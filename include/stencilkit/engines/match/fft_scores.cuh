// These kernels turn the products that an FFT has left for some tiles into scores.
//
// All sums count from the pattern's mean, so that a large mean costs the transform no digits. The image's own sums run
// down the columns and are scanned along the rows, in doubles. A score is taken again, tap by tap, unless the
// transform's error is within the bound of a float sum.
#pragma once

#include <stencilkit/engines/common/fft_tiles.cuh>
#include <stencilkit/engines/match/best_sink.cuh>
#include <stencilkit/engines/match/redo.cuh>
#include <stencilkit/gpu/block_scan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Samples that are not finite are only counted, so they leave a running sum again.
struct sample_sums {
  double values, squares;
  int nans, infinities;

  static STENCILKIT_INLINE sample_sums of(float sample, double offset) {
    const double value = std::fabs(sample) <= limits<float>::max() ? sample - offset : 0;
    return {value, value * value, std::isnan(sample) ? 1 : 0, std::isinf(sample) ? 1 : 0};
  }

  STENCILKIT_INLINE sample_sums operator+(const sample_sums& other) const {
    return {values + other.values, squares + other.squares, nans + other.nans, infinities + other.infinities};
  }
  STENCILKIT_INLINE sample_sums operator-(const sample_sums& other) const {
    return {values - other.values, squares - other.squares, nans - other.nans, infinities - other.infinities};
  }

  // These are the sums of `count` samples, each `more` larger.
  [[nodiscard]] STENCILKIT_INLINE sample_sums plus(double more, double count) const {
    return {values + count * more, squares + more * (2 * values + count * more), nans, infinities};
  }
};

using centred_image = fft_image<memory_reader<float, 1>, true>;

struct centred_pattern {
  float mean;
  sample_sums sums;
};

struct pattern_mean_kernel {
  static constexpr launch_bounds bounds{1024};

  template <class Block, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, centred_pattern* centred, const centred_image& pattern,
                                    Unused& /*sink*/) {
    const auto& read = pattern.image.read;
    const int width = pattern.tiles.window_width, height = pattern.tiles.window_height;
    const double first = sample_sums::of(read(0, 0)[0], 0).values;
    typename Block::template per_thread<sample_sums, bounds.threads> own;
    block.each_thread([&](int thread) {
      own[thread] = {};
      STENCILKIT_UNROLL_BY_4
      for (int i = thread; i < width * height; i += bounds.threads)
        own[thread] = own[thread] + sample_sums::of(read(i % width, i / width)[0], first);
    });
    reduce<bounds.threads>(
        block, own, [](const sample_sums& a, const sample_sums& b) { return a + b; },
        [&](const sample_sums& all) {
          const auto mean = static_cast<float>(first + all.values / (width * height));
          *centred = {mean, all.plus(first - mean, width * height)};
        });
  }
};

// The products of each tile go to a square of their own.
struct fft_products {
  static constexpr int radix = 32, points = radix * radix;
  float* squares;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(squares);
  }

  [[nodiscard]] STENCILKIT_INLINE float* row(int tile, int y) const { return squares + (tile * points + y) * points; }

  // The scores have a guard of their own.
  static STENCILKIT_INLINE int guard_for(const fft_summary& /*pair*/) { return 0; }

  STENCILKIT_INLINE void take(int /*no sink*/, int /*no guard*/, fft_summaries /*summaries*/, int tile,
                              const fft_lines<radix>::run_type& run, const float (&values)[radix]) const {
    STENCILKIT_UNROLL
    for (int k = 0; k < radix; ++k) row(tile, run.line)[run.first + k * radix] = values[k];
  }
};

template <class Job>
struct fft_scores_work {
  Job job;
  fft_tiling tiles;
  fft_products products;
  const fft_summary *of_pairs, *of_pattern;
  const centred_pattern* pattern;
  int strips;  // in each tile

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(job, products, of_pairs, of_pattern, pattern);
  }
};

// A block takes a few rows of one tile.
struct fft_scores_kernel {
  static constexpr int threads = 256, columns = fft_products::points / threads, rows = 16;  // columns for each thread
  static constexpr launch_bounds bounds{threads, 2};

  struct storage {
    char for_reduction[reduction_bytes];
    sample_sums of_warps[threads / warp_threads], before[fft_products::points + 1];
  };

  template <class Block, class Job, class Scoring>
  static STENCILKIT_INLINE void run(const Block& block, const fft_scores_work<Job>& work, const Scoring& scoring,
                                    no_sink& /*sink*/) {
    const Job& job = work.job;
    auto& shared = *reinterpret_cast<storage*>(block.shared());
    const int index = static_cast<int>(block.index()) / work.strips,
              top = static_cast<int>(block.index()) % work.strips * rows;
    const fft_tiling::tile tile = work.tiles[index];
    const point first = tile.corner + point(job.left, job.top);
    const double mean = work.pattern->mean;

    struct running {
      sample_sums of[columns];
      decltype(thread_sink_of(job)) sink;
    };
    typename Block::template per_thread<running, threads> own;
    const int last = tile.width + job.pattern_width - 2;
    const image_rows pixels(job.image, {first.x, first.y, last + 1, tile.height + job.pattern_height - 1});
    // This calls use(sums, sample) with the sample of each of the thread's columns. No window reaches past the last.
    const auto each_sample = [&](int thread, int y, const auto& use) {
      float samples[columns];
      pixels.gather(y, samples, [&](int i) { return stencilkit::min(thread * columns + i, last); });
      STENCILKIT_UNROLL
      for (int i = 0; i < columns; ++i) use(own[thread].of[i], sample_sums::of(samples[i], mean));
    };
    const auto enter = [](sample_sums& sums, const sample_sums& sample) { sums = sums + sample; };
    block.each_thread([&](int thread) {
      own[thread] = {{}, thread_sink_of(job)};
      STENCILKIT_NO_UNROLL
      for (int y = top; y < top + job.pattern_height - 1 && top < tile.height; ++y) each_sample(thread, y, enter);
    });

    STENCILKIT_NO_UNROLL
    for (int y = top; y < stencilkit::min(top + rows, tile.height); ++y) {
      typename Block::template per_thread<sample_sums, threads> before;
      block.each_thread([&](int thread) {
        each_sample(thread, y + job.pattern_height - 1, enter);
        before[thread] = {};
        STENCILKIT_UNROLL
        for (const sample_sums& each : own[thread].of) before[thread] = before[thread] + each;
      });
      exclusive_scan(block, before, shared.of_warps, sample_sums{},
                     [](const sample_sums& a, const sample_sums& b) { return a + b; });
      block.each_thread([&](int thread) {
        if (thread == 0) shared.before[0] = {};
        STENCILKIT_UNROLL
        for (int i = 0; i < columns; ++i)
          shared.before[thread * columns + i + 1] = before[thread] = before[thread] + own[thread].of[i];
        each_sample(thread, y, [](sample_sums& sums, const sample_sums& sample) { sums = sums - sample; });
      });
      block.sync();
      block.each_thread(
          [&](int thread) { score_row(work, scoring, shared.before, index, tile, y, thread, own[thread].sink); });
    }
    if constexpr (keeps_best<decltype(job.sink)>)
      give_to<threads>(block, job, index_t{work.tiles.first} * work.strips + block.index(),
                       [&](int thread, auto& sink) { sink = own[thread].sink; });
  }

 private:
  template <class Job>
  static STENCILKIT_INLINE auto thread_sink_of(const Job& job) {
    if constexpr (keeps_best<decltype(job.sink)>) return best_keeper<typename decltype(job.sink)::candidate>{job.width};
    else return job.sink;
  }

  template <class Job, class Scoring, class Sink>
  static STENCILKIT_INLINE void score_row(const fft_scores_work<Job>& work, const Scoring& scoring,
                                          const sample_sums* before, int index, const output_tile_area& tile, int y,
                                          int thread, Sink& sink) {
    STENCILKIT_NO_UNROLL
    for (int start = 0; start < tile.width; start += threads) {
      const int x = stencilkit::min(start + thread, tile.width - 1);
      const bool exists = x == start + thread;
      if (!exists && !needs_every_lane<Scoring>) return;
      const auto score =
          score_of(work, scoring, work.of_pairs[index / 2], before[x + work.job.pattern_width] - before[x],
                   work.products.row(index, y)[x], tile.corner + point(x, y), exists);
      if (exists) sink.take(tile.corner + point(x, y), to_pixel(score));
    }
  }

  // Every lane calls it.
  template <class Job, class Scoring>
  static STENCILKIT_INLINE auto score_of(const fft_scores_work<Job>& work, const Scoring& scoring,
                                         const fft_summary& pair, sample_sums window, double products, point at,
                                         bool exists) {
    const Job& job = work.job;
    sample_sums pattern = work.pattern->sums;  // NOLINT(misc-const-correctness): only some scores change it
    const double count = job.pattern_width * job.pattern_height, mean = work.pattern->mean;
    const double tolerance = 0x1p-24 * stencilkit::min(count, most_narrow_samples);
    // `drift` bounds what running sums of squares lose in doubles.
    // NOLINTNEXTLINE(misc-const-correctness): only some scores change it
    double drift = 0x1p-44 * (pair.squares + pattern.squares);
    const double error = fft_error(pair, *work.of_pattern) + drift,
                 differences = window.squares - 2 * products + pattern.squares;

    bool is_sure = window.infinities + pattern.infinities == 0 && error < limits<double>::infinity();
    if constexpr (Scoring::takes_offsets) {
      const double spread = window.squares - window.values * window.values / count;
      is_sure &= drift <= 0x1p-17 * spread && error * error <= tolerance * tolerance * spread * pattern.squares;
    } else {
      products += mean * (window.values + pattern.values + count * mean);
      window = window.plus(mean, count);
      pattern = pattern.plus(mean, count);
      drift += 0x1p-48 * count * mean * mean;
      if constexpr (Scoring::squares || Scoring::values) is_sure &= drift <= tolerance * window.squares;
      if constexpr (Scoring::differences) is_sure &= 2 * error <= tolerance * differences;
      else
        is_sure = is_sure && (error + drift <= tolerance * std::fabs(products) ||
                              has_terms_of(job, at, (error + drift) / tolerance));
    }

    const double spoilt = window.nans + pattern.nans > 0 ? limits<double>::quiet_NaN() : 0;
    const auto terms_of = [&](double pairs, const sample_sums& own, double nan) {
      typename Scoring::template terms<double> all{{pairs + nan}};
      if constexpr (Scoring::squares) all.of[all.squares_at] = own.squares + nan;
      if constexpr (Scoring::values) all.of[all.values_at] = own.values + nan;
      return all;
    };
    const auto of_window = terms_of(Scoring::differences ? differences : products, window, spoilt),
               of_pattern = terms_of(count, pattern, 0);
    decltype(scoring.finish(of_window, of_pattern)) score[] = {scoring.finish(of_window, of_pattern)};
    doubts in;
    in.of_digits = exists && spoilt == 0 && (!is_sure || Scoring::may_have_cancelled(of_window, of_pattern)) ? 1 : 0;
    redo_scores<1>(score, in, job, scoring, {at.x, at.y, 1, 1});
    return score[0];
  }

  // Products of both signs cancel, but the bound follows their magnitudes, of which the first rows usually have enough.
  template <class Job>
  static STENCILKIT_INLINE bool has_terms_of(const Job& job, point at, double enough) {
    const image_rows pixels(job.image, {job.left + at.x, job.top + at.y, job.pattern_width, job.pattern_height});
    float terms = 0;
    STENCILKIT_NO_UNROLL
    for (int y = 0; y < stencilkit::min(job.pattern_height, 4) && terms < enough; ++y)
      pixels.visit_row(y, 0, 1, [&](int x, const auto& found) { terms += std::fabs(found[0] * job.pattern(x, y)[0]); });
    return terms >= enough && terms < limits<float>::infinity();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
