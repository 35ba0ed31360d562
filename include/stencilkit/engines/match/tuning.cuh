// These are the shapes of the kernels for matching. Every number was measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/match/dot.cuh>
#include <stencilkit/engines/match/job.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct match_tile_shape {
  int rows;  // of one warp's outputs
  int resident_blocks;
  bool any_grid;

  [[nodiscard]] constexpr int tile_height() const { return rows * match_tile_width / warp_threads; }

  [[nodiscard]] constexpr variant described() const {
    variant all{outputs_per_row, rows, true, match_tile_width, match_tile_width, tile_height(), any_grid};
    all.resident_blocks = resident_blocks;
    return all;
  }
};

namespace match_tuning {

inline constexpr int most_shared_bytes = 74 * 1024, blocks_per_multiprocessor = 3;
inline constexpr int shortest_band = 8;
inline constexpr int most_unshared_steps = 1024;  // a longer match gains from blocks that share its taps

// Parameters cost the host 0.3 us for each KB, used or not.
inline constexpr int jobs_in_launch = 64;

constexpr match_tile_shape tile(int most_rows, int term_bytes, bool any_grid) {
  int rows = most_rows;
  const int most_bytes = most_rows == 8 ? 160 : 96;  // in a column of outputs; the loops for bytes hold little else
  while (rows > 1 && rows * term_bytes > most_bytes) rows /= 2;
  // Here a cap on registers pays: a fourth block hides the barriers, and takes 15% off a small pattern.
  return {rows, rows == 8 && term_bytes <= 8 ? 4 : 0, any_grid};
}

// This makes the fewest bands that fit on chip, or more if the pattern is to be shared among `parts` blocks.
template <class Storage>
match_bands cut_into_bands(int pattern_width, int pattern_height, int channels, int parts, index_t shared_limit) {
  const int across = ceil_div(pattern_width, Storage::widest_band);
  const int width = across == 1 ? pattern_width : round_up(ceil_div(pattern_width, across), chunk_bytes);

  const auto room = static_cast<int>(stencilkit::min(shared_limit, most_shared_bytes)) - Storage::bytes_for(0);
  const int fitting =
      clamp(room / (Storage::bytes_for(1) - Storage::bytes_for(0)), 1, most_narrow_samples / (width * channels));
  const int tallest =
      stencilkit::min(fitting, stencilkit::max(ceil_div(pattern_height, ceil_div(parts, across)), shortest_band));
  // Sweeps are fastest over a multiple of the rows that they unroll.
  const int even = ceil_div(pattern_height, ceil_div(pattern_height, tallest)), rounded = round_up(even, shortest_band);
  const int height = stencilkit::min(rounded <= tallest ? rounded : even, pattern_height);

  const int count = across * ceil_div(pattern_height, height);
  return {width, height, across, count, ceil_div(count, parts)};
}

}  // namespace match_tuning

}  // namespace detail
STENCILKIT_END_NAMESPACE
