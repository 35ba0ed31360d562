// This pass copies an array from one layout to another.
//
// A block loads a tile along the axis that is densest in the source, and stores it along the one that is densest in the
// destination, so both are coalesced.
#pragma once

#include <stencilkit/engines/direct/copies.cuh>
#include <stencilkit/gpu/divisor.cuh>
#include <stencilkit/memory/strided.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr int repack_threads = 256, most_repacked_per_thread = 16;

// Consecutive threads go along one axis of a tile. Each thread's elements lie at the same offsets from its first.
struct tile_walk {
  struct element {
    int x, y, in_tile;
    index_t in_memory;
  };

  strided_memory memory;  // its first two axes are the tile's
  int width_bits;         // the base-2 logarithm of the tile's width
  int line_bits;          // and that of its side along the threads
  bool along_y;
  element offsets[most_repacked_per_thread] = {};

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(memory);
  }

  // A row of the tile has one spare element, so that a column meets no bank twice.
  [[nodiscard]] STENCILKIT_INLINE element at(int number) const {
    const int in_line = number & ((1 << line_bits) - 1), line = number >> line_bits;
    const int x = along_y ? line : in_line, y = along_y ? in_line : line;
    return {x, y, (y << width_bits) + y + x, x * memory.steps[0] + y * memory.steps[1]};
  }
};

struct repack_work {
  tile_walk from, to;
  index_t counts[2];
  int bits[2];
  fast_divisor blocks[3];

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(from, to);
  }
};

template <class Element>
struct repack_kernel {
  static constexpr int threads = repack_threads;
  static constexpr int per_thread = sizeof(Element) <= 4 ? most_repacked_per_thread : (sizeof(Element) <= 8 ? 8 : 4);
  static constexpr int tile_bits = __builtin_ctz(threads * per_thread);
  static constexpr launch_bounds bounds{threads};

  template <class Block, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, const repack_work& work, int /*no functor*/, Unused& /*sink*/) {
    index_t corner[4];
    auto index = static_cast<int>(block.index());
    STENCILKIT_UNROLL
    for (int axis = 0; axis < 3; index = index / work.blocks[axis++])
      corner[axis] = index_t{index % work.blocks[axis]} << (axis < 2 ? work.bits[axis] : 0);
    corner[3] = index;
    const auto side = [&](int axis) {
      return static_cast<int>(stencilkit::min(work.counts[axis] - corner[axis], 1 << work.bits[axis]));
    };
    const int width = side(0), height = side(1);

    // This calls visit(i, element in memory, element in the tile) for a thread's share.
    const auto each_element = [&](int thread, const tile_walk& walk, const auto& visit) {
      const tile_walk::element mine = walk.at(thread);
      char* const first =
          walk.memory.address(corner[0], corner[1], corner[2]) + corner[3] * walk.memory.steps[3] + mine.in_memory;
      // NOLINTNEXTLINE(misc-const-correctness): one direction writes there
      Element* const held = reinterpret_cast<Element*>(block.shared()) + mine.in_tile;
      STENCILKIT_UNROLL
      for (int i = 0; i < per_thread; ++i)
        if (const auto& offset = walk.offsets[i]; offset.x < width - mine.x && offset.y < height - mine.y)
          visit(i, reinterpret_cast<Element*>(first + offset.in_memory), held + offset.in_tile);
    };
    block.each_thread([&](int thread) {
      Element loaded[per_thread] = {};
      each_element(thread, work.from, [&](int i, const Element* stored, Element*) { loaded[i] = *stored; });
      if (work.to.along_y) each_element(thread, work.from, [&](int i, Element*, Element* held) { *held = loaded[i]; });
      else each_element(thread, work.to, [&](int i, Element* stored, Element*) { *stored = loaded[i]; });
    });
    if (!work.to.along_y) return;
    block.sync();
    block.each_thread([&](int thread) {
      each_element(thread, work.to, [](int /*i*/, Element* stored, const Element* held) { *stored = *held; });
    });
  }
};

inline proposal<repack_work> lay_out_repack(const strided_memory& from, const strided_memory& to,
                                            const index_t (&counts)[4], int tile_bits, int element_bytes) {
  int order[] = {0, 1, 2, 3};
  const auto put_densest_at = [&](int place, const strided_memory& memory) {
    const auto distance = [&](int axis) {
      return counts[axis] == 1 ? limits<index_t>::max()
                               : (memory.steps[axis] == 0 ? index_t{1} << 60 : stencilkit::abs(memory.steps[axis]));
    };
    for (int i = place + 1; i < 4; ++i)
      if (distance(order[i]) < distance(order[place])) std::swap(order[i], order[place]);
  };
  put_densest_at(0, from);
  put_densest_at(1, to);

  const index_t width = counts[order[0]], height = counts[order[1]];
  const bool turns = height > 1 && stencilkit::abs(to.steps[order[1]]) < stencilkit::abs(to.steps[order[0]]);
  const auto bits_for = [&](index_t count) {
    return ceil_log2(static_cast<int>(stencilkit::min(count, 1 << tile_bits)));
  };
  const int width_bits =
      stencilkit::min(bits_for(width), turns ? greatest(tile_bits / 2, tile_bits - bits_for(height)) : tile_bits);
  const auto walk_through = [&](const strided_memory& memory, bool along_y) {
    tile_walk walk{memory, width_bits, along_y ? tile_bits - width_bits : width_bits, along_y};
    for (int i = 0; i < 4; ++i) walk.memory.steps[i] = memory.steps[order[i]];
    for (int i = 0; i < (1 << tile_bits) / repack_threads; ++i) walk.offsets[i] = walk.at(i * repack_threads);
    return walk;
  };
  repack_work work{
      walk_through(from, false), walk_through(to, turns), {width, height}, {width_bits, tile_bits - width_bits}, {}};

  const index_t blocks[] = {ceil_div(work.counts[0], index_t{1} << work.bits[0]),
                            ceil_div(work.counts[1], index_t{1} << work.bits[1]), counts[order[2]], counts[order[3]]};
  kernel_launch launch = launch_of(strategy_kind::grid_stride, {1, 1, false, repack_threads},
                                   blocks[0] * blocks[1] * blocks[2] * blocks[3],
                                   "the strides do not suit the kernel, so it runs on a packed copy");
  launch.engine = copy_engine_name;
  launch.shared_bytes = index_t{(1 << tile_bits) + (1 << work.bits[1])} * element_bytes;
  for (int i = 0; i < 3; ++i) work.blocks[i] = fast_divisor(static_cast<int>(blocks[i]));
  return {launch, work};
}

// An element is Together channels, which lie side by side in both.
template <class Scalar, int Together, class Planner>
void add_repack(const Planner& planner, const strided_memory& from, const strided_memory& to, extent<3> size) {
  using element = pixel<unsigned_of_size<sizeof(Scalar)>, Together>;
  using body = repack_kernel<element>;
  const auto pass = lay_out_repack(from, to, {size.width, size.height, size.depth, to.channel_count / Together},
                                   body::tile_bits, sizeof(element));
  planner.template add_as_is<body>(pass.launch, pass.work, 0, 0, list_of());
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
