// A radix selection on bit planes. Its cost does not depend on the rank, the mask or the order of the values.
//
// Each column of outputs has a stream, in which the rows under its windows follow each other. So a window is one run
// of the stream, and the next one starts a row later:
//
//     keys   a b c d        stream   a b c e f g i j k m n o
//            e f g h                 '---------------'            the first output's 3x3 window
//            i j k l                       '---------------'      the one below it
//            m n o p
//
// A stream is stored as one plane for each bit of a key. From the highest plane down, a thread counts the zeros among
// its candidates, 32 at a time, and keeps the half that holds the rank.
#pragma once

#include <stencilkit/engines/rank/bit_planes.cuh>
#include <stencilkit/engines/rank/gap_keys.cuh>
#include <stencilkit/gpu/divisor.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/tiling.cuh>
#include <stencilkit/memory/view_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The sides of a tile, and the lanes for each output, are powers of two.
struct rank_work {
  tiling tiles;
  stream_order order;
  int width_bits, stream_bits, lane_bits;  // the base-2 logarithms of a tile's width, its streams, and those lanes
  int words;                               // of a window, for each of its lanes
  int key_pitch;                           // in keys
  int plane_words, stream_pitch;           // in words
  int streams_offset;                      // in bytes, after the keys
  fast_divisor columns, rows, across;      // the first two are those of the keys
};

inline constexpr int rank_threads = 256;

// A thread holds one of these counts of Words. The largest sets the kernel's registers.
template <int... Words>
struct rank_kernel {
  static constexpr int threads = rank_threads;
  static constexpr launch_bounds bounds{threads, 2};

