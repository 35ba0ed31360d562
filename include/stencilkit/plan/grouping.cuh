// This groups the stages of a chain into passes. It tries one pass first, and else splits the chain through scratch.
#pragma once

#include <stencilkit/core/remapped.cuh>
#include <stencilkit/plan/stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The parts of a split chain pass their images through two pieces of scratch in turn.
struct chain_scratch {
  byte_range input, spare;
};

template <bool Full, fusing Fuse, class Planner, class Input, class Sink, class... Stages>
void plan_stages(const Planner& planner, const Input& whole, const borders& border, const Sink& sink,
                 const std::tuple<const Stages&...>& stages, chain_scratch scratch = {});

// The first part of a split chain has this many stages: those of a pipeline, or one, and then any maps.
template <class... Stages>
constexpr std::size_t length_of_head(std::size_t in_pipeline) {
  constexpr bool maps[] = {is_channel_map<Stages>...};
  std::size_t length = stencilkit::max(in_pipeline, std::size_t{1});
  while (length + 1 < sizeof...(Stages) && maps[length]) ++length;
  return length;
}

// A median takes two bytes in each instruction only in its own kernel, and only if that stores bytes. The stages after
// it cannot tell those from the ints that it passes on, if they are built-ins that compute exact integers.
template <class Input, class First, class... Rest>
constexpr bool may_pass_on_bytes() {
  if constexpr (sizeof...(Rest) == 0 || !gives_a_tap<First> || !fits_lanes<First> || !(has_quick_form<Rest> && ...)) {
    return false;
  } else {
    const auto are_integers = [](auto... pixels) { return (is_integer<scalar_of<decltype(pixels)>> && ...); };
    return std::is_same_v<scalar_of<typename Input::first_field::value>, std::uint8_t> &&
           std::apply(are_integers, decltype(pixels_along<Input, First, Rest..., centre_only>()){});
  }
}

template <bool MayFuse, class Planner, class Input, class Sink, class... Stages>
inline constexpr bool splits_as_bytes =
    // NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it
    MayFuse && looks_at_size<typename Planner::options, Sink> && !couples_slices<Planner, Input, Stages...> &&
    may_pass_on_bytes<Input, Stages...>();

// The image between two parts has its channels as the source has.
template <class Pixel, class Planner, class Reader>
auto reserve_between(const Planner& planner, [[maybe_unused]] const Reader& source, const image_part& size) {
  if constexpr (declared_channels<Reader> == any_channels)
    return reserve_channels<scalar_of<Pixel>>(planner, size.width, size.height, source.channel_count);
  else return planner.template reserve_image<scalar_of<Pixel>, channels_of<Pixel>>(size.width, size.height);
}

// This is the part of `image` that the stages need for the part that is asked. No border at its other edges reaches
// that.
template <class... Stages>
cuboid crop_for(const image_part& image, const borders& border, const std::tuple<const Stages&...>& stages) {
  const cuboid all = image.whole().asked;
  if (image.asked.empty() || lengths_of(image.asked) == lengths_of(all)) return all;
  // A mirror turns a reach round, and a stride may move the edge that it turns on.
  point halo, step(1, 1, 1);
  const auto add = [&](const auto& stage) {
    const margins own = reach_of(stage);
    const spacing far{greatest(own.left, own.right), greatest(own.up, own.down), greatest(own.front, own.back)};
    halo = least_of(halo + step * far + step * strides_of(stage) - step, lengths_of(all));
    step = least_of(step * strides_of(stage), lengths_of(all));
  };
  std::apply([&](const Stages&... each) { (add(each), ...); }, stages);
  return pixels_behind(cuboid_at(corner_of(image.asked) - halo, lengths_of(image.asked) + halo + halo), all, border);
}

template <class... Stages>
auto stages_on_crop(int rank, const std::tuple<const Stages&...>& stages, image_part whole, image_part crop,
                    const borders& border) {
  const auto place = [&](const auto& stage) {
    const moved_frame frame{{}, corner_of(whole.asked) - corner_of(crop.asked)};
    if (lengths_of(whole.whole().asked) != lengths_of(crop.whole().asked))
      for (image_part* image : {&whole, &crop})
        *image = image_after(rank, *image, reach_of(stage), strides_of(stage), border, false);
    else crop = whole;
    return stage_in_frame(stage, frame);
  };
  // Braces make the calls in order.
  return std::apply([&](const Stages&... each) { return chain<decltype(place(each))...>{{place(each)...}}; }, stages);
}

template <class Planner>
const char* why_split(verdict fused, const char* unserved) {
  if (Planner::is_cpu) return loops_on_cpu;
  return fused.why_not != nullptr ? fused.why_not : unserved;
}

