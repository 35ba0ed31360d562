// This finds the tile in which the selection on bit planes is fastest.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/rank/kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct rank_layout {
  rank_work work;
  index_t shared_bytes, cost;
  double cycles = 0;  // of the whole launch, on an H100
};

// `cost` counts a block's instructions, as read from the machine code for sm_90.
inline rank_layout lay_out_ranks(extent<2> outputs, margins reach, int key_bytes, int planes, int width_bits,
                                 int height_bits) {
  constexpr int most_words = 33;
  const stream_order order(reach);
  const int width = 1 << width_bits, height = 1 << height_bits;
  const int streams = order.along_x ? height : width, steps = (order.along_x ? width : height) + order.along - 1;

  // A window may start at any bit of a word. An odd share keeps the lanes of one window in different banks.
  const int window_words = ceil_div(order.taps() + 31, 32), lane_bits = ceil_log2(ceil_div(window_words, most_words));
  int words = round_up(ceil_div(window_words, 1 << lane_bits), 3);
  if (words > 9 && words % 2 == 0) words += 3;

  const index_t plane_words = ceil_div<index_t>(index_t{steps} * order.section(), 32),
                key_pitch = streams + order.across - 1;
  // The streams that a warp reads start so many banks apart.
  const index_t banks = lane_bits == 0 ? ceil_div(32, streams) : words << lane_bits, all_planes = plane_words * planes;
  const index_t stream_pitch = all_planes + ((banks - all_planes) & 31);
  // The last word of a stream, and the last window, read a little further than they need.
  const auto key_bytes_in_all =
      round_up<index_t>(ceil_div<index_t>(32 * plane_words, order.across) * key_pitch * key_bytes, chunk_bytes);
  const index_t bytes = key_bytes_in_all + (streams * stream_pitch + (words << lane_bits)) * word_bytes;

  const int columns = width + reach.width() - 1, rows = height + reach.height() - 1;
  const index_t loading = 40 * index_t{greatest(columns, 8)} * rows * order.depth,
                building = (4 + 5 * key_bytes) * 32 * plane_words * streams;
  const index_t selecting =
      round_up<index_t>(index_t{width} * height << lane_bits, rank_threads) * (planes * (6 * words + 6) + 60);
  const auto narrow = [](index_t number) { return static_cast<int>(stencilkit::min(number, limits<int>::max())); };
  return {{{outputs.width, outputs.height, width, height},
           order,
           width_bits,
           order.along_x ? height_bits : width_bits,
           lane_bits,
           words,
           narrow(key_pitch),
           narrow(plane_words),
           narrow(stream_pitch),
           narrow(key_bytes_in_all),
           fast_divisor(columns),
           fast_divisor(rows),
           fast_divisor(order.across)},
          bytes,
          loading + building + selecting};
}

template <class Keys, class Planner>
std::optional<rank_layout> cheapest_rank_layout(const Planner& planner, extent<2> outputs, margins reach) {
  constexpr int most_bits = 11, widest_across = 8000;  // a tile's outputs, and what build_streams can divide by
  constexpr double instructions_in_cycle = 110;
  const index_t limit = planner.device().shared_per_block;
  const stream_order order(reach);
  if (order.taps() > rank_mask::most_streamed_taps || order.across > widest_across) return std::nullopt;

  std::optional<rank_layout> best;
  for (int across = 0; across <= most_bits && 1 << across < 2 * outputs.width; ++across)
    for (int down = 0; across + down <= most_bits && 1 << down < 2 * outputs.height; ++down) {
      rank_layout each = lay_out_ranks(outputs, reach, Keys::bits / 8, Keys::planes, across, down);
      if (each.shared_bytes > limit) break;
      // The fewer blocks a multiprocessor holds, the more of a block's loads and barriers are exposed.
      const index_t waves = stencilkit::max(planner.outputs_per_multiprocessor(each.work.tiles.count), 1);
      const index_t resident = stencilkit::min(limit / each.shared_bytes, stencilkit::min(waves, 4));
      each.cycles = static_cast<double>(each.cost) / instructions_in_cycle * (static_cast<double>(waves) + 0.5) *
                    (1 + 0.6 / static_cast<double>(resident));
      if (!best || each.cycles < (*best).cycles) best = each;
    }
  return best;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
