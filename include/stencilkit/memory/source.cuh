// A source loads patches, and owns its border. Kernels address it by output position.
#pragma once

#include <stencilkit/memory/placement.cuh>
#include <stencilkit/memory/register_patch.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Reads nothing. It lets a functor that wants only positions run like any other.
struct blank_reader {
  using scalar = word;
  static constexpr int channels = 1;
  static constexpr bool in_memory = false;

  STENCILKIT_INLINE pixel<scalar, 1> operator()(index_t /*x*/, index_t /*y*/) const { return {}; }
};

// Only a hint: a warp that takes one path pays for one.
STENCILKIT_INLINE bool throughout_warp(bool condition) {
#ifdef __CUDA_ARCH__
  return __all_sync(__activemask(), static_cast<int>(condition)) != 0;
#else
  return condition;
#endif
}

// If it CentreMayBeOutside, centres may lie outside the image, as a shifted source's do.
template <class Reader, class Reach, bool CentreMayBeOutside = false>
struct image_source {
  using reader = Reader;
  using scalar = typename Reader::scalar;
  using reach = Reach;
  static constexpr int channels = Reader::channels;
  static constexpr int pixel_bytes = std::is_same_v<Reader, blank_reader> ? 0 : sizeof(scalar) * channels;
  static constexpr bool in_memory = Reader::in_memory, centre_may_be_outside = CentreMayBeOutside;

  bordered_image<Reader> image;
  point first_centre;  // of output (0, 0)

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(image.read);
  }

  // For Width x Height outputs. In memory, the first must be aligned as register_patch needs.
  template <int Width, int Height, bool ClearOfEdges = false>
  [[nodiscard]] STENCILKIT_INLINE auto load(point output) const {
    register_patch<scalar, channels, Reach, Width, Height> patch;
    patch.origin = output + first_centre;
    if constexpr (in_memory) {
      if (try_loading_wide<Width, Height, ClearOfEdges>(patch)) return patch;
    } else if constexpr (!std::is_same_v<Reader, blank_reader>) {
      if (try_fetching_wide<Width, Height>(patch)) return patch;
    }
    patch.template gather<(in_memory && !CentreMayBeOutside), CentreMayBeOutside>(image);
    return patch;
  }

  // For a column of outputs, anywhere and at any alignment.
  template <int Height = 1>
  [[nodiscard]] STENCILKIT_INLINE bordered_patch<const bordered_image<Reader>&, Reach, 1, Height, CentreMayBeOutside>
  around(point output) const {
    return {image, output + first_centre};
  }

  // For outputs in interior(), with no border in the way.
  [[nodiscard]] memory_patch<scalar, channels, Reach> inside(point output) const {
    const point centre = output + first_centre;
    if constexpr (in_memory) return {image.read.address(centre.x, centre.y), image.read.pitch, centre};
    else return {nullptr, 0, centre};
  }

  // The outputs whose windows stay in the image.
  [[nodiscard]] rect interior(int left = Reach::left, int right = Reach::right) const {
    return {left - first_centre.x, Reach::up - first_centre.y, image.x.size - left - right,
            image.y.size - (Reach::height - 1)};
  }

  [[nodiscard]] STENCILKIT_INLINE pixel<scalar, channels> centre_pixel(point output) const {
    const point centre = output + first_centre;
    return CentreMayBeOutside ? image.at(centre.x, centre.y) : image.read(centre.x, centre.y);
  }

  [[nodiscard]] STENCILKIT_INLINE image_source on_plane(point step) const {
    image_source moved{image, first_centre + step};
    if constexpr (has_planes<Reader>) moved.image.read = image.read.on_plane(moved.first_centre);
    return moved;
  }

  [[nodiscard]] placement place() const {
    if constexpr (in_memory) {
      const auto padded = [](int halo) { return ceil_div(padded_halo(halo * pixel_bytes, chunk_bytes), pixel_bytes); };
      return {reinterpret_cast<std::uintptr_t>(image.read.address(first_centre.x, first_centre.y)),
              (image.y.size > 1 ? image.read.pitch : 0) | image.read.plane_pitch, pixel_bytes,
              interior(padded(Reach::left), padded(Reach::right))};
    } else {
      return {};
    }
  }

 private:
  template <int Width, int Height, bool ClearOfEdges, class Patch>
  STENCILKIT_INLINE bool try_loading_wide(Patch& patch) const {
    constexpr int left = ceil_div(Patch::left_bytes, pixel_bytes), right = ceil_div(Patch::right_bytes, pixel_bytes);
    const point centre = patch.origin;
    const bool inside_x = ((left == 0 && !CentreMayBeOutside) || centre.x >= left) &&
                          ((right == 0 && !CentreMayBeOutside) || centre.x + Width + right <= image.x.size);
    const bool inside_y = (Reach::height == 1 && !CentreMayBeOutside) ||
                          (centre.y >= Reach::up && centre.y + Height + Reach::down <= image.y.size);
    if (ClearOfEdges || (is_centre_only<Reach> && !CentreMayBeOutside) || throughout_warp(inside_x && inside_y)) {
      // Such a patch's loads are spread through its arithmetic, which for wide pixels is too little to hide them.
      if constexpr (ClearOfEdges && pixel_bytes >= word_bytes) {
        STENCILKIT_UNROLL
        for (int y = 0; y < Height + Reach::down; ++y) prefetch(image.read.address(centre.x, centre.y + y));
      }
      // A source that is read only at the centre may be an output too.
      patch.template load<is_centre_only<Reach> ? space::writable : space::global>(
          image.read.address(centre.x, centre.y), image.read.pitch);
      return true;
    }
    return false;
  }

  // Several pixels to a fetch, where the texture has a way to.
  template <int Width, int Height, class Patch>
  STENCILKIT_INLINE bool try_fetching_wide([[maybe_unused]] Patch& patch) const {
    const point centre = patch.origin;
    [[maybe_unused]] const auto has_room = [&](int left_bytes, int right_bytes) {
      return centre.x * pixel_bytes >= left_bytes &&
             (centre.x + Width) * pixel_bytes + right_bytes <= image.x.size * pixel_bytes && centre.y >= Reach::up &&
             centre.y + Height + Reach::down <= image.y.size;
    };
    if constexpr (Width * pixel_bytes % chunk_bytes == 0) {
      if (image.read.chunks != 0 && centre.x * pixel_bytes % chunk_bytes == 0) {
        if (throughout_warp(has_room(Patch::left_bytes, round_up(Patch::right_bytes, chunk_bytes))))
          patch.fetch_chunks(image.read);
        else patch.template gather<!CentreMayBeOutside, CentreMayBeOutside>(image);
        return true;
      }
    }
    if constexpr (channels == 1 && pixel_bytes <= word_bytes) {
      if (image.read.gathers && throughout_warp(has_room(Reach::left * pixel_bytes, Reach::right * pixel_bytes))) {
        patch.fetch_quads(image.read);
        return true;
      }
    }
    return false;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