  template <class Block, class Stage, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const rank_work& work, const Stage& stage, Sink& sink,
                                    const Source& source) {
    static_assert(Stage::channels == Sink::channels, "stencilkit: dst needs as many channels as the functor gives");
    work.tiles.each_tile<false>(block, [&](const output_tile_area& tile) {
      STENCILKIT_NO_UNROLL
      for (int c = 0; c < Stage::channels; ++c) {
        const auto range = load_keys(block, work, stage, source, tile, c);
        block.each_thread([&](int thread) { build_streams<gap_keys<Stage>>(block.shared(), work, thread); });
        block.sync();
        const auto select_all = [&](auto words) {
          STENCILKIT_NO_UNROLL
          for (int first = 0; first < tile.height << work.width_bits; first += threads >> work.lane_bits)
            select<decltype(words)::value>(block, work, stage, range, tile, first,
                                           [&](point at, auto result) { give_channel(sink, at, c, result); });
        };
        ((work.words == Words ? select_all(std::integral_constant<int, Words>{}) : void()), ...);
      }
    });
  }

 private:
  // The keys of a tile differ only in their lowest `bits`.
  template <class Key>
  struct key_range {
    Key prefix;
    int bits;
  };

  // It ends with a barrier.
  template <class Block, class Stage, class Source>
  static STENCILKIT_INLINE auto load_keys(const Block& block, const rank_work& work, const Stage& stage,
                                          const Source& source, const output_tile_area& tile, int c) {
    using keys = gap_keys<Stage>;
    const margins reach = stage.reach;
    const point first = tile.corner - point(reach.left, reach.up, reach.front);
    const auto key_in = [&](const auto& value) { return keys::key_of(stage, channel_of(value, c)); };
    const auto any_key = key_in(source.at(first));
    typename keys::key differing = 0;

    const auto load = [&](int thread, const auto& read) {
      auto* const stored = reinterpret_cast<typename keys::stored*>(block.shared());
      STENCILKIT_UNROLL_BY_4
      for (int i = thread; i < work.columns.value() * work.rows.value() * work.order.depth; i += threads) {
        const int x = i % work.columns, y = i / work.columns % work.rows, z = i / work.columns / work.rows;
        const auto key = key_in(read(first + point(x, y, z)));
        const int step = work.order.along_x ? x : y, across = work.order.along_x ? y : x;
        stored[(step * work.order.depth + z) * work.key_pitch + across] = static_cast<typename keys::stored>(key);
        differing |= key ^ any_key;
      }
    };
    const bool is_inside =
        source.holds(tile.corner, tile.corner + point(work.tiles.tile_width - 1, work.tiles.tile_height - 1));
    block.each_thread([&](int thread) {
      if (is_inside) load(thread, [&](point place) { return source.inside(place); });
      else load(thread, [&](point place) { return source.at(place); });
    });
    block.sync();

    // Bytes that a stage passed on as ints, and 12 bits in 16, then cost no more planes than they have.
    key_range<typename keys::key> range{0, keys::bits};
    STENCILKIT_UNROLL
    for (int bits = 16; bits >= 8; bits -= 4)
      if (bits < keys::bits && !block.any(differing >> bits != 0)) range = {any_key >> bits, bits};
    return range;
  }

  template <class Keys>
  static STENCILKIT_INLINE void build_streams(char* shared, const rank_work& work, int thread) {
    constexpr int part_bits = stencilkit::min(Keys::bits, 32);
    const int across = work.order.across;
    // A place in a word, plus one in a row, is small enough to divide with a short product.
    const unsigned inverse = ceil_div(1U << 26, static_cast<unsigned>(across));
    STENCILKIT_NO_UNROLL
    for (int task = thread; task < work.plane_words << work.stream_bits; task += threads) {
      const int stream = task & ((1 << work.stream_bits) - 1), index = task >> work.stream_bits;
      const int row = 32 * index / work.across, column = 32 * index - row * across;
      const auto* const keys =
          reinterpret_cast<const typename Keys::stored*>(shared) + row * work.key_pitch + stream + column;
      word* const to = reinterpret_cast<word*>(shared + work.streams_offset) + stream * work.stream_pitch + index;
      word gaps = ~word{0};
      STENCILKIT_NO_UNROLL
      for (int low = 0; low < Keys::bits; low += part_bits) {
        word planes[part_bits];
        transpose_keys(planes, [&](int i) {
          const auto rows_on = static_cast<int>(static_cast<unsigned>(column + i) * inverse >> 26);
          return static_cast<word>(keys[i + rows_on * (work.key_pitch - across)] >> low);
        });
        STENCILKIT_UNROLL
        for (int bit = 0; bit < part_bits; ++bit) {
          to[(low + bit) * work.plane_words] = planes[bit];
          gaps &= planes[bit];
        }
      }
      if constexpr (Keys::has_gaps) to[Keys::bits * work.plane_words] = gaps;
    }
  }

  template <int Count, class Key>
  struct selection {
    rank_candidates<Count> candidates;
    const word* plane;
    Key key;
    int rank, remaining;
  };

  // The block selects for its share of outputs from `first` on, in row order. All threads take part in the shuffles.
  template <int Count, class Block, class Stage, class Key, class Take>
  static STENCILKIT_INLINE void select(const Block& block, const rank_work& work, const Stage& stage,
                                       key_range<Key> range, const output_tile_area& tile, int first,
                                       const Take& take) {
    using keys = gap_keys<Stage>;
    const int lane_bits = Stage::carries_mask ? 0 : work.lane_bits;
    const auto output_of = [&](int thread) {
      const int index = first + (thread >> lane_bits);
      return int2{index & ((1 << work.width_bits) - 1), index >> work.width_bits};
    };
    typename Block::template per_thread<selection<Count, Key>, threads> own;
    typename Block::template per_thread<int, threads> zeros;
    block.each_thread([&](int thread) {
      const int x = output_of(thread).x, y = stencilkit::min(output_of(thread).y, tile.height - 1);
      const int start = (work.order.along_x ? x : y) * work.order.section(),
                skipped = (thread & ((1 << lane_bits) - 1)) * Count;
      selection<Count, Key>& mine = own[thread];
      mine.candidates.start(stage.mask.words + skipped, start % 32);
      mine.plane = reinterpret_cast<const word*>(block.shared() + work.streams_offset) +
                   (work.order.along_x ? y : x) * work.stream_pitch + start / 32 + skipped;
      mine.key = range.prefix;
      mine.rank = stage.rank;
      mine.remaining = stage.count;
    });

    const auto split = [&](int bit) {
      block.each_thread([&](int thread) {
        zeros[thread] = own[thread].candidates.split(own[thread].plane + bit * work.plane_words);
      });
      add_across_lanes(block, zeros, lane_bits);
    };

    // Gaps sort last, so they only change the rank.
    if constexpr (keys::has_gaps) {
      split(keys::bits);
      block.each_thread(
          [&](int thread) { own[thread].rank = stage.rank_among(own[thread].remaining = zeros[thread]); });
    }

    const auto decide = [&](int bit) {
      split(bit);
      block.each_thread([&](int thread) {
        selection<Count, Key>& mine = own[thread];
        const int beyond = mine.rank - zeros[thread], is_zero = beyond >> 31;
        mine.rank = static_cast<int>(stencilkit::min(static_cast<unsigned>(mine.rank), static_cast<unsigned>(beyond)));
        mine.key = 2 * mine.key + static_cast<Key>(1 + is_zero);
        mine.candidates.keep(static_cast<word>(is_zero));
      });
    };
    // With few words, the loop itself would be much of the work.
    constexpr int unrolled = Count <= 9 ? 4 : 1;
    STENCILKIT_NO_UNROLL
    for (int bit = range.bits; bit > 0; bit -= unrolled) {
      STENCILKIT_UNROLL
      for (int i = 1; i <= unrolled; ++i) decide(bit - i);
    }

    block.each_thread([&](int thread) {
      const int2 at = output_of(thread);
      if (at.x < tile.width && at.y < tile.height && (thread & ((1 << lane_bits) - 1)) == 0)
        take(tile.corner + point(at.x, at.y),
             stage.gaps.result_or_gap(keys::value_of(stage, own[thread].key), own[thread].remaining));
    });
  }

  // Each lane gets the total of those that share its output.
  template <class Block, class Counts>
  static STENCILKIT_INLINE void add_across_lanes(const Block& block, Counts& counts, int lane_bits) {
    STENCILKIT_NO_UNROLL
    for (int distance = 1; distance < 1 << lane_bits; distance *= 2) {
      Counts partner;
      block.each_thread([&](int thread) {
        const auto whole = [](int count) { return count; };
        const int before = block.from_lane(counts, thread, -distance, whole),
                  after = block.from_lane(counts, thread, distance, whole);
        partner[thread] = (thread & distance) != 0 ? before : after;
      });
      block.each_thread([&](int thread) { counts[thread] += partner[thread]; });
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
