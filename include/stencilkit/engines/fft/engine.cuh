// This engine runs a weighted sum by FFT: on chip if the window is small enough, and else in three passes.
#pragma once

#include <stencilkit/engines/fft/on_chip_kernel.cuh>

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

  template <class Run>
  STENCILKIT_INLINE void load(int tile, const Run& run, float (&values)[Run::count]) const {
    STENCILKIT_UNROLL
    for (int k = 0; k < Run::count; ++k) {
      const auto x = static_cast<int>(run.at(k).x), y = static_cast<int>(run.at(k).y);
      values[k] = tile == 0 && x < width && y < height ? weight_at(stage, x, y) : 0;
    }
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
    static_assert(Problem::reader::channels == Problem::sink_type::channels,
                  "stencilkit: dst needs as many channels as the functor gives");
    const auto& io = problem.io;
    const margins reach = reach_of(problem.stage);
    const auto tiling_of = [&](int points) {
      return fft_tiling_of(points, {io.width, io.height}, {reach.width(), reach.height()}, Problem::reader::channels,
                           planner.planes);
    };
    const fft_tiling on_chip = tiling_of(on_chip_fft::points), small = tiling_of(256), large = tiling_of(1024);
    const device_model& device = planner.device();
    const double of_on_chip = on_chip_fft::cost(device, on_chip), of_small = fft_cost(device, 256, small),
                 of_large = fft_cost(device, 1024, large);
    const double least = stencilkit::min(of_on_chip, stencilkit::min(of_small, of_large));

    // The weights are bound as they would be for floats, and once for all the tiles.
    constexpr size_class held = size_classes_of<typename Problem::stage_type>::template has_large<float>
                                    ? size_class::large
                                    : size_class::usual;
    const auto weights = detail::bind<float, 1, held>(problem.stage, planner);
    const double taps = is_fold_pair<std::decay_t<decltype(weights)>> ? reach.width() + reach.height()
                                                                      : 1.0 * reach.width() * reach.height();
    const auto outputs = static_cast<double>(io.width * io.height * planner.planes * Problem::reader::channels) *
                         static_cast<double>(planner.device().size_factor);
    if (least >= taps * outputs) return verdict::declined();
    constexpr bool gives_integers =
        is_integer<typename stage_output<typename Problem::stage_type, typename Problem::reader::scalar, 1>::scalar>;
    // Large tiles have the smaller share of overlap, but small ones keep a bright spot's error from more outputs.
    if (least == of_on_chip) add_on_chip<gives_integers>(planner, on_chip, weights, reach, io);
    else if (least == of_small) add<16, gives_integers>(planner, small, weights, reach, io);
    else add<32, gives_integers>(planner, large, weights, reach, io);
    return verdict::accepted();
  }

 private:
  static constexpr const char* reason = "the caller asked for an FFT";

  template <bool IsInteger, class Planner, class Bound, class Reader, class Sink>
  static void add_on_chip(const Planner& planner, const fft_tiling& tiles, const Bound& weights, margins reach,
                          const stage_io<Reader, Sink>& io) {
    constexpr int points = on_chip_fft::points;
    const auto launch_for = [](int blocks) {
      kernel_launch launch = launch_of(
          strategy_kind::tile, {1, on_chip_fft::radix, true, on_chip_fft::threads, points, points}, blocks, reason);
      launch.shared_bytes = sizeof(on_chip_fft::storage);
      return launch;
    };
    const on_chip_fft::spectrum spectrum{planner.template reserve_scratch<float2>(points * points),
                                         planner.template reserve_scratch<fft_summary>(1)};
    planner.template add_as_is<on_chip_spectrum_kernel>(
        launch_for(1), spectrum, fft_weights<Bound>{weights, reach.width(), reach.height()}, 0, list_of());
    const fft_image<Reader> image{io.source.image, io.source.first_centre - point(reach.left, reach.up), tiles};
    planner.template add_as_is<on_chip_fft_kernel>(
        launch_for(stencilkit::min(ceil_div(tiles.count, 2), planner.device().multiprocessors)), spectrum,
        guarded_results<Bound, Reader, IsInteger>{image, weights, spectrum.summary}, io.sink, list_of());
  }

  template <int Radix, bool IsInteger, class Planner, class Bound, class Reader, class Sink>
  static void add(const Planner& planner, const fft_tiling& tiles, const Bound& weights, margins reach,
                  const stage_io<Reader, Sink>& io) {
    const fft_passes<Radix, Planner> passes(planner, tiles, fft_weights<Bound>{weights, reach.width(), reach.height()},
                                            reason);
    fft_image<Reader> image{io.source.image, io.source.first_centre - point(reach.left, reach.up), tiles};
    while (image.tiles.first < tiles.count)
      image.tiles.first += passes.add_batch(
          image, guarded_results<Bound, Reader, IsInteger>{image, weights, passes.summary_of_weights()}, io.sink);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
