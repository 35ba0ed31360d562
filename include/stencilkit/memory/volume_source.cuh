// A source whose patches have depth.
//
// Such a patch is mostly halo, of which a star-shaped stencil uses little. So its loads are plain ones, which the
// compiler drops where no tap uses them, and merges where outputs have a tap in common.
#pragma once

#include <stencilkit/memory/source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Where no border is in reach.
template <class Reader, class Reach>
struct open_patch {
  using scalar = typename Reader::scalar;
  using reach = Reach;
  static constexpr int channels = Reader::channels;

  Reader read;
  point origin;

  [[nodiscard]] STENCILKIT_INLINE const scalar* address(int x, int y, int z) const {
    return advance_bytes(read.address(origin.x + x, origin.y + y), (origin.z + z) * read.plane_pitch);
  }
  template <class Value>
  static STENCILKIT_INLINE Value overlay(Value value, int /*x*/, int /*y*/, int /*z*/, int /*c*/) {
    return value;
  }
  STENCILKIT_INLINE scalar operator()(int x, int y, int z, int c) const { return address(x, y, z)[c]; }
  STENCILKIT_INLINE scalar operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }
  STENCILKIT_INLINE void step_back() { ++origin.z; }
  [[nodiscard]] static STENCILKIT_INLINE bool has_slice(int /*z*/) { return true; }
  [[nodiscard]] STENCILKIT_INLINE index_t plane_pitch() const { return read.plane_pitch; }
};

// The Width centres of each row are aligned and in the image, so they come in wide loads.
template <class Patch, int Width, int Height = 1, int Depth = 1>
struct wide_patch : Patch {
  using typename Patch::reach;
  using typename Patch::scalar;

  STENCILKIT_INLINE explicit wide_patch(const Patch& place) : Patch(place) { load<false>(); }

  // Moves a slice further along z. The rows under the centres are kept.
  STENCILKIT_INLINE void step_back() {
    Patch::step_back();
    load<true>();
  }

  // Into the L2 cache: the centres' rows that the next step will load.
  STENCILKIT_INLINE void ask_for_next() const {
    if (!this->has_slice(0) || !this->has_slice(reach::back + 1)) return;
    STENCILKIT_UNROLL
    for (int y = 0; y < Height; ++y)
      prefetch(advance_bytes(this->address(0, y, 0), (reach::back + 1) * this->plane_pitch()));
  }

  STENCILKIT_INLINE auto operator()(int x, int y, int z, int c) const {
    const auto value = x < 0 || x >= Width
                           ? widen(this->address(x, y, z)[c])
                           : extract<scalar>(rows_[z + reach::front][y + reach::up], x * Patch::channels + c);
    return this->overlay(value, x, y, z, c);
  }
  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }

 private:
  static constexpr int bytes = Width * Patch::channels * sizeof(scalar);
  static constexpr int slices = reach::depth - 1 + Depth;

  // The compiler may leave a loop over the slices rolled despite a pragma, which puts the rows in local memory.
  template <bool Stepping, int Slice = 0>
  STENCILKIT_INLINE void load() {
    STENCILKIT_UNROLL
    for (int y = -reach::up; y < Height + reach::down; ++y) {
      word* const row = rows_[Slice][y + reach::up];
      if (Stepping && y >= 0 && y < Height && Slice + 1 < slices) {
        STENCILKIT_UNROLL
        for (int i = 0; i < bytes / word_bytes; ++i) row[i] = rows_[(Slice + 1) % slices][y + reach::up][i];
      } else {
        load_words<space::writable, bytes>(row, this->address(0, y, Slice - reach::front));
      }
    }
    if constexpr (Slice + 1 < slices) load<Stepping, Slice + 1>();
  }

  word rows_[slices][reach::height - 1 + Height][bytes / word_bytes];
};

// It reads every tap of a patch at once. The compiler unrolls a functor's loops only if a tap is as simple as this, and
// else keeps the patch in local memory.
template <class Patch, int Width, int Height, int Depth>
class gathered_patch {
 public:
  using scalar = typename Patch::scalar;
  using reach = typename Patch::reach;
  static constexpr int channels = Patch::channels;
  static constexpr int columns = reach::width - 1 + Width, rows = reach::height - 1 + Height,
                       count = columns * rows * (reach::depth - 1 + Depth) * channels;

  point origin;

  STENCILKIT_INLINE explicit gathered_patch(const Patch& place) : origin(place.origin) {
    STENCILKIT_UNROLL
    for (int i = 0; i < count; ++i) {
      const int tap = i / channels;
      const int x = tap % columns - reach::left, y = tap / columns % rows - reach::up;
      if constexpr (reach::depth == 1 && Depth == 1) taps_[i] = widen(place(x, y, i % channels));
      else taps_[i] = widen(place(x, y, tap / columns / rows - reach::front, i % channels));
    }
  }

  STENCILKIT_INLINE auto operator()(int x, int y, int z, int c) const {
    return taps_[(((z + reach::front) * rows + y + reach::up) * columns + x + reach::left) * channels + c];
  }
  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }

 private:
  widened<scalar> taps_[count];
};

