// What `match` is asked about, and the checks on it.
#pragma once

#include <stencilkit/calls/apply.cuh>
#include <stencilkit/calls/buffer_set.cuh>
#include <stencilkit/core/score.cuh>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T, int Rank>
view<T, 2> as_image(const view<T, Rank>& pixels) {
  static_assert(Rank < 3, "stencilkit: match takes views of one or two dimensions");
  return {pixels.data(), {pixels.width(), pixels.height()}, pixels.pitch()};
}

template <class T>
inline constexpr bool is_match_result = false;
template <class T>
inline constexpr bool is_match_result<match_result<T>> = true;

// This is the output of best_matches.
template <class Output>
inline constexpr bool is_best_places = false;

template <class Output>
struct match_output {
  using type = view<Output, 2>;
};
template <class T>
struct match_output<match_result<T>> {
  using type = match_result<T>*;
};

}  // namespace detail

/// A pattern, of which only the pixels count where the mask is not 0. A plain view converts to one that has no mask.
template <class T>
struct masked_pattern {
  view<const T, 2> pixels;
  std::optional<view<const std::uint8_t, 2>> mask;

  masked_pattern() = default;
  template <class U, int Rank, std::enable_if_t<detail::views_as<U, const T>, int> = 0>
  masked_pattern(const view<U, Rank>& pattern) : pixels(detail::as_image(pattern)) {}
};

/// A pattern whose samples, and those of the image under them, are multiplied by weights.
template <class T>
struct weighted_pattern {
  view<const T, 2> pixels;
  std::optional<view<const float, 2>> mask;
};

/// A mask of `uint8_t` selects pixels, and one of `float` weights them.
template <class T, class Mask, int Rank>
auto masked(const view<T, Rank>& pattern, const view<Mask, Rank>& mask) {
  if constexpr (std::is_same_v<std::remove_const_t<Mask>, float>) {
    return weighted_pattern<std::remove_const_t<T>>{detail::as_image(pattern), detail::as_image(mask)};
  } else {
    static_assert(detail::views_as<Mask, const std::uint8_t>,
                  "stencilkit: a mask is a view of uint8_t, or of float for weights");
    masked_pattern<std::remove_const_t<T>> both(pattern);
    both.mask = detail::as_image(mask);
    return both;
  }
}

/// One match of a batch. `Output` is the type of a score in the map, or a match_result for `best_match`.
template <class T, class Output, class Pattern = view<const T, 2>>
struct match_item {
  view<const T, 2> image;
  Pattern pattern;
  typename detail::match_output<Output>::type output;
};

/// The same, where patterns may have masks.
template <class T, class Output>
using masked_match_item = match_item<T, Output, masked_pattern<T>>;

namespace detail {

// Any border that `apply` takes.
struct match_border {
  borders sides;
  bool full = false;

  template <class Border, std::enable_if_t<std::is_convertible_v<Border, borders>, int> = 0>
  match_border(const Border& border) : sides(border) {}
  template <class Border, std::enable_if_t<std::is_convertible_v<Border, full_borders>, long> = 0>
  match_border(const Border& border) : sides(static_cast<full_borders>(border).outside), full(true) {}
};

template <class Scalar, int Channels>
void require_fits_match(const borders& border) {
  for (const border_side* side : {&border.left, &border.right, &border.top, &border.bottom}) {
    if (side->mode() == border_mode::fixed) refuse("border::fixed copies pixels, which are not scores");
    require_constant_fits<Scalar, Channels>("the border's constant", *side);
  }
}

template <class T, int Rank>
std::string size_of_view(const view<T, Rank>& pixels) {
  return size_text(2, pixels.width(), pixels.height());
}

// Checks one item, and returns its outputs.
template <class Input, template <class> class Pattern, class T, class Output, class Target>
output_area checked_match(const Input& image, const Pattern<T>& pattern, const Output& output,
                          const match_border& border, const Target& where, index_t item, buffer_set<>& buffers) {
  const auto admit = [&](const char* name, const auto& pixels, bool written) {
    require_well_formed(name, pixels);
    if (!pixels.empty()) where.device.require_reachable(name, pixels.data());
    buffers.add(name, item, footprint(pixels), written);
  };
  admit("the image", image.memory, false);
  admit("the pattern", pattern.pixels, false);
  const extent<2> size = pattern.pixels.extent();
  const auto image_size = [&] { return size_text(2, image.part.width, image.part.height); };
  if (pattern.pixels.empty() || size.width > image.part.width || size.height > image.part.height)
    refuse("the pattern is ", size_of_view(pattern.pixels), " and the image is ", image_size(),
           ", but the pattern must ", pattern.pixels.empty() ? "not be empty" : "fit in the image");
  if (constexpr index_t most = index_t{1} << 30; size.width * size.height > most / channels_of<T>)
    refuse("the pattern is ", size_of_view(pattern.pixels), ", which is more than ", most, " samples");
  if (pattern.mask) {
    if (pattern.mask->extent() != size)
      refuse("the mask is ", size_of_view(*pattern.mask), ", but the pattern is ", size_of_view(pattern.pixels));
    admit("the mask", *pattern.mask, false);
  }

  const output_area area =
      outputs_of(2, image.part, margins_round("the pattern", size, std::nullopt), {}, border.sides, border.full);
  if constexpr (is_best_places<Output>) {
    output.check(admit);
  } else if constexpr (std::is_pointer_v<Output>) {
    if (output == nullptr) refuse("the pointer to the result is null");
    admit("the result", view<index_t, 1>(reinterpret_cast<index_t*>(output), sizeof *output / sizeof(index_t)), true);
  } else {
    if (output.width() != area.width || output.height() != area.height)
      refuse("the map of scores is ", size_of_view(output), ", but a ", size_of_view(pattern.pixels), " pattern on a ",
             image_size(), " image gives ", size_text(2, area.width, area.height));
    admit("the map of scores", output, true);
  }
  return area;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
