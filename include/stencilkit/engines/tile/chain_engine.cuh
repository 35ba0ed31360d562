// These engines run the chain kernel: on a whole chain, or on one window that has a stride.
#pragma once

#include <stencilkit/engines/tile/chain_layout.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// `image` is where the stage's input lies in the source.
template <class Scalar, int Channels, class Tables, class Stage, class... Rest>
auto bind_tile_stages(const Tables& tables, rect image, const borders& border, const Stage& stage,
                      const Rest&... rest) {
  const margins lost = where_mode_is(border_mode::valid, border, reach_of(stage));
  const rect made(image.x + lost.left, image.y + lost.up, image.width - lost.left - lost.right,
                  image.height - lost.up - lost.down);
  const auto bound = [&] {
    if constexpr (has_unbound_form<Stage>) return detail::bind<Scalar, Channels>(stage.as_unbound(), tables);
    else return detail::bind<Scalar, Channels>(stage, tables);
  }();
  const stage_images images{{image.x, image.y}, made};
  using next = stage_output<Stage, Scalar, Channels>;
  if constexpr (sizeof...(Rest) == 0) return tile_stages_of(bound, images, border, chain_end{});
  else
    return tile_stages_of(bound, images, border,
                          bind_tile_stages<typename next::scalar, next::channels>(tables, made, border, rest...));
}

template <class Scalar, int Channels, class Stage, class... Rest>
bool all_usual(const Stage& stage, const Rest&... rest) {
  if (size_class_for<Scalar>(stage) != size_class::usual) return false;
  using next = stage_output<Stage, Scalar, Channels>;
  if constexpr (sizeof...(Rest) == 0) return true;
  else return all_usual<typename next::scalar, next::channels>(rest...);
}

// This is slower than the stages' own kernels. But a split chain computes the whole parent of a region, so the CPU,
// which has no pipeline, picks it for a small one.
struct chain_tile_engine {
  static constexpr const char* name = "chain_tile";
  static constexpr const char* too_large = "the stages do not fit on chip together";

  template <class Options>
  static constexpr bool is_allowed = Options::is_cpu || (Options::forced == strategy_kind::tile && !Options::has_shape);

  template <class Options, class Problem>
  static constexpr fit fits() {
    return fits_group<Options>(static_cast<const Problem*>(nullptr));
  }

  template <class Planner, fusing Fuse, class Input, class Sink, class... Stages>
  static verdict propose(const Planner& planner, const group_problem<false, Fuse, Input, Sink, Stages...>& group) {
    return std::apply(
        [&](const Stages&... each) { return fuse(planner, group.input, group.border, group.sink, each...); },
        group.stages);
  }

 private:
  template <class Options, bool Iterated, fusing Fuse, class Input, class Sink, class... Stages>
  static constexpr fit fits_group(const group_problem<Iterated, Fuse, Input, Sink, Stages...>* /*group*/) {
    if constexpr (Iterated || sizeof...(Stages) == 1) {
      return fit::never();
    } else if constexpr (Fuse != fusing::anything || !Input::is_plain || is_zip_sink<Sink> ||
                         couples_slices<Options, Input, Stages...>) {
      return fit::never("a tile holds one flat field");
    } else {
      using taken = typename Input::first_field::value;
      using stages = decltype(bind_tile_stages<scalar_of<taken>, channels_of<taken>>(no_tables{}, {}, {},
                                                                                     std::declval<Stages>()...));
      return sizeof(stages) > most_functor_bytes ? fit::never(too_large) : fit::maybe();
    }
  }

  template <class Planner, class Input, class Sink, class... Stages>
  static verdict fuse(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                      const Stages&... stages) {
    using taken = typename Input::first_field::value;
    const auto is_wide = [](margins own) {
      return greatest(own.width(), own.height()) > tile_tuning::widest_chain_stage;
    };
    const cuboid& asked = input.part.asked;
    if (Planner::is_cpu && 4 * asked.width * asked.height > input.part.width * input.part.height)
      return verdict::declined("on the CPU, each stage has a faster loop of its own");
    const margins reach = (reach_of(stages) + ...);
    if ((is_wide(reach_of(stages)) || ...) || !all_usual<scalar_of<taken>, channels_of<taken>>(stages...))
      return verdict::declined(too_large);
    if (wraps_on_one_side(border)) return verdict::declined(needs_far_edge);
    if (!(where_mode_is(border_mode::fixed, border, reach) == margins{}))
      return verdict::declined("border::fixed needs each stage's input, which a tile does not keep");
    const output_area area = outputs_of(Planner::view_rank, input.part, reach, 1, border, false);

    const margins mirrored = where_mode_is(border_mode::reflect, border, every_side) +
                             where_mode_is(border_mode::reflect_101, border, every_side);
    const bool added = add_chain_tiles(
        planner.for_planes(area.depth),
        bind_tile_stages<scalar_of<taken>, channels_of<taken>>(planner, input.part.whole().asked, border, stages...),
        io_of(input.first_image(border), area.first_centre, sink, area.width, area.height), mirrored,
        "every stage of the chain fits on chip");
    return added ? verdict::accepted() : verdict::declined(too_large);
  }
};

struct strided_tile_engine {
  static constexpr const char* name = "chain_tile";

  template <class Options>
  static constexpr bool is_allowed = Options::may_tile && !Options::has_shape;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return is_bound_window<typename Problem::bound> ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto& io = problem.io;
    // On an image this short, most of a tile would be waste.
    if (Planner::automatic && io.height < tile_tuning::shortest_chain_tile / 2) return verdict::declined();
    const rect outputs(io.source.first_centre.x, io.source.first_centre.y, io.width, io.height);
    const bool added = add_chain_tiles(planner, tile_stages_of(problem.stage, {{}, outputs}, {}, chain_end{}), io, {},
                                       "the window has a stride, or centres outside the image");
    return added ? verdict::accepted() : verdict::declined();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
