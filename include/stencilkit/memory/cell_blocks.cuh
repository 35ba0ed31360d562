// This divides a box of cells among blocks that have a thread for each.
//
// Blocks take a band of rows through the whole depth before the next band, so the L2 cache still holds the slices in
// front.
#pragma once

#include <stencilkit/gpu/divisor.cuh>
#include <stencilkit/memory/cell_axes.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

class cell_blocks {
 public:
  // A band has about `band_cells` in each slice.
  cell_blocks(extent<3> size, int threads, index_t band_cells = limits<index_t>::max()) {
    constexpr index_t widest_in_rows = 64;  // a block of several rows finds the rows above and below in the L1 cache
    const index_t lanes = size.height > 1 ? stencilkit::min(size.width, widest_in_rows) : threads;
    lane_bits_ = ceil_log2(static_cast<int>(lanes));
    rows_ = threads >> lane_bits_;
    const auto at_least_one = [](index_t cells, index_t each) { return stencilkit::max(ceil_div(cells, each), 1); };
    const index_t across = at_least_one(size.width, columns()), down = at_least_one(size.height, rows_);
    const index_t bands = ceil_div(down, stencilkit::max(band_cells / (across * threads), 1));
    const index_t in_band = ceil_div(down, bands);
    count_ = size.width * size.height == 0 ? 0 : across * in_band * size.depth * bands;
    if (count_ > limits<int>::max()) refuse(size_text(size), " cells are more than one launch can have");
    across_ = fast_divisor(static_cast<int>(across));
    in_band_ = fast_divisor(static_cast<int>(in_band));
    deep_ = fast_divisor(static_cast<int>(stencilkit::max(size.depth, 1)));
  }

  [[nodiscard]] index_t count() const { return count_; }
  [[nodiscard]] STENCILKIT_INLINE int columns() const { return 1 << lane_bits_; }
  [[nodiscard]] STENCILKIT_INLINE int rows() const { return rows_; }

  // It may lie to the right of the box, or below it.
  template <class Index>
  [[nodiscard]] STENCILKIT_INLINE cell_index<Index> cell_of(int block, int thread) const {
    const int row = block / across_, slice = row / in_band_, band = slice / deep_;
    const int x = block - row * across_.value(), y = row + (band - slice) * in_band_.value();
    return {(Index{x} << lane_bits_) + (thread & (columns() - 1)), Index{y} * rows_ + (thread >> lane_bits_),
            slice - band * deep_.value()};
  }

 private:
  int lane_bits_, rows_;
  fast_divisor across_, in_band_, deep_;
  index_t count_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
