// The shapes that kernels are compiled for. Every number here was measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include <stencilkit/core/geometry.cuh>
#include <stencilkit/strategy/variant.cuh>
#include <stencilkit/strategy/words.cuh>

namespace stencilkit::detail {

// All that tuning may know about a launch. It holds no functor's name, so a user's functor is tuned like a built-in.
struct workload {
  int rank;
  int reach_width, reach_height;
  int word_pixels;       // the fewest pixels that are whole words in every source and in the sink
  int widest_pixel;      // in bytes, among the sources and the sink
  int source_bytes;      // of one pixel of every source
  int source_registers;  // the same, unpacked
  int channels;          // of an output

  // Registers for the unpacked neighbours of one run of outputs.
  [[nodiscard]] constexpr index_t unpacked(int width) const {
    return index_t{reach_height} * (width + reach_width - 1) * source_registers;
  }
  // Registers for a whole patch, still packed.
  [[nodiscard]] constexpr index_t loaded(int width, int height) const {
    return index_t{height + reach_height - 1} * (width + reach_width - 1) * source_bytes / word_bytes;
  }
  [[nodiscard]] constexpr index_t taps() const { return index_t{reach_width} * reach_height; }
};

// No shape caps the registers: a cap that suits one functor makes another spill, and a spill costs more than it gains.
namespace tuning {

inline constexpr int threads = 128, threads_in_1d = 256;

// Limits on workload::unpacked.
inline constexpr int for_widening = 96;      // above it, a patch stays narrower than 16 bytes
inline constexpr int for_grid_stride = 112;  // above it, a tile is faster: 9x9 floats pass, 11x11 do not
inline constexpr int for_tile = 160;         // above it, taps are read straight from shared memory

inline constexpr int most_loaded = 112;          // for a patch that is loaded whole before it is used
inline constexpr int most_outputs = 96;          // each is an unrolled copy of the functor
inline constexpr int most_unrolled_taps = 1600;  // longer code is slower, whatever loads it saves

constexpr int patch_width(const workload& work) {
  int width = work.word_pixels;
  while (width * work.widest_pixel % chunk_bytes != 0 && work.unpacked(2 * width) <= for_widening) width *= 2;
  return width;
}

constexpr int patch_height(const workload& work, int width, int tallest, bool loaded_whole) {
  const auto too_large = [&](int height) {
    const int outputs = width * height * work.channels;
    return outputs > most_outputs || outputs * work.taps() > most_unrolled_taps ||
           (loaded_whole && work.loaded(width, height) > most_loaded);
  };
  int height = work.rank == 1 ? 1 : tallest;
  while (height > 1 && too_large(height)) height /= 2;
  return height;
}

// Border code makes a thread load its whole patch before it computes. A heavy window is 15% faster without it, as the
// compiler then weaves the loads into the arithmetic. 5x5 floats and 3x3 bytes are light; the next sizes are heavy.
constexpr bool is_heavy(const workload& work) { return work.unpacked(patch_width(work)) > 56 * work.channels; }

// A column of outputs, so that neighbouring threads make neighbouring narrow accesses.
constexpr variant unaligned_grid_stride(const workload& work) {
  const bool tall = work.unpacked(1) <= for_grid_stride;
  return {1, tall ? patch_height(work, 1, 8 / work.channels, false) : 1, false, threads};
}

constexpr variant grid_stride(const workload& work) {
  const int width = patch_width(work);
  if (work.unpacked(width) > for_grid_stride) return unaligned_grid_stride(work);
  const bool heavy = is_heavy(work);
  variant shape{width, patch_height(work, width, heavy ? 8 : 4, !heavy), true,
                work.rank == 1 ? threads_in_1d : threads};
  shape.clear_of_edges = heavy;
  return shape;
}

// The texture unit is fastest when neighbouring threads fetch nearby texels, so patches are narrow and tall.
constexpr variant texture(const workload& work) {
  const int width = stencilkit::max(work.word_pixels, work.widest_pixel <= 4 ? 2 : 1);
  if (work.unpacked(width) > for_grid_stride) return unaligned_grid_stride(work);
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
  shape.any_grid = any_grid;
  return shape;
}

}  // namespace tuning
}  // namespace stencilkit::detail
