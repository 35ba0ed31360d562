// These are the shapes of the kernels for folds. Every number was measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include <stencilkit/engines/common/fold_run.cuh>
#include <stencilkit/engines/common/problems.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Tuning sees only these of a fold. Sizes are those of one pixel.
struct fold_traits {
  int input_bytes, sum_bytes, result_bytes;  // in shared memory or registers, so at least 4 for each channel
  int channels;
  int stride;
  bool sums_by_fma;  // in floats
  bool whole_pixel, merges;

  [[nodiscard]] constexpr int widest() const {
    return greatest(input_bytes * stride * stride, sum_bytes, result_bytes);
  }
};

template <class Fold>
constexpr fold_traits traits_of_fold() {
  using result = pixel<widened<scalar_of<typename Fold::result>>, channels_of<typename Fold::result>>;
  return {sizeof(typename Fold::held) * Fold::channels,
          sizeof(typename Fold::state),
          sizeof(result),
          Fold::channels,
          Fold::stride,
          steps_by_fma<typename Fold::fold_type> && sizeof(typename Fold::sum) == sizeof(float),
          Fold::whole_pixel,
          Fold::merges};
}

// A thread computes a run of neighbouring outputs.
struct fold_tile_shape {
  axis direction;
  int length;  // of a run
  int lanes;   // runs side by side; with 1, a tile is a single long row
  bool any_grid;
  int resident_blocks = 0;

  [[nodiscard]] constexpr variant described() const {
    return {direction == axis::x ? length : 1, direction == axis::x ? 1 : length, true, usual_threads, 0, 0, any_grid};
  }
};

struct march_shape {
  int run_length;  // along a row
  int step_rows;   // a step filters this many rows, and it is the run down a column too
  int strip_width;
  int threads_per_run;  // one, or one for each channel
  bool any_grid;
  int resident_blocks;

  [[nodiscard]] constexpr int threads() const { return strip_width / run_length * threads_per_run * step_rows; }
  [[nodiscard]] constexpr variant described() const { return {run_length, step_rows, true, threads(), 0, 0, any_grid}; }
};

struct scan_shape {
  int chunk;    // the rows that a thread holds at a time
  int columns;  // of pixels, in a block
  bool any_grid;

  [[nodiscard]] constexpr variant described() const { return {1, chunk, true, usual_threads, 0, 0, any_grid}; }
};

struct running_sums_shape {
  int columns;  // of one thread
  int threads;  // on a multiprocessor, and the most in a block

  [[nodiscard]] constexpr variant described() const { return {columns, 1, true, threads}; }
};

