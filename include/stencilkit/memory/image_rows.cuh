// This reads a rectangle of an image row by row. One that needs no border takes far fewer instructions.
#pragma once

#include <stencilkit/core/bordered_image.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Image>
class image_rows {
 public:
  STENCILKIT_INLINE image_rows(const Image& image, rect area)
      : image_(image),
        area_(area),
        is_inside_(area.x >= 0 && area.y >= 0 && area.x + area.width <= image.x.size &&
                   area.y + area.height <= image.y.size) {}

  // Calls visit(x, pixel) for the columns of row y from `first`, `step` apart.
  template <class Visit>
  STENCILKIT_INLINE void visit_row(int y, int first, int step, const Visit& visit) const {
    const auto width = static_cast<int>(area_.width);
    if (is_inside_) {
      STENCILKIT_UNROLL_BY_4
      for (int x = first; x < width; x += step) visit(x, image_.read(area_.x + x, area_.y + y));
    } else {
      STENCILKIT_NO_UNROLL
      for (int x = first; x < width; x += step) visit(x, image_.at(area_.x + x, area_.y + y));
    }
  }

  // Sets values[i] to the first channel at column(i) of row y. The loads are in flight together.
  template <class Scalar, int Count, class Column>
  STENCILKIT_INLINE void gather(int y, Scalar (&values)[Count], const Column& column) const {
    if (is_inside_) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i) values[i] = image_.stored(area_.x + column(i), area_.y + y, 0);
    } else {
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i) values[i] = image_(area_.x + column(i), area_.y + y, 0);
    }
  }

 private:
  const Image& image_;
  rect area_;
  bool is_inside_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
