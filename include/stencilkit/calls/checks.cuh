// These check a call's views and borders, before it is planned.
#pragma once

#include <stencilkit/calls/fields.cuh>
#include <stencilkit/core/by_slices.cuh>
#include <stencilkit/core/well_formed.cuh>
#include <stencilkit/graph/stages.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Pixel>
void require_constants_fit(const borders& border) {
  for (const border_side* side :
       {&border.left, &border.right, &border.top, &border.bottom, &border.front, &border.back})
    require_constant_fits<scalar_of<Pixel>, channels_of<Pixel>>("the border's constant", *side);
}

template <class Name>
void require_outside_only(const Name& field, const borders& own) {
  if (!(where_mode_is(border_mode::valid, own, every_side) + where_mode_is(border_mode::fixed, own, every_side) ==
        margins{}))
    refuse("the border of ", field,
           " says what lies outside it, so no side may be valid or fixed; give those to the call or to a stage");
}

// The outputs of stages in a row. It makes the checks that depend on their sizes and types.
template <bool Full, int Rank, class Input, class Stage, class... Rest>
output_area outputs_of_stages(const Input& input, const borders& border, const Stage& stage,
                              [[maybe_unused]] const Rest&... rest) {
  const image_part& image = input.part;
  const margins reach = input.reach_of_all(stage);
  if (Rank == 1 && reach.height() > 1)
    refuse("the functor is ", reach.width(), "x", reach.height(),
           ", but a 1-D view has no rows above or below; give its size or sigma as {x, y}");

  if constexpr (Rank == 3) require_axes_for_volume(inner_of(stage));
  else if (strides_of(stage).z != 1) refuse("the stride along z is ", strides_of(stage).z, ", but src is no volume");
  if constexpr ((is_channel_map<Rest> && ...)) {
    return outputs_of(Rank, image, reach, strides_of(stage), border, Full);
  } else {
    using next = typename Input::template output_of<Stage>;
    if (!(reach_of(std::get<0>(std::tie(rest...))) == margins{})) require_constants_fit<next>(border);
    return outputs_of_stages<Full, Rank>(
        input_of_type<next>(image_after(Rank, image, reach, strides_of(stage), border, Full)), border, rest...);
  }
}

inline void require_shift_fits(argument_name name, point shift, int rank) {
  constexpr index_t farthest = index_t{1} << 28;
  for (const index_t by : {shift.x, shift.y, shift.z})
    if (by < -farthest || by > farthest)
      refuse(name, " is shifted by ", by, ", but the most is ", farthest, " either way");
  if ((rank < 2 && shift.y != 0) || (rank < 3 && shift.z != 0) || shift.item != 0)
    refuse(name, " is shifted along an axis that a ", rank, "-D view does not have");
}

// Whether a field is read at the output's own place and nowhere else.
template <class Stage, class Field>
bool reads_centre_only(const Stage& stage, const Field& one, std::size_t index) {
  return one.shift == point() && reach_in_field(stage, index) == margins{};
}

// This checks the sources, and gives the outputs.
template <bool Full, class Sources, class... Stages>
output_area checked_sources(const field_names& names, const Sources& sources, const borders& border,
                            const std::tuple<const Stages&...>& stages) {
  constexpr int rank = std::tuple_element_t<0, Sources>::rank;
  each_field(sources, [&](const auto& one, std::size_t index) {
    const argument_name name = names[index];
    require_well_formed(name, one.memory);
    require_shift_fits(name, one.shift, rank);
    if (index > 0) require_same_part(name, one, names[0], std::get<0>(sources).part);
    if (!reads_centre_only(std::get<0>(stages), one, index))
      require_constants_fit<typename std::decay_t<decltype(one)>::element>(border);
  });
  return std::apply(
      [&](const auto&... each) { return outputs_of_stages<Full, rank>(stage_input_of(sources), border, each...); },
      stages);
}

template <class Fields, class Target>
void require_all_reachable(const field_names& names, const Fields& fields, const Target& where) {
  each_field(fields, [&](const auto& one, std::size_t index) {
    if (!one.memory.empty()) where.device.require_reachable(names[index], one.memory.data());
  });
}

// These are the pixels of a source on which the outputs are centred.
template <class View>
View centres_in(const View& source, const output_area& area) {
  const point& first = area.first_centre;
  return crop_of(source, {first.x, first.y, first.z, area.width, area.height, area.depth});
}

// A source that is shorter than the window has no outputs under border::valid, so only an empty dst suits it.
template <class Input, class Stages>
[[gnu::cold, gnu::noinline]] void require_window_fits(const Input& input, const borders& border, const Stages& stages,
                                                      int rank) {
  const image_part& image = input.part;
  const margins reach = reach_of_chain(input, stages);
  if (!image.asked.empty() && inset(image.whole().asked, where_mode_is(border_mode::valid, border, reach)).empty())
    refuse("border::valid leaves no output: the window or weights of ",
           size_text(rank, reach.width(), reach.height(), reach.depth()), " do not fit in an image of ",
           size_text(rank, image.width, image.height, image.depth));
}

