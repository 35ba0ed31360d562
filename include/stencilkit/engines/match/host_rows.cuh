// On the CPU a match takes one tap at a time for a whole row of outputs, which is a loop that the compiler vectorises.
//
// The pattern goes by in bands, whose sums fit a narrow type. Without a mask, the image's own terms are added down the
// columns and then along the row, so they cost the width plus the height of a band.
#pragma once

#include <stencilkit/engines/common/fold_run.cuh>
#include <stencilkit/engines/common/host_loop.cuh>
#include <stencilkit/engines/common/host_segments.cuh>
#include <stencilkit/engines/match/dot.cuh>
#include <stencilkit/engines/match/scores.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Job>
struct host_match_work {
  Job job;
  host_segments segments;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(job);
  }
};

inline constexpr int host_match_width = 256, host_match_height = 4, host_band_side = 256;
static_assert(host_band_side * host_band_side <= most_narrow_samples);

// This holds the sums of one band and one channel, for a row of outputs.
template <class Scoring, bool Masked>
class band_sums {
  using narrow = typename Scoring::narrow;
  using value = typename Scoring::value;
  static constexpr int longest_line = host_match_width + host_band_side;
  static constexpr int taps_at_once = 8;  // a sum stays in its register for these

 public:
  using totals = typename Scoring::template terms<typename Scoring::wide>;

  template <class Job>
  void add_band(const Job& job, const Scoring& scoring, point first_output, int outputs, band taps, int c) {
    const int columns = outputs + taps.width - 1;
    for (int y = taps.top; y < taps.top + taps.height; ++y) {
      load_line(job.image, job.left + first_output.x + taps.left, job.top + first_output.y + y, c, columns);
      const auto* const expected = job.pattern.address(taps.left, y) + c;
      int t = 0;
      if constexpr (!Masked) {
        add_own_terms(0, columns);
        for (; t + taps_at_once <= taps.width; t += taps_at_once)
          add_pairs<taps_at_once>(scoring, expected, t, outputs);
      }
      for (; t < taps.width; ++t) {
        if (Masked && !job.selects(taps.left + t, y)) continue;
        add_pairs<1>(scoring, expected, t, outputs);
        if (Masked) add_own_terms(t, outputs);
      }
    }
  }

  void add_to(totals* all, int outputs, int band_width, [[maybe_unused]] int c) const {
    const auto add = [&](const narrow* terms, int width, int which) {
      narrow sums[host_match_width] = {};
      for (int t = 0; t < width; ++t)
        for (int x = 0; x < outputs; ++x) sums[x] += terms[x + t];
      for (int x = 0; x < outputs; ++x) all[x].of[which] += static_cast<typename Scoring::wide>(sums[x]);
    };
    add(pairs_, 1, 0);
    if constexpr (Scoring::squares) add(squares_, Masked ? 1 : band_width, totals::squares_at);
    if constexpr (Scoring::values) add(values_, Masked ? 1 : band_width, totals::values_at + c);
  }

 private:
  template <class Image>
  void load_line(const Image& image, index_t left, index_t y, int c, int count) {
    if (left < 0 || left + count > image.x.size || y < 0 || y >= image.y.size) {
      for (int x = 0; x < count; ++x) line_[x] = static_cast<value>(image(left + x, y, c));
    } else {
      const auto* const first = image.read.address(left, y) + c;
      for (int x = 0; x < count; ++x) line_[x] = static_cast<value>(first[x * Image::channels]);
    }
  }

  template <int Taps>
  void add_pairs(const Scoring& scoring, const typename Scoring::scalar* pattern_row, int first, int outputs) {
    value expected[Taps];
    for (int t = 0; t < Taps; ++t) expected[t] = static_cast<value>(pattern_row[(first + t) * Scoring::channels]);
    for (int x = 0; x < outputs; ++x) {
      narrow sum = pairs_[x];
      for (int t = 0; t < Taps; ++t) sum = scoring.add_pair(sum, line_[x + first + t], expected[t]);
      pairs_[x] = sum;
    }
  }

  void add_own_terms([[maybe_unused]] int first, int count) {
    for (int x = 0; x < count; ++x) {
      if constexpr (Scoring::squares)
        squares_[x] = Scoring::add_product(squares_[x], line_[first + x], line_[first + x]);
      if constexpr (Scoring::values) values_[x] += static_cast<narrow>(line_[first + x]);
    }
  }

  value line_[longest_line];
  narrow pairs_[host_match_width] = {}, squares_[longest_line] = {}, values_[longest_line] = {};
};

template <class Totals>
struct totals_from {
  const Totals* first;

  STENCILKIT_INLINE Totals operator()(int x, int y) const { return first[y * host_match_width + x]; }
};

template <bool Masked>
struct host_match_rows {
  template <class Block, class Job, class Scoring>
  static void run(const Block& block, const host_match_work<Job>& work, const Scoring& scoring, no_sink& /*sink*/) {
    const Job& job = work.job;
    if constexpr (keeps_best<decltype(job.sink)>) {
      best_keeper<typename decltype(job.sink)::candidate> keeper{job.width};
      score_rows(job, scoring, work.segments[block.index()], keeper);
      job.sink.of_blocks[block.index()] = keeper.best;
    } else {
      score_rows(job, scoring, work.segments[block.index()], job.sink);
    }
  }

 private:
  static constexpr int most_float_taps = 1024;  // a float sum loses digits as it grows

  template <class Job, class Scoring, class Sink>
  static void score_rows(const Job& job, const Scoring& scoring, const host_segment& mine, Sink& sink) {
    using sums = band_sums<Scoring, Masked>;
    using totals = typename sums::totals;
    totals all[host_match_height * host_match_width] = {};
    const int band_height = std::is_floating_point_v<typename Scoring::narrow>
                                ? most_float_taps / stencilkit::min(job.pattern_width, host_band_side)
                                : host_band_side;
    for (int top = 0; top < job.pattern_height; top += band_height)
      for (int left = 0; left < job.pattern_width; left += host_band_side) {
        const band taps{left, top, stencilkit::min(job.pattern_width - left, host_band_side),
                        stencilkit::min(job.pattern_height - top, band_height)};
        for (int line = 0; line < mine.height * Scoring::channels; ++line)
          run_hot_loop<!Scoring::is_distance>([&] {
            const int y = line / Scoring::channels, c = line % Scoring::channels;
            sums of_band;
            of_band.add_band(job, scoring, {mine.x, mine.y + y}, mine.width, taps, c);
            of_band.add_to(all + y * host_match_width, mine.width, taps.width, c);
          });
      }

    const auto pattern = sum_pattern<totals, Scoring>(job);
    for (int x = 0; x < mine.width; x += outputs_per_row) {
      const totals_from<totals> from{all + x};
      const summed_block<outputs_per_row, host_match_height, Scoring, totals, totals_from<totals>> block{
          scoring, pattern, from, {mine.x + x, mine.y}, mine.width - x, mine.height};
      block.give_to(sink, job);
    }
  }

  template <class Totals, class Scoring, class Job>
  static Totals sum_pattern(const Job& job) {
    Totals sums{};
    for (int y = 0; y < job.pattern_height; ++y)
      for (int x = 0; x < job.pattern_width; ++x)
        for (int c = 0; c < Scoring::channels && job.selects(x, y); ++c) {
          sums.of[0] += 1;
          sums.add_sample(static_cast<typename Scoring::value>(job.pattern(x, y)[c]));
          sums.next_channel();
        }
    return sums;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
