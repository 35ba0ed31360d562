// This engine runs a weighted sum by FFT, and sums directly wherever that could be less accurate than a float sum.
#pragma once

#include <stencilkit/core/asking.cuh>
#include <stencilkit/engines/common/fft_tiles.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/memory/image_rows.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Bound>
struct fft_weights {
  Bound stage;
  int width, height;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(stage);
  }

  template <int Radix>
  STENCILKIT_INLINE void load(int tile, int y, int first, float (&values)[Radix], float2* /*slots*/) const {
    STENCILKIT_UNROLL
    for (int k = 0; k < Radix; ++k)
      values[k] = tile == 0 && y < height && first + Radix * k < width ? weight_at(stage, first + Radix * k, y) : 0;
  }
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

  template <class Sink, int Radix>
  STENCILKIT_INLINE void take(const Sink& all, const fft_buffer& buffer, int index, int y, int first,
                              const float (&values)[Radix], float2* slots) const {
    const fft_tiling& tiles = source.tiles;
    const fft_tiling::tile tile = tiles[index];
    if (y >= tile.height) return;
    Sink sink = all.on_plane(tile.plane).from(tile.corner + point(first, y));
    const auto give = [&](int k, float value) {
      give_channel(sink, {k * Radix}, tile.channel, IsInteger ? std::rint(value) : value);
    };

    const fft_summary pair = buffer.of_pairs[index / 2];
    const float tolerance =
        0x1p-24F * static_cast<float>(stencilkit::max(tiles.window_width * tiles.window_height, 4096));
    const float error = fft_error(pair, *weights), least_result = error + error / tolerance,
                least_value = error / tolerance / weights->magnitudes;
    const bool is_finite = (pair.not_finite[0] | pair.not_finite[1]) == 0;
    const word spoilt = is_finite ? 0 : windows_with<Radix>(buffer, index, y, first, [](const fft_summary& rows) {
      return rows.not_finite;
    });
    const int count = ceil_div(tile.width - first, Radix);
    word kept = larger_than(least_result, values);
    if ((~kept & ~word{0} >> (32 - stencilkit::max(count, 1))) != 0) {
      float samples[Radix];
      source.load(index, y + tiles.window_height / 2, first, samples, nullptr);
      kept |= larger_than(least_value, samples);
    }
    kept &= ~spoilt;

    word doubtful = 0;
    STENCILKIT_UNROLL
    for (int k = 0; k < Radix; ++k) {
      if (k >= count) continue;
      if ((kept >> k & 1) != 0) {
        give(k, values[k]);
      } else {
        slots[k].x = values[k];
        doubtful |= word{1} << k;
      }
    }
    if (doubtful == 0) return;

    const word not_black =
        weights->not_finite[0] != 0
            ? ~word{0}
            : windows_with<Radix>(buffer, index, y, first, [](const fft_summary& rows) { return rows.not_zero; });
    STENCILKIT_NO_UNROLL
    for (; doubtful != 0; doubtful &= doubtful - 1) {
      const int k = lowest_bit(doubtful);
      const float needed = (spoilt >> k & 1) != 0 ? limits<float>::infinity() : least_value;
      give(k, (not_black >> k & 1) != 0 ? checked(slots[k].x, needed, tile, {first + k * Radix, y}) : 0);
    }
  }

 private:
  template <int Radix>
  static STENCILKIT_INLINE word larger_than(float least, const float (&values)[Radix]) {
    word found = 0;
    STENCILKIT_UNROLL
    for (int k = 0; k < Radix; ++k) found |= std::fabs(values[k]) > least ? word{1} << k : 0;
    return found;
  }

  // Bit k is set if the window of the thread's output k meets columns whose bit is set, in or near its rows.
  template <int Radix, class Masks>
  [[nodiscard]] STENCILKIT_INLINE word windows_with(const fft_buffer& buffer, int index, int y, int first,
                                                    const Masks& masks) const {
    constexpr int lines = fft_lines<Radix>::lines;
    word columns = 0;
    STENCILKIT_NO_UNROLL
    for (int i = y / lines; i <= (y + source.tiles.window_height - 1) / lines; ++i)
      columns |= masks(buffer.of_blocks[index / 2 * buffer.row_blocks + i])[index % 2];
    STENCILKIT_NO_UNROLL
    for (int i = 0; i < (first + source.tiles.window_width - 1) / Radix; ++i) columns |= columns >> 1;
    return columns;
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

struct fft_engine {
  static constexpr const char* name = "fft";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && Options::rank == 2;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using reader = typename Problem::reader;
    using scalar = typename reader::scalar;
    const bool fits_float = sizeof(scalar) <= 2 || std::is_same_v<scalar, float>;
    // A bool would take any rounding error for true.
    return fits_float && !std::is_same_v<typename Problem::sink_type::scalar, bool> && reader::in_memory &&
                   !reduces<typename Problem::sink_type>
               ? fit::maybe()
               : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto& io = problem.io;
    const margins reach = reach_of(problem.stage);
    const auto tiling_of = [&](int points) {
      return fft_tiling_of(points, {io.width, io.height}, {reach.width(), reach.height()}, Problem::reader::channels,
                           planner.planes);
    };
    const fft_tiling small = tiling_of(256), large = tiling_of(1024);
    const double of_small = fft_cost(256, small), of_large = fft_cost(1024, large);

    // The weights are bound as they would be for floats, and once for all the tiles.
    constexpr size_class held = size_classes_of<typename Problem::stage_type>::template has_large<float>
                                    ? size_class::large
                                    : size_class::usual;
    const auto weights = detail::bind<float, 1, held>(problem.stage, planner);
    const double taps = is_fold_pair<std::decay_t<decltype(weights)>> ? reach.width() + reach.height()
                                                                      : 1.0 * reach.width() * reach.height();
    const auto outputs = static_cast<double>(io.width * io.height * planner.planes * Problem::reader::channels) *
                         static_cast<double>(planner.device().size_factor);
    if (stencilkit::min(of_small, of_large) >= 1.2 * taps * outputs) return verdict::declined();
    constexpr bool gives_integers =
        is_integer<typename stage_output<typename Problem::stage_type, typename Problem::reader::scalar, 1>::scalar>;
    // Large tiles have the smaller share of overlap, but small ones keep a bright spot's error from more outputs.
    if (of_small <= of_large) add<16, gives_integers>(planner, small, weights, reach, io);
    else add<32, gives_integers>(planner, large, weights, reach, io);
    return verdict::accepted();
  }

 private:
  template <int Radix, bool IsInteger, class Planner, class Bound, class Reader, class Sink>
  static void add(const Planner& planner, const fft_tiling& tiles, const Bound& weights, margins reach,
                  const stage_io<Reader, Sink>& io) {
    static_assert(Reader::channels == Sink::channels, "stencilkit: dst needs as many channels as the functor gives");
    const fft_passes<Radix, Planner> passes(planner, tiles, fft_weights<Bound>{weights, reach.width(), reach.height()},
                                            "the caller asked for an FFT");
    fft_image<Reader> image{io.source.image, io.source.first_centre - point(reach.left, reach.up), tiles, nullptr};
    while (image.tiles.first < tiles.count)
      image.tiles.first += passes.add_batch(
          image, guarded_results<Bound, Reader, IsInteger>{image, weights, passes.summary_of_weights()}, io.sink);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
