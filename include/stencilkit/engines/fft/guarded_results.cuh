// This stores the results of an FFT, and sums directly wherever they could be less accurate than a float sum.
#pragma once

#include <stencilkit/core/asking.cuh>
#include <stencilkit/engines/common/fft_tiles.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/memory/image_rows.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This holds for all the outputs of a pair of tiles.
struct fft_guard {
  float least_result, least_value;
  bool is_finite;
};

// The bound on an output's error follows the largest value in its window. An output keeps the transform's result once
// that result, or any value in the window, is large enough to put the tile's error within the bound.
// If the plain sum is an integer, so is the result.
template <class Bound, class Reader, bool IsInteger>
struct guarded_results {
  fft_image<Reader> source;
  Bound stage;
  const fft_summary* weights;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(source, stage, weights);
  }

  [[nodiscard]] STENCILKIT_INLINE fft_guard guard_for(const fft_summary& pair) const {
    const float tolerance =
        0x1p-24F * static_cast<float>(stencilkit::max(source.tiles.window_width * source.tiles.window_height, 4096));
    const float error = fft_error(pair, *weights);
    return {error + error / tolerance, error / tolerance / weights->magnitudes,
            (pair.not_finite[0] | pair.not_finite[1]) == 0};
  }

  template <class Sink, class Run>
  STENCILKIT_INLINE void take(const Sink& all, fft_guard guard, fft_summaries summaries, int index, const Run& run,
                              const float (&values)[Run::count]) const {
    const fft_tiling& tiles = source.tiles;
    const fft_tiling::tile tile = tiles[index];
    if (tile.height == 0 || run.line >= Run::across(tile.width, tile.height)) return;
    const word outputs = Run::first_bits(ceil_div(Run::along(tile.width, tile.height) - run.first, +Run::step));
    const word spoilt = guard.is_finite ? 0 : windows_with(summaries, run, [&](const fft_summary& lines) {
      return lines.not_finite[index % 2];
    });
    word kept = outputs;
    if (!are_all_larger(guard.least_result, values)) kept &= larger_than(guard.least_result, values);
    // Results of both signs are often small. Two of a window's values are then nearly always enough.
    const int lines = Run::across(tiles.window_width, tiles.window_height);
    STENCILKIT_NO_UNROLL
    for (int look = 1; look >= 0 && kept != outputs; --look) {
      float samples[Run::count];
      source.load(index, Run{{run.line + look * lines / 2, run.first}, nullptr, 0}, samples);
      kept |= outputs & larger_than(guard.least_value, samples);
    }
    kept &= ~spoilt;

    const Sink first = all.on_plane(tile.plane).from(tile.corner + run.at(0));
    const auto give = [&](Sink sink, float value) {
      give_channel(sink, {}, tile.channel, IsInteger ? std::rint(value) : value);
    };
    Sink next = first;
    STENCILKIT_UNROLL
    for (int k = 0; k < Run::count; ++k, advance_sink(next, Run::to_point(Run::step, 0)))
      if ((kept >> k & 1) != 0) give(next, values[k]);
    if (kept == outputs) return;

    STENCILKIT_UNROLL
    for (int k = 0; k < Run::count; ++k) run.slot(k) = values[k];
    const word not_black =
        weights->not_finite[0] != 0
            ? ~word{0}
            : windows_with(summaries, run, [&](const fft_summary& lines) { return lines.not_zero[index % 2]; });
    STENCILKIT_NO_UNROLL
    for (word doubtful = outputs & ~kept; doubtful != 0; doubtful &= doubtful - 1) {
      const int k = lowest_bit(doubtful);
      const float needed = (spoilt >> k & 1) != 0 ? limits<float>::infinity() : guard.least_value;
      give(first.from(Run::to_point(k * Run::step, 0)),
           (not_black >> k & 1) != 0 ? checked(run.slot(k), needed, tile, run.at(k)) : 0);
    }
  }

 private:
  // A result is NaN only after an overflow, and then `least` is infinite.
  template <int Count>
  static STENCILKIT_INLINE bool are_all_larger(float least, const float (&values)[Count]) {
    float smallest = std::fabs(values[0]);
    STENCILKIT_UNROLL
    for (const float each : values) smallest = std::fmin(smallest, std::fabs(each));
    return smallest > least;
  }

  template <int Count>
  static STENCILKIT_INLINE word larger_than(float least, const float (&values)[Count]) {
    word found = 0;
    STENCILKIT_UNROLL
    for (int k = 0; k < Count; ++k) found |= std::fabs(values[k]) > least ? word{1} << k : 0;
    return found;
  }

  // Bit k is set if the window of the run's output k meets points whose bit is set, in or near its lines.
  template <class Run, class Mask>
  [[nodiscard]] STENCILKIT_INLINE word windows_with(fft_summaries summaries, const Run& run, const Mask& mask) const {
    const int width = source.tiles.window_width, height = source.tiles.window_height;
    word points = 0;
    STENCILKIT_NO_UNROLL
    for (int i = run.line >> summaries.group_bits;
         i <= (run.line + Run::across(width, height) - 1) >> summaries.group_bits; ++i)
      points |= mask(summaries.of_groups[i]);
    STENCILKIT_NO_UNROLL
    for (int i = 0; i < (run.first + Run::along(width, height) - 1) / Run::step; ++i) points |= points >> 1;
    return points;
  }

  // This sums directly, unless it meets a value larger than `needed`.
  [[nodiscard]] STENCILKIT_INLINE float checked(float transformed, float needed, const fft_tiling::tile& tile,
                                                point output) const {
    const bordered_image<Reader> image = source.plane_of(tile);
    const point corner = source.origin + tile.corner + output;
    const image_rows rows(image, {corner.x, corner.y, source.tiles.window_width, source.tiles.window_height});
    careful_sum<float> sum;
    float largest = 0;
    STENCILKIT_NO_UNROLL
    for (int y = 0; y < source.tiles.window_height && !sum.is_nan() && !(largest > needed); ++y)
      rows.visit_row(y, 0, 1, [&](int x, const auto& found) {
        const auto value = static_cast<float>(widen(channel_of(found, tile.channel)));
        sum.add(weight_at(stage, x, y), value);
        largest = std::fmax(largest, std::fabs(value));
      });
    return largest > needed ? transformed : sum.result();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
