// This engine fuses a chain, or several time steps of one, into a single pass.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/common/sources.cuh>
#include <stencilkit/engines/common/window_tuning.cuh>
#include <stencilkit/engines/pipeline/joined_fields.cuh>
#include <stencilkit/engines/pipeline/kernel.cuh>
#include <stencilkit/engines/pipeline/layout.cuh>
#include <stencilkit/engines/pipeline/stages.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr const char* too_small_to_fuse = "the image is too small for the halo, or over 2^29 along an axis";
inline constexpr const char* too_large_to_fuse = "the stages do not fit in registers together";

// This knows nothing of the caller's options, so calls that differ only in those share their kernels.
template <int Rank, bool Is3d, bool Iterated, fold_sizes Sizes, class Input, class... Stages>
struct pipeline_of {
  using taken = decltype(pixels_along<Input, Stages...>());
  static constexpr int rank = Rank;
  static constexpr bool is_3d = Is3d, iterated = Iterated;
  static constexpr bool is_lone_window = sizeof...(Stages) == 1 && Rank == 2 && !Is3d && !Iterated;
  static constexpr fold_sizes sizes = Sizes;

  template <class... Pixels>
  static constexpr bool has_merging_fold(const std::tuple<Pixels...>* /*taken*/) {
    return (is_merging_fold<Stages, Pixels>() || ...);
  }

  static constexpr pipeline_head head() {
    return head_of<Rank, Is3d, Sizes, Stages...>(Input::count, static_cast<const taken*>(nullptr));
  }
};

// These are the constants that the kernel is compiled for.
template <class Pipeline, class Shape>
struct pipeline_constants {
  static constexpr pipeline_traits traits = Pipeline::head().traits;
  static constexpr bool is_3d = Pipeline::is_3d, iterated = Pipeline::iterated;
  static constexpr pipeline_shape shape = Shape::shape;
  static constexpr pipeline_coord radii = traits.radii, widest_stage = traits.widest_stage;
  static constexpr int buffer_bytes = pipeline_tuning::buffer_bytes(traits, shape);
  static constexpr int unrolled = pipeline_tuning::unrolled_levels(traits, Pipeline::rank);
  static constexpr bool is_light = traits.taps <= pipeline_tuning::most_light_taps;
  // A lone window comes here for a batch, where most blocks are at an edge.
  static constexpr int unrolled_at_edge = Pipeline::is_lone_window ? 2 : 1;
  static constexpr bool peels_first_turns = shape.steps == 1 && radii.levels > 0 && !Pipeline::is_lone_window;
};

template <fold_sizes Sizes, class Options, class Problem>
struct pipeline_setup;

template <fold_sizes Sizes, class Options, bool Iterated, fusing Fuse, class Input, class Sink, class... Stages>
struct pipeline_setup<Sizes, Options, group_problem<Iterated, Fuse, Input, Sink, Stages...>> {
  static constexpr bool is_3d = couples_slices<Options, Input, Stages...>, has_folds = (!has_reach<Stages> || ...);
  static constexpr bool is_chain = sizeof...(Stages) > 1, forced = Options::forced == strategy_kind::pipeline;
  static constexpr bool can_read = Input::in_memory && !Input::first_field::is_shifted;
  static constexpr bool folds_pay =
      forced || is_exact(Sizes) ||
      sizeof(scalar_of<typename Input::first_field::value>) >= pipeline_tuning::narrowest_fused_fold;
  // A second kernel shifts rows that are not aligned. In a long chain it would save little, and double the time to
  // compile. Time steps have only a further body for their inner blocks.
  static constexpr bool may_shift_rows =
      Options::automatic && is_chain && (!is_mapping<Stages> + ...) <= pipeline_tuning::most_shifting_stages &&
      !Iterated && !is_3d && Input::count == 1 && !is_zip_sink<Sink> && !reduces<Sink>;
  static constexpr bool fuses_folds = Fuse == fusing::anything && folds_pay && has_folds;
  using pipeline =
      pipeline_of<Options::rank, is_3d, Iterated, fuses_folds ? Sizes : fold_sizes::no_folds, Input, Stages...>;

  static constexpr fitted<pipeline_shape> asked() {
    constexpr pipeline_traits traits = pipeline::head().traits;
    int pixel_bytes = Input::widest_pixel;
    for (const int bytes : bytes_stored_by<Sink>) pixel_bytes = stencilkit::max(pixel_bytes, bytes);
    return pipeline_tuning::with_callers_shape<typename Options::shape>(
        pipeline_tuning::usual(traits, Options::rank, is_3d, Iterated, pixel_bytes), traits, !is_3d && !Iterated);
  }

  static constexpr int most_steps() {
    if constexpr (can_read && stores_narrow_scalars<Sink>)
      if (constexpr pipeline_head head = pipeline::head(); head.stages == sizeof...(Stages))
        return pipeline_tuning::usual(head.traits, Options::rank, is_3d, Iterated).steps;
    return 0;
  }

