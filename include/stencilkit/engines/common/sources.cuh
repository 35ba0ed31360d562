// These give a stage's fields their borders, and so make the sources that a kernel reads.
#pragma once

#include <stencilkit/graph/stage_input.cuh>
#include <stencilkit/memory/source.cuh>
#include <stencilkit/memory/volume_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr auto as_list = [](const auto&... each) { return list_of(each...); };

template <class Stage, class Input>
auto image_sources(const Input& input, const borders& border, point first_centre) {
  const auto source_of = [&](auto reach, const auto& each) {
    using kind = std::decay_t<decltype(each)>;
    return image_source<typename kind::reader_type, decltype(reach), kind::is_shifted>{
        with_borders(each.reader, input.part.width, input.part.height, border), first_centre + each.shift};
  };
  return input.template each_field<Stage>(source_of, as_list);
}

// Under border::full, the centres of any field may lie outside it.
template <class Stage, bool Full = false, class Input>
auto volume_sources(const Input& input, const borders& border, point first_centre) {
  const image_part& part = input.part;
  const auto source_of = [&](auto reach, const auto& each) {
    using kind = std::decay_t<decltype(each)>;
    return volume_source<typename kind::reader_type, decltype(reach), Full || kind::is_shifted>{
        with_depth(with_borders(each.reader, part.width, part.height, border), part.depth, border),
        first_centre + each.shift};
  };
  return input.template each_field<Stage>(source_of, as_list);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
