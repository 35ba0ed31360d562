// A tile's shared memory. Pitches are those of the widest band, since constants make every offset free.
#pragma once

#include <stencilkit/engines/match/window_sums.cuh>
#include <stencilkit/gpu/block_reduce.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Dot, class Scoring, int TileHeight>
class match_storage {
  using scalar = typename Scoring::scalar;
  using terms = typename Scoring::template terms<typename Scoring::narrow>;
  static constexpr int scalar_bytes = sizeof(scalar);

 public:
  static constexpr int widest_band = 128 / scalar_bytes;
  static constexpr bool finds_squares = !Dot::masked && Scoring::squares,
                        finds_values = !Dot::masked && Scoring::values && !Dot::sums_values;
  using window_sums = window_plane<typename Scoring::narrow, TileHeight, widest_band>;

  char* shared;
  int band_height;

  static constexpr int bytes_for(int band_height) {
    // Without a mask, one row stands for all.
    return pixels_at + (TileHeight - 1) * pixel_pitch + band_height * (pixel_pitch + pattern_pitch + mask_pitch) +
           (Dot::sums_values ? pattern_pitch : 0);
  }

  [[nodiscard]] STENCILKIT_INLINE terms& pattern_sums() const {
    return *reinterpret_cast<terms*>(shared + reduction_bytes);
  }
  [[nodiscard]] STENCILKIT_INLINE window_sums windows() const {
    return {reinterpret_cast<typename Scoring::narrow*>(shared + windows_at)};
  }
  [[nodiscard]] STENCILKIT_INLINE plane<scalar, 1> pixels() const { return {shared + pixels_at, pixel_pitch}; }
  [[nodiscard]] STENCILKIT_INLINE plane<scalar, 1> pattern() const {
    return {pixels().from(0, TileHeight - 1 + band_height).data, pattern_pitch};
  }
  [[nodiscard]] STENCILKIT_INLINE plane<std::uint8_t, 1> mask() const {
    return {pattern().from(0, band_height).data, mask_pitch};
  }

 private:
  static constexpr int swept = Dot::swept(widest_band);
  static constexpr int windows_at = reduction_bytes + round_up<int>(sizeof(terms), chunk_bytes);
  static constexpr int pixels_at = windows_at + (finds_squares || finds_values ? window_sums::bytes : 0);
  static constexpr int pixel_pitch = (match_tile_width - Dot::lead + swept) * scalar_bytes;
  static constexpr int pattern_pitch = (Dot::lead + swept) * scalar_bytes,
                       mask_pitch = Dot::reads_mask ? Dot::lead + swept : 0;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
