// The shapes that kernels are compiled for. Every number here was measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include <stencilkit/core/geometry.cuh>
#include <stencilkit/core/reach.cuh>
#include <stencilkit/core/saturate.cuh>
#include <stencilkit/engines/common/variant.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// All that tuning may know about a launch. It holds no functor's name, so a user's functor is tuned like a built-in.
struct workload {
  int rank;
  int reach_width, reach_height;
  int word_pixels;       // the fewest pixels that are whole words in every source and in the sink
  int widest_pixel;      // in bytes, among the sources and the sink
  int source_bytes;      // of one pixel of every source
  int source_registers;  // the same, unpacked
  int channels;          // of an output
  bool separable;        // rows are filtered first, so only their results stay in registers
  int reach_depth = 1;
  bool paired = false;  // two bytes share each register
  bool has_slow_path = false;

  // Registers for the unpacked neighbours of one run of outputs.
  [[nodiscard]] constexpr index_t unpacked(int width) const {
    const index_t row = width + reach_width - 1;
    return (separable ? row + index_t{reach_height} * width : reach_height * row) * source_registers;
  }
  // Registers for a whole patch, still packed.
  [[nodiscard]] constexpr index_t loaded(int width, int height) const {
    return index_t{height + reach_height - 1} * (width + reach_width - 1) * source_bytes / word_bytes;
  }
  [[nodiscard]] constexpr index_t taps() const {
    return separable ? reach_width + reach_height : index_t{reach_width} * reach_height;
  }
};

// The same for a fold. Sizes are those of one pixel.
struct fold_workload {
  int input_bytes, sum_bytes, result_bytes;  // in shared memory or registers, so at least 4 for each channel
  int channels;
  int stride;

  [[nodiscard]] constexpr int widest() const {
    return stencilkit::max(input_bytes * stride * stride, stencilkit::max(sum_bytes, result_bytes));
  }
};

// The most outputs for each multiprocessor at which a way to run a window is picked.
struct size_limits {
  static constexpr index_t never = -1, always = limits<index_t>::max();
  index_t aligned_pixels = never, unaligned_pixels = never, short_patches = never, columns = never;
};

