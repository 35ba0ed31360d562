// A window on fields whose extents differ by one. Each source has axes of its own, and each output ends where it ends.
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/cell_blocks.cuh>
#include <stencilkit/memory/cell_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Memory, class Reach>
struct staggered_source {
  static constexpr int channels = Memory::channels;

  Memory memory;
  side_constants<pixel_in<Memory>> outside;
  cell_axes<int, Reach, 1> axes;

  [[nodiscard]] STENCILKIT_INLINE auto around(cell_index<int> cell, point position) const {
    return taps_round<Reach>(memory, outside, axes, cell, position);
  }
  [[nodiscard]] STENCILKIT_INLINE pixel_in<Memory> centre_pixel(point at) const {
    const tabled_patch<Memory, Reach, decltype(axes)> patch{memory, outside, axes, cell_index<int>::of(at), at};
    pixel_in<Memory> value{};
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) value[c] = patch(0, 0, c);
    return value;
  }
};

template <class Memory>
struct staggered_sink {
  static constexpr int channels = Memory::channels, pixel_bytes = Memory::pixel_bytes;

  Memory memory;
  cell_box<int> own;

  template <class Result>
  STENCILKIT_INLINE void take(point at, const Result& result) const {
    if (own.contains(cell_index<int>::of(at))) memory.take(at, result);
  }
};

struct staggered_work {
  cell_blocks blocks;
  cell_box<int> outputs, computed;  // the others are copied from the source: border::fixed
  bool is_batch;
};

struct staggered_kernel {
  static constexpr launch_bounds bounds{256};

  template <class Block, class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const staggered_work& work, const Functor& functor, Sink& sink,
                                    const Sources&... sources) {
    block.each_thread([&](int thread) {
      const auto cell = work.blocks.cell_of<int>(static_cast<int>(block.index()), thread);
      const point at = cell.as_point(), position = work.is_batch ? point(at.x, at.y, 0, at.z) : at;
      if (work.computed.contains(cell)) {
        const auto results = evaluate(functor, 0, 0, sources.around(cell, position)...);
        if constexpr (is_list<std::decay_t<decltype(results)>>) sink.take(at, results);
        else sink.take(at, list_of(results));
      } else if (work.outputs.contains(cell)) {
        copy_centre(at, sink, sources...);
      }
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
