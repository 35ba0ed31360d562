// A rank of bytes in a box, from histograms. A thread walks down two neighbouring columns of outputs. At each step it
// counts one row of their windows in and one out, so its cost follows their width alone.
//
//     - - - - - -      The two windows share all but their outer taps. Their counts are the halves of one word,
//     a s s s s b      so one addition counts a shared tap for both.
//     a s s s s b
//     + + + + + +
//
// The search for a rank starts where the last one ended.
#pragma once

#include <stencilkit/engines/rank/gap_keys.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/tiling.cuh>
#include <stencilkit/memory/view_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These are one thread's histograms. Those of a block are interleaved, so each lane keeps to a bank of its own.
class histogram_pair {
 public:
  static constexpr int threads = 64, bins = 256, bin_bytes = threads * word_bytes, most_taps = 0xFFFF;
  // A search reads several bins at once, so it may look past either end. What it finds there has no effect.
  static constexpr int bins_at_once = 8, bins_in_leap = 16;

  // Both windows start full of zeros.
  STENCILKIT_INLINE void start(char* counts, int thread, int taps) {
    counts_ = counts;
    own_ = static_cast<word>(thread * word_bytes);
    STENCILKIT_UNROLL_BY_8
    for (int bin = 0; bin < bins; ++bin) *counts_of(static_cast<word>(bin), 0) = bin == 0 ? both * taps : 0;
    pivots_[0] = pivots_[1] = {1, taps};
  }

  // The first taps of the first window lie `first` bytes into the rows, which are aligned.
  STENCILKIT_INLINE void replace_row(const char* entering, const char* leaving, int first, int width) {
    const auto byte_at = [&](const char* row, int i) -> word { return static_cast<std::uint8_t>(row[first + i]); };
    const word outer_in[] = {byte_at(entering, 0), byte_at(entering, width)},
               outer_out[] = {byte_at(leaving, 0), byte_at(leaving, width)};
    const int skipped = (first + 1) % word_bytes;
    const word *in = reinterpret_cast<const word*>(entering + first + 1 - skipped),
               *out = reinterpret_cast<const word*>(leaving + first + 1 - skipped);
    word in_low = in[0], in_high = in[1], out_low = out[0], out_high = out[1];
    balance changes[2] = {};

    int left = width - 1;
    STENCILKIT_NO_UNROLL
    for (; left >= word_bytes; left -= word_bytes) {
      const word added = bytes_from(skipped, in_low, in_high), removed = bytes_from(skipped, out_low, out_high);
      // A load cannot pass an addition, so the next words come first.
      in_low = in_high, out_low = out_high;
      in_high = (++in)[1], out_high = (++out)[1];
      replace<word_bytes>(added, removed, changes);
    }
    if (left > 0) {
      // The surplus bytes become zeros in both rows, and so cancel.
      const word kept = ~word{0} >> 8 * (word_bytes - left);
      replace<word_bytes - 1>(bytes_from(skipped, in_low, in_high) & kept,
                              bytes_from(skipped, out_low, out_high) & kept, changes);
    }
    STENCILKIT_UNROLL
    for (int i = 0; i < 2; ++i) {
      exchange(outer_in[i], outer_out[i], 0, word{1} << 16 * i);
      changes[i].add(outer_in[i], outer_out[i], pivots_[i].bin);
      pivots_[i].below += changes[i].below();
    }
  }

  [[nodiscard]] STENCILKIT_INLINE int count(int window, int bin) const {
    return *reinterpret_cast<const std::uint16_t*>(counts_ + bin * bin_bytes + static_cast<int>(own_) + 2 * window);
  }

  // This replaces each window's rank with the bin that holds it. They search together, to overlap their waits.
  STENCILKIT_INLINE void find(int (&ranks)[2]) {
    int found[2];
    const auto for_both = [](const auto& step) { return step(0) + step(1); };
    STENCILKIT_NO_UNROLL
    while (for_both([&](int i) { return int{approach(i, ranks[i], found[i])}; }) < 2) {
      STENCILKIT_NO_UNROLL
      while (for_both([&](int i) { return int{leap(i, ranks[i])}; }) > 0) continue;
    }
    ranks[0] = found[0], ranks[1] = found[1];
  }

