// A functor is a row of stages, each of which reads the one before it. These give their reaches and types.
#pragma once

#include <stencilkit/core/chain.cuh>
#include <stencilkit/graph/stage_input.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This gives references to the stages of any functor.
template <class Functor>
auto tied_stages(const Functor& functor) {
  if constexpr (is_chain<Functor>)
    return std::apply([](const auto&... each) { return std::tie(each...); }, functor.stages);
  else return std::tie(functor);
}

template <std::size_t First, class Stages, std::size_t... Index>
auto stages_from(const Stages& stages, std::index_sequence<Index...> /*offsets*/) {
  return std::tie(std::get<First + Index>(stages)...);
}

// Such a stage can run inside the sink of the stage before it.
template <class Stage>
inline constexpr bool is_channel_map = is_mapping<Stage> && !is_whole_pixel<Stage>;

template <class Input, class First, class... Rest>
margins reach_of_chain(const Input& input, const std::tuple<const First&, const Rest&...>& stages) {
  return std::apply(
      [&](const First& first, const Rest&... rest) { return (input.reach_of_all(first) + ... + reach_of(rest)); },
      stages);
}

// On each side, the reach of the last stage that has one there. border::fixed copies that much of a chain's outputs.
template <class Input, class First, class... Rest>
margins last_reach_of_chain(const Input& input, const std::tuple<const First&, const Rest&...>& stages) {
  margins last = input.reach_of_all(std::get<0>(stages));
  [[maybe_unused]] const auto follow = [&](margins next) {
    for (const auto side :
         {&margins::left, &margins::right, &margins::up, &margins::down, &margins::front, &margins::back})
      if (next.*side != 0) last.*side = next.*side;
  };
  std::apply([&](const First& /*first*/, const Rest&... rest) { (follow(reach_of(rest)), ...); }, stages);
  return last;
}

// This is the image that the stages make, and the part of it that was asked about.
template <class Input, class First, class... Rest>
image_part image_after_chain(int rank, const Input& input, const borders& border, bool full,
                             const std::tuple<const First&, const Rest&...>& stages) {
  return std::apply(
      [&](const First& first, const Rest&... rest) {
        image_part image = image_after(rank, input.part, input.reach_of_all(first), strides_of(first), border, full);
        ((image = image_after(rank, image, reach_of(rest), strides_of(rest), border, full)), ...);
        return image;
      },
      stages);
}

// Only a window that reads several fields can start a fused pass.
template <class Input, class First, class... Rest>
inline constexpr bool may_start_fusing = Input::is_plain || has_reach<First>;

// A stage's input for the sake of its types and extent alone.
template <class Pixel>
auto input_of_type(const image_part& part) {
  return plain_input(memory_reader_of<Pixel>{}, part);
}

// The pixel that each stage takes, from the first field.
template <class Input, class Stage, class... Rest>
auto pixels_along() {
  using first = typename Input::first_field::value;
  if constexpr (sizeof...(Rest) == 0) {
    return std::tuple<first>{};
  } else {
    using next = decltype(input_of_type<typename Input::template output_of<Stage>>({}));
    return std::tuple_cat(std::tuple<first>{}, pixels_along<next, Rest...>());
  }
}

template <std::size_t Index, class Input, class... Stages>
using pixel_before = std::tuple_element_t<Index, decltype(pixels_along<Input, Stages...>())>;

}  // namespace detail
STENCILKIT_END_NAMESPACE
