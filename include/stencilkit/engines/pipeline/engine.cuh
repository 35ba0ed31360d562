// Launches a chain, or several steps of one, as a pipeline.
#pragma once

#include <stencilkit/engines/pipeline/kernel.cuh>
#include <stencilkit/engines/pipeline/stages.cuh>
#include <stencilkit/plan/run_alone.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr const char* too_small_to_fuse = "the image is too small for the halo, or over 2^29 along an axis";
inline constexpr const char* too_large_to_fuse = "the stages do not fit in registers together";

// The first stages that fit in one pipeline. It knows nothing of the caller's options, which so share their kernels.
template <int Rank, bool Is3d, bool Iterated, bool Folds, class Input, class... Stages>
struct fusable {
  static constexpr int rank = Rank;
  static constexpr bool is_3d = Is3d, iterated = Iterated;
  static constexpr pipeline_head head() {
    using taken = decltype(pixels_along<Input, Stages...>());
    return head_of<Rank, Is3d, Folds, Stages...>(Input::count, static_cast<const taken*>(nullptr));
  }
};

template <class Pipeline, int PixelBytes, class Shape>
struct fitted_pipeline {
  static constexpr fitted_shape fitted =
      fit_pipeline<Shape>(Pipeline::head().work, Pipeline::rank, Pipeline::is_3d, Pipeline::iterated, PixelBytes);
  static constexpr variant shape = fitted.shape;
};

template <class Pipeline, class Shape>
struct pipeline_tuning {
  static constexpr pipeline_workload work = Pipeline::head().work;
  static constexpr bool is_3d = Pipeline::is_3d;
  static constexpr variant shape = Shape::shape;
  static constexpr pipeline_coord radii = work.radii, widest_stage = work.widest_stage;
  static constexpr int buffer_bytes = tuning::buffer_bytes(work, shape);
  static constexpr int unrolled = tuning::unrolled_levels(work, Pipeline::rank);
  static constexpr int unrolled_at_edge = tuning::unrolled_levels_at_edge(Pipeline::rank, is_3d, Pipeline::iterated);
};

// Stages in one pass, several times over if Iterated. Without Folds, only windows may be links.
template <bool Iterated, bool Folds, class Schedule, class Input, class... Stages>
struct pipeline_of {
  using taken = decltype(pixels_along<Input, Stages...>());
  static constexpr int rank = Schedule::rank;
  static constexpr bool has_folds = (!has_reach<Stages> || ...);
  static constexpr bool iterated = Iterated, is_3d = couples_slices<Schedule, Input, Stages...>;

  static constexpr bool folds_pay =
      !Schedule::automatic || sizeof(scalar_of<typename Input::first_field::value>) >= tuning::narrowest_linked_fold;

  using fused = fusable<rank, is_3d, Iterated, Folds && folds_pay && has_folds, Input, Stages...>;
  static constexpr pipeline_head head = [] {
    if constexpr (!Schedule::pipelines || !Input::in_memory || Input::first_field::is_shifted) return pipeline_head{};
    else return fused::head();
  }();
  static constexpr int most_steps =
      head.stages == sizeof...(Stages) ? tuning::pipeline(head.work, rank, is_3d, Iterated).steps : 0;

  const Schedule& on;
  const Input& input;
  const borders& border;
  const std::tuple<const Stages&...>& stages;

  // Over one step.
  [[nodiscard]] margins reach() const { return reach_of_chain(input, stages); }

  [[nodiscard]] index_t steps_with_room() const {
    return steps_that_fit(is_3d, input.part, farther(head.work.radii, radii_of(is_3d, reach())));
  }