 private:
  static constexpr word both = 0x00010001;

  // `below` taps lie in the bins before this one, which is never the first.
  struct pivot {
    int bin, below;
  };

  // A key is 1 further from the pivot than from the bin before it if it lies below, and else 1 nearer.
  // So sums of absolute differences count four keys at once.
  struct balance {
    word gained, lost;

    STENCILKIT_INLINE void add(word added, word removed, int bin) {
      const word at = 0x01010101U * static_cast<word>(bin), before = at - 0x01010101U;
      gained = add_byte_distances(add_byte_distances(gained, added, at), removed, before);
      lost = add_byte_distances(add_byte_distances(lost, added, before), removed, at);
    }
    [[nodiscard]] STENCILKIT_INLINE int below() const { return static_cast<int>(gained - lost) >> 1; }
  };

  // The bin is one byte of `keys`. A bin has 256 bytes, so one permutation makes the offset.
  [[nodiscard]] STENCILKIT_INLINE word* counts_of(word keys, int byte) const {
    static_assert(bin_bytes == 256);
    return reinterpret_cast<word*>(counts_ + permute_bytes(keys, own_, 0x5504 + 0x10 * static_cast<word>(byte)));
  }

  // No other thread has these words. But a thread need not wait for an atomic addition, as it would for a load.
  STENCILKIT_INLINE void exchange(word added, word removed, int byte, word windows) const {
#ifdef __CUDA_ARCH__
    atomicAdd(counts_of(added, byte), windows);
    atomicAdd(counts_of(removed, byte), 0 - windows);
#else
    *counts_of(added, byte) += windows;
    *counts_of(removed, byte) -= windows;
#endif
  }

  template <int Bytes>
  STENCILKIT_INLINE void replace(word added, word removed, balance (&changes)[2]) const {
    STENCILKIT_UNROLL
    for (int byte = 0; byte < Bytes; ++byte) exchange(added, removed, byte, both);
    STENCILKIT_UNROLL
    for (int i = 0; i < 2; ++i) changes[i].add(added, removed, pivots_[i].bin);
  }

  // This moves the pivot past a few bins that cannot hold the rank. It returns whether it has met the one that does.
  STENCILKIT_INLINE bool approach(int window, int rank, int& found) {
    pivot& at = pivots_[window];
    const int ahead = rank - at.below, is_down = ahead >> 31, step = is_down | 1, room = ahead ^ is_down;
    int sum = 0, passed_taps = 0, passed_bins = 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < bins_at_once; ++i) {
      sum += count(window, at.bin + is_down + i * step);
      if (sum <= room) passed_taps = sum, passed_bins = i + 1;
    }
    at = {at.bin + step * passed_bins, at.below + step * passed_taps};
    found = at.bin + is_down;
    return passed_bins < bins_at_once;
  }

  // At an edge the rank may be far away. This returns whether it has passed a whole run of bins.
  STENCILKIT_INLINE bool leap(int window, int rank) {
    pivot& at = pivots_[window];
    const int ahead = rank - at.below, is_down = ahead >> 31, step = is_down | 1;
    int sum = 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < bins_in_leap; ++i) sum += count(window, at.bin + is_down * bins_in_leap + i);
    const bool passes = sum <= (ahead ^ is_down);
    if (passes) at = {at.bin + step * bins_in_leap, at.below + step * sum};
    return passes;
  }

  char* counts_;
  word own_;
  pivot pivots_[2];
};

// Shared memory holds the histograms, after room for a search to look past them, and then a batch of the rows that
// enter and of those that leave.
struct histogram_kernel {
  static constexpr int threads = histogram_pair::threads, tile_width = 2 * threads, batch = 16;
  static constexpr int counts_at = histogram_pair::bins_in_leap * histogram_pair::bin_bytes,
                       rows_at = counts_at + histogram_pair::bins * histogram_pair::bin_bytes;
  static constexpr launch_bounds bounds{threads};

  // The last thread reads two words ahead.
  static STENCILKIT_INLINE constexpr int pitch_for(int width) {
    return round_up(tile_width + width, word_bytes) + 2 * word_bytes;
  }
  static constexpr index_t shared_bytes(int width) { return rows_at + index_t{2} * batch * pitch_for(width); }

