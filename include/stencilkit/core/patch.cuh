// A patch is the neighbourhood of a block of outputs. These two read the image when asked; register_patch holds it.
//
// Every patch has `scalar`, `channels`, `reach`, `origin` (where its first centre lies in the source), and a call
// operator that gives channel c at (x, y) from that centre.
#pragma once

#include <stencilkit/core/bordered_image.cuh>
#include <stencilkit/core/reach.cuh>

namespace stencilkit::detail {

// Over memory that holds the whole neighbourhood: the interior of an image, or a staged tile.
template <class Scalar, int Channels, class Reach>
struct memory_patch {
  using scalar = Scalar;
  using reach = Reach;
  static constexpr int channels = Channels;

  const Scalar* centre;
  index_t pitch;
  point origin;

  STENCILKIT_INLINE Scalar operator()(int x, int y, int c) const {
    return advance_bytes(centre, y * pitch)[x * Channels + c];
  }
};

// The source indices of Count centres and their halo along one axis. Resolving the halo up front leaves the reads
// free of branches, so that they are all in flight together. A halo too wide for registers is resolved at each read.
template <int Before, int Count, int After>
class axis_indices {
  static constexpr int widest_kept_halo = 16;
  static constexpr int kept = Before + After <= widest_kept_halo ? Before + After : 0;

 public:
  template <class Axis>
  STENCILKIT_INLINE axis_indices([[maybe_unused]] const Axis& axis, [[maybe_unused]] index_t first) {
    if constexpr (kept > 0) {
      STENCILKIT_UNROLL
      for (int i = 0; i < kept; ++i)
        halo_[i] = axis.resolve(first + (i < Before ? i : i + Count) - Before, i < Before, i >= Before);
    }
  }

  template <class Axis>
  STENCILKIT_INLINE index_t operator()([[maybe_unused]] const Axis& axis, index_t first, int offset) const {
    if (offset >= 0 && offset < Count) return first + offset;
    if constexpr (kept > 0) return halo_[(offset < 0 ? offset : offset - Count) + Before];
    else return axis.resolve(first + offset, offset < 0, offset >= Count);
  }

 private:
  index_t halo_[kept > 0 ? kept : 1] = {};
};

// Anywhere in an image, for Width x Height centres that lie inside it. `Image` is a bordered_image or a reference.
template <class Image, class Reach, int Width = 1, int Height = 1>
struct bordered_patch {
  using scalar = typename std::decay_t<Image>::scalar;
  using reach = Reach;
  static constexpr int channels = std::decay_t<Image>::channels;

  Image image;
  point origin;
  axis_indices<Reach::left, Width, Reach::right> columns;
  axis_indices<Reach::up, Height, Reach::down> rows;

  STENCILKIT_INLINE bordered_patch(const Image& source, point first_centre)
      : image(source), origin(first_centre), columns(source.x, first_centre.x), rows(source.y, first_centre.y) {}

  [[nodiscard]] STENCILKIT_INLINE index_t source_row(int y) const { return rows(image.y, origin.y, y); }

  [[nodiscard]] STENCILKIT_INLINE pixel<scalar, channels> at(int x, int y) const {
    auto value = image.read(columns(image.x, origin.x, x), source_row(y));
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) value[c] = overlay(value[c], x, y, c);
    return value;
  }
  STENCILKIT_INLINE scalar operator()(int x, int y, int c) const {
    return overlay(image.stored(columns(image.x, origin.x, x), source_row(y), c), x, y, c);
  }

 private:
  [[nodiscard]] STENCILKIT_INLINE scalar overlay(scalar value, int x, int y, int c) const {
    return image.y.overlay(image.x.overlay(value, c, origin.x + x, x < 0, x >= Width), c, origin.y + y, y < 0,
                           y >= Height);
  }
};

}  // namespace stencilkit::detail
