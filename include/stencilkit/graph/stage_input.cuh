// What a stage reads: fields of one extent, not yet given their borders.
#pragma once

#include <stencilkit/core/along_z.cuh>
#include <stencilkit/core/map.cuh>
#include <stencilkit/graph/extents.cuh>
#include <stencilkit/memory/volume_source.cuh>
#include <tuple>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Reader, bool Shifted = false>
struct field {
  using reader_type = Reader;
  using value = pixel<typename Reader::scalar, Reader::channels>;
  static constexpr bool is_shifted = Shifted;

  Reader reader;
  point shift = {0};
};

// Stands for a stage where only a reach of zero is wanted.
struct centre_only {
  using reach = radius<0>;
};

// What a reach becomes when its centre moves. It still includes the output's own place.
inline margins shifted_by(margins reach, point shift) {
  const auto moved = [](int length, index_t by) { return static_cast<int>(stencilkit::max(length + by, 0)); };
  return {moved(reach.left, -shift.x), moved(reach.right, shift.x),  moved(reach.up, -shift.y),
          moved(reach.down, shift.y),  moved(reach.front, -shift.z), moved(reach.back, shift.z)};
}

template <class First, class... Rest>
struct stage_input {
  using first_field = First;
  static constexpr int count = 1 + sizeof...(Rest);
  static constexpr int channels = greatest(First::reader_type::channels, Rest::reader_type::channels...);
  static constexpr bool has_shifts = First::is_shifted || (Rest::is_shifted || ...);
  static constexpr bool is_plain = sizeof...(Rest) == 0 && !has_shifts;  // as any form of functor takes it
  static constexpr bool in_memory = First::reader_type::in_memory && (Rest::reader_type::in_memory && ...);

  template <class Stage>
  using output_of = output_of_stage<Stage, typename First::value, typename Rest::value...>;
  template <class Stage>
  using call_of = window_call<Stage, typename First::value, typename Rest::value...>;

  std::tuple<First, Rest...> fields;
  image_part part;

  [[nodiscard]] auto first_image(const borders& border) const {
    return with_borders(std::get<0>(fields).reader, part.width, part.height, border);
  }

  // How far any of a stage's windows looks from the output's place.
  template <class Stage>
  [[nodiscard]] margins reach_of_all(const Stage& stage) const {
    if constexpr (is_plain) {
      return reach_of(stage);
    } else {
      const auto of = [](auto reach, const auto& each) {
        return shifted_by(margins_of<decltype(reach)>(), each.shift);
      };
      return each_field<Stage>(of, [](auto... all) { return (all | ...); });
    }
  }

  // Calls use(sources...), with an image_source for each field.
  template <class Stage, class Use>
  void with_images(const borders& border, point first_centre, const Use& use) const {
    const auto source_of = [&](auto reach, const auto& each) {
      using kind = std::decay_t<decltype(each)>;
      return image_source<typename kind::reader_type, decltype(reach), kind::is_shifted>{
          with_borders(each.reader, part.width, part.height, border), first_centre + each.shift};
    };
    each_field<Stage>(source_of, use);
  }

  // The same with a volume_source. If Full, the centres of any may lie outside.
  template <class Stage, bool Full = false, class Use>
  void with_volumes(const borders& border, point first_centre, const Use& use) const {
    const auto source_of = [&](auto reach, const auto& each) {
      using kind = std::decay_t<decltype(each)>;
      return volume_source<typename kind::reader_type, decltype(reach), Full || kind::is_shifted>{
          with_depth(with_borders(each.reader, part.width, part.height, border), part.depth, border),
          first_centre + each.shift};
    };
    each_field<Stage>(source_of, use);
  }

 private:
  // use(make(reach, field)...)
  template <class Stage, class Make, class Use>
  [[nodiscard]] auto each_field(const Make& make, const Use& use) const {
    return each_field<Stage>(make, use, std::make_integer_sequence<int, 1 + sizeof...(Rest)>{});
  }
  template <class Stage, class Make, class Use, int... Index>
  [[nodiscard]] auto each_field(const Make& make, const Use& use,
                                std::integer_sequence<int, Index...> /*fields*/) const {
    return use(make(reach_for<Stage, Index>{}, std::get<Index>(fields))...);
  }
};

template <class Reader>
stage_input<field<Reader>> plain_input(const Reader& reader, const image_part& part) {
  return {{field<Reader>{reader}}, part};
}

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