  // Why it cannot serve, or null once it is launched.
  template <class Sink>
  const char* run(const Sink& sink, int steps, const char* reason) const {
    if (!all_fit_links(std::index_sequence_for<Stages...>{})) return too_large_to_fuse;
    if (wraps_on_one_side(border)) return needs_far_edge;
    if (steps_with_room() < steps) return too_small_to_fuse;
    if (const char* const slower = Schedule::automatic ? why_slower() : nullptr) return slower;
    // Binding may gather weights, which must not happen for a kernel that then cannot serve.
    if (const char* obstacle = make_links<Sink>(no_tables{}).second) return obstacle;

    const output_area area = outputs_of(Schedule::view_rank, input.part, reach(), 1, border, false);
    if (area.empty()) return nullptr;
    const auto links = make_links<Sink>(on).first;
    using first = typename decltype(links.first)::functor_type;
    input.template with_volumes<first>(border, {0, 0, is_3d ? 0 : area.first_centre.z}, [&](const auto&... sources) {
      constexpr int pixel_bytes = workload_of<rank, void, Sink, std::decay_t<decltype(sources)>...>().widest_pixel;
      using shaped = fitted_pipeline<fused, pixel_bytes, typename Schedule::shape>;
      if constexpr (shaped::fitted.obstacle != nullptr) refuse_shape(strategy_kind::pipeline, shaped::fitted.obstacle);
      else launch<pipeline_tuning<fused, by_shape<shaped>>>(area, steps, reason, links, sink, sources...);
    });
    return nullptr;
  }

 private:
  [[nodiscard]] const char* why_slower() const {
    const index_t cells = input.part.width * input.part.height * input.part.depth;
    if (cells < tuning::fewest_fused_cells(head.work, Iterated, has_folds))
      return "fusing these stages would be slower on an image this small";
    const auto& reader = std::get<0>(input.fields).reader;
    const bool byte_by_byte = sizeof(*reader.data) == 1 && reader.pitch % word_bytes != 0 && input.part.height > 1;
    if (!Iterated && !is_3d && sizeof...(Stages) > 1 && byte_by_byte)
      return "fusing would be slower, as rows at odd addresses would be read byte by byte";
    return nullptr;
  }
  template <std::size_t... Index>
  [[nodiscard]] bool all_fit_links(std::index_sequence<Index...> /*stages*/) const {
    return (fits_link<rank, std::tuple_element_t<Index, taken>>(std::get<Index>(stages)) && ...);
  }

  // The last link narrows as the sink will, so that it can hold what border::fixed copies too. A separable one copies
  // nothing, and the sink narrows faster.
  template <class Sink, class Tables>
  [[nodiscard]] auto make_links(const Tables& tables) const {
    using last = std::tuple_element_t<sizeof...(Stages) - 1, std::tuple<Stages...>>;
    using passed = std::conditional_t<!Iterated && is_window_pair<last>, void, typename Sink::scalar>;
    link_maker<rank, is_3d, Tables> maker{tables, border, input.part.whole().asked};
    const auto links = std::apply(
        [&](const auto&... each) {
          return maker.template links<passed, is_zip_sink<Sink> ? 0 : Sink::channels>(input, each...);
        },
        stages);
    return std::pair(links, maker.obstacle);
  }

  template <class Tuned, class Links, class Sink, class... Sources>
  void launch(const output_area& area, int steps, const char* reason, const Links& links, const Sink& sink,
              const Sources&... sources) const {
    on.note_shape(Tuned::shape);
    auto planned = unpack(parts_of(sink), [&](const auto&... parts) {
      return plan_pipeline(Tuned::shape, Tuned::unrolled, (is_3d ? 2 : 1) * Tuned::buffer_bytes,
                           {is_3d,
                            input.part,
                            area,
                            Tuned::radii,
                            reach(),
                            steps,
                            {sources.place()...},
                            {parts.place()...},
                            is_3d ? 1 : area.depth,
                            on.where.device.multiprocessors(),
                            on.where.device.share_of(area.width * area.height * area.depth)},
                           border, reason);
    });
    planned.work.may_be_in_place = std::apply(
        [](const Stages&... each) { return ((!has_reach<Stages> && reach_of(each) == margins{}) || ...); }, stages);
    if constexpr (is_3d) on.flat().template launch<pipeline_kernel<Tuned>>(planned, links, sink, sources...);
    else on.over(area.depth).template launch<pipeline_kernel<Tuned>>(planned, links, sink, sources...);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
