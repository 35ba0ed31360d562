// A graph that runs for each of several offsets of one field, and the fold that joins its results.
//
//     Sum init(Values... first) const;     Sum step(Sum sum, Values... values, tap offset) const;
//     Result finish(Sum sum) const;
#pragma once

#include <stencilkit/core/chain.cuh>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Graph, class Combine, class Offsets = std::vector<tap>>
struct shift_loop : graph_piece {
  Offsets offsets;
  Graph graph;
  Combine combine;

  template <class Change>
  [[nodiscard]] auto changed(const Change& change) const {
    return shift_loop<decltype(change(graph)), Combine>{{}, offsets, change(graph), combine};
  }
};

// What a function of values gets of a pixel.
template <class Function, class Pixel>
using value_for = std::conditional_t<is_whole_pixel<Function>, pixel<widened<scalar_of<Pixel>>, channels_of<Pixel>>,
                                     widened<scalar_of<Pixel>>>;

template <class Combine, class... Values, class Sum = decltype(std::declval<const Combine&>().init(Values{}...)),
          class = decltype(std::declval<const Combine&>().step(std::declval<Sum>(), Values{}..., tap{})),
          class = decltype(std::declval<const Combine&>().finish(std::declval<Sum>()))>
constexpr bool combines(const list<Values...>* /*values*/) {
  return true;
}
template <class Combine>
constexpr bool combines(const void* /*values*/) {
  return false;
}

// Its methods take whole pixels that are widened, whether or not the fold does.
template <class Combine, class... Pixels>
struct bound_combine {
  static constexpr bool whole_pixel = is_whole_pixel<Combine>;
  static constexpr int count = whole_pixel ? 1 : greatest(channels_of<Pixels>...);
  using sum = std::decay_t<decltype(std::declval<const Combine&>().init(value_for<Combine, Pixels>{}...))>;
  using state = fold_sums<sum, count>;

  Combine combine;

  template <class... Wide>
  [[nodiscard]] STENCILKIT_INLINE state init(const Wide&... first) const {
    state all{};
    STENCILKIT_UNROLL
    for (int c = 0; c < count; ++c) all.of[c] = init_from(places_of<Pixels...>{}, value(first, c)...);
    return all;
  }

  template <class... Wide>
  STENCILKIT_INLINE void step(state& so_far, tap offset, const Wide&... next) const {
    STENCILKIT_UNROLL
    for (int c = 0; c < count; ++c)
      so_far.of[c] = step_from(places_of<Pixels...>{}, so_far.of[c], offset, value(next, c)...);
  }

  // This gives a pixel, or a list of them.
  [[nodiscard]] STENCILKIT_INLINE auto finish(const state& done) const {
    if constexpr (whole_pixel) {
      return to_pixels(combine.finish(done.of[0]));
    } else {
      typename across_channels<std::decay_t<decltype(combine.finish(done.of[0]))>, count>::type all{};
      STENCILKIT_UNROLL
      for (int c = 0; c < count; ++c) set_channel(all, c, combine.finish(done.of[c]));
      return all;
    }
  }

 private:
  template <class Pixel>
  static STENCILKIT_INLINE value_for<Combine, Pixel> value(const Pixel& whole, [[maybe_unused]] int c) {
    if constexpr (whole_pixel) return whole;
    else return whole[channels_of<Pixel> == 1 ? 0 : c];
  }

  template <int... Field, class... Values>
  [[nodiscard]] STENCILKIT_INLINE sum init_from(std::integer_sequence<int, Field...> /*fields*/,
                                                const Values&... values) const {
    return combine.init(as_argument<parameter_of<init_parameters, Combine, Field>>(values)...);
  }
  template <int... Field, class... Values>
  [[nodiscard]] STENCILKIT_INLINE sum step_from(std::integer_sequence<int, Field...> /*fields*/, const sum& so_far,
                                                tap offset, const Values&... values) const {
    return combine.step(so_far, as_argument<parameter_of<step_parameters, Combine, 1 + Field>>(values)..., offset);
  }
};

template <bool Greatest>
struct best_shift {
  template <class T>
  struct best {
    T value;
    int index;
  };

  template <class T>
  [[nodiscard]] STENCILKIT_INLINE best<T> init(T first) const {
    return {first, 0};
  }
  // Any number beats a NaN.
  template <class T>
  [[nodiscard]] STENCILKIT_INLINE best<T> step(best<T> so_far, T next, tap offset) const {
    // NOLINTNEXTLINE(misc-redundant-expression): it is false of NaN
    const bool wins = !(Greatest ? next <= so_far.value : next >= so_far.value) && next == next;
    return wins ? best<T>{next, offset.index} : so_far;
  }
  template <class T>
  [[nodiscard]] STENCILKIT_INLINE int finish(best<T> done) const {
    return done.index;
  }
};

}  // namespace detail

/// For `over_shifts`: the index of the first offset that gives the least value, or the greatest.
using argmin = detail::best_shift<false>;
using argmax = detail::best_shift<true>;

/// Runs `graph` with its last field shifted by each of `offsets`, and folds the results of each pixel with `combine`.
/// `offsets` is a list of points, or a `rect` of them in row order.
template <class Offsets = std::initializer_list<point>, class Graph, class Combine>
auto over_shifts(const Offsets& offsets, const Graph& graph, const Combine& combine) {
  using namespace detail;
  static_assert(is_functor<Graph>::value, "stencilkit: over_shifts takes offsets, a stage or a graph, and a fold");
  static constexpr index_t farthest = index_t{1} << 28, most = index_t{1} << 20;
  shift_loop<Graph, Combine> loop{{}, {}, graph, combine};
  const auto add = [&](point at) {
    const auto index = static_cast<int>(loop.offsets.size());
    if (index == most) refuse("over_shifts has more than ", +most, " offsets");
    if (at.z != 0 || at.item != 0) refuse("offset ", index, " of over_shifts moves along z, but only x and y may");
    for (const index_t by : {at.x, at.y})
      if (by < -farthest || by > farthest)
        refuse("offset ", index, " of over_shifts is ", by, ", but the most is ", +farthest, " either way");
    loop.offsets.push_back({static_cast<int>(at.x), static_cast<int>(at.y), index});
  };
  if constexpr (std::is_same_v<Offsets, rect>) {
    for (index_t y = 0; y < offsets.height && !offsets.empty(); ++y)
      for (index_t x = 0; x < offsets.width; ++x) add({offsets.x + x, offsets.y + y});
  } else {
    for (const point at : offsets) add(at);
  }
  if (loop.offsets.empty()) refuse("over_shifts has no offsets, but needs at least one");
  return loop;
}

STENCILKIT_END_NAMESPACE
