// This engine runs a separable stage in one pass, if its rows fit on chip.
#pragma once

#include <optional>
#include <stencilkit/engines/fold/march_kernel.cuh>
#include <stencilkit/engines/fold/running_sums_engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct march_request {
  index_t width, height;  // of the outputs
  margins reach;
  int source_bytes, row_result_bytes;  // of a pixel
  int scalar_bytes;                    // of the source
};

// `wave` counts the blocks that are resident at once.
inline tiling strips_of(const march_shape& shape, const march_request& asked, int multiprocessors, index_t wave) {
  const int kept = asked.reach.height() - 1;
  const auto across = ceil_div<index_t>(asked.width, shape.strip_width);
  const auto whole_steps = [&](index_t height) { return static_cast<int>(round_up<index_t>(height, shape.step_rows)); };

  // Many strips of a small image would be mostly halo. It is faster in one wave, if that is nearly full.
  if (const index_t share = ceil_div(asked.height, stencilkit::max(wave / across, 1));
      share <= fold_tuning::tallest_in_one_wave(kept)) {
    const tiling strips(asked.width, asked.height, shape.strip_width, whole_steps(share));
    if (strips.count <= wave && 8 * strips.count >= 7 * wave) return strips;
  }

  // Tall strips spread the cost of their halo, while there are still enough of them. Short ones fill the last gaps.
  const auto down = ceil_div<index_t>(index_t{multiprocessors} * fold_tuning::strips_per_multiprocessor, across);
  const int tall =
      whole_steps(clamp<index_t>(asked.height / down, kept + 1, fold_tuning::tallest_strip(kept, asked.scalar_bytes)));
  return tiling(asked.width, asked.height, shape.strip_width, tall)
      .ending_in(whole_steps(stencilkit::max(tall / 4, kept + 1)), down / 4);
}

// This gives nothing if the reach does not fit on chip.
inline std::optional<proposal<march_work>> lay_out_march(const march_shape& shape, const march_request& asked,
                                                         index_t shared_limit, int multiprocessors) {
  const int step = shape.step_rows, kept = asked.reach.height() - 1;
  if (stencilkit::max(asked.reach.width(), kept) > shared_limit) return std::nullopt;
  const int pitch =
      plane_pitch(line_length(shape.strip_width, 1, asked.reach.width()) * asked.source_bytes + chunk_bytes);
  const index_t rows = step + round_up(kept + 1, load_group * load_group);
  const index_t bytes = index_t{step} * pitch + rows * plane_pitch(shape.strip_width * asked.row_result_bytes);
  if (bytes > stencilkit::min(shared_limit, fold_tuning::most_marching_bytes)) return std::nullopt;

  const index_t wave = multiprocessors * stencilkit::min(shared_limit / bytes, fold_tuning::marching_blocks);
  const tiling strips = strips_of(shape, asked, multiprocessors, wave);
  return {{launch_of_tiles(shape.described(), strips, bytes, "both axes fit on chip, so blocks march down strips"),
           {strips, pitch}}};
}

template <class Row, class Column, bool AnyGrid>
struct march_tuning {
  static constexpr march_shape shape = fold_tuning::march(traits_of_fold<Row>(), traits_of_fold<Column>(), AnyGrid);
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
    // A wide fold that merges has engines whose cost does not grow with its size.
    if constexpr (Problem::is_one_fold) {
      constexpr int widest = fit_of<running_sums_engine, typename Planner::options, Problem>().is_possible
                                 ? fold_tuning::widest_marching_inverse
                                 : fold_tuning::widest_marching_merge;
      const margins reach = problem.stage.reach;
      const bool is_narrow = problem.io.width <= fold_tuning::widest_narrow_image;
      if (greatest(reach.width(), is_narrow ? 1 : reach.height()) > widest) return verdict::declined();
    } else if constexpr (Planner::automatic) {
      const margins reach = problem.stage.reach();
      if (is_a_few_rows(problem.stage, problem.io.height) ||
          stencilkit::min(reach.width(), reach.height()) > fold_tuning::widest_marching_pair)
        return verdict::declined();
    }
    const auto& pair = halves_of(problem.stage);
    const auto& io = problem.io;
    using column = decltype(pair.column);
    using tuned = march_tuning<decltype(pair.row), column, Planner::any_grid>;
    const march_request asked{io.width,
                              io.height,
                              pair.reach(),
                              io.source.pixel_bytes,
                              traits_of_fold<column>().input_bytes,
                              sizeof(typename Problem::reader::scalar)};
    const auto pass =
        lay_out_march(tuned::shape, asked, planner.device().shared_per_block, planner.multiprocessors_per_plane());
    if (!pass) return verdict::declined();
    planner.template add<march_kernel<tuned>>(*pass, pair, io.sink, list_of(io.source));
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
