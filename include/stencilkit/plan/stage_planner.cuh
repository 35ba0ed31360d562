// Lays out the launches of stages whose size is known only at run time. Pure functions: they call nothing in CUDA.
#pragma once

#include <stencilkit/engines/direct/direct.cuh>
#include <stencilkit/engines/fold/fold_tile_kernel.cuh>
#include <stencilkit/engines/fold/march_kernel.cuh>
#include <stencilkit/plan/planner.cuh>
#include <stencilkit/plan/tuning.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A thread for each cell of a frame or a shell.
template <class Cells>
decided<Cells> plan_cells(const Cells& cells, const char* reason) {
  const index_t blocks = stencilkit::min(ceil_div<index_t>(cells.size(), tuning::threads), limits<int>::max());
  return {{strategy_kind::grid_stride, direct_kernel::shape, blocks, tuning::threads, 0, cells.size(), reason}, cells};
}
inline decided<remainder_2d<index_t>> plan_pixels(const remainder_2d<index_t>& cells, const char* reason) {
  return plan_cells(cells, reason);
}

// A block for each tile.
inline kernel_launch plan_tiles(variant shape, const tiling& tiles, index_t shared_bytes, const char* reason) {
  shape.tile_width = tiles.tile_width;
  shape.tile_height = tiles.tile_height;
  kernel_launch launch{strategy_kind::tile, shape, 0, shape.threads, shared_bytes, 0, reason};
  set_grid(launch, {tiles.count, shape.threads});
  return launch;
}

// What a pass of folds is asked to do.
struct fold_request {
  index_t width, height;  // of the outputs
  margins reach;
  int stride;
  int input_bytes, result_bytes;  // of a pixel in shared memory
  int total_bytes = 0;            // of a run's total, if the fold uses those
};

// It always fits in default_shared_limit if one tap does, because the bands shrink.
constexpr decided<fold_tile_work> lay_out_fold_tile(const variant& shape, const fold_request& asked) {
  const bool along_x = shape.patch_height == 1;
  int lanes = along_x ? shape.tile_height : shape.tile_width;
  while (along_x && lanes >= 2 * asked.height) lanes /= 2;
  const int length = shape.threads / lanes * shape.patch_width * shape.patch_height;
  const tiling tiles{asked.width, asked.height, along_x ? length : lanes, along_x ? lanes : length};

  const auto pitch = [&](int taps) {
    return plane_pitch(line_length(tiles.tile_width, asked.stride, along_x ? taps : 0) * asked.input_bytes);
  };
  const auto rows = [&](int taps) {
    return along_x ? (lanes - 1) * asked.stride + taps : line_length(length, asked.stride, taps);
  };
  const auto totals = [&](int taps) { return (tiles.tile_width + taps) / shape.patch_width * asked.total_bytes; };
  const auto fits = [&](int width, int height) {
    return index_t{pitch(width)} * rows(height) + totals(width) <= default_shared_limit;
  };
  const auto most = [](int count, const auto& enough) {  // the largest of equal parts
    int part = stencilkit::min(count, int{default_shared_limit / word_bytes});
    while (part > 1 && !enough(part)) part -= 1 + part / 64;
    return ceil_div(count, ceil_div(count, part));
  };
  const int band_width = most(asked.reach.width(), [&](int width) { return fits(width, 1); });
  const int band_height = band_width < asked.reach.width()
                              ? 1
                              : most(asked.reach.height(), [&](int height) { return fits(band_width, height); });

  const fold_tile_work work{tiles,
                            lanes,
                            band_width,
                            band_height,
                            pitch(band_width),
                            plane_pitch(tiles.tile_width * asked.result_bytes),
                            pitch(band_width) * rows(band_height)};
  kernel_launch launch;
  launch.shared_bytes = stencilkit::max(work.totals_offset + totals(band_width), work.result_pitch * tiles.tile_height);
  return {launch, work};
}

inline decided<fold_tile_work> plan_fold_tile(const variant& shape, const fold_request& asked, const char* reason) {
  const auto [sized, work] = lay_out_fold_tile(shape, asked);
  return {plan_tiles(shape, work.tiles, sized.shared_bytes, reason), work};
}

