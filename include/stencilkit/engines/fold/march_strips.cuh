// This divides a march's outputs among its blocks. Strips form three groups, and each group cuts its strips evenly.
//
//     in one wave          in several waves
//     |e|2 2 2|1 1|e|      |e|1 1 1 1 1|e|     e: strips at an edge, which are slower, so they start first
//     |e|2 2 2|   |e|      | |         | |     In one wave, group 2 has one cut more, to fill the wave.
//     |e|     |1 1|e|      |e|1 1 1 1 1|e|     In several, it has short parts, which fill the last gaps.
//     |e|2 2 2|   |e|      | |2 2 2 2 2| |
//
// A multiprocessor favours its older blocks, so the shortest parts come last.
#pragma once

#include <stencilkit/engines/fold/tuning.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Each of its strips has `steps` steps from step `top`, in `parts` parts.
struct strip_group {
  index_t first_strip, strips, top, parts;
  int steps_in_part;
  index_t taller_parts;  // the first ones have a step more

  static strip_group of(index_t first_strip, index_t strips, index_t top, index_t steps, index_t wanted_parts) {
    if (strips == 0 || steps == 0) return {};
    const auto parts = clamp<index_t>(wanted_parts, 1, steps);
    return {first_strip, strips, top, parts, static_cast<int>(steps / parts), steps % parts};
  }
  [[nodiscard]] STENCILKIT_INLINE index_t blocks() const { return strips * parts; }
  [[nodiscard]] int tallest() const { return steps_in_part + (taller_parts > 0 ? 1 : 0); }
};

struct march_strips {
  index_t width, height, across;
  strip_group edges, first, second;  // the edges start at the right, and wrap round to the left

  [[nodiscard]] STENCILKIT_INLINE index_t blocks() const { return edges.blocks() + first.blocks() + second.blocks(); }

  template <int StripWidth, int StepRows, bool AnyGrid>
  [[nodiscard]] STENCILKIT_INLINE output_tile_area part(index_t block) const {
    const index_t inner = block - edges.blocks(), last = inner - first.blocks();
    const strip_group& group = inner < 0 ? edges : (last < 0 ? first : second);
    const index_t index = inner < 0 ? block : (last < 0 ? inner : last);
    const index_t down =
        AnyGrid ? index / group.strips : static_cast<unsigned>(index) / static_cast<unsigned>(group.strips);
    const index_t strip = group.first_strip + index - down * group.strips;
    const point corner((strip < across ? strip : strip - across) * StripWidth,
                       (group.top + down * group.steps_in_part + stencilkit::min(down, group.taller_parts)) * StepRows);
    const int rows = (group.steps_in_part + (down < group.taller_parts ? 1 : 0)) * StepRows;
    return {corner, static_cast<int>(stencilkit::min(width - corner.x, StripWidth)),
            static_cast<int>(stencilkit::min(height - corner.y, rows))};
  }
};

struct march_request {
  index_t width, height;  // of the outputs
  margins reach;
  int source_bytes, row_result_bytes;  // of a pixel
  int scalar_bytes;                    // of the source
  bool merges;
  bool is_aligned;  // The rows are whole chunks.
};

// `wave` counts the blocks that are resident at once.
inline march_strips strips_of(const march_shape& shape, const march_request& asked, int multiprocessors, index_t wave) {
  const int kept = asked.reach.height() - 1, slack = ceil_div(+chunk_bytes, asked.source_bytes);
  const auto steps_of = [&](index_t rows) { return ceil_div<index_t>(rows, shape.step_rows); };
  const index_t across = ceil_div<index_t>(asked.width, shape.strip_width), steps = steps_of(asked.height);
  const index_t left = stencilkit::min(ceil_div(asked.reach.left + slack, shape.strip_width), across);
  const index_t right = stencilkit::max((asked.width - asked.reach.right - slack) / shape.strip_width, left);
  const index_t inner = right - left, edges = across - inner;
  const auto at_edges = [&](index_t parts) { return strip_group::of(right, edges, 0, steps, parts); };

  // Many parts of a small image would be mostly halo. In one wave, every block should take equally long.
  const index_t slow =
      fold_tuning::cost_of_edge_step(asked.source_bytes / asked.scalar_bytes, asked.scalar_bytes, asked.is_aligned);
  const index_t cost_across = fold_tuning::cost_of_inner_step * inner + slow * edges;
  if (2 * across <= wave &&
      asked.height * across <= wave * fold_tuning::tallest_in_one_wave(kept, asked.scalar_bytes, asked.merges)) {
    const strip_group outer = at_edges(stencilkit::min(ceil_div(wave * slow, cost_across), (wave - inner) / edges));
    const index_t spare = wave - outer.blocks(), parts = spare / stencilkit::max(inner, 1);
    const index_t cut_more = stencilkit::min(spare - parts * inner, inner);
    return {asked.width,
            asked.height,
            across,
            outer,
            strip_group::of(left + cut_more, inner - cut_more, 0, steps, parts),
            strip_group::of(left, cut_more, 0, steps, parts + 1)};
  }

  // Tall parts spread the cost of their halo, while there are still enough of them.
  const auto down = ceil_div<index_t>(index_t{multiprocessors} * fold_tuning::strips_per_multiprocessor, across);
  const index_t tall =
      steps_of(clamp<index_t>(asked.height / down, kept + 1, fold_tuning::tallest_strip(kept, asked.scalar_bytes)));
  const index_t shorter = stencilkit::max(ceil_div<index_t>(tall, 4), steps_of(kept + 1));
  const index_t tall_parts = stencilkit::max(steps / tall - ceil_div<index_t>(down, 4), 0),
                rest = steps - tall_parts * tall;
  return {asked.width,
          asked.height,
          across,
          at_edges(ceil_div(steps, tall)),
          strip_group::of(left, inner, 0, tall_parts * tall, tall_parts),
          strip_group::of(left, inner, steps - rest, rest, ceil_div(rest, shorter))};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
