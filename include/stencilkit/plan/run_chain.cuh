// The passes of a chain: one if it can be fused. Else it is split, and its parts meet in scratch.
#pragma once

#include <stencilkit/core/chain.cuh>
#include <stencilkit/engines/pipeline/engine.cuh>
#include <stencilkit/plan/run_tiled_chain.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// What may still be fused. A part of a chain tries less than the whole did, so each stage is compiled into at most two
// fused kernels, and compile time stays linear.
enum class fusing : unsigned char { nothing, windows, anything };

template <class Stage>
inline constexpr bool is_channel_map = is_mapping<Stage> && !is_whole_pixel<Stage>;

template <std::size_t First, class Stages, std::size_t... Index>
auto some_of(const Stages& stages, std::index_sequence<Index...> /*offsets*/) {
  return std::tie(std::get<First + Index>(stages)...);
}

// The stages of the first pass of a chain that is split: a pipeline, or one stage and the maps after it.
template <class... Stages>
constexpr std::size_t length_of_head(std::size_t in_pipeline) {
  constexpr bool maps[] = {is_channel_map<Stages>...};
  std::size_t length = stencilkit::max(in_pipeline, std::size_t{1});
  while (length + 1 < sizeof...(Stages) && maps[length]) ++length;
  return length;
}

// Why the chain needs several passes, or null once it is launched as one.
// On the GPU a shared tile is up to twice as slow as the stages' own kernels, so only the caller picks it there.
template <bool Full, fusing Fuse, class Schedule, class Input, class Sink, class... Stages>
const char* run_fused([[maybe_unused]] const Schedule& on, [[maybe_unused]] const Input& input,
                      [[maybe_unused]] const borders& border, [[maybe_unused]] const Sink& sink,
                      [[maybe_unused]] const std::tuple<const Stages&...>& stages) {
  using pipeline = pipeline_of<false, Fuse == fusing::anything, Schedule, Input, Stages...>;
  constexpr bool by_tiles = Schedule::fuses && (Schedule::is_cpu || Schedule::forced == strategy_kind::tile);
  if constexpr (Full || ((stride_of<Stages> != 1) || ...)) return "a stride or border::full changes the grid of pixels";
  else if constexpr (Fuse != fusing::nothing && pipeline::most_steps > 0 && stores_narrow_scalars<Sink>)
    return pipeline{on, input, border, stages}.run(sink, 1, "the stages pass their rows on in registers");
  else if constexpr (by_tiles && Fuse == fusing::anything && Input::is_plain && !is_zip_sink<Sink> && !pipeline::is_3d)
    return std::apply(
        [&](const auto&... each) {
          return run_tiled_chain(on, input.first_image(border), input.part, border, sink, each...);
        },
        stages);
  else if constexpr (by_tiles) return "a tile holds one flat field";
  else if constexpr (!Schedule::pipelines) return "the caller chose a strategy or a grid";
  else if constexpr (!Input::in_memory || Input::first_field::is_shifted)
    return "the first field is a texture, or is shifted";
  else if constexpr (pipeline::has_folds && Schedule::automatic)
    return "fusing would be slower than each stage's own kernel";
  else return too_large_to_fuse;
}

template <bool Full, fusing Fuse = fusing::anything, class Schedule, class Input, class Sink, class... Stages>
void run_stages(const Schedule& on, const Input& whole, const borders& border, const Sink& sink,
                const std::tuple<const Stages&...>& stages);

