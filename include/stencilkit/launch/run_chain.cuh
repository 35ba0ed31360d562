// The passes of a chain: one if it can be fused, else its stages in turn, through images in scratch.
#pragma once

#include <stencilkit/core/chain.cuh>
#include <stencilkit/launch/run_stage.cuh>

namespace stencilkit::detail {

// The outputs of stages in a row. It makes the checks that depend on their sizes and types.
template <bool Full, int Rank, class Scalar, int Channels, class Stage, class... Rest>
output_area outputs_of_stages(const image_part& image, const borders& border, const Stage& stage, const Rest&... rest) {
  for (const border_side* side : {&border.left, &border.right, &border.top, &border.bottom})
    require_constant_fits<Scalar, Channels>("the border's constant", *side);
  const margins reach = reach_of(stage);
  if (Rank == 1 && reach.height() > 1)
    refuse("the functor is ", reach.width(), "x", reach.height(),
           ", but a 1-D view has no rows above or below; give its size or sigma as {x, y}");

  if constexpr (sizeof...(Rest) == 0) {
    return outputs_of(Rank, image, reach, stride_of<Stage>, border, Full);
  } else {
    if (stride_of<Stage> != 1 && (image.asked.width != image.width || image.asked.height != image.height))
      refuse("src is a region, but a stage with a stride is followed by another; use a crop");
    using next = stage_output<Stage, Scalar, Channels>;
    return outputs_of_stages<Full, Rank, typename next::scalar, next::channels>(
        image_after(Rank, image, reach, stride_of<Stage>, border, Full), border, rest...);
  }
}

template <class Functor, int Rank>
extent<Rank> extent_after(const Functor& functor, extent<Rank> size, const borders& border, bool full) {
  image_part image{size.width, size.height, {}};
  const auto pass = [&](const auto& stage) {
    image = image_after(Rank, image.whole(), reach_of(stage), stride_of<std::decay_t<decltype(stage)>>, border, full);
  };
  std::apply([&](const auto&... stages) { (pass(stages), ...); }, stages_of(functor));
  size.width = image.width;
  if constexpr (Rank == 2) size.height = image.height;
  return size;
}

template <bool Full, class Schedule, class Reader, class Sink, class Stage, class... Rest>
void run_in_turn(const Schedule& on, const bordered_image<Reader>& image, const image_part& part, const borders& border,
                 const Sink& sink, const Stage& stage, const Rest&... rest) {
  const auto outputs = [&](const image_part& of) {
    return outputs_of(Schedule::rank, of, reach_of(stage), stride_of<Stage>, border, Full);
  };
  if constexpr (sizeof...(Rest) == 0) {
    run_stage<Full>(on, stage, image, outputs(part), sink);
  } else {
    using next = stage_output<Stage, typename Reader::scalar, Reader::channels>;
    const output_area all = outputs(part.whole());
    const auto between = on.template take_image<typename next::scalar, next::channels>(all.width, all.height);
    run_stage<Full>(on, stage, image, all, between.sink);
    run_in_turn<Full>(on.later(), between.with(border),
                      image_after(Schedule::rank, part, reach_of(stage), stride_of<Stage>, border, Full), border, sink,
                      rest...);
  }
}

// `image` is where the stage's input lies in the source.
template <class Scalar, int Channels, class Tables, class Stage, class... Rest>
auto bind_links(const Tables& tables, rect image, const borders& border, const Stage& stage, const Rest&... rest) {
  const margins lost = where_mode_is(border_mode::valid, border, reach_of(stage));
  const rect made(image.x + lost.left, image.y + lost.up, image.width - lost.left - lost.right,
                  image.height - lost.up - lost.down);
  const auto bound = [&] {
    if constexpr (has_recipe<Stage>) return detail::bind<Scalar, Channels>(stage.as_recipe(), tables);
    else return detail::bind<Scalar, Channels>(stage, tables);
  }();
  const stage_images images{{image.x, image.y}, made};
  using next = stage_output<Stage, Scalar, Channels>;
  if constexpr (sizeof...(Rest) == 0) return links_of(bound, images, border, chain_end{});
  else
    return links_of(bound, images, border,
                    bind_links<typename next::scalar, next::channels>(tables, made, border, rest...));
}

template <class Scalar, int Channels, class Stage, class... Rest>
bool all_usual(const Stage& stage, const Rest&... rest) {
  if (edition_for<Scalar>(stage) != edition::usual) return false;
  using next = stage_output<Stage, Scalar, Channels>;
  if constexpr (sizeof...(Rest) == 0) return true;
  else return all_usual<typename next::scalar, next::channels>(rest...);
}

// A tile can border its planes from what it holds, unless a side needs the far edge or an earlier stage's pixels.
inline bool borders_within_tile(const borders& border) {
  const margins sides{1, 1, 1, 1}, wraps = where_mode_is(border_mode::wrap, border, sides);
  return where_mode_is(border_mode::fixed, border, sides) == margins{} && wraps.left == wraps.right &&
         wraps.up == wraps.down;
}

template <class Schedule, class Reader, class Sink, class... Stages>
bool try_fusing(const Schedule& on, const bordered_image<Reader>& image, const image_part& part, const borders& border,
                const Sink& sink, const Stages&... stages) {
  using scalar = typename Reader::scalar;
  const auto links = [&](const auto& tables) {
    return bind_links<scalar, Reader::channels>(tables, part.whole().asked, border, stages...);
  };
  if constexpr (sizeof(decltype(links(on))) > most_functor_bytes) {
    return false;
  } else {
    const bool within_reach =
        ((stencilkit::max(reach_of(stages).width(), reach_of(stages).height()) <= tuning::widest_link) && ...);
    if (!within_reach || !borders_within_tile(border) || !all_usual<scalar, Reader::channels>(stages...)) return false;
    const output_area area = outputs_of(Schedule::rank, part, (reach_of(stages) + ...), 1, border, false);
    const auto io = pass_of(image, area.first_centre, sink, area.width, area.height);
    const margins sides{1, 1, 1, 1};
    const margins mirrored =
        where_mode_is(border_mode::reflect, border, sides) + where_mode_is(border_mode::reflect_101, border, sides);
    const auto attempt = [&](const Schedule& where) {
      return try_links(where, links(where), io, mirrored, "every stage of the chain fits on chip");
    };
    // Binding may gather weights, which must not happen for a kernel that then turns out not to fit.
    walk trial{on.state.dst};
    return attempt({on.where, trial}) && attempt(on);
  }
}

template <bool Full, class Schedule, class Reader, class Sink, class... Stages>
void run_stages(const Schedule& on, const bordered_image<Reader>& image, const image_part& part, const borders& border,
                const Sink& sink, const Stages&... stages) {
  if constexpr (sizeof...(Stages) > 1 && Schedule::tiles && !Full && ((stride_of<Stages> == 1) && ...))
    if (try_fusing(on, image, part, border, sink, stages...)) return;
  run_in_turn<Full>(on, image, part, border, sink, stages...);
}

}  // namespace stencilkit::detail
