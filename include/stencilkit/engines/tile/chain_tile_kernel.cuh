// A chain in one pass. A block takes a tile through each stage in turn, between two planes of shared memory.
//
//     +-----------+     +---------+     +-----+
//     |  source   | ->  |  first  | ->  | ... | -> sink       each plane is the next one's tile and halo
//     +-----------+     +---------+     +-----+
//
// Where a plane hangs over the edge of its stage's image, the border is applied to it afresh.
#pragma once

#include <stencilkit/core/stage.cuh>
#include <stencilkit/engines/common/fold_run.cuh>
#include <stencilkit/engines/tile/tuning.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Where a plane lies, from the centre of the tile's first output.
struct plane_layout {
  int x = 0, y = 0, width = 0, height = 0, pitch = 0;
};

struct chain_end {};

// A window, a fold or half of a pair, and all that follows it. Windows run along y, which needs no alignment.
template <class Stage, axis Axis, class Next>
struct tile_stage {
  using result = typename Stage::result;
  using scalar = passed_scalar<result>;

  static constexpr axis direction = Axis;
  static constexpr int length = sizeof(result) > 16 ? 4 : 8;
  static constexpr bool last = std::is_same_v<Next, chain_end>;
  using output_plane = plane<widened<std::conditional_t<last, scalar_of<result>, scalar>>, channels_of<result>>;

  Stage stage;
  bool ends_stage;                                  // false for the first half of a pair, whose results have no border
  point input_corner;                               // of the image that it reads, in the source
  point output_corner;                              // of the image that it makes
  bordered_axis<scalar, channels_of<result>> x, y;  // of that image
  Next next;
  plane_layout output{};

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(stage, next);
  }
};

struct chain_work {
  tiling tiles;
  plane_layout input;
  int second_plane;  // its offset in shared memory
};

template <bool AnyGrid>
struct chain_tile_kernel {
  static constexpr int threads = tile_tuning::chain_threads<AnyGrid>;
  static constexpr launch_bounds bounds{threads};

