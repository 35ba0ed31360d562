// This is how a tile lies in shared memory, and in its field.
#pragma once

#include <stencilkit/engines/resident/work.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

STENCILKIT_INLINE constexpr int tile_columns(int rank) { return rank == 1 ? 512 : 64; }

// A test compares a step's end with its start, which the stages of a chain must then leave alone.
STENCILKIT_INLINE constexpr int tile_buffers(bool has_test, int stages) { return has_test && stages > 1 ? 3 : 2; }

// A row of shared memory holds one row of each buffer and each given field, so every offset is a constant.
template <int Columns, int Buffers, class... Fields>
struct tile_rows {
  static constexpr int buffer_bytes = Columns * ((Fields::changes ? Fields::pixel_bytes : 0) + ...);
  static constexpr int bytes = Columns * (Fields::pixel_bytes + ...) + (Buffers - 1) * buffer_bytes;

  template <int Place>
  using field = std::tuple_element_t<Place, std::tuple<Fields...>>;

  template <int Place>
  static STENCILKIT_INLINE typename field<Place>::scalar* at(char* first, int buffer, int x, int row) {
    constexpr int before = bytes_before(Place);
    const int turns = field<Place>::changes ? buffer : Buffers - 1;
    return reinterpret_cast<typename field<Place>::scalar*>(first + (row * bytes + turns * buffer_bytes) + before) + x;
  }

  template <class Scalar, int Channels, class Reach>
  struct patch {
    using scalar = Scalar;
    using reach = Reach;
    static constexpr int channels = Channels;

    const Scalar* centre;
    point origin;

    STENCILKIT_INLINE Scalar operator()(int x, int y, int c) const {
      return advance_bytes(centre, y * bytes)[c * Columns + x];
    }
  };

  template <int Place>
  static STENCILKIT_INLINE auto load(char* first, int buffer, int x, int row) {
    typename field<Place>::value found;
    STENCILKIT_UNROLL
    for (int c = 0; c < field<Place>::channels; ++c) found[c] = widen(at<Place>(first, buffer, x, row)[c * Columns]);
    return found;
  }
  template <int Place>
  static STENCILKIT_INLINE void store(char* first, int buffer, int x, int row,
                                      const typename field<Place>::value& made) {
    STENCILKIT_UNROLL
    for (int c = 0; c < field<Place>::channels; ++c)
      at<Place>(first, buffer, x, row)[c * Columns] = static_cast<typename field<Place>::scalar>(made[c]);
  }

 private:
  static STENCILKIT_INLINE constexpr int bytes_before(int place) {
    int so_far = 0, index = 0;
    ((so_far += index++ < place ? Columns * Fields::pixel_bytes : 0), ...);
    return so_far;
  }
};

STENCILKIT_INLINE int wrapped_once(int place, int size) {
  return place < 0 ? place + size : (place < size ? place : place - size);
}

// This is one column or one row of a tile.
struct tile_line {
  int centre;    // in the tile
  int position;  // of that centre in the field, or -1 for a constant

  // `first` is where the tile starts in the field.
  template <class Axis>
  static STENCILKIT_INLINE tile_line at(const Axis& axis, int first, int line) {
    const int place = first + line;
    if (static_cast<unsigned>(place) < static_cast<unsigned>(axis.size)) return {line, place};
    if (axis.is_periodic()) {
      const int once = wrapped_once(place, axis.size);
      const bool is_far = static_cast<unsigned>(once) >= static_cast<unsigned>(axis.size);
      return {line, rarely(is_far) ? static_cast<int>(fold_index(place, axis.size, border_mode::wrap)) : once};
    }
    // No window reaches further out than this.
    if (place < -Axis::kept || place >= axis.size + Axis::kept) return {-1, -1};
    if ((place < 0 ? axis.low : axis.high) == border_mode::constant) return {line, -1};
    const int mirrored = axis.resolve(place);
    return {mirrored - first, mirrored};
  }

  [[nodiscard]] STENCILKIT_INLINE bool lies_in(int first, int end) const { return centre >= first && centre < end; }
  [[nodiscard]] STENCILKIT_INLINE bool is_computed(int first, int end) const {
    return position >= first && position < end;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