// If AsBytes, the first stage runs alone and stores bytes.
template <bool Full, fusing Fuse, bool AsBytes = false, class Planner, class Input, class Sink, class... Stages>
void plan_in_two_parts(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                       const std::tuple<const Stages&...>& stages, chain_scratch scratch) {
  // If all the stages were offered as one pipeline of windows, no part of them would fare better.
  constexpr std::size_t count = sizeof...(Stages);
  constexpr std::size_t windows = [] {
    if constexpr (Fuse == fusing::nothing || Full || !may_start_fusing<Input, Stages...>) return sizeof...(Stages);
    else return pipeline_engine<>::leading_windows<typename Planner::options, Input, Stages...>();
  }();
  constexpr fusing parts = windows == count && !AsBytes ? fusing::nothing : fusing::windows;
  constexpr std::size_t length = length_of_head<Stages...>(windows == count || AsBytes ? 1 : windows);
  const auto head = stages_from<0>(stages, std::make_index_sequence<length>{});
  const auto tail = stages_from<length>(stages, std::make_index_sequence<count - length>{});

  const spacing stride = strides_of(std::get<0>(stages));
  const margins reach = reach_of_chain(input, head);
  // NOLINTNEXTLINE(misc-const-correctness): only a reduction changes it
  image_part made = image_after(Planner::view_rank, input.part, reach, stride, border, Full);
  if constexpr (reduces<Sink> && ((stride_of<Stages> != 1) + ...) == 1 &&
                stride_of<std::tuple_element_t<0, std::tuple<Stages...>>> != 1)
    if (reach_of_chain(input, tail) ==
        margins{})  // the fixed ring is the head's, and plan_stages could not leave it out
      made.asked = seen_from(point() - corner_of(made.asked),
                             outputs_of(Planner::view_rank, input.part, reach, stride, border, Full).computed);

  // The parts meet in a crop that has a halo round the region, so the tail's windows are told where that lies.
  const cuboid crop = Full ? made.whole().asked : crop_for(made, border, tail);
  const image_part kept{crop.width, crop.height, seen_from(corner_of(crop), made.asked), crop.depth};
  const auto placed = stages_on_crop(Planner::view_rank, tail, made, kept, border);
  image_part needed = all_in_phase(input.part, reach, stride, border);
  if (!Full && !crop.empty())
    needed.asked =
        centres_of(crop, outputs_of(Planner::view_rank, needed, reach, stride, border, false).first_centre, stride);

  using passed = pixel_before<AsBytes ? 0 : length, Input, Stages...>;
  scratch_layout& layout = planner.plan.scratch;
  const auto between = layout.reserve_within(scratch.spare, [&] {
    return reserve_between<passed>(planner.for_planes(kept.depth), std::get<0>(input.fields).reader, kept);
  });
  const index_t top = layout.here().next;
  plan_stages<Full, parts>(planner, Input{input.fields, needed}, border, between.sink, head);
  layout.reuse(top);
  plan_stages<Full, parts>(planner.after_texture(), plain_input(between.reader(), kept), border, sink,
                           tied_stages(placed), {scratch.spare, scratch.input});
}

template <bool Full, fusing Fuse, class Planner, class Input, class Sink, class... Stages>
void plan_stages(const Planner& planner, const Input& whole, const borders& border, const Sink& sink,
                 const std::tuple<const Stages&...>& stages, [[maybe_unused]] chain_scratch scratch) {
  // A reduction leaves out what border::fixed copies. A stride would change its phase on a smaller region, so there
  // plan_bound_stage leaves out that ring.
  constexpr bool strides = ((stride_of<Stages> != 1) || ...);
  [[maybe_unused]] constexpr bool may_fuse =
      !Full && !strides && Fuse != fusing::nothing && may_start_fusing<Input, Stages...>;
  Input input = whole;
  if constexpr (reduces<Sink> && !strides) {
    input.part = without_fixed_ring(input.part, border, last_reach_of_chain(input, stages));
    if (outputs_of(Planner::view_rank, input.part, reach_of_chain(input, stages), {}, border, false).empty()) return;
  }

  constexpr std::size_t last = sizeof...(Stages) - 1;
  using last_stage = std::tuple_element_t<last, std::tuple<Stages...>>;
  if constexpr (last > 0 && is_channel_map<last_stage> && !is_zip_sink<Sink>) {
    // A last map runs inside the sink.
    using taken = pixel_before<last, Input, Stages...>;
    planner.template require_runnable<window_call<last_stage, taken>>();
    const mapped_sink<Sink, scalar_of<taken>, decltype(last_stage::function)> mapped{sink,
                                                                                     std::get<last>(stages).function};
    plan_stages<Full, Fuse>(planner, input, border, mapped, stages_from<0>(stages, std::make_index_sequence<last>{}),
                            scratch);
  } else if constexpr (splits_as_bytes<may_fuse, Planner, Input, Sink, Stages...>) {
    planner.plan.note_split("the first stage is faster alone, where it takes two bytes at a time");
    plan_in_two_parts<Full, Fuse, true>(planner, input, border, sink, stages, scratch);
  } else {
    using group = group_problem<false, Fuse, Input, Sink, Stages...>;
    // NOLINTNEXTLINE(misc-const-correctness): only some groups are offered
    verdict fused = verdict::declined(
        Full || strides
            ? "a stage has a stride, a dilation or an engine of its own, or the border is full, ignore or extrapolate"
            : nullptr);
    if constexpr (may_fuse) fused = planner.offer(group{input, border, sink, stages});
    if (fused.is_accepted) return;

    if constexpr (Planner::forced == strategy_kind::pipeline || (Planner::has_shape && last > 0)) {
      Planner::refuse_with(fused.why_not, group::unserved);
    } else if constexpr (last == 0) {
      plan_stage<Full>(planner, input, border, sink, std::get<0>(stages));
    } else {
      planner.plan.note_split(why_split<Planner>(fused, group::unserved));
      plan_in_two_parts<Full, Fuse>(planner, input, border, sink, stages, scratch);
    }
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