// More taps would slow the compiler.
template <class Patch, int Width, int Height, int Depth>
inline constexpr bool is_small_patch = gathered_patch<Patch, Width, Height, Depth>::count <= 300;

template <int Width, int Height, int Depth, class Patch>
STENCILKIT_INLINE auto gathered_if_small(const Patch& patch) {
  if constexpr (is_small_patch<Patch, Width, Height, Depth>) return gathered_patch<Patch, Width, Height, Depth>(patch);
  else return patch;
}

// It reads at once only the three axes through one centre. A larger window is nearly always a star, whose loops stay on
// those.
template <class Patch>
class gathered_axes {
 public:
  using scalar = typename Patch::scalar;
  using reach = typename Patch::reach;
  static constexpr int channels = Patch::channels;

  point origin;

  STENCILKIT_INLINE explicit gathered_axes(const Patch& place) : origin(place.origin), place_(place) {
    gather(along_x_, [&](int i, int c) { return place(i - reach::left, 0, 0, c); });
    gather(along_y_, [&](int i, int c) { return place(0, i - reach::up, 0, c); });
    gather(along_z_, [&](int i, int c) { return place(0, 0, i - reach::front, c); });
  }

  STENCILKIT_INLINE widened<scalar> operator()(int x, int y, int z, int c) const {
    if (y == 0 && z == 0) return along_x_[(x + reach::left) * channels + c];
    if (x == 0 && z == 0) return along_y_[(y + reach::up) * channels + c];
    if (x == 0 && y == 0) return along_z_[(z + reach::front) * channels + c];
    return widen(place_(x, y, z, c));
  }
  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }

 private:
  template <int Count, class Tap>
  static STENCILKIT_INLINE void gather(widened<scalar> (&taps)[Count], const Tap& tap) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) taps[i] = widen(tap(i / channels, i % channels));
  }

  Patch place_;
  widened<scalar> along_x_[reach::width * channels], along_y_[reach::height * channels],
      along_z_[reach::depth * channels];
};

template <class Reader, class Reach, bool CentreMayBeOutside>
struct volume_source {
  using scalar = typename Reader::scalar;
  using reach = Reach;
  static constexpr int channels = Reader::channels, pixel_bytes = sizeof(scalar) * channels;

  bordered_volume<Reader> volume;
  point first_centre;  // of output (0, 0, 0)

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(volume.read);
  }

  // For Width x Height x Depth outputs, through the borders. Anywhere means outside the volume too.
  template <int Width, int Height, int Depth, bool Wide, bool Anywhere = CentreMayBeOutside>
  [[nodiscard]] STENCILKIT_INLINE auto around(point output) const {
    using patch = volume_patch<const bordered_volume<Reader>&, Reach, Width, Height, Depth, Anywhere>;
    return held_for<Width, Height, Depth, Wide>(patch{volume, output + first_centre});
  }

  // This serves where no border is in reach.
  template <int Width, int Height, int Depth, bool Wide>
  [[nodiscard]] STENCILKIT_INLINE auto inside(point output) const {
    return held_for<Width, Height, Depth, Wide>(open_patch<Reader, Reach>{volume.read, output + first_centre});
  }

  [[nodiscard]] STENCILKIT_INLINE bool is_clear_of_edges(point output, point size) const {
    const point first = output + first_centre, end = first + size;
    return first.x >= Reach::left && first.y >= Reach::up && first.z >= Reach::front &&
           end.x + Reach::right <= volume.x.size && end.y + Reach::down <= volume.y.size &&
           end.z + Reach::back <= volume.z.size;
  }

  [[nodiscard]] STENCILKIT_INLINE pixel<scalar, channels> centre_pixel(point output) const {
    const volume_patch<const bordered_volume<Reader>&, radius<0>, 1, 1, 1, CentreMayBeOutside> centre(
        volume, output + first_centre);
    pixel<scalar, channels> value{};
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) value[c] = centre(0, 0, 0, c);
    return value;
  }

  [[nodiscard]] STENCILKIT_INLINE volume_source on_plane(point step) const {
    volume_source moved{volume, first_centre + step};
    moved.volume.read = volume.read.on_plane(moved.first_centre);
    return moved;
  }

  // A wide load cannot pass through a border, so its centres stay within the rows.
  [[nodiscard]] placement place() const {
    const auto& read = volume.read;
    return {reinterpret_cast<std::uintptr_t>(read.data) + static_cast<std::uintptr_t>(first_centre.x * pixel_bytes),
            (volume.y.size > 1 ? read.pitch : 0) | read.plane_pitch, pixel_bytes,
            rect(-first_centre.x, 0, volume.x.size, limits<index_t>::max())};
  }

 private:
  template <int Width, int Height, int Depth, bool Wide, class Patch>
  static STENCILKIT_INLINE auto held_for(const Patch& place) {
    if constexpr (Wide) return wide_patch<Patch, Width, Height, Depth>(place);
    else return gathered_if_small<Width, Height, Depth>(place);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
