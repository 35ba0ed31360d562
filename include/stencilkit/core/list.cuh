// A tuple for kernel parameters and registers. cuda::std::tuple would add a third to a user's compile time.
#pragma once

#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class... Items>
struct list {
  static constexpr int size = 0;
};
template <class First, class... Rest>
struct list<First, Rest...> {
  static constexpr int size = 1 + sizeof...(Rest);
  First first;
  list<Rest...> rest;
};

template <class T>
inline constexpr bool is_list = false;
template <class... Items>
inline constexpr bool is_list<list<Items...>> = true;

STENCILKIT_INLINE constexpr list<> list_of() { return {}; }
template <class First, class... Rest>
STENCILKIT_INLINE constexpr list<First, Rest...> list_of(const First& first, const Rest&... rest) {
  return {first, list_of(rest...)};
}

template <int Index, class List>
STENCILKIT_INLINE constexpr auto& item(List& items) {
  if constexpr (Index == 0) return items.first;
  else return item<Index - 1>(items.rest);
}

STENCILKIT_NO_EXEC_CHECK
template <class List, class Change>
STENCILKIT_INLINE void change_items([[maybe_unused]] List& items, [[maybe_unused]] const Change& change) {
  if constexpr (List::size > 0) {
    change(items.first);
    change_items(items.rest, change);
  }
}

// use(items...). It runs wherever `use` can.
STENCILKIT_NO_EXEC_CHECK
template <class List, class Use, class... Earlier>
STENCILKIT_INLINE auto unpack([[maybe_unused]] const List& items, const Use& use, const Earlier&... earlier) {
  if constexpr (List::size == 0) return use(earlier...);
  else return unpack(items.rest, use, earlier..., items.first);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
