// A field as rows along its last axis: pixels in one dimension, and slices in three.
#pragma once

#include <stencilkit/core/border.cuh>
#include <stencilkit/core/reach.cuh>
#include <stencilkit/core/view.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct row_range {
  index_t begin, end;

  [[nodiscard]] index_t count() const { return end - begin; }
  [[nodiscard]] row_range operator-(index_t origin) const { return {begin - origin, end - origin}; }
};

template <int Rank>
index_t rows_in(extent<Rank> size) {
  return Rank == 1 ? size.width : (Rank == 2 ? size.height : size.depth);
}

template <int Rank>
area_of_rank<Rank> area_of(extent<Rank> size, row_range rows) {
  if constexpr (Rank == 1) return {rows.begin, rows.count()};
  else if constexpr (Rank == 2) return {0, rows.begin, size.width, rows.count()};
  else return {0, 0, rows.begin, size.width, size.height, rows.count()};
}

template <int Rank>
extent<Rank> with_rows(extent<Rank> size, index_t rows) {
  (Rank == 1 ? size.width : (Rank == 2 ? size.height : size.depth)) = rows;
  return size;
}

template <class T, int Rank>
view<T, Rank> rows_of(const view<T, Rank>& field, row_range rows) {
  return field.crop(area_of(field.extent(), rows));
}

// The bytes from one row to the next.
template <class T, int Rank>
index_t row_step(const view<T, Rank>& field) {
  return Rank == 1 ? index_t{sizeof(T)} : (Rank == 2 ? field.pitch() : field.slice_pitch());
}

// Side 0 is before the first row, and side 1 after the last.
template <int Rank, class Borders>
auto& side_across(Borders& border, int side) {
  if constexpr (Rank == 1) return side == 0 ? border.left : border.right;
  else if constexpr (Rank == 2) return side == 0 ? border.top : border.bottom;
  else return side == 0 ? border.front : border.back;
}

// The longer way, because a mirror turns a look back into a look ahead.
template <int Rank>
int rows_reached(margins reach) {
  return Rank == 1 ? greatest(reach.left, reach.right)
                   : (Rank == 2 ? greatest(reach.up, reach.down) : greatest(reach.front, reach.back));
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
