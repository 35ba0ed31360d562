// These are the shapes of the graph kernel. They were measured on an H200 with CUDA 13.0.
#pragma once

#include <stencilkit/core/reach.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct shifts_shape {
  int run, resident_blocks;
};

namespace graph_tuning {

inline constexpr int threads = 256, longest_run = 16;

// A tile has this many columns with its halo. `bytes` are those of one cell of all its buffers.
constexpr int columns(int rank, int bytes, bool has_loop) {
  if (rank == 1) return has_loop ? threads : 4 * threads;
  return bytes <= 16 ? 128 : 64;
}

// A thread takes this many cells down a column. `bytes` are those that it holds for each.
constexpr int column_run(int bytes, int taps, bool has_fold) {
  if (taps > 49 && !has_fold) return 1;
  if (bytes >= (has_fold ? 32 : 40) || taps > 20) return 4;
  return bytes > 8 || taps > 0 || !has_fold ? 8 : longest_run;
}

// Registers are capped for this many blocks. A heavy functor gets all that it wants.
constexpr int resident_blocks(int buffer_bytes, int held_bytes, int taps, bool holds_more) {
  if (taps > 20 || held_bytes > 48) return 1;
  return buffer_bytes > 16 || held_bytes > 8 || holds_more ? 3 : 4;
}

// The same along a row. `bytes` are those of a value or a sum.
constexpr int row_run(int rank, int bytes) {
  if (rank == 1 || bytes > 16) return 4;
  return bytes > 4 ? 8 : 16;
}

// A thread has this many loads in flight as it fills a buffer.
STENCILKIT_INLINE constexpr int fill_run(int rank, int bytes) { return rank == 1 ? 1 : (bytes > 16 ? 4 : 8); }

inline constexpr int tallest_tile = 64, rows_to_start_a_block = 6;

// Few blocks on a multiprocessor hide little of each other's waits, and few in the launch leave some idle at its end.
inline double slowdown(int resident_blocks, double blocks_per_multiprocessor) {
  const double alone = resident_blocks <= 1 ? 2 : (resident_blocks == 2 ? 1.3 : (resident_blocks == 3 ? 1.1 : 1));
  return alone * (1 + 2 / blocks_per_multiprocessor);
}

// A thread of shifts_kernel takes a run of this length.
constexpr shifts_shape shifts(int sum_bytes, int state_bytes) {
  if (sum_bytes <= 4 && state_bytes <= 8) return {16, 3};
  return {8, sum_bytes + state_bytes <= 32 ? 2 : 1};
}

// The offsets along x may span this many pixels.
constexpr int widest_shifts(int pixel_bytes) { return pixel_bytes <= 2 ? 256 : 128; }

// A fill for all the offsets costs about as much as this many of them save.
inline constexpr int fewest_shifts = 3;

}  // namespace graph_tuning
}  // namespace detail
STENCILKIT_END_NAMESPACE
