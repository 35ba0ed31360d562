// This divides the outputs into strips and bands. Its numbers were measured on an H100.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/strip/kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

namespace strip_tuning {

inline constexpr int most_taps = 9;                // along an axis
inline constexpr int most_dense_taps = 49;         // in all; a larger fold runs faster from a tile
inline constexpr int narrowest_bytes = 128;        // of an image; a narrower one leaves most of a warp idle
inline constexpr int widest_pixel = 8;             // in bytes; the halo of a wider one takes too many loads
inline constexpr index_t fewest_for_nine = 50000;  // scalars for each multiprocessor; a band of fewer is mostly halo
inline constexpr int most_sum_bytes = 64 * word_bytes;  // that wait in a thread's registers
inline constexpr int most_copy_bytes = 8 * 1024;        // of a warp

// The loop for masks has one radius. Chords in a tile are faster for a mask of up to 5x5, or an image of fewer bytes.
inline constexpr int mask_radius = 5, widest_mask_for_tiles = 5;
inline constexpr int narrowest_for_mask = 1024;          // in bytes
inline constexpr index_t fewest_bytes_for_mask = 40000;  // for each multiprocessor

// Wider stores to rows that are not aligned would write each sector many times over.
constexpr int width(int taps, int source_bytes, int sum_bytes, int stored_bytes) {
  int scalars = 8;
  while (scalars > 1 && (scalars * greatest(source_bytes, stored_bytes) > chunk_bytes ||
                         (taps - 1) * scalars * sum_bytes > most_sum_bytes))
    scalars /= 2;
  return scalars;
}

// Tall bands spread the cost of their halo. But where memory is the limit, short ones leave less of the device idle at
// the end.
constexpr int tallest_band(int halo, bool is_memory_bound) {
  return greatest(halo, 2) * (halo > 4 ? 10 : (is_memory_bound ? 3 : 8));
}

// The blocks make whole waves. Where that leaves bands that are mostly halo, a wave has three on each multiprocessor.
inline int band(index_t height, int blocks_across, int halo, bool is_memory_bound, int resident, int multiprocessors) {
  const auto in_waves_of = [&](int each) {
    const index_t wave = index_t{multiprocessors} * each, tallest = tallest_band(halo, is_memory_bound);
    const index_t down = round_up(ceil_div(height, tallest) * blocks_across, wave) / blocks_across;
    return greatest(static_cast<int>(ceil_div(height, down)), halo, 2);
  };
  const int usual = in_waves_of(resident);
  return halo > 4 && usual < 3 * halo ? in_waves_of(3) : usual;
}

}  // namespace strip_tuning

struct strip_request {
  index_t width, height;  // of the outputs
  index_t first_tap, image_width;
  int channels, scalar_bytes, halo;
  int loaded_scalars;  // by a thread, from each row
  int resident_blocks, multiprocessors;
  bool is_memory_bound;
};

[[gnu::noinline]] inline proposal<strip_work> lay_out_strips(const strip_shape& shape, const strip_request& asked,
                                                             const char* reason) {
  strip_work work{};
  work.scalars = static_cast<int>(asked.width * asked.channels);
  work.height = static_cast<int>(asked.height);
  work.columns = ceil_div(work.scalars, shape.width);
  work.blocks_across = fast_divisor(ceil_div(work.columns, usual_threads));

  // The aligned words round narrow scalars reach a little further.
  const int slack = asked.scalar_bytes < word_bytes ? word_bytes / asked.scalar_bytes : 0;
  const index_t first = asked.first_tap * asked.channels,
                room = asked.image_width * asked.channels - first - asked.loaded_scalars - 2 * slack;
  work.inner.begin = static_cast<int>(clamp<index_t>(ceil_div<index_t>(slack - first, shape.width), 0, work.columns));
  work.inner.end =
      static_cast<int>(clamp<index_t>(room < 0 ? 0 : room / shape.width + 1, work.inner.begin, work.columns));
  const bool one_warp_has_both = work.inner.begin > work.inner.end / warp_threads * warp_threads;
  const int copied = stencilkit::min(
      one_warp_has_both ? work.columns : greatest(work.inner.begin, work.columns - work.inner.end, 1), warp_threads);
  work.copy_pitch =
      round_up(((copied - 1) * shape.width + asked.loaded_scalars + 2 * slack) * asked.scalar_bytes, 2 * word_bytes);

  const int tallest = greatest(strip_tuning::most_copy_bytes / work.copy_pitch - asked.halo, 1);
  const int band =
      stencilkit::min(strip_tuning::band(asked.height, work.blocks_across.value(), asked.halo, asked.is_memory_bound,
                                         asked.resident_blocks, asked.multiprocessors),
                      tallest);
  const int bands = ceil_div(work.height, band);
  work.band = ceil_div(work.height, bands);

  constexpr int warps = usual_threads / warp_threads;
  kernel_launch launch = launch_of(strategy_kind::grid_stride, {shape.width, work.band, true, usual_threads},
                                   index_t{bands} * work.blocks_across.value(), reason);
  launch.shared_bytes = index_t{warps} * (work.band + asked.halo) * work.copy_pitch;
  return {launch, work};
}

template <class Io>
bool suits_strips(const Io& io, int narrowest_bytes) {
  constexpr index_t longest = 1 << 28;  // the kernel counts in ints
  const auto& image = io.source.image;
  return stencilkit::max(image.x.size, image.y.size) <= longest && fits_int(image.read.pitch) &&
         io.width * io.source.pixel_bytes >= narrowest_bytes;
}

template <class Loop, class Planner, class Stage, class Reader, class Sink>
void add_strip_pass(const Planner& planner, const Stage& stage, const stage_io<Reader, Sink>& io, bool is_memory_bound,
                    const char* reason) {
  using body = strip_kernel<Loop>;
  const margins reach = Loop::reach_of(stage);
  auto pass = lay_out_strips(
      body::shape,
      {io.width, io.height, io.source.first_centre.x - reach.left, io.source.image.x.size, Reader::channels,
       sizeof(typename Reader::scalar), reach.height() - 1, body::template stream_of<bordered_image<Reader>>::scalars,
       Loop::resident_blocks, planner.multiprocessors_per_plane(), is_memory_bound},
      reason);
  pass.launch.shared_bytes += body::own_bytes;
  planner.template add<body>(pass, stage, io.sink, list_of(io.source));
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
