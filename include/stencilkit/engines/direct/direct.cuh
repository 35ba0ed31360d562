// An output per thread, read straight from the source: slow, but right for any stage, size and grid.
#pragma once

#include <stencilkit/core/stage.cuh>
#include <stencilkit/engines/common/variant.cuh>
#include <stencilkit/memory/patch_grid.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Unlike a bordered_patch, its centre may lie outside the image.
template <class Image, class Reach>
struct anywhere_patch {
  using scalar = typename Image::scalar;
  using reach = Reach;
  static constexpr int channels = Image::channels;

  const Image& image;
  point origin;

  STENCILKIT_INLINE scalar operator()(int x, int y, int c) const { return image(origin.x + x, origin.y + y, c); }
};

// Calls step(index) for this block's share of `count` indices.
template <class Block, class Step>
STENCILKIT_INLINE void deal_out(const Block& block, index_t count, const Step& step) {
  block.each_thread([&](int thread) {
    STENCILKIT_NO_UNROLL
    for (index_t i = block.index() * block.threads() + thread; i < count; i += block.count() * block.threads()) step(i);
  });
}

struct direct_kernel {
  static constexpr variant shape{1, 1, false, 1024, 0, 0, true};

  template <class Block, class Stage, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const remainder_2d<index_t>& outputs, const Stage& stage,
                                    Sink& sink, const Source& source) {
    deal_out(block, outputs.size(), [&](index_t i) {
      const auto at = outputs[i];
      const point centre = source.first_centre + point(at.x * Stage::stride, at.y * Stage::stride);
      sink.take({at.x, at.y}, output(stage, source.image, centre));
    });
  }

 private:
  template <class Stage, class Image>
  static STENCILKIT_INLINE auto output(const Stage& stage, const Image& image, point centre) {
    if constexpr (is_bound_window<Stage>) {
      return evaluate(stage.functor, 0, 0, anywhere_patch<Image, typename Stage::functor_reach>{image, centre});
    } else {
      auto so_far = stage.init(image.at(centre.x, centre.y));
      tap at{};
      STENCILKIT_NO_UNROLL
      for (at.dy = -stage.reach.up; at.dy <= stage.reach.down; ++at.dy) {
        STENCILKIT_NO_UNROLL
        for (at.dx = -stage.reach.left; at.dx <= stage.reach.right; ++at.dx, ++at.index)
          stage.step(so_far, image.at(centre.x + at.dx, centre.y + at.dy), at);
      }
      if constexpr (Stage::sums_floats)
        if (is_suspect(so_far))
          so_far = stage.careful_sums([&](int dx, int dy) { return image.at(centre.x + dx, centre.y + dy); });
      return stage.finish(so_far);
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
