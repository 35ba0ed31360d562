// Erosion and dilation describe themselves in this way, to an engine that needs no fold for them.
#pragma once

#include <stencilkit/core/plain_optional.cuh>
#include <stencilkit/core/reach.cuh>
#include <type_traits>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

enum class extreme : unsigned char { least, greatest };

struct structuring_element {
  extreme picks;
  margins reach;
  std::vector<unsigned char> mask;  // row by row; a rectangle has none
};

template <class Stage, class = void>
inline constexpr bool has_element = false;
template <class Stage>
inline constexpr bool has_element<Stage, std::void_t<decltype(std::declval<const Stage&>().element())>> =
    std::is_same_v<decltype(std::declval<const Stage&>().element()), structuring_element>;

// A built-in fold that takes an extreme of its whole rectangle sets this.
template <class Fold>
inline constexpr plain_optional<extreme> extreme_taken_by = std::nullopt;

}  // namespace detail
STENCILKIT_END_NAMESPACE
