// Structuring elements: the shapes under which a rank or an extreme is taken.
#pragma once

#include <stencilkit/ops/table.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Rank>
struct flat_element {
  host_table<std::uint8_t> mask;  // 0 or 1
  bool names_axes = true;
};

template <class T, int Rank>
struct raised_element {
  host_table<T> heights;
};

template <int Rank, class T>
flat_element<Rank> element_where(const host_table<T>& table) {
  static_assert(!is_complex<T>, "stencilkit: a mask is real numbers");
  if (table.gain() == 0) refuse("the mask is all zeros, so it selects no pixel");
  flat_element<Rank> element{{std::vector<std::uint8_t>(table.values.size()), table.reach}};
  for (std::size_t i = 0; i < table.values.size(); ++i) element.mask.values[i] = widen(table.values[i]) != 0;
  return element;
}

// holds(x, y, z) is asked about each offset within the radius.
template <int Rank, class Holds>
flat_element<Rank> round_element(const char* what, index_t radius, const Holds& holds) {
  constexpr index_t largest = Rank == 3 ? 511 : 16383;
  if (radius < 0 || radius > largest)
    refuse("the radius of ", what, " is ", radius, ", but must be from 0 to ", +largest);
  const int r = static_cast<int>(radius), deep = Rank == 3 ? r : 0;
  flat_element<Rank> element{{{}, {r, r, r, r, deep, deep}}, Rank == 3};
  for (int z = -deep; z <= deep; ++z)
    for (int y = -r; y <= r; ++y)
      for (int x = -r; x <= r; ++x) element.mask.values.push_back(holds(x, y, z) ? 1 : 0);
  return element;
}

template <int Rank>
flat_element<Rank> sphere(const char* what, index_t radius) {
  return round_element<Rank>(what, radius,
                             [&](int x, int y, int z) { return x * x + y * y + z * z <= radius * radius; });
}

inline constexpr int highest_integer_height = 1 << 30;

template <int Rank, class T>
raised_element<T, Rank> element_raised_to(host_table<T> table) {
  static_assert(!is_complex<T>, "stencilkit: heights are real numbers");
  bool has_a_tap = false;
  for (const T each : table.values) {
    const auto height = static_cast<double>(widen(each));
    if (is_integer<T> && std::fabs(height) > highest_integer_height)
      refuse("a height is ", widen(each), ", but an integer one may be at most ", +highest_integer_height,
             " either way");
    if (!(height < limits<double>::infinity()))
      refuse("a height is ", height, ", but must be a number or minus infinity");
    has_a_tap |= std::isfinite(height);
  }
  if (!has_a_tap) refuse("every height is minus infinity, so the element selects no pixel");
  return {std::move(table)};
}

}  // namespace detail

/// The element that is a mask's values other than 0. They are on the host, row by row and then slice by slice.
template <class Values>
detail::flat_element<2> mask(const Values& values, extent<2> size, std::optional<anchor> centre = std::nullopt) {
  return detail::element_where<2>(detail::table_of("the mask", values, size, centre));
}
template <class Values>
detail::flat_element<3> mask(const Values& values, extent<3> size) {
  return detail::element_where<3>(detail::table_of("the mask", values, size));
}

/// An element that is not flat: `erode` subtracts these from the pixels, and `dilate` adds them. Minus infinity leaves
/// a tap out.
template <class Values>
auto heights(const Values& values, extent<2> size, std::optional<anchor> centre = std::nullopt) {
  return detail::element_raised_to<2>(detail::table_of("the heights", values, size, centre));
}
template <class Values>
auto heights(const Values& values, extent<3> size) {
  return detail::element_raised_to<3>(detail::table_of("the heights", values, size));
}

/// The pixels that are no further than `radius` from the centre, in an image or in a volume.
inline detail::flat_element<2> disk(detail::integer radius) { return detail::sphere<2>("the disk", radius.value); }
inline detail::flat_element<3> ball(detail::integer radius) { return detail::sphere<3>("the ball", radius.value); }

/// The pixels on the axes, out to `radius`. `cross<3>` is for a volume.
template <int Rank = 2>
detail::flat_element<Rank> cross(detail::integer radius) {
  static_assert(Rank == 2 || Rank == 3, "stencilkit: a cross has two or three dimensions");
  return detail::round_element<Rank>("the cross", radius.value,
                                     [](int x, int y, int z) { return x * y == 0 && y * z == 0 && x * z == 0; });
}

STENCILKIT_END_NAMESPACE
