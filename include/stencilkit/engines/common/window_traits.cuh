// These describe a window, its sources and its sink in plain numbers.
#pragma once

#include <array>
#include <stencilkit/core/separable.cuh>
#include <stencilkit/engines/common/slow_path.cuh>
#include <stencilkit/memory/zip_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Tuning sees only these. They hold no functor's name, so a user's functor is tuned like a built-in.
struct window_traits {
  int rank;
  int reach_width, reach_height;
  int word_pixels;       // the fewest pixels that are whole words in every source and in the sink
  int widest_pixel;      // in bytes, among the sources and the sink
  int source_bytes;      // of one pixel of every source
  int source_registers;  // the same, unpacked
  int channels;          // of an output
  bool separable;        // rows are filtered first, so only their results stay in registers
  int reach_depth = 1;
  bool paired = false;  // two bytes share each register
  bool has_slow_path = false;

  // Registers for the unpacked neighbours of one run of outputs.
  [[nodiscard]] constexpr index_t unpacked(int width) const {
    const index_t row = width + reach_width - 1;
    return (separable ? row + index_t{reach_height} * width : reach_height * row) * source_registers;
  }
  // Registers for a whole patch, still packed.
  [[nodiscard]] constexpr index_t loaded(int width, int height) const {
    return index_t{height + reach_height - 1} * (width + reach_width - 1) * source_bytes / word_bytes;
  }
  [[nodiscard]] constexpr index_t taps() const {
    return separable ? reach_width + reach_height : index_t{reach_width} * reach_height;
  }
};

// Register patches hold no 128-bit integers, which only a chain passes on.
template <class Sink>
inline constexpr bool stores_narrow_scalars = Sink::pixel_bytes / Sink::channels <= 8;
template <class Reader, class Sink, class Scalar = typename Reader::scalar>
inline constexpr bool has_narrow_scalars = sizeof(Scalar) <= 8 && stores_narrow_scalars<Sink>;

template <class Sink>
inline constexpr std::array<int, 1> bytes_stored_by{Sink::pixel_bytes};
template <class... Parts>
inline constexpr std::array<int, sizeof...(Parts)> bytes_stored_by<zip_sink<Parts...>>{Parts::pixel_bytes...};

template <int Rank, class Functor, class Sink, class... Sources>
constexpr window_traits traits_of_window() {
  window_traits traits{Rank, 1, 1, 1, 1, 0, 0, Sink::channels, is_window_pair<Functor>};
  const auto moves = [&](int bytes) {
    traits.widest_pixel = stencilkit::max(traits.widest_pixel, bytes);
    while (traits.word_pixels * bytes % word_bytes != 0) traits.word_pixels *= 2;
  };
  for (const int bytes : bytes_stored_by<Sink>) moves(bytes);
  (moves(Sources::pixel_bytes), ...);
  traits.reach_depth = greatest(Sources::reach::depth...);
  for (const int width : {Sources::reach::width...}) traits.reach_width = stencilkit::max(traits.reach_width, width);
  for (const int height : {Sources::reach::height...})
    traits.reach_height = stencilkit::max(traits.reach_height, height);
  if constexpr (!is_window_pair<Functor> && fits_lanes<Functor>)
    traits.paired = Sink::takes_lanes && (std::is_same_v<typename Sources::scalar, std::uint8_t> && ...);
  traits.has_slow_path = needs_checking<Functor, Sources...>;
  traits.source_bytes = (Sources::pixel_bytes + ...);
  traits.source_registers = (stencilkit::max(Sources::pixel_bytes / word_bytes, Sources::channels) + ...);
  return traits;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
