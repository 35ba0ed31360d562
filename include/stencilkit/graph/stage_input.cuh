// A stage reads fields of one extent, which get their borders later.
#pragma once

#include <stencilkit/core/map.cuh>
#include <stencilkit/core/spaced.cuh>
#include <stencilkit/graph/extents.cuh>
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
  static constexpr int widest_pixel =
      greatest(int{sizeof(typename First::value)}, int{sizeof(typename Rest::value)}...);
  static constexpr bool has_shifts = First::is_shifted || (Rest::is_shifted || ...);
  static constexpr bool is_plain = sizeof...(Rest) == 0 && !has_shifts;  // as any form of functor takes it
  static constexpr bool in_memory = First::reader_type::in_memory && (Rest::reader_type::in_memory && ...);

  template <class Stage>
  using output_of = output_of_stage<Stage, typename First::value, typename Rest::value...>;
  template <class Stage>
  using call_of = window_call<Stage, typename First::value, typename Rest::value...>;
  template <class Fold>
  using fold_of = bound_fold_on_fields<Fold, typename First::value, typename Rest::value...>;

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
      margins all;
      std::size_t index = 0;
      std::apply(
          [&](const auto&... each) { ((all = all | shifted_by(reach_in_field(stage, index++), each.shift)), ...); },
          fields);
      return all;
    }
  }

  // This returns use(make(reach, field)...), where each field has the reach that Stage gives it.
  template <class Stage, class Make, class Use>
  [[nodiscard]] auto each_field(const Make& make, const Use& use) const {
    return each_field<Stage>(make, use, std::make_integer_sequence<int, 1 + sizeof...(Rest)>{});
  }

 private:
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

}  // namespace detail
STENCILKIT_END_NAMESPACE