  template <class Block, class Stage, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const tiling& tiles, const Stage& stage, Sink& sink,
                                    const Source& source) {
    static_assert(Stage::channels == Sink::channels, "stencilkit: dst needs as many channels as the functor gives");
    const int width = stage.reach.width(), height = stage.reach.height(), pitch = pitch_for(width);
    char *const counts = block.shared() + counts_at, *const entering = block.shared() + rows_at,
                *const leaving = entering + batch * pitch;
    typename Block::template per_thread<histogram_pair, threads> own;

    tiles.each_tile<false>(block, [&](const output_tile_area& tile) {
      const int rows = tile.height + height - 1;
      STENCILKIT_NO_UNROLL
      for (int c = 0; c < Stage::channels; ++c) {
        block.each_thread([&](int thread) { own[thread].start(counts, thread, stage.count); });
        STENCILKIT_NO_UNROLL
        for (int top = 0; top < rows; top += batch) {
          block.each_thread([&](int thread) {
            STENCILKIT_NO_UNROLL
            for (int x = thread; x < round_up(tile.width, 2) + width - 1; x += threads)
              load_column(stage, source, tile.corner + point(x, top), c, height - top, entering + x, leaving + x);
          });
          block.sync();
          block.each_thread([&](int thread) {
            STENCILKIT_NO_UNROLL
            for (int i = 0; i < stencilkit::min(rows - top, +batch) && 2 * thread < tile.width; ++i) {
              own[thread].replace_row(entering + i * pitch, leaving + i * pitch, 2 * thread, width);
              if (const int y = top + i - (height - 1); y >= 0)
                give(own[thread], stage, sink, tile.corner + point(2 * thread, y), c, tile.width - 2 * thread);
            }
          });
          block.sync();
        }
      }
    });
  }

 private:
  // `first` is the output whose window starts with the first key that enters. The first `zeros` that leave are 0.
  template <class Stage, class Source>
  static STENCILKIT_INLINE void load_column(const Stage& stage, const Source& source, point first, int c, int zeros,
                                            char* entering, char* leaving) {
    const margins reach = stage.reach;
    const int pitch = pitch_for(reach.width());
    const point in = first - point(reach.left, reach.up), out = in - point(0, reach.height());
    const auto put = [&](int i, const auto& added, const auto& removed) {
      const auto key_in = [&](const auto& value) { return gap_keys<Stage>::key_of(stage, channel_of(value, c)); };
      entering[i * pitch] = static_cast<char>(key_in(added));
      leaving[i * pitch] = static_cast<char>(i < zeros ? 0 : key_in(removed));
    };
    if (source.holds(out + point(reach.left, reach.up), in + point(-reach.right, batch - 1 - reach.down))) {
      decltype(source.inside(in)) added[batch], removed[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i)
        added[i] = source.inside(in + point(0, i)), removed[i] = source.inside(out + point(0, i));
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) put(i, added[i], removed[i]);
    } else {
      STENCILKIT_UNROLL_BY_4
      for (int i = 0; i < batch; ++i) put(i, source.at(in + point(0, i)), source.at(out + point(0, i)));
    }
  }

  // The gaps are in the last bin, so they only change the rank.
  template <class Stage, class Sink>
  static STENCILKIT_INLINE void give(histogram_pair& pair, const Stage& stage, Sink& sink, point at, int c,
                                     int outputs) {
    using keys = gap_keys<Stage>;
    int remaining[2], found[2];
    STENCILKIT_UNROLL
    for (int i = 0; i < 2; ++i) {
      remaining[i] = stage.count - (keys::has_gaps ? pair.count(i, keys::last) : 0);
      found[i] = stage.rank_among(remaining[i]);
    }
    pair.find(found);
    STENCILKIT_UNROLL
    for (int i = 0; i < 2; ++i)
      if (i < outputs)
        give_channel(sink, at + point(i, 0), c,
                     stage.gaps.result_or_gap(keys::value_of(stage, static_cast<word>(found[i])), remaining[i]));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
