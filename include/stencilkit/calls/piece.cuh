// A chunk of a longer recording, or a strip of a larger raster, gives the outputs that the whole would give there.
//
// Where the whole goes on, the border becomes valid. The piece is then cropped so that each stage's first centre is one
// of the whole's.
#pragma once

#include <array>
#include <stencilkit/calls/fields.cuh>
#include <stencilkit/core/edge_rules.cuh>
#include <stencilkit/core/remapped.cuh>
#include <stencilkit/graph/signature.cuh>
#include <stencilkit/graph/stages.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// The extent of a whole along an axis whose end is not known yet.
inline constexpr index_t unbounded = index_t{1} << 56;

template <class Field>
struct field_piece {
  using first = std::tuple_element_t<0, decltype(detail::inputs_of(std::declval<const Field&>()))>;
  static constexpr int rank = first::rank;

  Field field;
  point origin;
  extent<rank> whole;
};

/// A source that lies at `origin` of a larger one. The call's border is that of the whole, and positions and strides
/// count from the whole's origin. It has an output wherever the whole has one whose window needs no other piece.
template <class Field>
field_piece<Field> piece(const Field& field, point origin, extent<field_piece<Field>::rank> whole) {
  return {field, origin, whole};
}
template <class Field, class I, std::enable_if_t<std::is_integral_v<I> && field_piece<Field>::rank == 1, int> = 0>
field_piece<Field> piece(const Field& field, I origin, extent<1> whole) {
  return {field, point(origin), whole};
}

