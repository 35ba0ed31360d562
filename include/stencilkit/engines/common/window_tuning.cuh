// The patch and tile engines size a thread's patch by these rules, which were measured on an H100 with CUDA 13.0.
//
// A user's functor gets no cap on registers: one that suits one functor makes another spill, which costs more.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/common/window_traits.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail::window_tuning {

// Limits on window_traits::unpacked.
inline constexpr int for_widening = 96;    // above it, a patch stays narrower than 16 bytes
inline constexpr int for_registers = 112;  // above it, a tile is faster: 9x9 floats pass, 11x11 do not

// A separable filter on pixels of over 8 bytes is faster in a march, unless it is small and each pixel is one load.
constexpr bool suits_separable_patch(const window_traits& traits) {
  return traits.source_bytes <= 8 || (traits.source_bytes == chunk_bytes && traits.taps() <= 25);
}

inline constexpr int most_loaded = 112;             // for a patch that is loaded whole before it is used
inline constexpr int most_outputs = 96;             // each is an unrolled copy of the functor
inline constexpr int most_separable_outputs = 128;  // a taller patch shares more row results
inline constexpr int most_unrolled_taps = 1600;     // longer code is slower, whatever loads it saves

// A block takes such images of a stack whole, unless their window is light.
constexpr bool is_small_image(index_t width, index_t height) { return width <= 64 && height <= 64; }

constexpr int patch_width(const window_traits& traits) {
  int width = traits.word_pixels;
  while (width * traits.widest_pixel % chunk_bytes != 0 &&
         traits.unpacked(2 * width) <= (traits.separable && traits.channels == 4 ? for_registers : for_widening))
    width *= 2;
  return width;
}

constexpr int patch_height(const window_traits& traits, int width, int tallest, bool loaded_whole) {
  const auto too_large = [&](int height) {
    const int outputs = width * height * traits.channels;
    return outputs > (traits.separable ? most_separable_outputs : most_outputs) ||
           outputs * traits.taps() > most_unrolled_taps || (loaded_whole && traits.loaded(width, height) > most_loaded);
  };
  int height = traits.rank == 1 ? 1 : tallest;
  while (height > 1 && too_large(height)) height /= 2;
  return height;
}

constexpr bool fits_registers(const window_traits& traits) {
  return traits.unpacked(patch_width(traits)) <= for_registers;
}

// Beside a slow path, ptxas may spill a patch of 5x5 floats or doubles to reach 64 registers, which is slow. This asks
// for few enough blocks to leave such a patch room, and gives 0 for any other.
constexpr int resident_blocks(const window_traits& traits, int width, int height, int threads) {
  constexpr int multiprocessor_registers = 65536, patch_registers = 64;
  const index_t loaded = traits.loaded(width, height);
  const bool is_double_pair = traits.separable && traits.source_bytes == 8 && traits.channels == 1;
  const bool may_spill =
      traits.has_slow_path && loaded > patch_registers * 3 / 4 && (loaded <= patch_registers || is_double_pair);
  const int registers = loaded <= patch_registers ? 96 : 128;
  return may_spill ? (multiprocessor_registers / registers + threads / 2) / threads : 0;
}

// A suggestion is made without knowing the functor, so it must not ask for a kernel that takes minutes to compile.
constexpr bool is_excessive(const window_traits& traits, const variant& own, const variant& asked) {
  const auto outputs = [](const variant& of) { return of.patch_width * of.patch_height * of.patch_depth; };
  return outputs(asked) > outputs(own) &&
         outputs(asked) * traits.channels * traits.taps() * traits.reach_depth > 2 * most_unrolled_taps;
}

// This says why the caller's patch cannot take the place of the engine's own, or gives null.
template <class Shape>
constexpr const char* obstacle_to_patch(const window_traits& traits, const variant& own, const variant& asked) {
  const bool tiled = own.tile_width != 0;
  if (Shape::is_suggestion && is_excessive(traits, own, asked)) return "the patch would be far too large";
  if (traits.rank == 1 && (asked.patch_height > 1 || asked.block_height > 1)) return "a 1-D view has one row";
  if (traits.rank < 3 && asked.patch_depth > 1) return "only a window that reaches along z has patches with a depth";
  if (!tiled && !asked.in_registers && asked.patch_width > 1) return "a patch that is read tap by tap is 1 wide";
  if ((tiled || asked.in_registers) && asked.patch_width % traits.word_pixels != 0)
    return "a row of the patch must be whole words of 4 bytes, in src and in dst";
  return nullptr;
}

}  // namespace detail::window_tuning
STENCILKIT_END_NAMESPACE
