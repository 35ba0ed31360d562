// Variants as values: a strategy, and perhaps a patch, a block and a grid. All but the grid is in the type, so that a
// forced variant compiles only its own kernel.
#pragma once

#include <stencilkit/core/geometry.cuh>
#include <stencilkit/engines/common/variant.cuh>
#include <tuple>

STENCILKIT_BEGIN_NAMESPACE

/// A grid of the caller's choice. It changes speed, never results.
struct grid {
  index_t blocks, threads;

  constexpr grid(detail::integer block_count, detail::integer threads_per_block)
      : blocks(block_count.value), threads(threads_per_block.value) {}
};

namespace detail {

struct planned_grid {};

// A shape turns the planner's `own` variant into the one to compile. Here a 0 keeps what the planner has.
template <int Width, int Height, int Depth, int BlockWidth, int BlockHeight, bool TapByTap>
struct given_shape {
  static constexpr bool is_suggestion = false;

  template <int X, int Y, int Z>
  using with_patch = given_shape<X, Y, Z, BlockWidth, BlockHeight, TapByTap>;
  template <int X, int Y>
  using with_block = given_shape<Width, Height, Depth, X, Y, TapByTap>;
  using tap_by_tap = given_shape<Width, Height, Depth, BlockWidth, BlockHeight, true>;

  static constexpr variant from(variant own) {
    own.in_registers = !TapByTap && (own.in_registers || Width != 0);
    if (Width != 0) {
      own.patch_width = Width;
      own.patch_height = Height;
      own.patch_depth = Depth;
    } else if (TapByTap && own.tile_width == 0) {
      own.patch_width = 1;
    }
    if (BlockWidth != 0) {
      own.threads = BlockWidth * BlockHeight;
      own.block_height = BlockHeight;
    }
    return own;
  }
};

using planned_shape = given_shape<0, 0, 0, 0, 0, false>;

}  // namespace detail

/// One of `sk::strategy`. Each method gives a copy that leaves less to the planner.
template <strategy_kind Kind, class Shape = detail::planned_shape, class Grid = detail::planned_grid>
struct variant_tag {
  static constexpr strategy_kind kind = Kind;
  static_assert(std::is_same_v<Shape, detail::planned_shape> || Kind == strategy_kind::grid_stride ||
                    Kind == strategy_kind::tile || Kind == strategy_kind::texture || Kind == strategy_kind::pipeline,
                "stencilkit: only grid_stride, tile, texture and pipeline take a patch or a block");

  Grid grid;

  /// The outputs that a thread computes together, from neighbours that it holds in registers.
  template <int Width, int Height = 1, int Depth = 1>
  [[nodiscard]] constexpr auto patch() const {
    static_assert(Width > 0 && Height > 0 && Depth > 0, "stencilkit: a patch has at least one output along each axis");
    return variant_tag<Kind, typename Shape::template with_patch<Width, Height, Depth>, Grid>{grid};
  }

  /// The threads of a block, across and down.
  template <int Width, int Height = 1>
  [[nodiscard]] constexpr auto block() const {
    static_assert(Width > 0 && Height > 0 && Width * Height % 32 == 0 && Width * Height <= 1024,
                  "stencilkit: a block is whole warps of 32 threads, and has at most 1024");
    return variant_tag<Kind, typename Shape::template with_block<Width, Height>, Grid>{grid};
  }

  /// Each neighbour is read when the functor asks for it, which needs no alignment and few registers.
  [[nodiscard]] constexpr auto tap_by_tap() const { return variant_tag<Kind, typename Shape::tap_by_tap, Grid>{grid}; }

  [[nodiscard]] constexpr variant_tag<Kind, Shape, stencilkit::grid> with(stencilkit::grid fixed) const {
    return {fixed};
  }
};

namespace strategy {
inline constexpr variant_tag<strategy_kind::automatic> automatic{};
inline constexpr variant_tag<strategy_kind::grid_stride> grid_stride{};
inline constexpr variant_tag<strategy_kind::tile> tile{};
inline constexpr variant_tag<strategy_kind::texture> texture{};
inline constexpr variant_tag<strategy_kind::tensor> tensor{};      ///< for `match` alone
inline constexpr variant_tag<strategy_kind::pipeline> pipeline{};  ///< one pass, even where that is slower
inline constexpr variant_tag<strategy_kind::passes> passes{};      ///< each stage and each step by itself
}  // namespace strategy

/// Variants to try. `list + variant` and `list + list` make longer ones.
template <class... Variants>
struct variant_list {
  std::tuple<Variants...> all;

  constexpr explicit variant_list(Variants... each) : all(each...) {}

  template <class... More>
  constexpr variant_list<Variants..., More...> operator+(const variant_list<More...>& more) const {
    return std::make_from_tuple<variant_list<Variants..., More...>>(std::tuple_cat(all, more.all));
  }
  template <strategy_kind Kind, class Shape, class Grid>
  constexpr auto operator+(const variant_tag<Kind, Shape, Grid>& one) const {
    return *this + variant_list<variant_tag<Kind, Shape, Grid>>(one);
  }
};

/// One variant of a list, picked at run time. A call that is given it compiles all of the list.
template <class... Variants>
struct variant_choice {
  variant_list<Variants...> list;
  std::size_t index;
};

STENCILKIT_END_NAMESPACE
