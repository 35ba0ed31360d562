// A thread loads the source of a patch of a strided window into registers.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/common/steps.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The patches keep clear of the edges, and the remaining pixels get a thread each.
template <int Width, int Height, int Stride, bool ShiftsRows>
struct strided_kernel {
  static constexpr launch_bounds bounds{usual_threads};

  template <class Block, class Functor, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const patch_grid& work, const Functor& functor, Sink& sink,
                                    const Source& source) {
    block.each_thread([&](int thread) {
      const index_t item = block.index() * usual_threads + thread, single = item - work.first_pixel;
      if (item < work.units) {
        const point at = work.corner<Width, Height>(item);
        const auto patch = load(source, {at.x * Stride, at.y * Stride});
        STENCILKIT_UNROLL
        for (int y = 0; y < Height; ++y) {
          decltype(evaluate(functor, 0, 0, patch)) row[Width];
          STENCILKIT_UNROLL
          for (int x = 0; x < Width; ++x) row[x] = evaluate(functor, x * Stride, y * Stride, patch);
          if constexpr (ShiftsRows) give_shifted(sink, at + point(0, y), row);
          else sink.take(at + point(0, y), row);
        }
      } else if (single >= 0 && single < work.rest.size()) {
        const auto cell = work.rest[single];
        sink.take({cell.x, cell.y}, evaluate(functor, 0, 0, source.around({cell.x * Stride, cell.y * Stride})));
      }
    });
  }

 private:
  template <class Source>
  static STENCILKIT_INLINE auto load(const Source& source, point first) {
    constexpr int columns = Width * Stride, rows = (Height - 1) * Stride + 1;
    if constexpr (!ShiftsRows) {
      return source.template load<columns, rows, true>(first);
    } else {
      register_patch<typename Source::scalar, Source::channels, typename Source::reach, columns, rows> patch;
      patch.origin = source.first_centre + first;
      patch.load_shifted(source.image.read.address(patch.origin.x, patch.origin.y), source.image.read.pitch);
      return patch;
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