  // A lone stage has faster kernels of its own. But those of a separable window keep clear of the edges, which leaves
  // too much of a small image to single pixels.
  // Each exact size costs kernels, so they are only for a chain that cannot be fused in another way.
  static constexpr bool is_wanted() {
    if constexpr (!is_exact(Sizes))
      return Iterated || is_chain || forced || (Options::stacks != stack::none && (is_window_pair<Stages> && ...));
    else if constexpr (!is_chain || !fuses_folds || Iterated || is_3d || Options::rank != 2) return false;
    else return pipeline::has_merging_fold(static_cast<const typename pipeline::taken*>(nullptr));
  }

  static constexpr fit fits() {
    if constexpr (!is_wanted()) return fit::never();
    else if constexpr (Iterated && (is_zip_sink<Sink> || most_steps() < 2))
      return fit::never("two steps do not fit in registers");
    else if constexpr (!can_read) return fit::never("the first field is a texture, or is shifted");
    else if constexpr (most_steps() == 0)
      return fit::never(has_folds && !forced ? "fusing would be slower than each stage's own kernel"
                                             : too_large_to_fuse);
    else if constexpr (is_chain && !Iterated && !forced && pipeline::head().worth_fusing < sizeof...(Stages))
      return fit::never("the stages have so many taps that one loop for all would miss the instruction cache");
    else return asked().obstacle == nullptr ? fit::maybe() : fit::never(asked().obstacle);
  }
};

template <fold_sizes Sizes = fold_sizes::any>
struct pipeline_engine {
  static constexpr const char* name = "pipeline";

