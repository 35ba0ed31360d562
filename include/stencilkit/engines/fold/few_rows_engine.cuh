// This engine runs a pass down the columns of a few rows, where the runs of a tile would lie mostly below the image.
#pragma once

#include <stencilkit/engines/fold/tuning.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Most taps lie beyond the image, so a block resolves the border of each row once. Rows count from the topmost tap.
struct resolved_rows {
  index_t top;
  int first_stored, end_stored;  // the others are constant
  const index_t* offsets;        // in bytes
};

struct few_rows_kernel {
  static constexpr int threads = usual_threads;
  static constexpr launch_bounds bounds{threads};

  template <class Block, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const tiling& tiles, const Fold& fold, Sink& sink,
                                    const Source& source) {
    const resolved_rows rows = resolve(block, source.image, source.first_centre.y - fold.reach.up,
                                       tiles.tile_height + fold.reach.height() - 1);
    tiles.each_tile<false>(block, [&](const output_tile_area& tile) {
      block.each_thread([&](int thread) {
        STENCILKIT_NO_UNROLL
        for (index_t x = tile.corner.x + thread; x < tile.corner.x + tile.width; x += threads)
          run_column(fold, source.image, rows, source.first_centre.x + x, tile.height,
                     [&](int y, const auto& result) { sink.take({x, y}, result); });
      });
    });
  }

 private:
  template <class Block, class Image>
  static STENCILKIT_INLINE resolved_rows resolve(const Block& block, const Image& image, index_t top, int count) {
    auto* const offsets = reinterpret_cast<index_t*>(block.shared());
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int i = thread; i < count; i += threads) offsets[i] = image.y.resolve(top + i) * image.read.pitch;
    });
    block.sync();
    const auto row_of = [&](index_t y) { return static_cast<int>(clamp<index_t>(y - top, 0, count)); };
    return {top, image.y.low == border_mode::constant ? row_of(0) : 0,
            image.y.high == border_mode::constant ? row_of(image.y.size) : count, offsets};
  }

  template <class Fold, class Image, class Take>
  static STENCILKIT_INLINE void run_column(const Fold& fold, const Image& image, const resolved_rows& rows,
                                           index_t column, int height, const Take& take) {
    using reader = decltype(image.read);
    const auto* const first = hide_from_optimizer(image.read.address(image.x.resolve(column), 0));
    const auto stored = [&](int row) { return reader{advance_bytes(first, rows.offsets[row]), 0}(0, 0); };
    const auto bordered = [&](int row) { return image.overlay(stored(row), column, rows.top + row); };
    const bool is_constant = image.x.in_low_constant(column) || image.x.in_high_constant(column);

    STENCILKIT_NO_UNROLL
    for (int y = 0; y < height; ++y) {
      auto so_far = fold.init(bordered(y + fold.reach.up));
      // The taps form up to three ranges, and each is all stored or all one constant.
      STENCILKIT_NO_UNROLL
      for (int row = y, last = y + fold.reach.height(), end = 0; row < last; row = end) {
        const bool is_above = row < rows.first_stored, is_below = row >= rows.end_stored;
        end = is_below ? last : stencilkit::min(is_above ? rows.first_stored : rows.end_stored, last);
        const auto add = [&](const auto& value_in) {
          STENCILKIT_UNROLL_BY_4
          for (int i = row - y; i < end - y; ++i) fold.step(so_far, value_in(y + i), {0, i - fold.reach.up, i});
        };
        if (is_constant || is_above || is_below) add([constant = bordered(row)](int /*row*/) { return constant; });
        else add(stored);
      }
      if constexpr (Fold::sums_floats)
        if (is_suspect(so_far))
          so_far = fold.careful_sums([&](int /*dx*/, int dy) { return bordered(y + fold.reach.up + dy); });
      take(y, fold.finish(so_far));
    }
  }
};

struct few_rows_engine {
  static constexpr const char* name = "few_rows";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return Problem::part == stage_part::columns && Problem::reader::in_memory &&
                   looks_at_size<Options, typename Problem::sink_type>
               ? fit::maybe()
               : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto& [fold, io] = problem;
    const index_t bytes = (io.height + fold.reach.height() - 1) * index_t{sizeof(index_t)};
    if (io.height > fold_tuning::most_rows_without_tiles || bytes > default_shared_limit) return verdict::declined();
    const tiling tiles(io.width, io.height, fold_tuning::few_rows_columns(planner.outputs_per_multiprocessor(io.width)),
                       static_cast<int>(io.height));
    const kernel_launch launch = launch_of_tiles({1, 1, false, few_rows_kernel::threads}, tiles, bytes,
                                                 "the image has a few rows, so a thread takes a whole column");
    planner.template add<few_rows_kernel>(proposal<tiling>{launch, tiles}, fold, io.sink, list_of(io.source));
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