// Shapes that run a user's functor have no cap on registers: one that suits one functor makes another spill, and a
// spill costs more than it gains.
namespace tuning {

inline constexpr int threads = 128, threads_in_1d = 256;

// Limits on workload::unpacked.
inline constexpr int for_widening = 96;      // above it, a patch stays narrower than 16 bytes
inline constexpr int for_grid_stride = 112;  // above it, a tile is faster: 9x9 floats pass, 11x11 do not
inline constexpr int for_tile = 160;         // above it, taps are read straight from shared memory

inline constexpr int most_loaded = 112;             // for a patch that is loaded whole before it is used
inline constexpr int most_outputs = 96;             // each is an unrolled copy of the functor
inline constexpr int most_separable_outputs = 128;  // a taller patch shares more row results
inline constexpr int most_unrolled_taps = 1600;     // longer code is slower, whatever loads it saves

constexpr int patch_width(const workload& work) {
  int width = work.word_pixels;
  while (width * work.widest_pixel % chunk_bytes != 0 &&
         work.unpacked(2 * width) <= (work.separable && work.channels == 4 ? for_grid_stride : for_widening))
    width *= 2;
  return width;
}

constexpr int patch_height(const workload& work, int width, int tallest, bool loaded_whole) {
  const auto too_large = [&](int height) {
    const int outputs = width * height * work.channels;
    return outputs > (work.separable ? most_separable_outputs : most_outputs) ||
           outputs * work.taps() > most_unrolled_taps || (loaded_whole && work.loaded(width, height) > most_loaded);
  };
  int height = work.rank == 1 ? 1 : tallest;
  while (height > 1 && too_large(height)) height /= 2;
  return height;
}

// Border code makes a thread load its whole patch before it computes. A heavy window is 15% faster without it, as the
// compiler then weaves the loads into the arithmetic. 5x5 floats and 3x3 bytes are light; the next sizes are heavy.
constexpr bool is_heavy(const workload& work) {
  if (work.separable) return work.reach_height > 3 && work.source_bytes == work.channels;
  return work.unpacked(patch_width(work)) > 56 * work.channels;
}

constexpr bool is_narrow(const workload& work) { return work.reach_width <= 3 && work.reach_height <= 3; }

// A warp that reads a word or two for each thread keeps up with memory, so a tile has nothing to gain by realigning.
constexpr bool columns_suffice(const workload& work) {
  return work.rank == 2 && is_narrow(work) && work.channels == 1 && work.word_pixels == 1 && work.widest_pixel <= 8 &&
         work.source_registers * word_bytes == work.source_bytes;
}

// A column of outputs, so that neighbouring threads make neighbouring narrow accesses.
constexpr variant column(const workload& work) {
  const bool tall = is_heavy(work) || columns_suffice(work) || work.paired;
  const int height = tall ? 8 : stencilkit::min(4, 8 / work.channels);
  return {1, work.unpacked(1) <= for_grid_stride ? patch_height(work, 1, height, false) : 1, false, threads};
}

constexpr variant grid_stride(const workload& work) {
  const int width = patch_width(work);
  if (work.unpacked(width) > for_grid_stride) return column(work);
  const bool heavy = is_heavy(work);
  variant shape{width, patch_height(work, width, heavy && !work.paired ? 8 : 4, !heavy), true,
                work.rank == 1 ? threads_in_1d : threads};
  shape.clear_of_edges = heavy;
  return shape;
}

constexpr variant short_grid_stride(const workload& work) {
  variant shape = grid_stride(work);
  const bool shares_rows = shape.clear_of_edges && !work.paired;  // which saves it more than it costs in threads
  if (shape.in_registers) shape.patch_height = shares_rows ? (shape.patch_height + 1) / 2 : 1;
  return shape;
}

// A small image takes as long as one thread does, so it is shared among more of them.
// Each limit lies between two sizes that were measured.
constexpr size_limits by_size(const workload& work) {
  const variant wide = grid_stride(work);
  const bool heavy = wide.clear_of_edges,
             widens_each_tap = heavy && work.source_bytes == 1 && !work.separable && !work.paired;
  size_limits up_to;
  if (work.taps() <= 256) {
    up_to.aligned_pixels = heavy ? 256 : 768;
    up_to.unaligned_pixels = widens_each_tap ? 256 : 768;
  }
  if (wide.in_registers && wide.patch_height > 1) up_to.short_patches = heavy ? 12288 : 4096;
  if (wide.in_registers && column(work).patch_height > 1)
    up_to.columns = columns_suffice(work) ? size_limits::always : (is_narrow(work) ? 12288 : 4096);
  return up_to;
}

// Over pitched memory a texel is 16 bytes of a row, so a patch is fetched as grid_stride would load it.
constexpr variant texture(const workload& work) {
  variant shape = grid_stride(work);
  shape.clear_of_edges = false;
  return shape;
}

// An array's texel is one pixel. Those are fastest when neighbouring threads fetch nearby ones: narrow, tall patches.
constexpr variant narrow_texture(const workload& work) {
  const int width = stencilkit::max(work.word_pixels, work.widest_pixel <= 4 ? 2 : 1);
  if (work.unpacked(width) > for_grid_stride) return column(work);
  return {width, patch_height(work, width, 8, true), true, threads};
}

// A caller's grid may have 1024 threads in a block, which leaves each 64 registers.
constexpr variant for_any_grid(variant shape) {
  shape.patch_height = stencilkit::min(shape.patch_height, 2);
  shape.threads = 1024;
  shape.any_grid = true;
  return shape;
}

constexpr variant tile(const workload& work, bool any_grid) {
  const int width = patch_width(work);
  const bool in_registers = work.unpacked(width) <= for_tile;
  variant shape{width, in_registers ? patch_height(work, width, 4, false) : 1, in_registers, threads};
  shape.tile_width = width * (work.rank == 1 ? 4 * threads : 32);
  shape.tile_height = work.rank == 1 ? 1 : (work.reach_height > 5 ? 32 : 16);
  shape.block_height = work.rank == 1 ? 1 : threads / 32;
  shape.any_grid = any_grid;
  // Floats do so little with a wide halo that a tile of twice the height, which halves its share, is up to 12% faster.
  if (in_registers && !any_grid && work.rank == 2 && work.reach_height > 3 && work.source_bytes == word_bytes &&
      work.source_registers == 1) {
    shape.threads *= 2;
    shape.block_height *= 2;
    shape.tile_height *= 2;
  }
  return shape;
}

// Beside a slow path, ptxas may spill a patch of 5x5 floats to reach 64 registers, which costs up to 25%. A cap that
// leaves the patch room stops that.
constexpr variant with_register_cap(variant shape, const workload& work) {
  constexpr int multiprocessor_registers = 65536, patch_registers = 64, registers = 96;
  const index_t loaded = work.loaded(shape.patch_width, shape.patch_height);
  if (work.has_slow_path && shape.in_registers && !shape.clear_of_edges && !shape.any_grid &&
      loaded > patch_registers * 3 / 4 && loaded <= patch_registers)
    shape.resident_blocks = (multiprocessor_registers / registers + shape.threads / 2) / shape.threads;
  return shape;
}

// A brick of a deep window would be mostly halo, so its thread marches along z and keeps its own column instead.
inline constexpr int marched_slices = 16;
inline constexpr index_t band_bytes = index_t{1} << 20;  // of one slice; a few of them stay in the L2 cache

constexpr bool bricks_march(const workload& work, bool wide, bool any_grid) {
  return wide && !any_grid && work.reach_depth > 3 && work.reach_depth <= 17;
}

constexpr variant bricks(const workload& work, bool wide, bool any_grid) {
  int width = wide ? work.word_pixels : 1;
  while (wide && width < 8 && width * work.widest_pixel % chunk_bytes != 0) width *= 2;
  const int run = width * greatest(work.channels, work.widest_pixel / word_bytes);  // in registers
  const bool marches = bricks_march(work, wide, any_grid);
  variant shape{width, (marches ? run * work.reach_depth > 36 : run > 16) ? 1 : 2, wide, threads};
  shape.patch_depth = marches || any_grid ? 1 : clamp(16 / run, 1, work.reach_depth > 3 ? 2 : 4);
  return any_grid ? for_any_grid(shape) : shape;
}

// A fold of 3x3 to 7x7 runs as a window, and so does a separable one of 3 or 5 taps.
inline constexpr int widest_unrolled_radius = 3, widest_unrolled_pair_radius = 2;

inline constexpr int run_bytes = 128;  // of a thread's sums, and of the values that it holds for them

constexpr int run_length(int pixel_bytes, int shortest) {
  int length = run_bytes / word_bytes;
  while (length > shortest && length * pixel_bytes > run_bytes) length /= 2;
  return length;
}

// How the runs of a tile lie.
enum class runs : unsigned char { across, down, in_one_row };

constexpr variant fold_tile_across(int length, bool any_grid) {
  const int rows = length == 32 ? 64 : 32;
  return {length, 1, true, threads, length * threads / rows, rows, any_grid};
}

constexpr variant fold_tile(const fold_workload& work, runs lie, bool any_grid) {
  const int length = run_length(work.widest(), 4);
  if (lie == runs::down) return {1, length, true, threads, 32, length * threads / 32, any_grid};
  // Runs that follow each other in one row meet in the same banks, unless they are an odd number of chunks long.
  const int in_row =
      run_length(
          stencilkit::max(stencilkit::max(work.input_bytes * work.stride, work.sum_bytes), work.result_bytes / 2), 8) -
      4;
  if (lie == runs::in_one_row) return {in_row, 1, true, threads, 0, 1, any_grid};
  return fold_tile_across(length, any_grid);
}

inline constexpr int short_run = 8;
inline constexpr index_t most_for_short_runs = 4096;  // outputs for each multiprocessor

inline constexpr index_t most_marching_bytes = index_t{113} * 1024;  // two blocks on a multiprocessor
inline constexpr int strips_per_multiprocessor = 8;
constexpr int tallest_strip(int kept) { return stencilkit::max(256, 8 * kept); }

constexpr variant march(const fold_workload& row, const fold_workload& column, bool any_grid) {
  const int scalar_bytes = stencilkit::max(column.input_bytes, column.sum_bytes) / column.channels;
  // With 16 rows or 32, a thread's row has the same phase in every step, whatever the pitch.
  const int rows = run_length(scalar_bytes, chunk_bytes), length = stencilkit::min(run_length(row.widest(), 4), rows);
  return {length, rows, true, threads, length * threads / rows, 0, any_grid};
}

inline constexpr int widest_marching_merge = 64;    // beyond it, two passes of constant cost are faster
inline constexpr int widest_marching_inverse = 32;  // beyond it, running sums are
inline constexpr int most_mark_bytes = 32 * 1024;

constexpr variant scan(const fold_workload& work, bool any_grid) {
  return {1, work.widest() / work.channels > 8 ? 8 : 16, true, threads, threads / work.channels, 0, any_grid};
}

inline constexpr int running_threads = 512;  // on a multiprocessor, and the most in a block

// A thread's columns are an odd number, which spares their prefix sums any bank conflict.
constexpr variant running_sums(const fold_workload& work) {
  const int columns = 22 * word_bytes / stencilkit::max(work.sum_bytes, work.input_bytes);
  return {stencilkit::max(columns - 1 + columns % 2, 1), 1, true, running_threads};
}

inline constexpr index_t most_chain_bytes = index_t{75} * 1024;
inline constexpr int shortest_chain_tile = 16, widest_stage = 64;

constexpr variant chain_tile(bool any_grid) { return {1, 8, true, any_grid ? threads : 2 * threads, 64, 64, any_grid}; }

inline constexpr int match_shared_bytes = 74 * 1024, match_blocks_per_multiprocessor = 3;
inline constexpr int shortest_band = 8;
inline constexpr int most_unshared_steps = 1024;  // a longer match gains from blocks that share its taps

// Parameters cost the host 0.3 us for each KB, used or not.
inline constexpr int jobs_in_launch = 64;

constexpr variant match_tile(int most_rows, int term_bytes, bool any_grid) {
  int rows = most_rows;
  const int most_bytes = most_rows == 8 ? 160 : 96;  // in a column of outputs; the engines for bytes hold little else
  while (rows > 1 && rows * term_bytes > most_bytes) rows /= 2;
  variant shape{4, rows, true, threads, threads, rows * threads / warp_threads, any_grid};
  // The one cap that pays: a fourth block hides the barriers, and takes 15% off a small pattern.
  if (rows == 8 && term_bytes <= 8) shape.resident_blocks = 4;
  return shape;
}

}  // namespace tuning
}  // namespace detail
STENCILKIT_END_NAMESPACE
