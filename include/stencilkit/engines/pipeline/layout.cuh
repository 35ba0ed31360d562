// This divides a pipeline's outputs among its blocks.
#pragma once

#include <stencilkit/engines/pipeline/tuning.cuh>
#include <stencilkit/graph/extents.cuh>
#include <stencilkit/memory/placement.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct pipeline_request {
  bool is_3d, shifts_rows;
  image_part image;
  output_area area;
  pipeline_coord radii;  // of the first field, over one step
  margins reach;         // of any field, over one step
  int steps;
  array_ref<placement> sources;  // by their own columns
  array_ref<placement> sinks;
  index_t planes;
  int multiprocessors, resident_blocks;
  bool has_few_taps;  // for the bytes that it moves
  index_t outputs_per_multiprocessor;
};

// The most steps that an image has room for: a border is applied on the assumption that no halo crosses it twice.
inline index_t steps_that_fit(bool is_3d, const image_part& image, pipeline_coord radii) {
  const auto size = directed<index_t>(is_3d, image.width, image.height, image.depth, 1);
  const auto along = [&](index_t length, index_t radius) {
    return length > longest_axis ? 0 : (radius == 0 ? longest_axis : (length - 1) / (2 * radius));
  };
  return stencilkit::min(along(size.x, radii.x),
                         stencilkit::min(along(size.rows, radii.rows), along(size.levels, radii.levels)));
}

inline pipeline_coord coord_at(bool is_3d, point at, int none = 0) {
  return directed(is_3d, static_cast<int>(at.x), static_cast<int>(at.y), static_cast<int>(at.z), none);
}

// Units start at `first` and every `step` after it. These are the ones that start from `low` to `high`.
inline rect units_between(int first, int step, int count, int low, int high) {
  const int begin = clamp(ceil_div(stencilkit::max(low - first, 0), step), 0, count);
  return {begin, clamp(high < first ? 0 : (high - first) / step + 1, begin, count) - begin};
}

inline rect inner_units(const variant& shape, const pipeline_work& work, pipeline_coord clearance, int overshoot) {
  const int left = stencilkit::max(clearance.x + work.halo.x, work.first.x);
  const int right =
      stencilkit::min(work.axes.x.size - clearance.x + work.halo.x - shape.tile_width, work.end.x - work.useful.x);
  const int above = clearance.levels + work.halo.levels;
  const rect strips = units_between(work.first_column, work.useful.x, work.units.width, left, right);
  const rect bands = units_between(work.first.levels, work.useful.levels, work.units.height, above,
                                   work.axes.levels.size - above - overshoot - work.useful.levels);
  const rect inner(strips.x, bands.x, strips.width, bands.width);
  return inner.empty() ? rect{} : inner;
}

// Gives those units to blocks that meet no edge, and counts them.
inline index_t open_hole(pipeline_work& work, rect inner) {
  work.units.hole_x = static_cast<int>(inner.x);
  work.units.hole_y = static_cast<int>(inner.y);
  work.units.hole_width = static_cast<int>(inner.width);
  work.units.hole_height = static_cast<int>(inner.height);
  const int levels = work.units.hole_height * work.useful.levels;
  work.tall_bands = pipeline_tuning::tall_bands(levels, work.tall_levels);
  return inner.width * (work.tall_bands + ceil_div(levels - work.tall_bands * work.tall_levels, work.short_levels));
}

// Puts that many threads in a row, and gives the blocks that cover one level, or 0 if the halo leaves nothing.
inline index_t arrange_threads(pipeline_work& work, variant& shape, int lanes) {
  work.lanes = lanes;
  work.lanes_inverse = ceil_div(1 << 16, lanes);
  shape.tile_width = lanes * shape.patch_width;
  shape.tile_height = shape.threads / lanes * shape.patch_height;
  work.useful.x = shape.tile_width - 2 * work.halo.x;
  work.useful.rows = shape.tile_height - 2 * work.halo.rows;
  if (work.useful.x <= 0 || work.useful.rows <= 0) return 0;
  work.strips = ceil_div(work.end.x - work.first_column, work.useful.x);
  return index_t{work.strips} * ceil_div(work.end.rows - work.first_row, work.useful.rows);
}

// The length of a row of threads that covers a volume's slice best. Of equals it is the longest, which suits memory.
inline int fewest_blocks(pipeline_work work, variant shape) {
  int best = warp_threads;
  index_t fewest = limits<index_t>::max();
  for (int lanes = 2 * warp_threads; lanes >= warp_threads / 4; --lanes)
    if (const index_t blocks = arrange_threads(work, shape, lanes); blocks > 0 && blocks < fewest) {
      fewest = blocks;
      best = lanes;
    }
  return best;
}

// This finds the column at which a row of threads starts, and the accesses that are aligned from there.
struct wide_columns {
  int first;
  bool loads, stores;