// `cause` is what makes the outputs differ from the source in size.
template <class Output>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_extent(argument_name name, const Output& dst, argument_name src_name,
                                                          const cuboid& asked, const output_area& area,
                                                          const char* cause) {
  const auto& memory = dst.memory;
  const std::string found = Output::size(memory.width(), memory.height(), memory.depth());
  const std::string given = Output::size(asked.width, asked.height, asked.depth);
  if (asked.empty() || point(area.width, area.height, area.depth) == point(asked.width, asked.height, asked.depth))
    refuse(name, " is ", found, ", but ", src_name, " is ", given);
  refuse(name, " is ", found, ", but ", cause, " on a ", given, " ", src_name, " gives ",
         Output::size(area.width, area.height, area.depth));
}

template <class Output>
void require_extent(argument_name name, const Output& dst, argument_name src_name, const cuboid& asked,
                    const output_area& area, const char* cause) {
  const auto& memory = dst.memory;
  require_well_formed(name, memory);
  if (area.empty() ? !memory.empty()
                   : memory.width() != area.width || memory.height() != area.height || memory.depth() != area.depth)
    refuse_extent(name, dst, src_name, asked, area, cause);
}

inline void require_apart(const field_names& names, std::size_t index, const footprint& one,
                          const field_names& other_names, std::size_t other_index, const footprint& other,
                          bool mention_in_place) {
  if (!overlap(one, other)) return;
  const argument_name name = names[index], other_name = other_names[other_index];
  refuse(name, " and ", other_name, " share elements (", other_name, " starts ", other.origin - one.origin,
         " bytes after ", name,
         mention_in_place ? "); only a functor of zero reach may work in place, with dst exactly src" : ")");
}

// In a zip, a source of one channel serves every channel of the others.
template <class Fields>
void require_channels(const field_names& names, const Fields& fields, argument_name other, index_t channels,
                      bool may_have_one) {
  each_field(fields, [&](const auto& one, std::size_t index) {
    if (const index_t own = one.memory.channels(); own != channels && (own != 1 || !may_have_one))
      refuse("the channel count is ", own, " for ", names[index], " and ", channels, " for ", other);
  });
}

// This makes every check that does not depend on the engine. Without InPlace, no source may be an output.
template <bool Full, bool InPlace, class Sources, class Outputs, class Target, class First, class... Rest>
output_area checked_call(const field_names& from, const Sources& sources, const field_names& to, const Outputs& outputs,
                         const borders& border, const Target& where,
                         const std::tuple<const First&, const Rest&...>& stages) {
  const output_area area = checked_sources<Full>(from, sources, border, stages);
  const bool strides =
      !std::apply([](const auto&... each) { return ((strides_of(each) == spacing{}) && ...); }, stages);
  const char* const cause = Full ? "border::full" : (strides ? "the stride" : "border::valid");
  each_field(outputs, [&](const auto& dst, std::size_t index) {
    if (area.empty() && !dst.memory.empty())
      require_window_fits(stage_input_of(sources), border, stages, std::decay_t<decltype(dst)>::rank);
    require_extent(to[index], dst, from[0], std::get<0>(sources).part.asked, area, cause);
  });
  if constexpr (std::tuple_element_t<0, Outputs>::has_any_count) {
    const index_t channels = std::get<0>(outputs).memory.channels();
    require_channels(from, sources, to[0], channels, std::tuple_size_v<Sources> > 1);
    require_channels(to, outputs, to[0], channels, false);
    if (channels == 0) return {0, 0, {}};
  }
  if (area.empty()) return area;

  const bool then_pointwise =
      std::apply([](const First&, const Rest&... rest) { return ((reach_of(rest) == margins{}) && ...); }, stages);
  const auto written = footprints_of(outputs);
  each_field(sources, [&](const auto& src, std::size_t index) {
    if (src.memory.empty()) return;
    const bool may_be_output =
        InPlace && !Full && !strides && then_pointwise && reads_centre_only(std::get<0>(stages), src, index);
    const footprint read(may_be_output ? centres_in(src.memory, area) : src.memory);
    for (std::size_t i = 0; i < written.size(); ++i)
      if (!may_be_output || !(read == written[i])) require_apart(from, index, read, to, i, written[i], InPlace);
  });
  each_field(outputs, [&](const auto& dst, std::size_t index) { require_own_elements(to[index], dst.memory); });
  for (std::size_t i = 0; i < written.size(); ++i)
    for (std::size_t j = 0; j < i; ++j) require_apart(to, j, written[j], to, i, written[i], false);
  require_all_reachable(from, sources, where);
  require_all_reachable(to, outputs, where);
  return area;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
