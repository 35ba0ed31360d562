// This engine takes the windows that are too large for registers, and the rows that are not aligned.
#pragma once

#include <stencilkit/engines/common/patch_layout.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/tile/tile_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <const tile_shape& Shape>
using tile_kernel_for = tile_kernel<
    shape_constant<tile_shape, Shape.patch_width, Shape.patch_height, Shape.in_registers, Shape.threads,
                   Shape.block_height, Shape.tile_width, Shape.tile_height, Shape.any_grid, Shape.resident_blocks>>;

struct tile_engine {
  static constexpr const char* name = "tile";

  template <class Options>
  static constexpr bool is_allowed = Options::forced == strategy_kind::tile || Options::automatic;

  template <class Options, class Problem>
  struct setup {
    static constexpr fitted<tile_shape> asked =
        Options::has_shape
            ? tile_tuning::with_callers_shape<typename Options::shape>(Problem::traits, Options::any_grid)
            : fitted<tile_shape>{tile_tuning::usual(Problem::traits, Options::any_grid)};
    static constexpr tile_shape shape = asked.shape;

    template <class... Sources>
    static constexpr index_t bytes_for(const list<Sources...>* /*sources*/) {
      return tile_kernel_for<shape>::template shared_bytes<typename Problem::sink_type, Sources...>;
    }
    static constexpr index_t shared_bytes() {
      return bytes_for(static_cast<decltype(std::declval<Problem>().sources_in_memory())*>(nullptr));
    }
  };

  template <class Options, class Problem>
  static constexpr fit fits() {
    using chosen = setup<Options, Problem>;
    if constexpr (chosen::asked.obstacle != nullptr) return fit::never(chosen::asked.obstacle);
    else return chosen::shared_bytes() <= default_shared_limit && !Options::has_shape ? fit::always() : fit::maybe();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using chosen = setup<typename Planner::options, Problem>;
    constexpr index_t bytes = chosen::shared_bytes();
    if (const index_t limit = planner.device().shared_per_block; bytes > stencilkit::max(limit, default_shared_limit)) {
      if (Planner::automatic) return verdict::declined();
      refuse("strategy::tile cannot serve: the reach needs ", bytes, " bytes of shared memory, but the device has ",
             limit);
    }
    const char* const reason = window_tuning::fits_registers(Problem::traits)
                                   ? "the rows are not aligned for wide accesses, and a tile realigns them"
                                   : "the window is too large for registers";
    auto pass = lay_out_patches(problem.area, problem.places(), strategy_kind::tile, chosen::shape.described(),
                                Planner::reason_or(reason));
    if (is_idle_suggestion<typename Planner::shape>(pass)) return verdict::declined(no_patch_fits);
    pass.launch.shared_bytes = bytes;
    pass.work.prefetch_distance =
        tile_tuning::prefetch_distance(chosen::shape, bytes, pass.work.across, planner.device().multiprocessors);
    planner.template add<tile_kernel_for<chosen::shape>>(pass, problem.functor, problem.sink,
                                                         problem.sources_in_memory());
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
