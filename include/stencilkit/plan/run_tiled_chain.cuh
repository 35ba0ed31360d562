// A chain of any forms in one pass, through tiles in shared memory.
#pragma once

#include <stencilkit/plan/links.cuh>
#include <stencilkit/plan/passes.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// `image` is where the stage's input lies in the source.
template <class Scalar, int Channels, class Tables, class Stage, class... Rest>
auto bind_links(const Tables& tables, rect image, const borders& border, const Stage& stage, const Rest&... rest) {
  const margins lost = where_mode_is(border_mode::valid, border, reach_of(stage));
  const rect made(image.x + lost.left, image.y + lost.up, image.width - lost.left - lost.right,
                  image.height - lost.up - lost.down);
  const auto bound = [&] {
    if constexpr (has_unbound_form<Stage>) return detail::bind<Scalar, Channels>(stage.as_unbound(), tables);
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
  if (size_class_for<Scalar>(stage) != size_class::usual) return false;
  using next = stage_output<Stage, Scalar, Channels>;
  if constexpr (sizeof...(Rest) == 0) return true;
  else return all_usual<typename next::scalar, next::channels>(rest...);
}

// Why it cannot serve, or null once it is launched.
template <class Schedule, class Reader, class Sink, class... Stages>
const char* run_tiled_chain(const Schedule& on, const bordered_image<Reader>& image, const image_part& part,
                            const borders& border, const Sink& sink, const Stages&... stages) {
  using scalar = typename Reader::scalar;
  const char* const too_large = "the stages do not fit on chip together";
  const auto links = [&](const auto& tables) {
    return bind_links<scalar, Reader::channels>(tables, part.whole().asked, border, stages...);
  };
  if constexpr (sizeof(decltype(links(on))) > most_functor_bytes) {
    return too_large;
  } else {
    const margins reach = (reach_of(stages) + ...);
    if (((stencilkit::max(reach_of(stages).width(), reach_of(stages).height()) > tuning::widest_stage) || ...) ||
        !all_usual<scalar, Reader::channels>(stages...))
      return too_large;
    if (wraps_on_one_side(border)) return needs_far_edge;
    if (!(where_mode_is(border_mode::fixed, border, reach) == margins{}))
      return "border::fixed needs each stage's input, which a tile does not keep";
    const output_area area = outputs_of(Schedule::view_rank, part, reach, 1, border, false);
    if (Schedule::automatic && area.height < tuning::shortest_chain_tile / 2)
      return "fusing would be slower, as most of a tile would be waste";

    const auto io = pass_of(image, area.first_centre, sink, area.width, area.height);
    const margins mirrored = where_mode_is(border_mode::reflect, border, every_side) +
                             where_mode_is(border_mode::reflect_101, border, every_side);
    const auto attempt = [&](const Schedule& where) {
      return try_links(where, links(where), io, mirrored, "every stage of the chain fits on chip");
    };
    // Binding may gather weights, which must not happen for a kernel that then turns out not to fit.
    walk trial(on.state.written);
    return attempt({on.where, trial, area.depth}) && attempt(on.over(area.depth)) ? nullptr : too_large;
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
