// A block stages a tile and its halo in shared memory, and its threads take their patches from there.
#pragma once

#include <stencilkit/engines/common/checked_patch.cuh>
#include <stencilkit/engines/common/steps.cuh>
#include <stencilkit/engines/tile/tuning.cuh>
#include <stencilkit/memory/input_tile.cuh>
#include <stencilkit/memory/output_tile.cuh>
#include <utility>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Tuning>
struct tile_kernel {
  static constexpr tile_shape shape = Tuning::shape;
  static constexpr launch_bounds bounds{shape.threads, shape.resident_blocks};
  static constexpr int width = shape.tile_width, height = shape.tile_height, threads = shape.threads;
  static constexpr bool loops = shape.any_grid;

  template <class Source>
  using tile_of = input_tile<typename Source::scalar, Source::channels, typename Source::reach, width, height>;

  // Shared memory holds the sources' tiles in order, and then the results. This is where source `index` starts.
  template <class... Sources>
  static STENCILKIT_INLINE constexpr index_t offset_of(int index) {
    const index_t sizes[] = {(Sources::in_memory ? tile_of<Sources>::bytes : 0)...};
    index_t offset = 0;
    for (int i = 0; i < index; ++i) offset += sizes[i];
    return offset;
  }
  template <class Sink, class... Sources>
  static constexpr index_t shared_bytes =
      offset_of<Sources...>(sizeof...(Sources)) + output_tile<Sink, width, height>::bytes;

  // Blocks take the tiles in turn, and then the remaining pixels, one for each thread.
  template <class Block, class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const patch_grid& work, const Functor& functor, Sink& sink,
                                    const Sources&... sources) {
    index_t item = block.index();
    STENCILKIT_NO_UNROLL
    for (; item < work.units; item += block.count()) {
      run_tile(block, work, work.corner<width, height>(item), std::make_integer_sequence<int, sizeof...(Sources)>{},
               functor, sink, sources...);
      if (!loops) return;
    }
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (index_t i = (item - work.units) * threads + thread; i < work.rest.size(); i += block.count() * threads) {
        compute_remaining_pixel(i, work, functor, sink, sources...);
        if (!loops) return;
      }
    });
  }

 private:
  // A source's place in shared memory. One that is not in memory has nothing to gain there, and is read directly.
  template <class Source>
  struct staged {
    const Source& source;
    char* storage;
    point corner;

    [[nodiscard]] STENCILKIT_INLINE tile_of<Source> tile() const { return {storage, corner + source.first_centre}; }

    STENCILKIT_INLINE void ask_for_later([[maybe_unused]] int thread, [[maybe_unused]] int rows) const {
      if constexpr (Source::in_memory && height > 1) tile().template ask_for<threads>(thread, source.image, rows);
    }
    STENCILKIT_INLINE void stage([[maybe_unused]] int thread, [[maybe_unused]] int used_width,
                                 [[maybe_unused]] int used_height) const {
      if constexpr (Source::in_memory) tile().template stage<threads>(thread, source.image, used_width, used_height);
    }
    [[nodiscard]] STENCILKIT_INLINE auto patch(int x, int y) const {
      if constexpr (!Source::in_memory)
        return source.template load<shape.patch_width, shape.patch_height>(corner + point(x, y));
      else if constexpr (shape.in_registers) return tile().template load<shape.patch_width, shape.patch_height>(x, y);
      else return tile().at(x, y);
    }
  };

  template <class Block, int... Index, class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run_tile(const Block& block, const patch_grid& work, point corner,
                                         std::integer_sequence<int, Index...> /*sources*/, const Functor& functor,
                                         Sink& sink, const Sources&... sources) {
    const auto used_width =
        static_cast<int>(stencilkit::min(work.rest.hole_x + work.rest.hole_width - corner.x, width));
    const auto used_height =
        static_cast<int>(stencilkit::min(work.rest.hole_y + work.rest.hole_height - corner.y, height));
    const output_tile<Sink, width, height> results{sink, block.shared() + offset_of<Sources...>(sizeof...(Sources)),
                                                   corner};
    process(block, work.prefetch_distance, used_width, used_height, functor, results,
            staged<Sources>{sources, block.shared() + offset_of<Sources...>(Index), corner}...);
  }

  // Two barriers are enough: the next tile's staging touches only inputs, and its first barrier follows this flush.
  template <class Block, class Functor, class Results, class... Inputs>
  static STENCILKIT_INLINE void process(const Block& block, int prefetch_distance, int used_width, int used_height,
                                        const Functor& functor, const Results& results, const Inputs&... inputs) {
    block.each_thread([&](int thread) {
      (inputs.stage(thread, used_width, used_height), ...);
      (inputs.ask_for_later(thread, prefetch_distance), ...);
    });
    block.sync();
    block.each_thread([&](int thread) {
      constexpr unsigned across = width / shape.patch_width, patches = across * (height / shape.patch_height);
      STENCILKIT_NO_UNROLL
      for (auto patch = static_cast<unsigned>(thread); patch < patches; patch += threads) {
        const int x = static_cast<int>(patch % across) * shape.patch_width;
        const int y = static_cast<int>(patch / across) * shape.patch_height;
        if (x >= used_width || y >= used_height) continue;
        if constexpr (needs_checking<Functor, std::decay_t<decltype(inputs.source)>...>)
          compute_checked<shape.patch_width, shape.patch_height>({x, y}, (inputs.corner + point(x, y))..., functor,
                                                                 results, inputs.source..., inputs.patch(x, y)...);
        else compute_patch<shape.patch_width, shape.patch_height>({x, y}, functor, results, inputs.patch(x, y)...);
      }
    });
    block.sync();
    block.each_thread([&](int thread) { results.template flush<threads>(thread, used_width, used_height); });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