  template <class Block, class Stages, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const chain_work& work, const Stages& stages, Sink& sink,
                                    const Source& source) {
    constexpr int stride = decltype(stages.stage)::stride;  // only a lone window has one
    const plane<widened<typename Source::scalar>, Source::channels> input{block.shared(), work.input.pitch};
    work.tiles.each_tile<AnyGrid>(block, [&](const output_tile_area& tile) {
      const point centre = source.first_centre + point(tile.corner.x * stride, tile.corner.y * stride);
      block.each_thread([&](int thread) {
        start_filling<threads>(input, thread, source.image, centre + point(work.input.x, work.input.y),
                               work.input.width, work.input.height);
        finish_copies();
      });
      block.sync();
      pass_on(block, stages, input, work.input, block.shared() + work.second_plane, sink, tile, centre);
    });
  }

 private:
  template <class Block, class Fused, class Input, class Sink>
  static STENCILKIT_INLINE void pass_on(const Block& block, const Fused& fused, Input input, const plane_layout& laid,
                                        void* spare, Sink& sink, const output_tile_area& tile, point centre) {
    const plane_layout& area = fused.output;
    const typename Fused::output_plane output{static_cast<char*>(spare), area.pitch};
    const Input first_centre = input.from(area.x - laid.x, area.y - laid.y);
    const point corner = centre + point(area.x, area.y);

    block.each_thread([&](int thread) {
      if constexpr (is_bound_window<decltype(fused.stage)>) apply_window(thread, fused, first_centre, output, corner);
      else apply_fold(thread, fused, first_centre.from(-fused.stage.reach.left, -fused.stage.reach.up), output);
    });
    block.sync();

    if constexpr (Fused::last) {
      block.each_thread(
          [&](int thread) { drain<threads>(output, thread, sink, tile.corner, tile.width, tile.height); });
    } else {
      if (fused.ends_stage) apply_border(block, fused, output, corner);
      pass_on(block, fused.next, output, area, input.data, sink, tile, centre);
    }
  }

  template <class Fused, class Input, class Output>
  static STENCILKIT_INLINE void apply_fold(int thread, const Fused& fused, Input input, Output output) {
    constexpr bool along_x = Fused::direction == axis::x;
    const plane_layout& area = fused.output;
    const margins reach = fused.stage.reach;
    share_cells(thread, threads, along_x ? area.height : area.width, along_x ? area.width : area.height, Fused::length,
                [&](int lane, int start) {
                  const int x = along_x ? start : lane, y = along_x ? lane : start;
                  fold_run<decltype(fused.stage), Fused::length> run;
                  run.init(fused.stage, along<Fused::direction>(input.from(x + reach.left, y + reach.up)));
                  run.template add_band<Fused::direction>(fused.stage, input.from(x, y),
                                                          {0, 0, reach.width(), reach.height()});
                  run.redo_suspects(fused.stage, [&](int i, int dx, int dy) {
                    return along<Fused::direction>(input.from(x + reach.left + dx, y + reach.up + dy))[i];
                  });
                  run.store(fused.stage, along<Fused::direction>(output.from(x, y)));
                });
  }

  template <class Stage, class Input>
  struct plane_patch {
    using scalar = typename Stage::scalar;
    using reach = typename Stage::functor_reach;
    static constexpr int channels = Stage::channels;

    Input centre;
    point origin;

    STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return centre(x, y)[c]; }
  };

  // A window can ask for its position, so it never runs for an output that does not exist.
  template <class Fused, class Input, class Output>
  static STENCILKIT_INLINE void apply_window(int thread, const Fused& fused, Input input, Output output, point corner) {
    using stage = decltype(fused.stage);
    constexpr int stride = stage::stride;
    share_cells(thread, threads, fused.output.width, fused.output.height, Fused::length, [&](int x, int y) {
      const point top((corner.x - fused.output_corner.x) / stride + x, (corner.y - fused.output_corner.y) / stride + y);
      const auto patch_at = [&](int row, index_t image_x, index_t image_y) {
        return plane_patch<stage, Input>{
            input.from(x * stride, row * stride),
            {fused.output_corner.x - fused.input_corner.x + image_x * stride,
             fused.output_corner.y - fused.input_corner.y + image_y * stride, corner.z, corner.item}};
      };
      const auto result = [&](const auto& patch, int i) { return evaluate(fused.stage.functor, 0, i * stride, patch); };

      if (top.x >= 0 && top.x < fused.x.size && top.y >= 0 && top.y + Fused::length <= fused.y.size) {
        typename Fused::result results[Fused::length];
        STENCILKIT_UNROLL
        for (int i = 0; i < Fused::length; ++i) results[i] = result(patch_at(y, top.x, top.y), i);
        along<axis::y>(output.from(x, y)).template store<Fused::length>([&](int i) { return results[i]; });
        return;
      }
      STENCILKIT_NO_UNROLL
      for (int i = 0; i < Fused::length; ++i)
        if (is_computed<Fused>(fused.x, top.x) && is_computed<Fused>(fused.y, top.y + i))
          output(x, y + i) = convert<widened<typename Fused::scalar>>(
              result(patch_at(y + i, fused.x.resolve(top.x), fused.y.resolve(top.y + i)), 0));
    });
  }

  // Along an axis that wraps, the source goes on for ever, and so does every stage's image.
  template <class Fused, class Axis>
  static STENCILKIT_INLINE bool is_computed(const Axis& image, index_t index) {
    return (index >= 0 && index < image.size) || (!Fused::last && image.low == border_mode::wrap);
  }

  // Pixels outside that no output needs may mirror pixels beyond the plane. They take the nearest one instead.
  template <class Block, class Fused, class Output>
  static STENCILKIT_INLINE void apply_border(const Block& block, const Fused& fused, Output output, point corner) {
    const plane_layout& area = fused.output;
    const index_t left = corner.x - fused.output_corner.x, top = corner.y - fused.output_corner.y;
    if (left >= 0 && left + area.width <= fused.x.size && top >= 0 && top + area.height <= fused.y.size) return;

    const auto repeated = [](const auto& image, index_t first, int at, int count) {
      if (is_computed<Fused>(image, first + at)) return at;
      return static_cast<int>(clamp<index_t>(image.resolve(first + at) - first, 0, count - 1));
    };
    block.each_thread([&](int thread) {
      share_cells(thread, threads, area.width, area.height, 1, [&](int x, int y) {
        if (is_computed<Fused>(fused.x, left + x) && is_computed<Fused>(fused.y, top + y)) return;
        auto value = output(repeated(fused.x, left, x, area.width), repeated(fused.y, top, y, area.height));
        STENCILKIT_UNROLL
        for (int c = 0; c < channels_of<typename Fused::result>; ++c) {
          const auto scalar = static_cast<typename Fused::scalar>(value[c]);
          value[c] = widen(fused.y.overlay(fused.x.overlay(scalar, c, left + x), c, top + y));
        }
        output(x, y) = value;
      });
    });
    block.sync();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
