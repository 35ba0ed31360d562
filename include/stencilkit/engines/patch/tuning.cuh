// These are the shapes of the patch kernel. Every number was measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include <stencilkit/engines/common/window_tuning.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct patch_shape {
  int patch_width, patch_height;  // the outputs of one thread
  bool in_registers;              // wide loads feed the patch; else it is a column, which is read tap by tap
  int threads = usual_threads;
  int block_height = 1;         // the rows in which a block's threads lie
  bool any_grid = false;        // threads loop, which they need not on the planner's own grids
  bool clear_of_edges = false;  // patches leave the edges to single pixels, and have no border code
  int resident_blocks = 0;

  [[nodiscard]] constexpr variant described() const {
    variant all{patch_width, patch_height, in_registers, threads};
    all.block_height = block_height;
    all.any_grid = any_grid;
    all.clear_of_edges = clear_of_edges;
    all.resident_blocks = resident_blocks;
    return all;
  }
};

// Each is the most outputs per multiprocessor at which that way to run a window is picked.
struct size_limits {
  static constexpr index_t never = -1, always = limits<index_t>::max();
  index_t aligned_pixels = never, unaligned_pixels = never, short_patches = never, columns = never,
          aligned_columns = never;
};

namespace patch_tuning {

using window_tuning::fits_registers, window_tuning::for_registers, window_tuning::patch_height,
    window_tuning::patch_width;

inline constexpr int threads_in_1d = 256;

// A fold of 3x3 to 7x7 runs as a window, and so does a separable one of 3 or 5 taps.
inline constexpr int widest_unrolled_radius = 3, widest_unrolled_pair_radius = 2;

// A thin patch of narrow scalars converts too many for each output, and one of wide pixels shares too few of its row
// results. On pixels of 8 bytes, strips overtake the larger patches.
constexpr bool unrolling_pays(const patch_shape& shape, const window_traits& traits) {
  if (traits.source_bytes == 8 && traits.taps() > (traits.channels == 1 ? 9 : 25)) return false;
  if (traits.separable) return shape.in_registers && window_tuning::suits_separable_patch(traits);
  return shape.in_registers && (shape.patch_width > 1 || traits.source_bytes >= word_bytes * traits.channels);
}

// A single pixel takes some ten times as long as one in a patch. On a short image a strip then soon wins, but on a
// narrow one the other engines have idle threads too, and on the narrowest they have little else.
constexpr int fewest_unrolled_for_each_single(index_t height) { return height <= 64 ? 8 : 2; }
inline constexpr int most_unrolled_singles = 2048, widest_for_singles = 4;

// Border code makes a thread load its whole patch before it computes. A heavy window is 15% faster without it, as the
// compiler then weaves the loads into the arithmetic. 5x5 floats and 3x3 bytes are light; the next sizes are heavy.
constexpr bool is_heavy(const window_traits& traits) {
  if (traits.separable)
    return (traits.reach_height > 3 && traits.source_bytes == traits.channels) || traits.source_bytes > 8;
  return traits.unpacked(patch_width(traits)) > 56 * traits.channels;
}

constexpr bool is_narrow(const window_traits& traits) { return traits.reach_width <= 3 && traits.reach_height <= 3; }

// A warp that reads whole words keeps up with memory, so a tile has nothing to gain by realigning.
constexpr bool columns_suffice(const window_traits& traits) {
  return traits.rank == 2 && is_narrow(traits) && traits.word_pixels == 1 &&
         traits.widest_pixel <= 8 * traits.channels && traits.source_registers * word_bytes == traits.source_bytes &&
         traits.channels <= 4;
}

// A thread takes a column of outputs, so that neighbouring threads make neighbouring narrow accesses.
constexpr patch_shape column(const window_traits& traits) {
  const bool tall = is_heavy(traits) || columns_suffice(traits) || traits.paired;
  const bool is_long_pixel = columns_suffice(traits) && (traits.widest_pixel == 8 || traits.widest_pixel > chunk_bytes);
  const int height = is_long_pixel ? 4 : (tall ? 8 : stencilkit::min(4, 8 / traits.channels));
  return {1, traits.unpacked(1) <= for_registers ? patch_height(traits, 1, height, false) : 1, false};
}

constexpr patch_shape usual(const window_traits& traits) {
  if (!fits_registers(traits)) return column(traits);
  const int width = patch_width(traits);
  const bool heavy = is_heavy(traits);
  patch_shape shape{width, patch_height(traits, width, heavy && !traits.paired ? 8 : 4, !heavy), true,
                    traits.rank == 1 ? threads_in_1d : usual_threads};
  shape.clear_of_edges = heavy;
  return shape;
}

constexpr patch_shape shorter(const window_traits& traits) {
  patch_shape shape = usual(traits);
  const bool shares_rows = shape.clear_of_edges && !traits.paired;  // which saves it more than it costs in threads
  if (shape.in_registers) shape.patch_height = shares_rows ? (shape.patch_height + 1) / 2 : 1;
  return shape;
}

// A patch of a strided window loads a chunk or more from each row.
constexpr patch_shape strided(const window_traits& traits, int stride) {
  int width = stencilkit::max(traits.word_pixels, 2);
  while (width * stride * traits.source_bytes < chunk_bytes) width *= 2;
  const auto fits = [&](int height) {
    return traits.loaded((width - 1) * stride + 1, (height - 1) * stride + 1) <= window_tuning::most_loaded &&
           width * height * traits.channels * traits.taps() <= window_tuning::most_unrolled_taps;
  };
  int height = 4;
  while (height > 1 && !fits(height)) height /= 2;
  patch_shape shape{width, height, fits(height)};
  shape.clear_of_edges = true;
  return shape;
}
// A tile is faster if over one output in eight is a single pixel, or to shift pixels of over eight bytes. But not if a
// multiprocessor has a thread for every output.
inline constexpr int fewest_outputs_for_each_single = 8, widest_shifted_pixel = 8, most_strided_singles = 768;

// A small image takes as long as one thread does, so it is shared among more of them.
// Each limit lies between two sizes that were measured.
constexpr size_limits by_size(const window_traits& traits) {
  const patch_shape wide = usual(traits);
  const bool heavy = wide.clear_of_edges,
             widens_each_tap = heavy && traits.source_bytes == 1 && !traits.separable && !traits.paired;
  size_limits up_to;
  if (traits.taps() <= 256) {
    up_to.aligned_pixels = heavy ? 256 : 768;
    up_to.unaligned_pixels = widens_each_tap ? 256 : 768;
  }
  if (wide.in_registers && wide.patch_height > 1) up_to.short_patches = heavy ? 12288 : 4096;
  if (wide.in_registers && column(traits).patch_height > 1)
    up_to.columns = columns_suffice(traits) ? size_limits::always : (is_narrow(traits) ? 12288 : 4096);
  // A wide patch of these is three chunks across, so each access of a warp touches three times the sectors it needs.
  if (up_to.columns == size_limits::always && traits.channels == 3) up_to.aligned_columns = size_limits::always;
  return up_to;
}

// Over pitched memory a texel is 16 bytes of a row, so a patch is fetched as it would be loaded.
constexpr patch_shape texture(const window_traits& traits) {
  patch_shape shape = usual(traits);
  shape.clear_of_edges = false;
  return shape;
}

// An array's texel is one pixel. Narrow, tall patches are fastest there, as neighbouring threads fetch nearby texels.
constexpr patch_shape narrow_texture(const window_traits& traits) {
  const int width = stencilkit::max(traits.word_pixels, traits.widest_pixel <= 4 ? 2 : 1);
  if (traits.unpacked(width) > for_registers) return column(traits);
  return {width, patch_height(traits, width, 8, true), true};
}

// A caller's grid may have 1024 threads in a block, which leaves each 64 registers.
template <class Shape>
constexpr Shape for_any_grid(Shape shape) {
  shape.patch_height = stencilkit::min(shape.patch_height, 2);
  shape.threads = 1024;
  shape.any_grid = true;
  return shape;
}

// This fits one of the shapes above to the caller's grid, or to the planner's own.
constexpr patch_shape for_grid(patch_shape shape, const window_traits& traits, bool any_grid) {
  if (any_grid) return for_any_grid(shape);
  if (shape.in_registers && !shape.clear_of_edges)
    shape.resident_blocks =
        window_tuning::resident_blocks(traits, shape.patch_width, shape.patch_height, shape.threads);
  return shape;
}

template <class Shape>
constexpr fitted<patch_shape> with_callers_shape(patch_shape own, const window_traits& traits, bool any_grid) {
  if (any_grid) own = for_any_grid(own);
  const variant asked = Shape::from(own.described());
  return {{asked.patch_width, asked.patch_height, asked.in_registers, asked.threads, asked.block_height, any_grid,
           own.clear_of_edges && asked.in_registers},
          window_tuning::obstacle_to_patch<Shape>(traits, own.described(), asked)};
}

}  // namespace patch_tuning

}  // namespace detail
STENCILKIT_END_NAMESPACE
