// This engine takes the products of a large pattern of floats by FFT, a few tiles at a time.
#pragma once

#include <stencilkit/engines/match/fft_scores.cuh>
#include <stencilkit/engines/match/passes.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct fft_match_engine {
  static constexpr const char* name = "fft_match";
  // The bound of a shorter sum is so tight that too many scores would be taken again.
  static constexpr int fewest_samples = 4096;

  template <class Options>
  static constexpr bool is_allowed = Options::automatic;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using scoring = typename Problem::scoring_type;
    const bool has_floats =
        std::is_same_v<typename scoring::scalar, float> && scoring::channels == 1 && !Problem::has_texture;
    return has_floats && (scoring::products || scoring::differences) && !Problem::masked && Problem::capacity == 1
               ? fit::maybe()
               : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto& job = problem.jobs[0];
    const int samples = job.pattern_width * job.pattern_height;
    const fft_tiling tiles =
        fft_tiling_of(fft_products::points, {job.width, job.height}, {job.pattern_width, job.pattern_height}, 1, 1);
    // With the scores, the passes take this many times as long as the transforms alone.
    constexpr double with_scores = 2.7;
    const double direct =
        static_cast<double>(job.width * job.height) * static_cast<double>(planner.device().size_factor) * samples;
    if (samples < fewest_samples || with_scores * fft_cost(planner.device(), fft_products::points, tiles) >= direct)
      return verdict::declined();

    const int strips = ceil_div(tiles.tile_height, fft_scores_kernel::rows);
    match_passes(planner, problem).template add_own<fft_match_engine>(index_t{tiles.count} * strips, tiles, strips);
    return verdict::accepted();
  }

  template <class Planner, class Job, class Scoring>
  static void add(const Planner& planner, const Job& job, const Scoring& scoring, const fft_tiling& tiles, int strips) {
    using passes_type = fft_passes<fft_products::radix, Planner>;
    const auto launch_for = [](index_t blocks, int threads, index_t shared_bytes, const char* reason) {
      kernel_launch launch = launch_of(strategy_kind::grid_stride, {1, 1, false, threads}, blocks, reason);
      launch.shared_bytes = shared_bytes;
      return launch;
    };

    // The pattern is an image with one output, so one kernel transforms both.
    auto* const centred = planner.template reserve_scratch<centred_pattern>(1);
    const auto* const mean = reinterpret_cast<const float*>(centred);
    const centred_image pattern{
        with_borders(job.pattern, job.pattern_width, job.pattern_height, {}),
        {},
        fft_tiling_of(fft_products::points, {1, 1}, {job.pattern_width, job.pattern_height}, 1, 1),
        mean};
    constexpr int threads = pattern_mean_kernel::bounds.threads;
    planner.template add_as_is<pattern_mean_kernel>(
        launch_for(1, threads, reduction_bytes_for<sample_sums>(threads), "all sums count from the pattern's mean"),
        centred, pattern, no_sink{}, list_of());
    const passes_type passes(planner, tiles, pattern, "the pattern is large, so its products come from an FFT");

    constexpr index_t square = index_t{fft_products::points} * fft_products::points;
    const fft_products products{planner.template reserve_scratch<float>(
        square * stencilkit::min(round_up(tiles.count, 2), 2 * passes_type::most_pairs))};
    centred_image image{job.image, {job.left, job.top}, tiles, mean};
    while (image.tiles.first < tiles.count) {
      const int count = passes.add_batch(image, products, 0);
      planner.template add_as_is<fft_scores_kernel>(
          launch_for(index_t{count} * strips, fft_scores_kernel::threads, sizeof(fft_scores_kernel::storage),
                     "the scores come from the products in scratch"),
          fft_scores_work<Job>{job, image.tiles, products, passes.buffer().of_pairs, passes.summary_of_weights(),
                               centred, strips},
          scoring, no_sink{}, list_of());
      image.tiles.first += count;
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
