// One image and pattern as a kernel sees them, and the list of such jobs that one launch runs.
#pragma once

#include <stencilkit/core/bordered_image.cuh>
#include <stencilkit/core/score.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// How a job's taps pass through shared memory.
struct match_bands {
  int width, height;  // in taps
  int across, count;
  int per_part;  // blocks that share a tile take this many each
};

template <class Reader, class Sink>
struct match_job {
  bordered_image<Reader> image;
  index_t left, top;  // of the first tap of output (0, 0)
  memory_reader<typename Reader::scalar, Reader::channels> pattern;
  memory_reader<std::uint8_t, 1> mask;  // its data may be null
  int pattern_width, pattern_height;

  Sink sink;
  index_t width, height;  // of the outputs
  unsigned tiles_across = 0, tiles = 0;
  match_bands bands{};

  // Tiles may leave their sums to a later launch: for each part, those of the outputs and then the pattern's.
  bool leaves_totals = false;
  int parts = 1;
  void* totals = nullptr;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(sink, totals);
  }

  [[nodiscard]] STENCILKIT_INLINE bool selects(index_t x, index_t y) const {
    return mask.data == nullptr || mask(x, y)[0] != 0;
  }

  template <class Terms>
  [[nodiscard]] STENCILKIT_INLINE Terms* totals_of(int part) const {
    return static_cast<Terms*>(totals) + part * (width * height + 1);
  }
};

// It is a kernel parameter. Each job has some units of work, which blocks take in order.
template <class Job, int Capacity>
struct job_list {
  static constexpr int capacity = Capacity;
  int count = 0;
  index_t units = 0;
  index_t starts[Capacity];
  union {  // so that the jobs beyond `count` need no values
    char none = 0;
    Job jobs[Capacity];
  };

  job_list() {}  // NOLINT(modernize-use-equals-default): the union has no default

  template <class Finder>
  void find_scratch(Finder& find) const {
    for (int i = 0; i < count; ++i) find(jobs[i]);
  }

  void add(const Job& job, index_t its_units) {
    starts[count] = units;
    new (&jobs[count++]) Job(job);
    units += its_units;
  }

  // Calls step(job, unit) for this block's share. On the planner's own grids that is one, and no loop is compiled.
  template <bool AnyGrid, class Block, class Step>
  STENCILKIT_INLINE void each_unit(const Block& block, const Step& step) const {
    STENCILKIT_NO_UNROLL
    for (index_t unit = block.index(); unit < units; unit += block.count()) {
      const int found = job_of(unit);
      step(jobs[found], unit - starts[found]);
      if (!AnyGrid) return;
      block.sync();
    }
  }

 private:
  [[nodiscard]] STENCILKIT_INLINE int job_of(index_t unit) const {
    int found = 0;
    STENCILKIT_NO_UNROLL
    for (int span = Capacity == 1 ? 1 : count; span > 1; span -= span / 2)
      if (starts[found + span / 2] <= unit) found += span / 2;
    return found;
  }
};

// What a launch has in place of a sink, when each job has its own.
struct no_sink {};

}  // namespace detail
STENCILKIT_END_NAMESPACE