// Nothing if the reach does not fit on chip. `input_bytes` is that of a source pixel, and `result_bytes` of a row's
// result.
inline std::optional<decided<march_work>> plan_march(const variant& shape, const fold_request& asked,
                                                     index_t shared_limit, int multiprocessors) {
  const int step = shape.patch_height, kept = asked.reach.height() - 1;
  if (stencilkit::max(asked.reach.width(), kept) > shared_limit) return std::nullopt;
  const int pitch =
      plane_pitch(line_length(shape.tile_width, 1, asked.reach.width()) * asked.input_bytes + chunk_bytes);
  const index_t rows = step + round_up(kept + 1, load_group * load_group);
  const index_t bytes = index_t{step} * pitch + rows * plane_pitch(shape.tile_width * asked.result_bytes);
  if (bytes > stencilkit::min(shared_limit, tuning::most_marching_bytes)) return std::nullopt;

  // Tall strips spread the cost of their halo, while there are still enough of them. Short ones fill the last gaps.
  const auto across = ceil_div<index_t>(asked.width, shape.tile_width);
  const auto down = ceil_div<index_t>(index_t{multiprocessors} * tuning::strips_per_multiprocessor, across);
  const auto whole_steps = [&](index_t height) {
    return static_cast<int>(round_up<index_t>(stencilkit::max(height, kept + 1), step));
  };
  const int tall = whole_steps(stencilkit::min(asked.height / down, tuning::tallest_strip(kept)));
  const tiling strips =
      tiling(asked.width, asked.height, shape.tile_width, tall).ending_in(whole_steps(tall / 4), down / 4);
  return {{plan_tiles(shape, strips, bytes, "both axes fit on chip, so blocks march down strips"), {strips, pitch}}};
}

// A block has as many threads as its strip, with the halo, has columns for.
inline kernel_launch plan_running_strips(const variant& shape, const tiling& strips, int halo, int sum_bytes,
                                         const char* reason) {
  const int threads = round_up(ceil_div(strips.tile_width + halo + 1, shape.patch_width), warp_threads);
  kernel_launch launch =
      plan_tiles(shape, strips, index_t{threads * shape.patch_width + warp_threads} * sum_bytes, reason);
  launch.threads = threads;
  return launch;
}

// Strips that fill the device once, and are as short as any size of block allows. Nothing if the halo would be more
// than three quarters of every block.
inline std::optional<tiling> running_strips(const variant& shape, index_t width, index_t height, margins reach,
                                            int sum_bytes, int multiprocessors) {
  index_t across = 0, resident = 0;
  for (int threads = 2 * warp_threads; threads <= shape.threads; threads += warp_threads) {
    const int columns = threads * shape.patch_width;
    if (reach.width() > columns / 4 * 3 || index_t{columns + warp_threads} * sum_bytes > default_shared_limit) continue;
    const auto strips = ceil_div<index_t>(width, columns - reach.width());
    if (across != 0 && strips * resident >= across * (shape.threads / threads)) continue;
    across = strips;
    resident = shape.threads / threads;
  }
  if (across == 0) return std::nullopt;
  const auto strip_width = static_cast<int>(ceil_div(width, across));
  const index_t down = stencilkit::max(multiprocessors * resident / across, 1);
  // Shorter strips would spend longer on adding up totals than on their outputs.
  const auto shortest = static_cast<index_t>(std::sqrt(reach.height()));
  return tiling(width, height, strip_width,
                static_cast<int>(clamp<index_t>(ceil_div(height, down), shortest, limits<short>::max())));
}

inline decided<tiling> plan_scan(const variant& shape, index_t width, index_t height, int taps, int sum_bytes) {
  const int chunk = shape.patch_height, chunk_bytes_of_marks = shape.threads * sum_bytes;
  const int chunks = clamp(taps / chunk, 1, tuning::most_mark_bytes / chunk_bytes_of_marks);
  const tiling tiles{width, height, shape.tile_width, chunks * chunk};
  return {plan_tiles(shape, tiles, index_t{chunks} * chunk_bytes_of_marks,
                     "the fold merges, so a scan of its columns costs the same at any size"),
          tiles};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
