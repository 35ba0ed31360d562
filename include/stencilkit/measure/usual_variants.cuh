// The variants that are tried unless the caller gives a list.
#pragma once

#include <stencilkit/engines/common/variant_tag.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

enum class change : unsigned char { same, half, twice, one };

// A neighbour of the planner's shape, whatever that is for the functor. Where it cannot serve, it is dropped unnamed.
template <change Width, change Height, int BlockWidth, int BlockHeight>
struct suggested_shape {
  static constexpr bool is_suggestion = true;

  static constexpr variant from(variant own) {
    const auto changed = [](int length, change how) {
      return how == change::one ? 1
                                : (how == change::half ? (length + 1) / 2 : length * (how == change::twice ? 2 : 1));
    };
    own.patch_width = changed(own.patch_width, Width);
    own.patch_height = changed(own.patch_height, Height);
    own.in_registers = own.in_registers && Width != change::one;
    return given_shape<0, 0, 0, BlockWidth, BlockHeight, false>::from(own);
  }
};

template <strategy_kind Kind, change Width, change Height, int BlockWidth = 0, int BlockHeight = 0>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): clang-tidy takes the enumerators for casts
inline constexpr variant_tag<Kind, suggested_shape<Width, Height, BlockWidth, BlockHeight>> suggested{};

}  // namespace detail

/// The planner's choice, each strategy, and patches and blocks near those that the planner would give them.
inline constexpr auto usual_variants = [] {
  using detail::change, detail::suggested;
  constexpr auto stride = strategy_kind::grid_stride, tile = strategy_kind::tile;
  return variant_list(strategy::automatic, strategy::grid_stride, strategy::tile, strategy::texture, strategy::tensor,
                      strategy::pipeline, strategy::passes,                  //
                      suggested<stride, change::same, change::same>,         //
                      suggested<stride, change::same, change::half>,         //
                      suggested<stride, change::same, change::twice>,        //
                      suggested<stride, change::same, change::one>,          //
                      suggested<stride, change::half, change::same>,         //
                      suggested<stride, change::half, change::one>,          //
                      suggested<stride, change::one, change::same>,          //
                      suggested<stride, change::one, change::twice>,         //
                      suggested<stride, change::one, change::one>,           //
                      suggested<stride, change::same, change::same, 32, 4>,  //
                      suggested<tile, change::same, change::same>,           //
                      suggested<tile, change::same, change::half>,           //
                      suggested<tile, change::half, change::same>,           //
                      suggested<tile, change::same, change::same, 32, 4>,    //
                      suggested<tile, change::same, change::same, 32, 8>);
}();

namespace detail {
using usual_list = std::decay_t<decltype(usual_variants)>;
}  // namespace detail

STENCILKIT_END_NAMESPACE
