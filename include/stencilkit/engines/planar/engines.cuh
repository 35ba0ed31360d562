// These engines run the planar kernel: on a whole chain, or on one stage.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/planar/layout.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// `image` is where the stage's input lies in the source.
template <class Scalar, int Channels, bool IsFirst = true, class Tables, class Stage, class... Rest>
auto bind_steps(const Tables& tables, rect image, const borders& border, const Stage& stage, const Rest&... rest) {
  const stage_images images{{image.x, image.y}, image_made_of(image, border, reach_of(stage))};
  const auto bound = [&] {
    if constexpr (has_unbound_form<Stage>) return detail::bind<Scalar, Channels>(stage.as_unbound(), tables);
    else return detail::bind<Scalar, Channels>(stage, tables);
  }();
  using next = stage_output<Stage, Scalar, Channels>;
  if constexpr (sizeof...(Rest) == 0) return steps_of<IsFirst>(bound, images, border, no_more_steps{});
  else
    return steps_of<IsFirst>(
        bound, images, border,
        bind_steps<typename next::scalar, next::channels, false>(tables, images.output, border, rest...));
}

template <class Scalar, int Channels, class Stage, class... Rest>
bool all_usual(const Stage& stage, const Rest&... rest) {
  if (size_class_for<Scalar>(stage) != size_class::usual) return false;
  using next = stage_output<Stage, Scalar, Channels>;
  if constexpr (sizeof...(Rest) == 0) return true;
  else return all_usual<typename next::scalar, next::channels>(rest...);
}

struct planar_chain_engine {
  static constexpr const char* name = "planar";
  static constexpr const char* too_large = "the stages do not fit on chip together";

  template <class Options>
  static constexpr bool is_allowed = Options::may_fuse && !Options::has_shape && Options::forced == strategy_kind::tile;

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
      using steps =
          decltype(bind_steps<scalar_of<taken>, channels_of<taken>>(no_tables{}, {}, {}, std::declval<Stages>()...));
      return sizeof(steps) > most_functor_bytes ? fit::never(too_large) : fit::maybe();
    }
  }

  template <class Planner, class Input, class Sink, class... Stages>
  static verdict fuse(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                      const Stages&... stages) {
    using taken = typename Input::first_field::value;
    const auto is_wide = [](margins own) { return greatest(own.width(), own.height()) > planar_tuning::widest_stage; };
    const margins reach = (reach_of(stages) + ...);
    if ((is_wide(reach_of(stages)) || ...) || !all_usual<scalar_of<taken>, channels_of<taken>>(stages...))
      return verdict::declined(too_large);
    if (const char* const obstacle = obstacle_in(border, reach)) return verdict::declined(obstacle);

    const output_area area = outputs_of(Planner::view_rank, input.part, reach, {}, border, false);
    if (area.empty()) return verdict::accepted();
    const bool added = add_planar_pass(
        planner.for_planes(area.depth),
        bind_steps<scalar_of<taken>, channels_of<taken>>(planner, input.part.whole().asked.face(), border, stages...),
        io_of(input.first_image(border), area.first_centre, sink, area.width, area.height), border,
        "every stage of the chain fits on chip");
    return added ? verdict::accepted() : verdict::declined(too_large);
  }
};

template <class Planner, class Problem>
verdict propose_planar(const Planner& planner, const Problem& problem, const char* reason) {
  const auto& io = problem.io;
  const rect outputs(io.source.first_centre.x, io.source.first_centre.y, io.width, io.height);
  const bool added =
      add_planar_pass(planner, steps_of<true>(problem.stage, {{}, outputs}, {}, no_more_steps{}), io, {}, reason);
  return added ? verdict::accepted() : verdict::declined();
}

struct planar_window_engine {
  static constexpr const char* name = "planar";

  template <class Options>
  static constexpr bool is_allowed = Options::may_tile && !Options::has_shape;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return is_bound_window<typename Problem::bound> ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    return propose_planar(planner, problem, "the window has a stride, or centres outside the image");
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
