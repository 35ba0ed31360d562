// The slow path of float scores: those whose sums may have left a float's range, or have cancelled, are taken again.
//
// A warp works on them together, because every perfect match is in doubt, and one thread would take long over it.
#pragma once

#include <stencilkit/core/quick_form.cuh>
#include <stencilkit/engines/match/direct_score.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The threads of a warp, all of which make each call. On the CPU a thread runs alone, and is its own warp.
struct whole_warp {
#ifdef __CUDA_ARCH__
  static constexpr int lanes = warp_threads;
  static __device__ int lane() { return static_cast<int>(threadIdx.x % warp_threads); }
  static __device__ unsigned ballot(bool vote) { return __ballot_sync(~0U, static_cast<int>(vote)); }
  template <class T>
  static __device__ T from_lane(T value, int which) {
    return __shfl_sync(~0U, value, which);
  }
#else
  static constexpr int lanes = 1;
  static STENCILKIT_INLINE int lane() { return 0; }
  static STENCILKIT_INLINE unsigned ballot(bool vote) { return vote ? 1 : 0; }
  template <class T>
  static STENCILKIT_INLINE T from_lane(T value, int /*which*/) {
    return value;
  }
#endif

  // Every lane gets the same bits.
  template <class T, class Join>
  static STENCILKIT_INLINE T reduce(T value, const Join& join) {
    STENCILKIT_NO_UNROLL
    for (int distance = 1; distance < lanes; distance *= 2) value = join(value, from_lane(value, lane() ^ distance));
    return value;
  }
};

// Whether threads that have no outputs must call redo_scores too.
template <class Scoring>
inline constexpr bool needs_every_lane = Scoring::may_be_redone && whole_warp::lanes > 1;

// What the samples under some outputs show. It spares black, flat and NaN regions the slow path.
struct samples_seen {
  bool are_flat = true;      // in the image, so that all the outputs are equal
  bool are_in_range = true;  // there and in the pattern, so that float sums neither overflow nor lose a term

  template <class Scalar, int Channels>
  STENCILKIT_INLINE void note_range(const pixel<Scalar, Channels>& samples) {
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) {
      const float size = std::fabs(static_cast<float>(samples[c]));
      const bool is_tiny = size > 0 && size < 0x1p-40F, is_huge = size > 0x1p40F && size < limits<float>::infinity();
      are_in_range &= !is_tiny && !is_huge;
    }
  }
};

// `mine` is this lane's outputs, and is empty if none is in doubt.
template <class Job>
static __host__ __device__ __noinline__ samples_seen look_at_samples(const Job& job, rect mine) {
  const auto least = [&](index_t value) {
    return whole_warp::reduce(mine.empty() ? limits<index_t>::max() : value,
                              [](index_t a, index_t b) { return stencilkit::min(a, b); });
  };
  const index_t left = least(mine.x), top = least(mine.y), right = -least(-mine.x - mine.width),
                bottom = -least(-mine.y - mine.height);
  const rect area(job.left + left, job.top + top, right - left + job.pattern_width - 1,
                  bottom - top + job.pattern_height - 1);
  const image_rows rows(job.image, area);
  const auto first = job.image.at(area.x, area.y);
  samples_seen seen;
  STENCILKIT_NO_UNROLL
  for (int y = 0; y < area.height; ++y)
    rows.visit_row(y, whole_warp::lane(), whole_warp::lanes, [&](int /*x*/, const auto& found) {
      seen.are_flat &= found == first;
      seen.note_range(found);
    });
  STENCILKIT_UNROLL_BY_4
  for (int i = whole_warp::lane(); i < job.pattern_width * job.pattern_height; i += whole_warp::lanes)
    seen.note_range(job.pattern(i % job.pattern_width, i / job.pattern_width));
  return {whole_warp::ballot(!seen.are_flat) == 0, whole_warp::ballot(!seen.are_in_range) == 0};
}

// The score of one output, by this lane alone or by the whole warp.
template <class Job, class Scoring>
static __host__ __device__ __noinline__ auto redo_score(const Job& job, const Scoring& scoring, index_t x, index_t y,
                                                        bool together) {
  auto sums = sum_directly(job, scoring, x, y, together ? whole_warp::lane() : 0, together ? whole_warp::lanes : 1);
  if (together) {
    const auto add = [](double a, double b) { return a + b; };
    STENCILKIT_UNROLL
    for (int i = 0; i < sums.window.count; ++i) {
      sums.window.of[i] = whole_warp::reduce(sums.window.of[i], add);
      sums.pattern.of[i] = whole_warp::reduce(sums.pattern.of[i], add);
    }
  }
  return scoring.finish(sums.window, sums.pattern);
}

// A bit for each of a lane's outputs whose sums are in doubt.
struct doubts {
  unsigned of_range = 0, of_digits = 0;

  template <class Scoring, class Terms>
  STENCILKIT_INLINE void add(int output, const Terms& window, const Terms& pattern) {
    of_range |= Scoring::may_be_out_of_range(window, pattern) ? 1U << output : 0;
    of_digits |= Scoring::may_have_cancelled(window, pattern) ? 1U << output : 0;
  }
};

// Every lane calls it. `scores` has rows of Width from the corner of `mine`, which holds those that exist.
template <int Width, class Job, class Scoring, class Result, int Count>
STENCILKIT_INLINE void redo_scores(Result (&scores)[Count], doubts in, const Job& job, const Scoring& scoring,
                                   rect mine) {
  const bool has_doubts = (in.of_range | in.of_digits) != 0;
  if (!rarely(whole_warp::ballot(has_doubts) != 0)) return;
  const samples_seen seen = look_at_samples(job, has_doubts ? mine : rect{});
  const unsigned wanted = in.of_digits | (seen.are_in_range ? 0 : in.of_range);
  if (whole_warp::ballot(wanted != 0) == 0) return;

  Result latest{};
  bool is_known = false;  // for all outputs, as the samples are flat
  change_in_a_loop(scores, [&](int i, Result score) {
    const bool is_wanted = (wanted >> i & 1) != 0;
    const index_t x = mine.x + i % Width, y = mine.y + i / Width;
    unsigned waiting = whole_warp::ballot(is_wanted);
    if (!seen.are_flat && count_bits(waiting) > whole_warp::lanes / 4)
      return is_wanted ? redo_score(job, scoring, x, y, false) : score;
    STENCILKIT_NO_UNROLL
    for (; waiting != 0 && !is_known; waiting &= waiting - 1) {
      const int owner = lowest_bit(waiting);
      latest = redo_score(job, scoring, whole_warp::from_lane(x, owner), whole_warp::from_lane(y, owner), true);
      is_known = seen.are_flat;
      if (owner == whole_warp::lane()) score = latest;
    }
    return is_wanted && is_known ? latest : score;
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