  wide_columns(array_ref<placement> sources, array_ref<placement> sinks, int width, index_t first_centre) {
    const plain_optional<index_t> loaded = aligned_column(sources, width, first_centre - width + 1);
    first = static_cast<int>(loaded.value_or(first_centre + aligned_column(sinks, width, 1 - width).value_or(0)));
    loads = loaded.has_value();
    stores = aligned_column(sinks, width, first - first_centre) == first - first_centre;
  }

  [[nodiscard]] bool both() const { return loads && stores; }
};

// A block that ends with a reduction has more to do than its taps say.
inline bool has_few_taps(const pipeline_traits& traits, array_ref<placement> sources, array_ref<placement> sinks,
                         bool is_reduced) {
  int bytes = 0;
  for (const placement& field : sources) bytes += field.pixel_bytes;
  for (const placement& field : sinks) bytes += field.pixel_bytes;
  return !is_reduced && traits.taps * traits.value_words <= pipeline_tuning::most_taps_within(bytes);
}

// `overshoot` is the number of levels by which an unrolled loop may pass its end.
inline proposal<pipeline_work> lay_out_pipeline(variant shape, int overshoot, index_t shared_bytes,
                                                const pipeline_request& asked, const borders& border,
                                                const char* reason) {
  const bool is_3d = asked.is_3d;
  const output_area& area = asked.area;
  const auto axis = [](index_t size, const border_side& low, const border_side& high) {
    return pipeline_axis(static_cast<int>(size), low.mode(), high.mode());
  };
  const auto has = [&](border_mode mode) { return !(where_mode_is(mode, border, asked.reach) == margins{}); };

  pipeline_work work{};
  work.axes = directed(is_3d, axis(asked.image.width, border.left, border.right),
                       axis(asked.image.height, border.top, border.bottom),
                       axis(asked.image.depth, border.front, border.back), pipeline_axis());
  work.first = coord_at(is_3d, area.first_centre);
  work.end = coord_at(is_3d, area.first_centre + point(area.width, area.height, area.depth), 1);
  const int most_steps = shape.steps;
  work.steps = shape.steps = asked.steps;
  work.has_constant = has(border_mode::constant);
  work.has_fixed = has(border_mode::fixed);

  const int width = shape.patch_width;
  const wide_columns wide(asked.sources, asked.sinks, width, work.first.x);
  work.first_column = asked.shifts_rows && !wide.both() ? work.first.x : wide.first;
  work.wide_loads = wide.loads;
  work.wide_stores = wide.stores;
  if (asked.steps < most_steps) work.inner_kind = block_kind::loose;
  else work.inner_kind = wide.both() || asked.shifts_rows ? block_kind::plain : block_kind::shifted;

  work.halo = {round_up(asked.steps * asked.radii.x, width), asked.steps * asked.radii.rows,
               asked.steps * asked.radii.levels};
  // An edge that runs between threads is cheaper than one that runs through them.
  work.first_row = work.first.rows - ((work.first.rows - work.halo.rows) & (shape.patch_height - 1));
  const index_t across = arrange_threads(work, shape, is_3d ? fewest_blocks(work, shape) : warp_threads);
  const int levels = work.end.levels - work.first.levels;
  const bool is_memory_bound = asked.has_few_taps && !is_3d && work.inner_kind == block_kind::plain &&
                               across >= pipeline_tuning::fewest_strips_to_hide_edges;
  const pipeline_tuning::bands bands =
      pipeline_tuning::bands_for(shape.steps, is_3d, levels, work.halo.levels, across, asked.planes,
                                 asked.multiprocessors, asked.resident_blocks, is_memory_bound);

  const auto in_whole_turns = [&](int band) {
    return round_up(band + 2 * work.halo.levels, overshoot) - 2 * work.halo.levels;
  };
  work.tall_levels = in_whole_turns(bands.tall);
  work.short_levels = in_whole_turns(bands.last);

  const pipeline_coord reach = radii_of(false, asked.reach);
  // A shifted load reads the words round its cells.
  const int slack = asked.shifts_rows || !wide.both() ? word_bytes : 0;
  const pipeline_coord clearance{greatest(reach.x, work.halo.x, slack), 0, reach.levels + work.halo.levels};
  const auto cut = [&](int band) {
    work.useful.levels = band;
    work.units = {static_cast<int>(across), ceil_div(levels, band), 0, 0, 0, 0};
  };
  cut(bands.at_edge);
  const bool two_bodies =
      !is_3d && (most_steps > 1 || (work.inner_kind == block_kind::plain &&
                                    asked.outputs_per_multiprocessor > pipeline_tuning::most_for_one_body));
  const rect inner = two_bodies ? inner_units(shape, work, clearance, overshoot) : rect{};
  if (inner.empty()) cut(pipeline_tuning::band_of_slow_blocks(bands.tall, work.halo.levels));
  const index_t inner_blocks = open_hole(work, inner);
  const index_t blocks = across * work.units.height - inner.width * inner.height + inner_blocks;

  kernel_launch launch = launch_of(strategy_kind::pipeline, shape, blocks, reason);
  launch.shared_bytes = shared_bytes;
  return {launch, work};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