namespace detail {

template <class Src>
inline constexpr bool is_piece = false;
template <class Field>
inline constexpr bool is_piece<field_piece<Field>> = true;

// All of these are in the whole's coordinates.
template <std::size_t Stages>
struct piece_layout {
  std::array<cuboid, Stages> read;  // of each stage's input
  cuboid outputs;
  margins cut;  // 1 on each side where the whole goes on
};

// A border at one end of an axis must find its pixels in this piece, unless that has the other end too.
inline void require_border_within(const border_side& side, bool is_ruled, index_t overshoot, index_t length) {
  const border_mode mode = side.mode();
  if (overshoot <= 0) return;
  if (mode == border_mode::wrap) refuse("border::wrap needs the far edge of the whole, which the piece lacks");
  const index_t needed = mode == border_mode::reflect
                             ? overshoot
                             : (mode == border_mode::reflect_101 ? overshoot + 1 : (is_ruled ? 2 : 1));
  if (length < needed)
    refuse("the border at an edge of the whole needs ", needed, " pixels, but the piece has ", length,
           " from its first window on");
}

struct stage_geometry {
  margins reach, extrapolated;
  spacing stride;
};

template <std::size_t Stages>
piece_layout<Stages> lay_out_piece(int rank, cuboid held, image_part whole, const borders& border,
                                   const std::array<stage_geometry, Stages>& stages) {
  piece_layout<Stages> layout{};
  const margins cut =
      layout.cut = {held.x > 0, held.x + held.width < whole.width, held.y > 0, held.y + held.height < whole.height,
                    held.z > 0, held.z + held.depth < whole.depth};
  std::array<point, Stages> first_centres{}, sizes{};
  for (std::size_t i = 0; i < Stages; ++i) {
    const output_area all = outputs_of(rank, whole.whole(), stages[i].reach, stages[i].stride, border, false);
    layout.read[i] = held;
    first_centres[i] = all.first_centre;
    sizes[i] = {whole.width, whole.height, whole.depth};
    whole = {all.width, all.height, {}, all.depth};
    held = clip(outputs_centred_in(inset(held, on_sides(cut, stages[i].reach)), all.first_centre, stages[i].stride),
                whole.whole().asked);
    if (held.empty()) return {{}, {0, 0, 0, 0, 0, rank == 3 ? 0 : whole.depth}, cut};
  }
  layout.outputs = held;

  for (std::size_t i = Stages; i-- > 0; held = layout.read[i]) {
    const margins reach = stages[i].reach, ruled = stages[i].extrapolated;
    const cuboid windows = inset(centres_of(held, first_centres[i], stages[i].stride), reach * spacing{-1, -1, -1});
    const auto crop = [](index_t& first, index_t& length, index_t needed_first, bool is_cut) {
      if (is_cut) length -= needed_first - std::exchange(first, needed_first);
    };
    cuboid& read = layout.read[i];
    crop(read.x, read.width, windows.x, cut.left != 0);
    crop(read.y, read.height, windows.y, cut.up != 0);
    crop(read.z, read.depth, windows.z, cut.front != 0);
    if (cut.right > cut.left) require_border_within(border.left, ruled.left != 0, -windows.x, read.width);
    if (cut.down > cut.up) require_border_within(border.top, ruled.up != 0, -windows.y, read.height);
    if (cut.back > cut.front) require_border_within(border.front, ruled.front != 0, -windows.z, read.depth);
    if (cut.left > cut.right)
      require_border_within(border.right, ruled.right != 0, windows.x + windows.width - sizes[i].x, read.width);
    if (cut.up > cut.down)
      require_border_within(border.bottom, ruled.down != 0, windows.y + windows.height - sizes[i].y, read.height);
    if (cut.front > cut.back)
      require_border_within(border.back, ruled.back != 0, windows.z + windows.depth - sizes[i].z, read.depth);
  }
  return layout;
}

template <class Stage>
stage_geometry geometry_of(const Stage& stage, margins reach) {
  if constexpr (is_ruled<Stage>)
    return {reach, Stage::rule == edge_rule::extrapolate ? stage.sides : margins{}, strides_of(stage)};
  else return {reach, {}, strides_of(stage)};
}

template <class Functor, class Field>
auto layout_of(const Functor& functor, const field_piece<Field>& piece, const borders& border) {
  constexpr int rank = field_piece<Field>::rank;
  const auto sources = inputs_of(piece.field);
  const auto input = stage_input_of(sources);
  static_assert(!has_graph_pieces<Functor>,
                "stencilkit: reach_of, pieces and slabs take a stage or a chain, and no graph");
  static_assert(decltype(input)::in_memory, "stencilkit: a piece is memory, and no texture");
  const image_part& part = input.part;
  each_field(sources, [&](const auto& one, std::size_t index) {
    require_same_part({"src", static_cast<int>(index)}, one, {"src", 0}, part);
    require_well_formed("the piece", one.memory);
  });
  if (cells_in(part.asked) != cells_in(part)) refuse("the piece is a region, but must be a view or a crop");

  const point& at = piece.origin;
  const image_part whole{piece.whole.width, piece.whole.height, {}, rank == 3 ? piece.whole.depth : part.depth};
  if (stencilkit::max(whole.width, stencilkit::max(whole.height, whole.depth)) > unbounded)
    refuse("the whole is ", size_text(piece.whole), ", more than sk::unbounded");
  if (at.x < 0 || at.y < 0 || at.z < 0 || at.x > whole.width - part.width || at.y > whole.height - part.height ||
      at.z > whole.depth - part.depth)
    refuse("the piece of ", size_text(rank, part.width, part.height, part.depth), " at (", at.x, ", ", at.y, ", ", at.z,
           ") does not lie in the whole of ", size_text(piece.whole));
  return std::apply(
      [&](const auto& first, const auto&... rest) {
        return lay_out_piece(
            rank, {at.x, at.y, at.z, part.width, part.height, part.depth}, whole, border,
            std::array{geometry_of(first, input.reach_of_all(first)), geometry_of(rest, reach_of(rest))...});
      },
      tied_stages(functor));
}

// This calls use(functor, sources, border, outputs) for the call that gives a piece's outputs.
template <class Functor, class Field, class Use>
auto with_piece(const Functor& functor, const field_piece<Field>& piece, const borders& border, const Use& use) {
  const auto layout = layout_of(functor, piece, border);
  const cuboid& read = layout.read[0];
  const auto sources = std::apply(
      [&](const auto&... each) {
        const point& at = piece.origin;
        return std::make_tuple(each.cropped(layout.outputs.empty() ? layout.outputs
                                                                   : cuboid(read.x - at.x, read.y - at.y, read.z - at.z,
                                                                            read.width, read.height, read.depth))...);
      },
      inputs_of(piece.field));
  const auto placed = change_stages(functor, [&](const auto& stage, auto place) {
    const cuboid& own = layout.read[place];
    return stage_in_frame(stage, moved_frame{{}, {own.x, own.y, own.z}});
  });
  return use(placed, sources, with_sides(border, layout.cut, border_mode::valid), layout.outputs);
}

}  // namespace detail

/// The outputs of the whole that a piece gives. Its `dst` has this size, which may be empty.
template <class Functor, class Field>
auto output_region(const Functor& functor, const field_piece<Field>& src, const borders& border) {
  const cuboid outputs = detail::layout_of(functor, src, border).outputs;
  if constexpr (field_piece<Field>::rank == 3) return outputs;
  else return outputs.face();
}
template <class Functor, class Field, edge_rule Rule>
auto output_region(const Functor& functor, const field_piece<Field>& src, const ruled_borders<Rule>& border) {
  return stencilkit::output_region(detail::under_rule(functor, border), src, border.others);
}

STENCILKIT_END_NAMESPACE
