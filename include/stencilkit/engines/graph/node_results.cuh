// These hold the results of a graph's nodes in registers, and fold them over a loop's offsets.
#pragma once

#include <stencilkit/engines/graph/work.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Group, int FirstResult, int... Index>
list<typename Group::template pixel_type<FirstResult + Index>...> pixels_from(numbers<Index...>);

// A node gives this list of pixels for each cell.
template <class Group, int Node>
using node_results = decltype(pixels_from<Group, Group::wired.nodes[Node].first_result>(
    std::make_integer_sequence<int, Group::wired.nodes[Node].results>{}));

// Registers hold a result widened, once it has been narrowed to the type that is passed on.
template <class Pixel, class Result>
STENCILKIT_INLINE wide_pixel<Pixel> as_passed(const Result& result) {
  return convert<widened<scalar_of<Pixel>>>(saturate<Pixel>(result));
}
template <class... Pixels, class Result>
STENCILKIT_INLINE list<wide_pixel<Pixels>...> passed_on(const list<Pixels...>* /*kinds*/, const Result& result) {
  if constexpr (is_list<Result>)
    return unpack(result, [](const auto&... each) { return list_of(as_passed<Pixels>(each)...); });
  else return list_of(as_passed<Pixels>(result)...);
}
template <class Pixels>
struct held_results;
template <class... Pixels>
struct held_results<list<Pixels...>> {
  using type = list<wide_pixel<Pixels>...>;
};

// The fold of a loop takes a run of each of its fields at one offset.
template <class Combine, int Run, class... Values>
STENCILKIT_INLINE void combine_runs(const Combine& fold, run_of<typename Combine::state, Run>& sums, tap offset,
                                    const Values&... values) {
  if (rarely(offset.index == 0)) {
    keep_branch();
    STENCILKIT_UNROLL
    for (int i = 0; i < Run; ++i) sums[i] = fold.init(values[i]...);
  }
  STENCILKIT_UNROLL
  for (int i = 0; i < Run; ++i) fold.step(sums[i], offset, values[i]...);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
