// This engine runs a window that has a stride in registers.
#pragma once

#include <stencilkit/engines/patch/patch_engine.cuh>
#include <stencilkit/engines/patch/strided_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct strided_engine {
  static constexpr const char* name = "strided";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu && Options::rank == 2;

  template <class Options, class Problem>
  static constexpr fit fits() {
    if constexpr (is_bound_window<typename Problem::bound> && Problem::may_unroll && Problem::reader::in_memory)
      if constexpr (Problem::bound::stride > 1) return shape_for<Problem>().in_registers ? fit::maybe() : fit::never();
    return fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    return add<false>(planner, problem) || add<true>(planner, problem) ? verdict::accepted() : verdict::declined();
  }

 private:
  template <bool ShiftsRows, class Planner, class Problem>
  static bool add(const Planner& planner, const Problem& problem) {
    constexpr patch_shape shape = shape_for<Problem>();
    constexpr int stride = Problem::bound::stride;
    const auto& io = problem.io;
    const source_of<Problem> source{io.source.image, io.source.first_centre};
    auto places = placements_of(io.sink, in_outputs(source.place(), stride, ShiftsRows ? word_bytes : 0));
    if (ShiftsRows)
      for (placement& place : places) place.pixel_bytes = 0;

    const auto pass = lay_out_patches(
        {io.width, io.height, {0, 0, io.width, io.height}}, places, strategy_kind::grid_stride, shape.described(),
        ShiftsRows ? "the window fits in registers, where its rows are shifted" : fits_and_is_aligned);
    const index_t outputs = io.width * io.height;
    const bool is_small = planner.outputs_per_multiprocessor(outputs) <= patch_tuning::most_strided_singles;
    const bool beats_tile = pass.work.rest.size() * patch_tuning::fewest_outputs_for_each_single <= outputs &&
                            (!ShiftsRows || source.pixel_bytes <= patch_tuning::widest_shifted_pixel);
    if (!beats_tile && !(ShiftsRows && is_small)) return false;
    planner.template add<strided_kernel<shape.patch_width, shape.patch_height, stride, ShiftsRows>>(
        pass, problem.stage.functor, io.sink, list_of(source));
    return true;
  }

  // To the outputs, a source's pixels are `stride` times as wide. Loads reach `slack_bytes` past each end of a row.
  static placement in_outputs(placement source, int stride, int slack_bytes) {
    const rect clear = source.clear_of_edges.value_or(rect{});
    const auto first_output = [&](index_t from) { return ceil_div<index_t>(stencilkit::max(from, 0), stride); };
    const index_t slack = ceil_div(slack_bytes, source.pixel_bytes), left = first_output(clear.x + slack),
                  top = first_output(clear.y);
    source.clear_of_edges =
        rect(left, top, (clear.x + clear.width - slack) / stride - left, first_output(clear.y + clear.height) - top);
    source.pixel_bytes *= stride;
    return source;
  }

  template <class Problem>
  using source_of = image_source<typename Problem::reader, typename Problem::bound::functor_reach>;

  template <class Problem>
  static constexpr patch_shape shape_for() {
    using functor = decltype(Problem::bound::functor);
    return patch_tuning::strided(traits_of_window<2, functor, typename Problem::sink_type, source_of<Problem>>(),
                                 Problem::bound::stride);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
