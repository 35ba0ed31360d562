// This runs a kernel body for one image on every item of a batch, or every slice of a volume, in one launch.
#pragma once

#include <stencilkit/core/geometry.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// What the planes of a launch are.
enum class stack : unsigned char { none, slices, items };

template <stack Stack>
STENCILKIT_INLINE constexpr point step_to(index_t plane) {
  return {0, 0, Stack == stack::slices ? plane : 0, Stack == stack::items ? plane : 0};
}

template <class Work>
struct stacked_work {
  Work each;
  index_t planes;
  unsigned blocks;  // for each

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(each);
  }
};

// A block, numbered among those of its plane.
template <class Block>
struct plane_block : Block {
  index_t mine, in_plane;

  [[nodiscard]] STENCILKIT_INLINE index_t index() const { return mine; }
  [[nodiscard]] STENCILKIT_INLINE index_t count() const { return in_plane; }
};

// On a caller's grid, the whole grid takes one plane after another.
template <class Body, stack Stack, bool AnyGrid>
struct per_plane_kernel {
  static constexpr launch_bounds bounds = Body::bounds;

  template <class Block, class Work, class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const stacked_work<Work>& work, const Functor& functor,
                                    Sink& sink, const Sources&... sources) {
    const auto run_plane = [&](const auto& as, index_t plane) {
      Sink moved = sink.on_plane(plane);
      Body::run(as, work.each, functor, moved, sources.on_plane(step_to<Stack>(plane))...);
    };
    if constexpr (AnyGrid) {
      STENCILKIT_NO_UNROLL
      for (index_t plane = 0; plane < work.planes; ++plane) {
        run_plane(block, plane);
        block.sync();
      }
    } else {
      const auto index = static_cast<unsigned>(block.index());
      run_plane(plane_block<Block>{block, index % work.blocks, work.blocks}, index / work.blocks);
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
