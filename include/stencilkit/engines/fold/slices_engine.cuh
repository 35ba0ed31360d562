// This engine runs a fold whose taps have depth. Each thread keeps a run of sums in registers, while the slices under
// its tile pass through shared memory.
#pragma once

#include <stencilkit/core/deep_fold.cuh>
#include <stencilkit/engines/fold/fold_tile_engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Length>
struct slices_kernel {
  static constexpr int threads = usual_threads;
  static constexpr launch_bounds bounds{threads};

  template <class Block, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const fold_tile_work& work, const Fold& fold, Sink& sink,
                                    const Source& source) {
    using result = typename Fold::result;
    const plane<typename Fold::held, Fold::channels> input{block.shared(), work.pitch};
    const plane<widened<scalar_of<result>>, channels_of<result>> output{block.shared(), work.result_pitch};
    const margins window = fold.window;
    work.tiles.each_tile<false>(block, [&](const output_tile_area& tile) {
      typename Block::template per_thread<fold_run<Fold, Length>, threads> runs;
      const auto each_run = [&](const auto& step) {
        block.each_thread([&](int thread) {
          const int x = thread / work.lanes * Length, y = thread & (work.lanes - 1);
          if (x < tile.width && y < tile.height) step(runs[thread], x, y);
        });
        block.sync();
      };

      STENCILKIT_NO_UNROLL
      for (int slice = 0; slice < window.depth(); ++slice) {
        const point first = source.first_centre + tile.corner + point(-window.left, -window.up, slice - window.front);
        block.each_thread([&](int thread) {
          fill(input, thread, source.image, first, round_up(tile.width, Length) + window.width() - 1,
               tile.height + window.height() - 1);
        });
        block.sync();
        each_run([&](auto& sums, int x, int y) {
          // No fold with depth looks at its centre, so any pixel starts it.
          if (slice == 0) sums.init(fold, along<axis::x>(input.from(x, y)));
          sums.template add_band<axis::x>(fold, input.from(x, y),
                                          {0, slice * window.height(), window.width(), window.height()});
        });
      }

      each_run([&](auto& sums, int x, int y) {
        sums.redo_suspects(fold, [&](int i, int dx, int dy) {
          return source.at(tile.corner + point(x + i, y) + offset_of(fold, dx, dy));
        });
        sums.store(fold, along<axis::x>(output.from(x, y)));
      });
      block.each_thread(
          [&](int thread) { drain<threads>(output, thread, sink, tile.corner, tile.width, tile.height); });
    });
  }

 private:
  // A slice of a constant border is read as the constant border above an image.
  template <class Input, class Volume>
  static STENCILKIT_INLINE void fill(Input input, int thread, const Volume& volume, point first, int width,
                                     int height) {
    bordered_image<decltype(volume.read)> slice{volume.read.on_plane({0, 0, volume.z.resolve(first.z)}), volume.x,
                                                volume.y};
    if (volume.z.in_low_constant(first.z) || volume.z.in_high_constant(first.z)) {
      slice.y.low = border_mode::constant;
      slice.y.low_constant = first.z < 0 ? volume.z.low_constant : volume.z.high_constant;
      first.y = -height;
    }
    start_filling<threads>(input, thread, slice, first, width, height);
    finish_copies();
  }
};

struct slices_engine {
  static constexpr const char* name = "slices";

  template <class Options>
  static constexpr bool is_allowed = Options::may_tile && !Options::any_grid && !Options::has_shape;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return is_deep_fold<typename Problem::stage_type> && !Problem::is_ring ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    constexpr fold_traits traits = traits_of_fold<typename Problem::stage_type>();
    constexpr fold_tile_shape shape =
        fold_tuning::along_rows(stencilkit::min(fold_tuning::run_length(traits.widest(), 4), 16), false);
    const margins window = problem.stage.window;
    if (!(problem.dilation == spacing{}) || !(problem.sources.first.stride == spacing{})) return verdict::declined();
    const auto [work, bytes] =
        lay_out_fold_tile(shape, traits, false, {problem.cells.width, problem.cells.height}, window);
    if (work.band_width < window.width() || work.band_height < window.height() || bytes > default_shared_limit)
      return verdict::declined("a slice of the window does not fit in shared memory");
    const proposal<fold_tile_work> pass{
        launch_of_tiles(shape.described(), work.tiles, bytes, "the slices of the window pass through one tile"), work};
    planner.template add<slices_kernel<shape.length>>(pass, problem.stage, problem.sink, problem.sources);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