template <bool Full, fusing Fuse, class Schedule, class Input, class Sink, class... Stages>
void run_in_parts(const Schedule& on, const Input& input, const borders& border, const Sink& sink,
                  const std::tuple<const Stages&...>& stages) {
  constexpr std::size_t count = sizeof...(Stages);
  constexpr std::size_t windows =
      Fuse == fusing::nothing || Full ? count : pipeline_of<false, false, Schedule, Input, Stages...>::head.stages;
  constexpr fusing parts = windows == count ? fusing::nothing : fusing::windows;
  constexpr std::size_t length = length_of_head<Stages...>(windows == count ? 1 : windows);
  const auto head = some_of<0>(stages, std::make_index_sequence<length>{});

  constexpr int stride = stride_of<std::tuple_element_t<0, std::tuple<Stages...>>>;
  require_no_strided_region(input.part, stride);
  const auto tail = some_of<length>(stages, std::make_index_sequence<count - length>{});
  // NOLINTNEXTLINE(misc-const-correctness): only a reduction changes it
  image_part made = image_after(Schedule::view_rank, input.part, reach_of_chain(input, head), stride, border, Full);
  if constexpr (reduces<Sink> && ((stride_of<Stages> != 1) + ...) == 1 && stride != 1)
    if (reach_of_chain(input, tail) == margins{})  // the ring is the head's, and run_stages could not leave it out
      made.asked =
          outputs_of(Schedule::view_rank, input.part, reach_of_chain(input, head), stride, border, Full).computed;
  using passed = pixel_before<length, Input, Stages...>;
  const auto between =
      on.over(made.depth).template take_image<scalar_of<passed>, channels_of<passed>>(made.width, made.height);
  run_stages<Full, parts>(on, Input{input.fields, input.part.whole()}, border, between.sink, head);
  run_stages<Full, parts>(on.later(), plain_input(between.reader(), made), border, sink, tail);
}

// Patches that must keep clear of the edges leave too much of a small image to single pixels.
template <bool Full, class Schedule, class Input, class Sink, class Stage>
bool try_pair_on_stack([[maybe_unused]] const Schedule& on, [[maybe_unused]] const Input& input,
                       [[maybe_unused]] const borders& border, [[maybe_unused]] const Sink& sink,
                       [[maybe_unused]] const std::tuple<const Stage&>& stage) {
  if constexpr (!Full && Schedule::stacks != stack::none && is_window_pair<Stage> && stores_narrow_scalars<Sink>) {
    using pipeline = pipeline_of<false, false, Schedule, Input, Stage>;
    if constexpr (pipeline::most_steps > 0)
      return pipeline{on, input, border, stage}.run(
                 sink, 1, "a marching warp has little to do at the edges of each image") == nullptr;
  }
  return false;
}

template <bool Full, fusing Fuse, class Schedule, class Input, class Sink, class... Stages>
void run_stages(const Schedule& on, const Input& whole, const borders& border, const Sink& sink,
                const std::tuple<const Stages&...>& stages) {
  // A reduction counts no copies. A stride would change its phase on a region, so run_stage leaves out that ring.
  Input input = whole;
  if constexpr (reduces<Sink> && ((stride_of<Stages> == 1) && ...)) {
    input.part = without_fixed_ring(input.part, border, last_reach_of_chain(input, stages));
    if (outputs_of(Schedule::view_rank, input.part, reach_of_chain(input, stages), 1, border, false).empty()) return;
  }

  constexpr std::size_t last = sizeof...(Stages) - 1;
  using last_stage = std::tuple_element_t<last, std::tuple<Stages...>>;
  constexpr bool ends_in_map = last > 0 && is_channel_map<last_stage> && !is_zip_sink<Sink>;
  if constexpr (Schedule::forced == strategy_kind::pipeline && !ends_in_map) {
    if (const char* const obstacle = run_fused<Full, fusing::anything>(on, input, border, sink, stages))
      refuse("strategy::pipeline cannot serve: ", obstacle);
  } else if constexpr (last == 0) {
    if constexpr (Fuse != fusing::nothing)
      if (try_pair_on_stack<Full>(on, input, border, sink, stages)) return;
    run_alone<Full>(on, input, border, sink, std::get<0>(stages));
  } else if constexpr (ends_in_map) {
    using taken = pixel_before<last, Input, Stages...>;
    on.template require_runnable<window_call<last_stage, taken>>();
    const mapped_sink<Sink, scalar_of<taken>, decltype(last_stage::function)> mapped{sink,
                                                                                     std::get<last>(stages).function};
    run_stages<Full, Fuse>(on, input, border, mapped, some_of<0>(stages, std::make_index_sequence<last>{}));
  } else if constexpr (Schedule::shaped) {
    refuse_shape(Schedule::forced, takes_no_shape);
  } else {
    const char* const obstacle = run_fused<Full, Fuse>(on, input, border, sink, stages);
    if (obstacle == nullptr) return;
    on.note_split(obstacle);
    run_in_parts<Full, Fuse>(on, input, border, sink, stages);
  }
}

// The stages of any functor.
template <class Functor>
auto tied_stages(const Functor& functor) {
  if constexpr (is_chain<Functor>)
    return std::apply([](const auto&... each) { return std::tie(each...); }, functor.stages);
  else return std::tie(functor);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
