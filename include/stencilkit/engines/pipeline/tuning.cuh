// These are the shapes of pipelines. They were tuned on an H100 80GB HBM3 with CUDA 13.0, on bytes and floats.
// A limit on pixels lies between two sizes that were measured.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/pipeline/work.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Tuning sees only these of some stages, over one step.
struct pipeline_traits {
  pipeline_coord radii{}, widest_stage{};
  int value_words = 0;  // of the widest cell that a stage takes
  // Registers that the rings keep between levels: for each of a thread's cells, each row, each column, and the corners.
  int per_cell = 0, per_row = 0, per_column = 0, corners = 0;
  int parameter_bytes = 0;
  int taps = 0;  // for one channel of one cell
  int other_fields = 0;
  int stages_in_step = 1;  // each counts as a step, so a pass takes a multiple of them

  [[nodiscard]] constexpr int kept(int width, int height) const {
    return per_cell * width * height + per_row * height + per_column * width + corners;
  }

  // A star needs the halo of a level only until that is in the middle of the ring. After that, nothing needs a channel
  // that is read only at the centre.
  template <class Window, class Pixel>
  static constexpr pipeline_traits of_window(bool is_3d) {
    using reach = reach_for<Window, 0>;
    constexpr int words = sizeof(widened<scalar_of<Pixel>>) / word_bytes, unshared = unshared_channels<Window>;
    const pipeline_coord radii = radii_of(is_3d, margins_of<reach>());
    const int levels = 2 * radii.levels * words * (channels_of<Pixel> - unshared);
    const int with_halo = is_star<reach> ? levels / 2 : levels;
    const int beside = reach::width - 1, round = is_3d ? reach::height - 1 : 0;
    return {radii,
            radii,
            words * channels_of<Pixel>,
            levels + radii.levels * words * unshared,
            with_halo * beside,
            with_halo * round,
            is_star<reach> ? 0 : levels * beside * round,
            sizeof(fused_stage<Window, Pixel, void, stage_role::stage>),
            is_star<reach> ? reach::width + reach::height - 1 : reach::width * reach::height,
            0,
            detail::stages_in_step<Window>};
  }

  friend constexpr pipeline_traits operator+(const pipeline_traits& a, const pipeline_traits& b) {
    return {{a.radii.x + b.radii.x, a.radii.rows + b.radii.rows, a.radii.levels + b.radii.levels},
            farther(a.widest_stage, b.widest_stage),
            greatest(a.value_words, b.value_words),
            a.per_cell + b.per_cell,
            a.per_row + b.per_row,
            a.per_column + b.per_column,
            a.corners + b.corners,
            a.parameter_bytes + b.parameter_bytes,
            a.taps + b.taps,
            a.other_fields + b.other_fields,
            greatest(a.stages_in_step, b.stages_in_step)};
  }
};

struct pipeline_shape {
  int patch_width, patch_height;  // a thread's cells in one level
  int threads;
  int steps = 1;             // the most time steps in one pass
  bool shifts_rows = false;  // all its blocks load and store at any alignment, which is a third slower on aligned bytes

  [[nodiscard]] constexpr variant described() const {
    variant all{patch_width, patch_height, true, threads};
    all.steps = steps;
    return all;
  }
};

