// Each thread takes patches into registers, straight from memory or through a texture.
#pragma once

#include <stencilkit/core/complex.cuh>
#include <stencilkit/engines/common/checked_patch.cuh>
#include <stencilkit/engines/patch/tuning.cuh>
#include <stencilkit/memory/volume_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Tuning>
struct patch_kernel {
  static constexpr patch_shape shape = Tuning::shape;
  static constexpr launch_bounds bounds{shape.threads, shape.resident_blocks, shape.any_grid};
  // A loop that runs once still makes the compiler hoist values into registers, which costs up to 10%.
  static constexpr bool loops = shape.any_grid;
  static constexpr int width = shape.patch_width, height = shape.patch_height;
  // A block of one row takes consecutive patches, across the ends of rows. A taller one takes a rectangle of them.
  static constexpr bool by_blocks = shape.block_height > 1;

  // A grid-stride loop takes the patches and then the remaining pixels, as one list.
  // So on any grid, no thread has more than one patch or one pixel more than another.
  template <class Block, class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const patch_grid& work, const Functor& functor, Sink& sink,
                                    const Sources&... sources) {
    block.each_thread([&](int thread) {
      const index_t stride = block.count() * block.threads();
      index_t item = block.index() * block.threads() + thread;
      const index_t patches = work.units * (by_blocks ? shape.threads : 1);
      STENCILKIT_NO_UNROLL
      for (; item < patches; item += stride) {
        const point at = corner_of(work, item);
        if (!by_blocks || work.rest.in_hole(at.x, at.y)) run_patch(at, functor, sink, sources...);
        if (!loops) return;
      }
      STENCILKIT_NO_UNROLL
      for (item -= work.first_pixel; item >= 0 && item < work.rest.size(); item += stride) {
        compute_remaining_pixel(item, work, functor, sink, sources...);
        if (!loops) return;
      }
    });
  }

 private:
  template <class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run_patch([[maybe_unused]] point at, [[maybe_unused]] const Functor& functor,
                                          [[maybe_unused]] Sink& sink, [[maybe_unused]] const Sources&... sources) {
    constexpr bool checks = needs_checking<Functor, Sources...>, clear = shape.clear_of_edges;
    if constexpr (shape.in_registers && checks)
      compute_checked<width, height>(at, at, functor, sink, sources...,
                                     sources.template load<width, height, clear>(at)...);
    else if constexpr (shape.in_registers)
      compute_patch<width, height>(at, functor, sink, sources.template load<width, height, clear>(at)...);
    else if constexpr (height > 1 && checks)
      compute_checked<0, height>(at, at, functor, sink, sources..., sources.template around<height>(at)...);
    else if constexpr (height > 1)
      compute_column<height>(at, functor, sink, loaded_first<Functor>(sources.template around<height>(at))...);
  }

  // A user's functor may branch, and each output would then wait for its own loads. A wide window has too many to hold.
  template <class Functor, class Patch>
  static STENCILKIT_INLINE decltype(auto) loaded_first(const Patch& patch) {
    using reach = typename Patch::reach;
    if constexpr (!is_built_in<Functor> && !gives_a_tap<Functor> && !is_window_pair<Functor> && reach::width <= 3 &&
                  reach::height <= 3)
      return gathered_patch<Patch, 1, height, 1>(patch);
    else return patch;
  }

  static STENCILKIT_INLINE point corner_of(const patch_grid& work, index_t item) {
    if constexpr (by_blocks) {
      constexpr int across = shape.threads / shape.block_height;
      const auto thread = static_cast<int>(item % shape.threads);
      return work.corner<across * width, shape.block_height * height>(item / shape.threads) +
             point(thread % across * width, thread / across * height);
    } else {
      return work.corner<width, height>(item);
    }
  }
};

template <const patch_shape& Shape>
using patch_kernel_for =
    patch_kernel<shape_constant<patch_shape, Shape.patch_width, Shape.patch_height, Shape.in_registers, Shape.threads,
                                Shape.block_height, Shape.any_grid, Shape.clear_of_edges, Shape.resident_blocks>>;

}  // namespace detail
STENCILKIT_END_NAMESPACE
