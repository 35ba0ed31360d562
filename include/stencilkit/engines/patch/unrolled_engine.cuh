// This engine runs a small, centred fold as a window.
//
// The smallest sizes are bound by memory, where only patches that are fed by wide loads keep up.
#pragma once

#include <stencilkit/engines/patch/patch_engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Radius, class Fold>
fold_as_window<Fold, radius<Radius, Radius>> as_window(const Fold& fold) {
  return {fold};
}
template <int Radius, class Row, class Column>
window_pair<fold_as_window<Row, radius<Radius, 0>>, fold_as_window<Column, radius<0, Radius>>> as_window(
    const fold_pair<Row, Column>& pair) {
  return {{pair.row}, {pair.column}};
}

struct unrolled_engine {
  static constexpr const char* name = "unrolled";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu && Options::rank == 2;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using bound = typename Problem::bound;
    if constexpr (Problem::is_one_fold)
      if (bound::has_long_step) return fit::never();
    constexpr bool is_dense = !is_bound_window<bound> && stride_of<bound> == 1;
    return is_dense && Problem::may_unroll && Problem::reader::in_memory ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    if constexpr (is_separable<typename Problem::bound>) {
      const auto& pair = halves_of(problem.stage);
      return unroll<patch_tuning::widest_unrolled_pair_radius>(planner, pair, pair.reach(), problem.io);
    } else {
      return unroll<patch_tuning::widest_unrolled_radius>(planner, problem.stage, problem.stage.reach, problem.io);
    }
  }

 private:
  // It compiles a kernel for each radius from Radius down to 1 that fits in registers.
  template <int Radius, class Planner, class Folds, class Reader, class Sink>
  static verdict unroll([[maybe_unused]] const Planner& planner, [[maybe_unused]] const Folds& folds,
                        [[maybe_unused]] margins reach, [[maybe_unused]] const stage_io<Reader, Sink>& io) {
    using source_type = image_source<Reader, radius<Radius, Radius>>;
    using shapes = patch_shapes<window_problem<2, decltype(as_window<Radius>(folds)), Sink, source_type>, false>;
    if constexpr (patch_tuning::unrolling_pays(shapes::usual, shapes::traits)) {
      if (reach == margins_of<radius<Radius, Radius>>()) {
        const source_type source{io.source.image, io.source.first_centre};
        const auto places = placements_of(io.sink, source.place());
        const bool is_thin = !shapes::traits.separable && io.width <= patch_tuning::widest_for_singles;
        const bool is_aligned = aligned_column(places, shapes::usual.patch_width).has_value();
        if (!is_aligned && !is_thin) return verdict::declined();
        const auto pass =
            lay_out_patches({io.width, io.height, {0, 0, io.width, io.height}}, places, strategy_kind::grid_stride,
                            shapes::usual.described(),
                            is_thin ? "a tile would be nearly empty on so few columns" : fits_and_is_aligned);
        const index_t singles = pass.launch.single_pixels;
        if (!is_thin && planner.outputs_per_multiprocessor(singles) > patch_tuning::most_unrolled_singles &&
            singles * patch_tuning::fewest_unrolled_for_each_single(io.height) >= io.width * io.height)
          return verdict::declined();
        planner.template add<patch_kernel_for<shapes::usual>>(pass, as_window<Radius>(folds), io.sink, list_of(source));
        return verdict::accepted();
      }
    }
    if constexpr (Radius > 1) return unroll<Radius - 1>(planner, folds, reach, io);
    else return verdict::declined();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
