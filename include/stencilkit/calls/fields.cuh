// These go through the fields of a source or a destination.
#pragma once

#include <array>
#include <stencilkit/calls/arguments.cuh>
#include <stencilkit/runtime/call_observer.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These name the fields of an argument in an error. `iterate` calls the later ones "given".
struct field_names {
  const char* own;
  std::size_t count;  // of those that have its own name

  [[nodiscard]] argument_name operator[](std::size_t index) const {
    if (index >= count) return {"given", static_cast<int>(index - count)};
    return {own, count == 1 ? -1 : static_cast<int>(index)};
  }
};

// Calls visit(field, index) for each of a tuple.
template <class Fields, class Visit>
void each_field(const Fields& fields, const Visit& visit) {
  std::size_t index = 0;
  std::apply([&](const auto&... each) { (visit(each, index++), ...); }, fields);
}

template <class... Fields>
std::array<footprint, sizeof...(Fields)> footprints_of(const std::tuple<Fields...>& fields) {
  return std::apply([](const auto&... each) { return std::array{footprint(each.memory)...}; }, fields);
}

template <class Field>
void require_same_part(argument_name name, const Field& one, argument_name first_name, const image_part& first) {
  const image_part& part = one.part;
  const cuboid &a = part.asked, &b = first.asked;
  if (part.width != first.width || part.height != first.height || part.depth != first.depth)
    refuse(name, " is ", Field::size(part.width, part.height, part.depth), ", but ", first_name, " is ",
           Field::size(first.width, first.height, first.depth),
           point(a.width, a.height, a.depth) == point(b.width, b.height, b.depth) ? "; of a region, the parent counts"
                                                                                  : "");
  if (point(a.x, a.y, a.z) != point(b.x, b.y, b.z) ||
      point(a.width, a.height, a.depth) != point(b.width, b.height, b.depth))
    refuse(name, " and ", first_name,
           " are different regions of their parents, but must be the same; sk::shifted displaces one");
}

// The pitches of a view have been checked for this already.
template <class T, int Rank>
void require_own_elements(argument_name /*name*/, const view<T, Rank>& /*dst*/) {}
template <class T, int Rank, int Channels>
void require_own_elements(argument_name name, const strided_view<T, Rank, Channels>& dst) {
  if (overlaps_itself(footprint(dst)))
    refuse(name, " overlaps itself: its strides give several outputs the same bytes");
}

template <class Sources>
[[gnu::cold]] void describe_sources(call_observer& observer, const Sources& sources, index_t steps = 1) {
  each_field(sources, [&](const auto& one, std::size_t /*index*/) {
    observer.reads_cells(one.memory, cells_in(one.part.asked) * steps);
  });
}
template <class Outputs>
[[gnu::cold]] void describe_outputs(call_observer& observer, const Outputs& outputs, index_t steps = 1) {
  each_field(outputs, [&](const auto& one, std::size_t /*index*/) { observer.gives(samples(one.memory), steps); });
  observer.computes(cells_in(std::get<0>(outputs).part.asked) * steps);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
