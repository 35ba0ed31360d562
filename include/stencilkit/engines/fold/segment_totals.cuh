// A fold that merges may be many tiles wide. A launch of its own then totals each tile's length of the row once.
//
//     |  tile  |   +    |   +    |   +    |  rest  :  rest  |       +: a segment that every window of the tile covers
//
// So a tile loads only the two ends of its windows, and takes their middle from the totals.
#pragma once

#include <stencilkit/engines/common/fold_run.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct segment_totals {
  void* data = nullptr;  // the fold's states, which start at the second segment of each row
  index_t per_row = 0;
  int length = 0;   // of a segment, in pixels
  int skipped = 0;  // the segments that a tile takes from here

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(data);
  }

  template <class Fold>
  [[nodiscard]] STENCILKIT_INLINE typename Fold::state* from(index_t segment, index_t row) const {
    return static_cast<typename Fold::state*>(data) + row * per_row + segment;
  }
};

// This merges every step-th of `count` states.
template <class Fold>
STENCILKIT_INLINE auto merged(const Fold& fold, const typename Fold::state* states, int first, int count, int step) {
  typename Fold::state all = fold.nothing();
  STENCILKIT_NO_UNROLL
  for (int i = first; i < count; i += step) fold.merge(all, states[i]);
  return all;
}

// A warp takes a segment. The source's first centre is the first tap.
struct segment_totals_kernel {
  static constexpr launch_bounds bounds{warp_threads};

  template <class Block, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const segment_totals& totals, const Fold& fold, Sink& /*sink*/,
                                    const Source& source) {
    auto* const partials = reinterpret_cast<typename Fold::state*>(block.shared());
    const index_t row = block.index() / totals.per_row, segment = block.index() % totals.per_row;
    const point first = source.first_centre + point((segment + 1) * totals.length, row);
    block.each_thread([&](int thread) {
      const auto& image = source.image;
      typename Fold::state all = fold.nothing();
      if (first.x >= 0 && first.x + totals.length <= image.x.size && first.y >= 0 && first.y < image.y.size) {
        STENCILKIT_UNROLL_BY_8
        for (int x = thread; x < totals.length; x += warp_threads) fold.step(all, image.read(first.x + x, first.y), {});
      } else {
        STENCILKIT_NO_UNROLL
        for (int x = thread; x < totals.length; x += warp_threads) fold.step(all, image.at(first.x + x, first.y), {});
      }
      partials[thread] = all;
    });
    block.sync();
    block.each_thread([&](int thread) {
      if (thread == 0) *totals.from<Fold>(segment, row) = merged(fold, partials, 0, warp_threads, 1);
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
