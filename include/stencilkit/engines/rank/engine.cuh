// These engines run a rank filter in shared memory: on bit planes, or from histograms.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/rank/histogram_kernel.cuh>
#include <stencilkit/engines/rank/layout.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Problem>
bool is_unspaced(const Problem& problem) {
  return problem.dilation == spacing{} && problem.sources.first.stride == spacing{};
}

struct rank_engine {
  static constexpr const char* name = "rank";

  template <class Options>
  static constexpr bool is_allowed = Options::may_tile && !Options::any_grid && !Options::has_shape;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return is_bound_rank<typename Problem::stage_type> && !Problem::is_ring ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using stage = typename Problem::stage_type;
    if (!is_unspaced(problem)) return verdict::declined();
    const auto best = cheapest_rank_layout<gap_keys<stage>>(planner, {problem.cells.width, problem.cells.height},
                                                            problem.stage.reach);
    if (!best) return verdict::declined("the window does not fit in shared memory");

    const rank_work& work = (*best).work;
    const proposal<rank_work> pass{launch_of_tiles({1, 1, false, rank_threads}, work.tiles, (*best).shared_bytes,
                                                   "a rank is selected bit by bit, from 32 taps at a time"),
                                   work};
    const auto add = [&](auto body) {
      planner.template add<decltype(body)>(pass, problem.stage, problem.sink, problem.sources);
      return verdict::accepted();
    };
    if constexpr (!stage::carries_mask) return add(rank_kernel<21, 27, 33>{});
    else return work.words <= 9 ? add(rank_kernel<3, 6, 9>{}) : add(rank_kernel<15, 21, 27, 33>{});
  }
};

// These times were measured on an H200, on random bytes.
struct histogram_engine {
  static constexpr const char* name = "histogram";
  // With fewer taps, a rank passes too many empty bins from one output to the next.
  static constexpr int fewest_taps = 17 * 17;

  template <class Options>
  static constexpr bool is_allowed = rank_engine::is_allowed<Options>;

  template <class Options, class Problem>
  static constexpr fit fits() {
    if constexpr (rank_engine::fits<Options, Problem>().is_possible)
      if (sizeof(typename Problem::stage_type::scalar) == 1) return fit::maybe();
    return fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const margins reach = problem.stage.reach;
    const int taps = problem.stage.count;
    if (!is_unspaced(problem) || taps != index_t{reach.width()} * reach.height() || reach.depth() != 1 ||
        taps < fewest_taps || taps > histogram_pair::most_taps)
      return verdict::declined();
    const index_t bytes = histogram_kernel::shared_bytes(reach.width()), resident = planner.device().blocks_with(bytes);
    if (resident == 0) return verdict::declined();

    // A tile first has to fill its windows, so tiles are as tall as they can be without leaving the device idle.
    const extent<2> outputs(problem.cells.width, problem.cells.height);
    const auto tiles_of = [&](index_t height) {
      return tiling(outputs.width, outputs.height, histogram_kernel::tile_width, static_cast<int>(height));
    };
    const auto cycles_of = [&](const tiling& tiles) {
      const index_t waves = planner.outputs_per_multiprocessor(tiles.count) / resident + 1;
      return static_cast<double>(waves) * (tiles.tile_height + reach.height() + 4) * (1400 + 32.0 * reach.width());
    };
    tiling best = tiles_of(stencilkit::min(outputs.height, 1024));
    for (int height = best.tile_height; height >= 8; height = height * 15 / 16)
      if (const tiling each = tiles_of(height); cycles_of(each) < cycles_of(best)) best = each;
    if (const auto planes = cheapest_rank_layout<gap_keys<typename Problem::stage_type>>(planner, outputs, reach);
        planes && (*planes).cycles < cycles_of(best))
      return verdict::declined();

    const proposal<tiling> pass{
        launch_of_tiles({2, best.tile_height, false, histogram_kernel::threads}, best, bytes,
                        "the window is a large box of bytes, so histograms move down the image"),
        best};
    planner.template add<histogram_kernel>(pass, problem.stage, problem.sink, problem.sources);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