  template <class Options>
  static constexpr bool is_allowed =
      Options::allows(strategy_kind::pipeline) && Options::may_fuse && !Options::is_cpu && !Options::any_grid;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return pipeline_setup<Sizes, Options, Problem>::fits();
  }

  // This counts the first stages of a chain that are windows, and are faster in one pipeline.
  template <class Options, class Input, class... Stages>
  static constexpr std::size_t leading_windows() {
    if constexpr (!is_allowed<Options> || !Input::in_memory || Input::first_field::is_shifted) return 0;
    else
      return pipeline_of<Options::rank, couples_slices<Options, Input, Stages...>, false, fold_sizes::no_folds, Input,
                         Stages...>::head()
          .worth_fusing;
  }

  template <class Planner, bool Iterated, fusing Fuse, class Input, class Sink, class... Stages>
  static verdict propose(const Planner& planner, const group_problem<Iterated, Fuse, Input, Sink, Stages...>& group) {
    using setup = pipeline_setup<Sizes, typename Planner::options, std::decay_t<decltype(group)>>;
    constexpr pipeline_shape shape = setup::asked().shape;
    using constants = constants_for<setup, false>;
    constexpr bool is_3d = setup::is_3d;
    const image_part& image = group.input.part;
    const margins reach = reach_of_chain(group.input, group.stages);

    const index_t room = steps_that_fit(is_3d, image, farther(constants::radii, radii_of(is_3d, reach)));
    constexpr int period = greatest(stages_in_step<Stages>...);
    const auto steps =
        static_cast<int>(stencilkit::min(group.steps, clamp<index_t>(room, period, shape.steps))) / period * period;
    if (!setup::is_chain && !setup::forced && has_faster_kernel_alone(Iterated, steps, image))
      return verdict::declined(group.steps > 1 ? too_small_to_fuse : nullptr);
    if (!all_fit_windows<typename setup::pipeline>(group.stages, std::index_sequence_for<Stages...>{}))
      return verdict::declined(is_exact(Sizes) ? nullptr : too_large_to_fuse);
    if (wraps_on_one_side(group.border)) return verdict::declined(needs_far_edge);
    if (room < steps) return verdict::declined(too_small_to_fuse);
    if (const char* const slower = setup::forced ? nullptr : why_slower<setup>(group.input, planner.device()))
      return verdict::declined(slower);

    // The last stage narrows as the sink will, so that it can hold what border::fixed copies too. A separable one
    // copies nothing, and the sink narrows faster.
    constexpr std::size_t place = sizeof...(Stages) - 1;
    using last = decltype(as_fused_window<Planner::rank, Sizes, pixel_before<place, Input, Stages...>>(
        std::get<place>(group.stages), no_tables{}));
    using passed = std::conditional_t<!Iterated && is_window_pair<last>, void, typename Sink::scalar>;
    stage_fuser<Planner::rank, is_3d, setup::pipeline::sizes, Planner> fuser{planner, group.border,
                                                                             image.whole().asked};
    const auto fused = std::apply(
        [&](const Stages&... each) {
          return fuser.template fuse<passed, is_zip_sink<Sink> ? 0 : Sink::channels>(group.input, each...);
        },
        group.stages);
    if (fuser.obstacle != nullptr) return verdict::declined(fuser.obstacle);

    const output_area area = outputs_of(Planner::view_rank, image, reach, {}, group.border, false);
    if (area.empty()) return verdict::accepted();
    const auto sources =
        unpack(volume_sources<typename decltype(fused.first)::functor_type>(group.input, group.border,
                                                                            {0, 0, is_3d ? 0 : area.first_centre.z}),
               [](const auto& first, const auto&... rest) { return list_of(in_parts(first), rest...); });
    const auto read =
        unpack(sources, [](const auto& first, const auto&... rest) { return places_read_by(first, rest.place()...); });
    const auto written = placements_of(group.sink);
    const index_t planes = is_3d ? 1 : area.depth;
    const bool shifts_rows =
        setup::may_shift_rows && !wide_columns(read, written, shape.patch_width, area.first_centre.x).both();
    const int resident = pipeline_tuning::resident_blocks(constants::traits, shape.patch_width, constants::unrolled,
                                                          read[0].pixel_bytes, shifts_rows);
    auto pass = lay_out_pipeline(
        shape.described(), constants::unrolled, (is_3d ? 2 : 1) * constants::buffer_bytes,
        {is_3d, shifts_rows, image, area, constants::radii, reach, steps, read, written, planes,
         planner.device().multiprocessors, resident, has_few_taps(constants::traits, read, written, reduces<Sink>),
         planner.device().outputs_per_multiprocessor(area.width * area.height * area.depth)},
        group.border, reason_for(Iterated, setup::is_chain || setup::forced));
    pass.work.may_be_in_place =
        std::apply([](const Stages&... each) { return ((!has_reach<Stages> && reach_of(each) == margins{}) || ...); },
                   group.stages);
    if constexpr (setup::may_shift_rows) {
      if (shifts_rows) {
        pass.launch.shared_bytes =
            greatest(constants::buffer_bytes, staged_row_bytes<constants_for<setup, true>, Sink>());
        planner.for_planes(planes).template add<pipeline_kernel<constants_for<setup, true>>>(pass, fused, group.sink,
                                                                                             sources);
        return verdict::accepted();
      }
    }
    planner.for_planes(planes).template add<pipeline_kernel<constants>, is_3d ? stack::none : Planner::stacks>(
        pass, fused, group.sink, sources);
    return verdict::accepted();
  }

 private:
  template <class Setup, bool ShiftsRows>
  using constants_for = pipeline_constants<
      typename Setup::pipeline,
      shape_constant<pipeline_shape, Setup::asked().shape.patch_width, Setup::asked().shape.patch_height,
                     Setup::asked().shape.threads, Setup::asked().shape.steps, ShiftsRows>>;

  static bool has_faster_kernel_alone(bool iterated, int steps, const image_part& image) {
    constexpr index_t long_side = 4096;  // from here on, few pixels of an image lie at its edges
    if (iterated) return steps == 1;
    return window_tuning::is_small_image(image.width, image.height) ||
           stencilkit::min(image.width, image.height) >= long_side;
  }

  static constexpr const char* reason_for(bool iterated, bool is_chain) {
    if (iterated) return "each step passes its rows to the next in registers";
    return is_chain ? "the stages pass their rows on in registers"
                    : "a marching warp has little to do at the edges of each image";
  }

  template <class Pipeline, class Stages, std::size_t... Index>
  static bool all_fit_windows(const Stages& stages, std::index_sequence<Index...> /*stages*/) {
    return (fits_fused_window<Pipeline::rank, Pipeline::sizes, std::tuple_element_t<Index, typename Pipeline::taken>>(
                std::get<Index>(stages)) &&
            ...);
  }

  template <class Setup, class Input>
  static const char* why_slower(const Input& input, const device_model& device) {
    constexpr bool iterated = Setup::pipeline::iterated;
    constexpr pipeline_traits traits = Setup::pipeline::head().traits;
    const index_t fewest =
        pipeline_tuning::fewest_fused_cells(traits, iterated, Setup::is_3d, Setup::has_folds && !is_exact(Sizes));
    const index_t cells = input.part.width * input.part.height * input.part.depth;
    if (cells * (iterated ? device.size_factor : 1) < fewest)
      return "fusing these stages would be slower on an image this small";
    if (iterated && !Setup::is_3d && traits.widest_stage.levels > 2 && Setup::most_steps() == 2)
      return "two steps of so wide a window save too little";
    const auto& reader = std::get<0>(input.fields).reader;
    const bool byte_by_byte = sizeof(*reader.data) == 1 && reader.pitch % word_bytes != 0 && input.part.height > 1;
    // In a lone strip, the right edge runs through a thread's cells, which are then read one by one.
    const bool is_one_small_strip = input.part.width < warp_threads * Setup::asked().shape.patch_width &&
                                    device.outputs_per_multiprocessor(cells) <= pipeline_tuning::most_in_small_strip;
    if (!iterated && !Setup::is_3d && Setup::is_chain && byte_by_byte && (!Setup::may_shift_rows || is_one_small_strip))
      return "fusing would be slower, as rows at odd addresses would be read byte by byte";
    return nullptr;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
