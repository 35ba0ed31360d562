// Ranks and percentiles of a window of any size.
#pragma once

#include <stencilkit/core/rank.cuh>
#include <stencilkit/ops/elements.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A box is an element whose mask has no values.
inline flat_element<2> box_element(per_axis<index_t> size, std::optional<anchor> centre = std::nullopt) {
  return {{{}, margins_round("the window", {size.x, size.y}, centre)}, size.names_axes};
}
inline flat_element<3> box_element(const three_axes<index_t>& size) {
  return {{{}, margins_round("the window", extent<3>(size.x, size.y, size.z))}};
}

struct flat_stage {};

template <int Rank>
struct rank_filter : lone_stage, std::conditional_t<Rank == 3, stage_with_depth, flat_stage> {
  margins window;
  std::vector<std::uint32_t> mask;
  int rank = 0, count = 0;
  bool names_axes;

  // choose(count) gives the rank among that many taps.
  template <class Choose>
  rank_filter(const flat_element<Rank>& element, const Choose& choose)
      : window(element.mask.reach), names_axes(element.names_axes) {
    const stream_order order(window);
    const std::vector<std::uint8_t>& values = element.mask.values;
    if (values.empty() && order.taps() > rank_mask::most_streamed_taps) {
      count = order.taps();
    } else {
      mask.resize(static_cast<std::size_t>(rank_mask::words_for(order.taps())));
      order.each_tap([&](int number, point at) {
        if (!values.empty() &&
            values[static_cast<std::size_t>((at.z * window.height() + at.y) * window.width() + at.x)] == 0)
          return;
        mask[1 + static_cast<std::size_t>(number) / 32] |= 1U << number % 32;
        ++count;
      });
    }
    rank = choose(count);
  }

  template <class Scalar>
  static constexpr bool has_large = true;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    return stream_order(window).taps() <= rank_mask::most_carried_taps ? size_class::usual : size_class::large;
  }

  [[nodiscard]] margins reach() const { return window; }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind([[maybe_unused]] const Tables& tables) const {
    if constexpr (SizeClass == size_class::usual) {
      bound_rank<Scalar, Channels, carried_mask> bound{{}, window, rank, count, {}};
      memcpy(bound.mask.words, mask.data(), stencilkit::min(sizeof bound.mask.words, mask.size() * sizeof mask[0]));
      return bound;
    } else {
      return bound_rank<Scalar, Channels, mask_in_memory>{
          {mask.empty() ? nullptr : tables.template upload<std::uint32_t>(mask)}, window, rank, count, {}};
    }
  }
};

struct choose_rank {
  using argument = integer;
  argument rank;

  int operator()(int count) const {
    if (rank.value < 0 || rank.value >= count)
      refuse("the rank is ", rank.value, ", but a window of ", count, " taps has ranks from 0 to ", count - 1);
    return static_cast<int>(rank.value);
  }
};

struct choose_percentile {
  using argument = double;
  argument percent;

  int operator()(int count) const {
    if (std::isnan(percent) || percent < 0 || percent > 100)
      refuse("the percentile is ", percent, ", but must be from 0 to 100");
    return stencilkit::min(static_cast<int>(count * percent / 100), count - 1);
  }
};

// These are the ways to give a window, before the argument that chooses the rank.
template <class Choose>
struct rank_function {
  using argument = typename Choose::argument;

  template <int Rank>
  rank_filter<Rank> operator()(const flat_element<Rank>& element, argument which) const {
    return {element, Choose{which}};
  }
  auto operator()(per_axis<index_t> size, argument which) const { return (*this)(box_element(size), which); }
  auto operator()(const three_axes<index_t>& size, argument which) const { return (*this)(box_element(size), which); }
};

}  // namespace detail

/// rank(window, k) is the value that has k of the window's others below it, so 0 is the least. The window is a size,
/// {x, y}, {x, y, z} or an element such as `sk::disk(3)`. NaN is passed over.
inline constexpr detail::rank_function<detail::choose_rank> rank{};

/// percentile(window, p) is the rank that is p percent of the window's taps, rounded down. 100 is the greatest.
inline constexpr detail::rank_function<detail::choose_percentile> percentile{};

STENCILKIT_END_NAMESPACE
