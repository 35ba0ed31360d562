// A patch is the neighbourhood of a block of outputs. These read the image when asked; register_patch holds it.
//
// Every patch has `scalar`, `channels`, `reach`, `origin` (where its first centre lies in the source), and a call
// operator that gives channel c at (x, y) from that centre, or at (x, y, z) if the reach has depth.
#pragma once

#include <stencilkit/core/bordered_image.cuh>
#include <stencilkit/core/reach.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Stands in where only a functor's types are wanted.
template <class Pixel, class Reach>
struct sample_patch {
  using scalar = scalar_of<Pixel>;
  using reach = Reach;
  static constexpr int channels = channels_of<Pixel>;

  point origin;

  template <class... Indices>
  STENCILKIT_INLINE scalar operator()(Indices... /*at*/) const {
    return {};
  }
};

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
// If CentreMayBeOutside, the centres may lie outside too.
template <int Before, int Count, int After, bool CentreMayBeOutside = false>
class axis_indices {
  static constexpr int widest_kept_halo = 16;
  static constexpr int plain = CentreMayBeOutside ? 0 : Count;
  static constexpr int kept = Before + After <= widest_kept_halo ? Before + Count - plain + After : 0;

 public:
  template <class Axis>
  STENCILKIT_INLINE axis_indices([[maybe_unused]] const Axis& axis, [[maybe_unused]] index_t first) {
    if constexpr (kept > 0) {
      STENCILKIT_UNROLL
      for (int i = 0; i < kept; ++i) resolved_[i] = resolve(axis, first, (i < Before ? i : i + plain) - Before);
    }
  }

  template <class Axis>
  STENCILKIT_INLINE index_t operator()([[maybe_unused]] const Axis& axis, index_t first, int offset) const {
    if (!CentreMayBeOutside && offset >= 0 && offset < Count) return first + offset;
    if constexpr (kept > 0) return resolved_[(offset < 0 ? offset : offset - plain) + Before];
    else return resolve(axis, first, offset);
  }

  template <class Axis, class Scalar>
  static STENCILKIT_INLINE Scalar overlay(const Axis& axis, index_t first, int offset, Scalar value, int c) {
    return axis.overlay(value, c, first + offset, CentreMayBeOutside || offset < 0,
                        CentreMayBeOutside || offset >= Count);
  }

 private:
  template <class Axis>
  static STENCILKIT_INLINE index_t resolve(const Axis& axis, index_t first, int offset) {
    return axis.resolve(first + offset, CentreMayBeOutside || offset < 0, CentreMayBeOutside || offset >= Count);
  }

  index_t resolved_[kept > 0 ? kept : 1] = {};
};

// Anywhere in an image, for Width x Height centres that lie inside it unless it CentreMayBeOutside.
// `Image` is a bordered_image or a reference.
template <class Image, class Reach, int Width = 1, int Height = 1, bool CentreMayBeOutside = false>
struct bordered_patch {
  using scalar = typename std::decay_t<Image>::scalar;
  using reach = Reach;
  static constexpr int channels = std::decay_t<Image>::channels;

  Image image;
  point origin;
  axis_indices<Reach::left, Width, Reach::right, CentreMayBeOutside> columns;
  axis_indices<Reach::up, Height, Reach::down, CentreMayBeOutside> rows;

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

  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE Value overlay(Value value, int x, int y, int c) const {
    return rows.overlay(image.y, origin.y, y, columns.overlay(image.x, origin.x, x, value, c), c);
  }
};

// The same in a volume. Where constants meet, the one in front or behind wins.
template <class Volume, class Reach, int Width = 1, int Height = 1, int Depth = 1, bool CentreMayBeOutside = false>
struct volume_patch : bordered_patch<Volume, Reach, Width, Height, CentreMayBeOutside> {
  using flat = bordered_patch<Volume, Reach, Width, Height, CentreMayBeOutside>;
  using typename flat::scalar;

  axis_indices<Reach::front, Depth, Reach::back, CentreMayBeOutside> slices;

  STENCILKIT_INLINE volume_patch(const Volume& source, point first_centre)
      : flat(source, first_centre), slices(source.z, first_centre.z) {}

  [[nodiscard]] STENCILKIT_INLINE const scalar* address(int x, int y, int z) const {
    const auto& volume = this->image;
    return advance_bytes(volume.read.address(this->columns(volume.x, this->origin.x, x), this->source_row(y)),
                         slices(volume.z, this->origin.z, z) * volume.read.plane_pitch);
  }
  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE Value overlay(Value value, int x, int y, int z, int c) const {
    return slices.overlay(this->image.z, this->origin.z, z, flat::overlay(value, x, y, c), c);
  }

  STENCILKIT_INLINE scalar operator()(int x, int y, int z, int c) const {
    return overlay(address(x, y, z)[c], x, y, z, c);
  }
  STENCILKIT_INLINE scalar operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }

  STENCILKIT_INLINE void step_back() { slices = {this->image.z, ++this->origin.z}; }
  [[nodiscard]] STENCILKIT_INLINE bool has_slice(int z) const {
    return this->origin.z + z >= 0 && this->origin.z + z < this->image.z.size;
  }
  [[nodiscard]] STENCILKIT_INLINE index_t plane_pitch() const { return this->image.read.plane_pitch; }
};

// The patch round one centre of a patch that has depth.
template <class Patch>
struct centred_patch {
  using scalar = typename Patch::scalar;
  using reach = typename Patch::reach;
  static constexpr int channels = Patch::channels;

  const Patch& patch;
  int x, y, z;
  point origin;

  STENCILKIT_INLINE auto operator()(int dx, int dy, int dz, int c) const { return patch(x + dx, y + dy, z + dz, c); }
  STENCILKIT_INLINE auto operator()(int dx, int dy, int c) const { return patch(x + dx, y + dy, z, c); }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