namespace fold_tuning {

inline constexpr int run_bytes = 128;  // of a thread's sums, and of the values that it holds for them

constexpr int run_length(int pixel_bytes, int shortest) {
  int length = run_bytes / word_bytes;
  while (length > shortest && length * pixel_bytes > run_bytes) length /= 2;
  return length;
}

constexpr fold_tile_shape along_rows(int length, bool any_grid) {
  return {axis::x, length, length == 32 ? 64 : 32, any_grid};
}

constexpr fold_tile_shape fold_tile(const fold_traits& traits, stage_part part, int rank, bool any_grid) {
  const int length = run_length(traits.widest(), 4);
  // Left to itself, ptxas spends the registers of a fifth block on loading a long line of weights early.
  const int resident = traits.sums_by_fma && !any_grid ? 5 : 0;
  if (part == stage_part::columns) return {axis::y, length, 32, any_grid, resident};
  // A pass along the rows has a wide halo, of which a long tile loads less.
  if (part == stage_part::rows) return {axis::x, length, rows_at_once, any_grid, resident};
  if (part != stage_part::rows_of_sums && part != stage_part::lone_rows && rank == 2)
    return along_rows(length, any_grid);
  // Runs that follow each other in one row meet in the same banks, unless they are an odd number of chunks long.
  // A merge needs a long run to share its work, so it may keep larger sums in registers.
  const bool merges_structs = traits.merges && traits.sum_bytes > 8;
  const int bytes =
      greatest(traits.input_bytes * traits.stride,
               merges_structs ? greatest(traits.sum_bytes / 4, 8) : traits.sum_bytes, traits.result_bytes / 2);
  const int run = run_length(bytes, 8) - 4;
  // Each of its steps waits for the last, so a fourth block gains more than a few spilled sums cost.
  return {axis::x, run, 1, any_grid, merges_structs && run * traits.sum_bytes <= 72 * word_bytes ? 4 : 0};
}

template <class Shape>
constexpr fitted<fold_tile_shape> with_callers_shape(const fold_tile_shape& own) {
  const variant asked = Shape::from(own.described());
  const int length = asked.patch_width;
  const bool is_run = asked.in_registers && asked.patch_height * asked.patch_depth == 1 &&
                      (length == 4 || length == 8 || length == 16 || length == 32);
  if (!is_run || asked.threads != usual_threads || asked.block_height != 1)
    return {own, "a fold's patch is a run of 4, 8, 16 or 32 outputs along x, and its block is the planner's"};
  return {along_rows(length, own.any_grid)};
}

// Shared memory must have room for as many blocks as the registers have.
constexpr index_t most_band_bytes(const fold_tile_shape& shape) {
  return shape.resident_blocks > 4 ? index_t{44} * 1024 : default_shared_limit;
}

// From here on, a direct sum takes nearly three times as long as an FFT.
inline constexpr int fewest_taps_for_fft = 19 * 19;

inline constexpr int short_run = 8;
inline constexpr index_t most_for_short_runs = 4096;  // outputs for each multiprocessor

// A ring as large as this has so long a halo that two blocks of any size beat two passes.
inline bool has_room_to_march(const device_model& device, index_t bytes, int threads) {
  return bytes > index_t{75} * 1024 ? device.blocks_with(bytes) >= 2 : device.keeps_eight_warps(bytes, threads);
}

inline constexpr int strips_per_multiprocessor = 10;

// These are relative costs of a step. The fringe of a strip at an edge grows with the channels, and with the bytes
// before a row's first chunk.
inline constexpr int cost_of_inner_step = 10;
constexpr int cost_of_edge_step(int channels, int scalar_bytes, bool is_aligned) {
  if (scalar_bytes == 1 && (channels == 3 || !is_aligned)) return channels == 3 && !is_aligned ? 21 : 18;
  return channels == 1 ? 13 : 16;
}

// The registers leave room for this many on a multiprocessor.
constexpr int marching_blocks(const march_shape& shape) {
  return greatest(shape.resident_blocks, 512 / shape.threads());
}

// Where memory is the limit, short strips keep the rows that are in flight close together.
constexpr bool is_memory_bound(int kept, int scalar_bytes) { return kept <= 8 && scalar_bytes >= word_bytes; }
constexpr int tallest_strip(int kept, int scalar_bytes) {
  return is_memory_bound(kept, scalar_bytes) ? 64 : greatest(scalar_bytes < word_bytes ? 1024 : 256, 8 * kept);
}

// A merge spends little on its halo.
constexpr int tallest_in_one_wave(int kept, int scalar_bytes, bool merges) {
  return merges || is_memory_bound(kept, scalar_bytes) ? greatest(128, 4 * kept) : 768;
}

constexpr march_shape march(const fold_traits& row, const fold_traits& column, int source_bytes, bool any_grid) {
  const int scalar_bytes = stencilkit::max(column.input_bytes, column.sum_bytes) / column.channels;
  // With 16 rows or 32, a thread's row has the same phase in every step, whatever the pitch.
  const int rows = run_length(scalar_bytes, chunk_bytes), sharers = usual_threads / rows;
  const int per_run = row.whole_pixel || column.whole_pixel || row.merges || row.channels > 4 ? 1 : row.channels;
  const int length = stencilkit::min(run_length(row.widest() / per_run, 4), rows);
  const int runs = per_run == 3 ? sharers / 4 : sharers / per_run;  // a block is a whole number of warps
  // Floats need a fifth block to keep up with memory. With a cap, ptxas would convert bytes before it uses any.
  const int resident = row.sums_by_fma && column.sums_by_fma && source_bytes == word_bytes && !any_grid ? 5 : 0;
  return {length, rows, length * runs, per_run, any_grid, resident};
}

inline constexpr int narrow_threads = 256, narrow_tiles_per_multiprocessor = 2;
inline constexpr index_t usual_narrow_bytes = index_t{36} * 1024, most_narrow_bytes = index_t{75} * 1024;

// Whole rows are faster where a march would fill little of its strips, or a small filter little of a block.
constexpr bool is_narrow(index_t width, int channels, margins reach) {
  constexpr int strip_width = 128, most_scalars = 288;
  const bool is_small = greatest(reach.width(), reach.height()) <= 5;
  return 8 * width <= 5 * round_up<index_t>(width, strip_width) || (is_small && width * channels <= most_scalars);
}

// A march of a few columns is so slow that a tile may be mostly halo there.
constexpr index_t shortest_narrow_tile(index_t width, index_t halo) { return width <= 32 ? halo / 4 : 2 * halo; }
constexpr index_t usual_narrow_tile(index_t halo) { return 4 * halo; }

// Runs of an odd number of chunks meet in no bank.
constexpr int narrow_run(const fold_traits& row, const fold_traits& column) {
  return greatest(row.widest(), column.widest()) <= 8 ? 12 : 4;
}

// A pass down the columns of so few rows is faster without tiles. On fewer still, if they are long, two passes beat a
// march, and then running sums.
inline constexpr int most_rows_without_tiles = 24, most_rows_without_march = 8, most_rows_without_running_sums = 3;

// A march would take more than one wave across them.
template <class Planner>
bool has_long_rows(const Planner& planner, index_t width) {
  return stencilkit::min(width, planner.outputs_per_multiprocessor(width)) >= 1024;
}

// A block spreads the cost of its table of rows over more columns, if enough blocks remain to fill the device.
constexpr int few_rows_columns(index_t per_multiprocessor) {
  return usual_threads * (per_multiprocessor < 8192 ? 1 : 4);
}

// A pass for the totals of a row's segments costs about as much as loading this many for each tile.
inline constexpr int fewest_skipped_segments = 3;

inline constexpr int widest_marching_pair = 64;       // beyond it along both axes, two passes keep more warps resident
inline constexpr int widest_marching_merge = 64;      // beyond it, two passes of constant cost are faster
inline constexpr int widest_marching_inverse = 32;    // beyond it, running sums are
inline constexpr int widest_narrow_image = 512;       // their blocks would be mostly idle on one up to this wide
inline constexpr int fewest_rows_of_tall_image = 64;  // for each multiprocessor
inline constexpr int most_mark_bytes = 32 * 1024;

constexpr scan_shape scan(const fold_traits& traits, bool any_grid) {
  return {traits.widest() / traits.channels > 8 ? 8 : 16, usual_threads / traits.channels, any_grid};
}

// A thread's columns are an odd number, which spares their prefix sums any bank conflict.
constexpr running_sums_shape running_sums(const fold_traits& traits) {
  const int columns = 22 * word_bytes / stencilkit::max(traits.sum_bytes, traits.input_bytes);
  return {stencilkit::max(columns - 1 + columns % 2, 1), 512};
}

}  // namespace fold_tuning

}  // namespace detail
STENCILKIT_END_NAMESPACE