namespace pipeline_tuning {

// Registers in the rings of all steps. A third step of a 7-point stencil spills.
inline constexpr int most_kept = 144, kept_for_another_field = 24;
inline constexpr int most_kept_to_widen = 64;  // wider cells cost more in occupancy than they save in halo
inline constexpr int most_steps = 12;
inline constexpr int most_shifting_stages = 3;            // besides maps
inline constexpr int widest_halo = 16, tallest_halo = 4;  // across the march
inline constexpr int threads_in_3d = 128;                 // two blocks on a multiprocessor hide each other's barriers
inline constexpr int most_buffer_bytes = 24 * 1024, most_stage_bytes = 28000;

// A fold whose size is known at run time is fused with room for this radius, and skips the taps that it lacks.
inline constexpr int fused_pair_radius = 4, fused_fold_radius = 2;
inline constexpr std::size_t narrowest_fused_fold = 2;  // in bytes: on single ones, two passes are up to 13% faster

constexpr int buffer_bytes(const pipeline_traits& traits, const pipeline_shape& shape) {
  return shape.threads * shape.patch_width * shape.patch_height * traits.value_words * word_bytes;
}

// Its steps are 0 if not even one fits. `pixel_bytes`, the most that a pixel has in memory, changes only its width.
constexpr pipeline_shape usual(const pipeline_traits& traits, int rank, bool is_3d, bool iterated,
                               int pixel_bytes = chunk_bytes) {
  const int registers = most_kept - traits.other_fields * kept_for_another_field;
  pipeline_shape shape{4, 1, is_3d ? threads_in_3d : warp_threads};
  int& width = shape.patch_width;
  if (is_3d && iterated && 2 * traits.kept(width, 2) > registers) shape = {2, 2, 2 * threads_in_3d};
  else if (is_3d)
    shape.patch_height = traits.value_words == 1 && (iterated ? 2 : 1) * traits.kept(width, 4) <= registers ? 4 : 2;
  else if (iterated)
    while (rank == 1 && width * traits.value_words < 16) width *= 2;
  else
    while (width * pixel_bytes < chunk_bytes &&
           traits.kept(2 * width, 1) + 2 * width * traits.value_words <= most_kept_to_widen)
      width *= 2;

  const auto fits = [&](int steps) {
    return steps * traits.kept(width, shape.patch_height) <= registers && steps * traits.radii.x <= widest_halo &&
           steps % traits.stages_in_step == 0 && steps * traits.radii.rows <= tallest_halo &&
           buffer_bytes(traits, shape) <= most_buffer_bytes && traits.parameter_bytes <= most_stage_bytes;
  };
  for (shape.steps = iterated ? most_steps : 1; shape.steps > 0 && !fits(shape.steps);) --shape.steps;
  return shape;
}

template <class Shape>
constexpr fitted<pipeline_shape> with_callers_shape(const pipeline_shape& own, const pipeline_traits& traits,
                                                    bool is_flat_chain) {
  const variant asked = Shape::from(own.described());
  const int width = asked.patch_width;
  const bool keeps_the_rest = asked.in_registers && asked.patch_height == own.patch_height && asked.patch_depth == 1 &&
                              asked.threads == own.threads && asked.block_height == 1;
  if (!keeps_the_rest || (width != own.patch_width && (!is_flat_chain || (width != 4 && width != 8 && width != 16))))
    return {own, "only the width of a flat chain's patch can be chosen, as 4, 8 or 16"};
  const pipeline_shape shape{width, own.patch_height, own.threads, own.steps};
  if (buffer_bytes(traits, shape) > most_buffer_bytes) return {own, "the patch would be far too large"};
  return {shape};
}

// A block at an edge is slow with a fold, or if it waits for other fields at every step. Only a large image has enough
// other blocks to hide that. A small volume has too few blocks, and wide cells that need their corners leave room for
// few.
constexpr index_t fewest_fused_cells(const pipeline_traits& traits, bool iterated, bool is_3d, bool has_folds) {
  if (iterated && is_3d && traits.other_fields == 0)
    return traits.value_words > 1 && traits.corners > 0 ? 30'000'000 : 6'000'000;
  return iterated && traits.other_fields > 0 ? 12'000'000 : (has_folds ? 4'000'000 : 0);
}

// Up to this many cells for each multiprocessor, fetching a second body for the inner blocks costs more than it saves.
inline constexpr index_t most_for_one_body = 4096;

// Up to this many, a launch for each stage is faster than a strip that has both edges of odd rows of bytes.
inline constexpr index_t most_in_small_strip = 512;

// Unrolled by its depth, a ring never moves. The body for the edges is too long for that: it would miss the cache.
constexpr int unrolled_levels(const pipeline_traits& traits, int rank) {
  return rank == 1 ? 1 : (traits.widest_stage.levels == 2 ? 5 : 3);
}

// A longer loop misses the instruction cache, which costs more than a pass through memory does.
constexpr bool fusing_pays(const pipeline_traits& traits, int rank) {
  constexpr int most_unrolled_taps = 256;
  return traits.taps * unrolled_levels(traits, rank) <= most_unrolled_taps;
}

// Up to this many taps, the L2 cache takes longer over narrow stores than the arithmetic takes.
inline constexpr int most_light_taps = 24;

// Loads wait in registers for only a level or two, so some blocks ask the L2 cache for the level this far ahead.
inline constexpr int levels_ahead = 4;

// These count the levels that a block marches through. The last inner blocks are `last`, to fill the last gaps.
struct bands {
  int tall, last, at_edge;
};

inline int short_band(int tall, int halo) { return stencilkit::min(tall, stencilkit::max(tall / 4, 4 * halo + 4)); }

// Long bands spread the cost of their halo, while there are enough to fill the device several times.
inline bands in_many_waves(index_t wanted, bool is_3d, int levels, int halo) {
  const auto band = clamp<index_t>(wanted, stencilkit::max(halo, 1), is_3d ? 64 : 512);
  const auto tall = static_cast<int>(ceil_div<index_t>(levels, ceil_div<index_t>(levels, band)));
  return {tall, short_band(tall, halo),
          stencilkit::max(stencilkit::min(tall, stencilkit::max(tall / 6, 2 * halo + 12)), 4)};
}

// This guesses the blocks of a chain that a multiprocessor holds, from the registers of their rings, their loads and
// the cells between two stages. Where only 8 fit, it gives two waves of those.
constexpr int resident_blocks(const pipeline_traits& traits, int width, int unrolled, int source_bytes,
                              bool shifts_rows) {
  const int loaded = width * source_bytes / word_bytes * (shifts_rows ? unrolled + 2 : unrolled);
  const int registers = traits.kept(width, 1) + loaded + stencilkit::min(width, 8) * (2 * traits.value_words + 3);
  return registers > 108 && registers <= 142 ? 12 : 16;
}

// Up to this many taps of one word take less time than moving a cell's bytes. Two Jacobi steps on 16 bits are within
// it.
constexpr int most_taps_within(int bytes) { return bytes * 5 / 2; }
inline constexpr int fewest_strips_to_hide_edges = 8;

inline bands bands_for(int steps, bool is_3d, int levels, int halo, index_t strips, index_t planes, int multiprocessors,
                       int resident, bool is_memory_bound) {
  const index_t wanted =
      levels * strips * planes / (index_t{multiprocessors} * (is_3d ? 14 : (steps > 1 ? 16 : (planes > 1 ? 24 : 32))));
  const int least = 10 * halo;

  // Blocks that march far drift apart. The L2 cache then drops the halo and the sectors that neighbours share.
  const int close = greatest(4 * halo, 8);
  if (is_memory_bound && steps == 1 && wanted >= 2 * close) return {close, close, close};
  if (is_3d || steps > 1 || wanted >= least) return in_many_waves(wanted, is_3d, levels, halo);

  // Such bands would be mostly halo. So all blocks start at once, and the slow ones at the edges get fewer levels.
  constexpr int strips_for_the_edges = 4;
  const index_t inner_blocks = stencilkit::max(index_t{multiprocessors} * resident / planes - 2 * strips, 1);
  const index_t tall = stencilkit::max(ceil_div<index_t>(levels * (strips + strips_for_the_edges), inner_blocks), halo);
  if (tall > 2 * least) return in_many_waves(least, is_3d, levels, halo);
  return {static_cast<int>(tall), static_cast<int>(tall), greatest(static_cast<int>(tall) * 3 / 8, 3)};
}

inline int tall_bands(int levels, int tall) { return (levels - levels / 8) / tall; }
// Where every block is as slow as those at an edge, the last of them would run alone for too long.
inline int band_of_slow_blocks(int tall, int halo) { return tall > 256 ? short_band(tall, halo) : tall; }

}  // namespace pipeline_tuning
}  // namespace detail
STENCILKIT_END_NAMESPACE
