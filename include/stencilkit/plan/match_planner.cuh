// Lays out the bands and the parts of a match. Pure functions: they call nothing in CUDA.
#pragma once

#include <stencilkit/engines/match/tile_kernel.cuh>
#include <stencilkit/plan/tuning.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The fewest bands that fit on chip, or more if the pattern is to be shared among `parts` blocks.
template <class Storage>
match_bands cut_into_bands(int pattern_width, int pattern_height, int channels, int parts, index_t shared_limit) {
  const int across = ceil_div(pattern_width, Storage::widest_band);
  const int width = across == 1 ? pattern_width : round_up(ceil_div(pattern_width, across), chunk_bytes);

  const auto room = static_cast<int>(stencilkit::min(shared_limit, tuning::match_shared_bytes)) - Storage::bytes_for(0);
  const int fitting =
      clamp(room / (Storage::bytes_for(1) - Storage::bytes_for(0)), 1, most_narrow_samples / (width * channels));
  const int tallest = stencilkit::min(
      fitting, stencilkit::max(ceil_div(pattern_height, ceil_div(parts, across)), tuning::shortest_band));
  // Sweeps are fastest over a multiple of the rows that they unroll.
  const int even = ceil_div(pattern_height, ceil_div(pattern_height, tallest)),
            rounded = round_up(even, tuning::shortest_band);
  const int height = stencilkit::min(rounded <= tallest ? rounded : even, pattern_height);

  const int count = across * ceil_div(pattern_height, height);
  return {width, height, across, count, ceil_div(count, parts)};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
