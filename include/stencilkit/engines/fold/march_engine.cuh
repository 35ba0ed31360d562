// This engine runs a separable stage in one pass, if its rows fit on chip.
#pragma once

#include <stencilkit/core/plain_optional.cuh>
#include <stencilkit/engines/fold/march_kernel.cuh>
#include <stencilkit/engines/fold/running_sums_engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This gives nothing if the reach does not fit on chip.
inline plain_optional<proposal<march_work>> lay_out_march(const march_shape& shape, const march_request& asked,
                                                          const device_model& device, int multiprocessors) {
  const index_t shared_limit = device.shared_per_block;
  const int step = shape.step_rows, kept = asked.reach.height() - 1;
  if (stencilkit::max(asked.reach.width(), kept) > shared_limit) return std::nullopt;
  const int pitch =
      plane_pitch(line_length(shape.strip_width, 1, asked.reach.width()) * asked.source_bytes + chunk_bytes);
  // Eight rows in turn meet no bank conflict, where the ring wraps too.
  const index_t ring_bytes =
      index_t{round_up(line_length(step, 1, kept + 1), 8)} * plane_pitch(shape.strip_width * asked.row_result_bytes);
  const index_t bytes = index_t{step} * pitch + ring_bytes;
  if (!fold_tuning::has_room_to_march(device, bytes, shape.threads())) return std::nullopt;

  const index_t wave = multiprocessors * stencilkit::min(shared_limit / bytes, fold_tuning::marching_blocks(shape));
  const march_strips strips = strips_of(shape, asked, multiprocessors, wave);
  variant described = shape.described();
  described.tile_width = shape.strip_width;
  described.tile_height = greatest(strips.edges.tallest(), strips.first.tallest(), strips.second.tallest()) * step;
  kernel_launch launch =
      launch_of(strategy_kind::tile, described, strips.blocks(), "both axes fit on chip, so blocks march down strips");
  launch.shared_bytes = bytes;
  return {{launch, {strips, pitch, static_cast<unsigned>(ring_bytes)}}};
}

template <class Row, class Column, bool AnyGrid>
struct march_tuning {
  static constexpr march_shape shape =
      fold_tuning::march(traits_of_fold<Row>(), traits_of_fold<Column>(), sizeof(typename Row::scalar), AnyGrid);
};

struct march_engine {
  static constexpr const char* name = "march";

  template <class Options>
  static constexpr bool is_allowed = Options::may_tile && !Options::has_shape;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return Problem::template separates<Options> ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    if constexpr (Problem::is_one_fold) {
      if (is_too_wide(planner, problem)) return verdict::declined();
    } else if constexpr (Planner::automatic) {
      const margins reach = problem.stage.reach();
      if (stencilkit::min(reach.width(), reach.height()) > fold_tuning::widest_marching_pair)
        return verdict::declined();
    }
    if (Planner::automatic &&
        (is_a_few_rows(planner, problem.stage, problem.io) || is_one_short_step(planner, problem)))
      return verdict::declined();
    const auto& pair = halves_of(problem.stage);
    const auto& io = problem.io;
    using column = decltype(pair.column);
    using tuned = march_tuning<decltype(pair.row), column, Planner::any_grid>;
    const march_request asked{io.width,
                              io.height,
                              pair.reach(),
                              io.source.pixel_bytes,
                              traits_of_fold<column>().input_bytes,
                              sizeof(typename Problem::reader::scalar),
                              column::merges,
                              io.source.image.x.size * io.source.pixel_bytes % chunk_bytes == 0};
    const auto pass = lay_out_march(tuned::shape, asked, planner.device(), planner.multiprocessors_per_plane());
    if (!pass) return verdict::declined();
    planner.template add<march_kernel<tuned>>(*pass, pair, io.sink, list_of(io.source));
    return verdict::accepted();
  }

 private:
  // A wide fold that merges has engines whose cost does not grow with its size. Their blocks take long rows, though.
  template <class Planner, class Problem>
  static bool is_too_wide(const Planner& planner, const Problem& problem) {
    constexpr bool has_running_sums = fit_of<running_sums_engine, typename Planner::options, Problem>().is_possible;
    const margins reach = problem.stage.reach;
    const bool is_narrow = problem.io.width <= fold_tuning::widest_narrow_image;
    if (is_narrow && stencilkit::min(problem.io.height, planner.outputs_per_multiprocessor(problem.io.height)) >=
                         fold_tuning::fewest_rows_of_tall_image)
      return has_running_sums && reach.width() > fold_tuning::widest_marching_merge;
    return greatest(reach.width(), is_narrow ? 1 : reach.height()) >
           (has_running_sums ? fold_tuning::widest_marching_inverse : fold_tuning::widest_marching_merge);
  }

  // A pair's two passes are only faster if they store their results, and filter no more rows than the image has.
  template <class Planner, class Problem>
  static bool is_one_short_step(const Planner& planner, const Problem& problem) {
    const auto& io = problem.io;
    const bool has_two_passes =
        Problem::is_one_fold || (!reduces<typename Problem::sink_type> && repeats_row_results(io.source.image.y));
    return Problem::reader::in_memory && has_two_passes && io.height <= fold_tuning::most_rows_without_march &&
           fold_tuning::has_long_rows(planner, io.width);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
