// The sink that keeps only the best result and its place. Each block leaves one, and a last launch picks among those.
#pragma once

#include <stencilkit/core/score.cuh>
#include <stencilkit/gpu/block_reduce.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Ties go to the first place, so the order in which candidates meet does not matter.
template <class Result, bool Greatest>
struct alignas(16) candidate {
  static constexpr bool greatest = Greatest;
  static constexpr index_t nowhere = limits<index_t>::max();
  Result score;
  index_t place;  // in row order

  // What anything but NaN replaces.
  static STENCILKIT_INLINE candidate none() {
    using bounds = limits<Result>;
    if constexpr (bounds::has_infinity) return {Greatest ? -bounds::infinity() : bounds::infinity(), nowhere};
    else return {Greatest ? bounds::min() : bounds::max(), nowhere};
  }

  [[nodiscard]] STENCILKIT_INLINE bool is_matched_by(Result other) const {
    return Greatest ? other >= score : other <= score;
  }
};

struct better {
  template <class Candidate>
  STENCILKIT_INLINE Candidate operator()(const Candidate& a, const Candidate& b) const {
    const bool wins = b.score == a.score ? b.place < a.place : a.is_matched_by(b.score);
    return {wins ? b.score : a.score, wins ? b.place : a.place};
  }
};

// One thread's sink.
template <class Candidate>
struct best_keeper {
  using result = decltype(Candidate::score);
  index_t row_length;
  Candidate best = Candidate::none();

  STENCILKIT_INLINE void take(point at, const pixel<result, 1>& score) {
    best = better{}(best, Candidate{score[0], at.y * row_length + at.x});
  }

  template <int Width, int Height>
  STENCILKIT_INLINE void take_scalars(point at, int first, const pixel<result, Width> (&scores)[Height], int width,
                                      int height) {
    Candidate found = Candidate::none();
    int index = -1;
    // Backwards, so that one comparison passes over NaN and lets the earlier of two equals win.
    STENCILKIT_UNROLL
    for (int i = Width * Height - 1; i >= 0; --i) {
      if (i % Width >= width || i / Width >= height || !found.is_matched_by(scores[i / Width][i % Width])) continue;
      found.score = scores[i / Width][i % Width];
      index = i;
    }
    if (index >= 0) take(at + point(first + index % Width, index / Width), {{found.score}});
  }
};

template <class Candidate>
struct best_sink {
  using candidate = Candidate;
  Candidate* of_blocks;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(of_blocks);
  }
};

template <class Sink>
inline constexpr bool keeps_best = false;
template <class Candidate>
inline constexpr bool keeps_best<best_sink<Candidate>> = true;

// Calls give(thread, sink) for each thread. `unit` numbers the block among those of its job.
template <int Threads, class Block, class Job, class Give>
STENCILKIT_INLINE void give_to(const Block& block, const Job& job, [[maybe_unused]] index_t unit, const Give& give) {
  if constexpr (keeps_best<decltype(job.sink)>) {
    using candidate = typename decltype(job.sink)::candidate;
    typename Block::template per_thread<candidate, Threads> bests;
    block.each_thread([&](int thread) {
      best_keeper<candidate> mine{job.width};
      give(thread, mine);
      bests[thread] = mine.best;
    });
    reduce<Threads>(block, bests, better{}, [&](const candidate& best) { job.sink.of_blocks[unit] = best; });
  } else {
    block.each_thread([&](int thread) { give(thread, job.sink); });
  }
}

template <class Candidate, class Stored>
struct pick_job {
  const Candidate* of_blocks;
  index_t count, row_length;
  match_result<Stored>* answer;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(of_blocks);
  }
};

template <class T, class Candidate>
STENCILKIT_INLINE match_result<T> result_of(const Candidate& best, index_t row_length) {
  if (best.place == Candidate::nowhere) return {-1, -1, saturate<T>(limits<float>::quiet_NaN())};
  return {best.place % row_length, best.place / row_length, saturate<T>(best.score)};
}

// One thread calls use() with the best of `count` candidates in memory. Each has Batch loads in flight.
template <int Threads, int Batch = 16, class Block, class Candidate, class Use>
STENCILKIT_INLINE void best_among(const Block& block, const Candidate* all, index_t count, const Use& use) {
  typename Block::template per_thread<Candidate, Threads> bests;
  block.each_thread([&](int thread) {
    bests[thread] = Candidate::none();
    STENCILKIT_NO_UNROLL
    for (index_t first = thread; first < count; first += index_t{Batch} * Threads) {
      Candidate loaded[Batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < Batch; ++i) loaded[i] = all[stencilkit::min(first + index_t{i} * Threads, count - 1)];
      STENCILKIT_UNROLL
      for (const Candidate& each : loaded) bests[thread] = better{}(bests[thread], each);
    }
  });
  reduce<Threads>(block, bests, better{}, use);
}

// A block for each job.
struct pick_kernel {
  static constexpr launch_bounds bounds{256};

  template <class Block, class Jobs, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, const Jobs& jobs, better /*pick*/, Unused& /*sink*/) {
    const auto& job = jobs.jobs[block.index()];
    best_among<bounds.threads>(block, job.of_blocks, job.count, [&](const auto& best) {
      *job.answer = result_of<decltype(job.answer->score)>(best, job.row_length);
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
