// What may stand in a view's place: a batch of images, several fields, or a displaced one. They own nothing.
#pragma once

#include <array>
#include <stencilkit/core/border.cuh>
#include <stencilkit/core/strided_view.cuh>
#include <tuple>

STENCILKIT_BEGIN_NAMESPACE

/// Images of one size and pitch, `stride_bytes` apart. Each has its own borders, and `position().item` numbers them.
template <class T, class Items = view<T, 3>>
class batch {
 public:
  batch(const view<T, 2>& first, detail::integer count) : batch(first, count, first.pitch() * first.height()) {}
  batch(const view<T, 2>& first, detail::integer count, detail::integer stride_bytes)
      : items_(first.data(), {first.width(), first.height(), count}, first.pitch(), stride_bytes) {}
  /// The slices of a volume.
  explicit batch(const Items& slices) : items_(slices) {}

  template <class U, std::enable_if_t<detail::views_as<U, T>, int> = 0>
  batch(const batch<U>& other) : items_(other.items()) {}

  [[nodiscard]] index_t size() const { return items_.depth(); }
  [[nodiscard]] view<T, 2> operator[](detail::integer item) const { return items_.slice(item); }
  [[nodiscard]] Items items() const { return items_; }

 private:
  Items items_;
};

template <class T>
batch(const view<T, 3>&) -> batch<T>;
template <class T, int Channels>
batch(const strided_view<T, 3, Channels>&) -> batch<T, strided_view<T, 3, Channels>>;
template <class Mdspan, class T = detail::mdspan_element<Mdspan>>
batch(const Mdspan&) -> batch<T, strided_view<T, 3>>;

/// `count` views that lie in device memory, and are read when the work runs. Blocks are launched for images as large as
/// `bound`, so a tight one is faster.
template <class T, int Rank = 2>
struct device_list {
  const view<T, Rank>* views;
  index_t count;
  extent<Rank> bound;

  device_list(const view<T, Rank>* first, detail::integer items, extent<Rank> largest)
      : views(first), count(items.value), bound(largest) {}
};

namespace detail {

// A texture has one owner, so it is referred to.
template <class Field>
using kept_field = std::conditional_t<std::is_copy_constructible_v<Field>, Field, const Field&>;

}  // namespace detail

template <class... Fields>
struct zipped_fields {
  std::tuple<detail::kept_field<Fields>...> fields;
};

/// As a source, it gives the functor a window on each field. As a destination, it takes the functor's `results`.
template <class First, class... Rest>
zipped_fields<First, Rest...> zip(const First& first, const Rest&... rest) {
  return {{first, rest...}};
}

template <class... Fields>
struct staggered_fields : zipped_fields<Fields...> {};

/// A zip for `apply` whose fields may differ by one in extent, from each other and from those on the other side.
template <class First, class... Rest>
staggered_fields<First, Rest...> staggered(const First& first, const Rest&... rest) {
  return {{{first, rest...}}};
}

namespace detail {

template <class Fields>
struct without_stagger {
  using type = Fields;
};
template <class... Fields>
struct without_stagger<staggered_fields<Fields...>> {
  using type = zipped_fields<Fields...>;
};
template <class Fields>
using unstaggered = typename without_stagger<Fields>::type;
template <class Fields>
inline constexpr bool is_staggered = !std::is_same_v<unstaggered<Fields>, Fields>;

}  // namespace detail

template <class Field, std::size_t Count>
struct field_array {
  std::array<Field, Count> fields;
};

/// A zip of an array's views. As a source, it gives the functor one array of windows.
template <class Field, std::size_t Count>
field_array<Field, Count> zip(const std::array<Field, Count>& fields) {
  static_assert(Count > 0, "stencilkit: an array of fields has at least one");
  return {fields};
}
template <class Field, std::size_t Count>
field_array<Field, Count> zip(const Field (&fields)[Count]) {
  field_array<Field, Count> all;
  for (std::size_t i = 0; i < Count; ++i) all.fields[i] = fields[i];
  return all;
}

template <class... Fields>
struct given_fields {
  zipped_fields<Fields...> all;
};

template <class Field>
struct shifted_field {
  detail::kept_field<Field> field;
  point offset;
};

/// A source whose window for output p is centred on p + offset. Its borders stay at the field's own edges.
template <class Field>
shifted_field<Field> shifted(const Field& field, point offset) {
  return {field, offset};
}

template <class Field>
struct bordered_field {
  detail::kept_field<Field> field;
  borders border;
};

STENCILKIT_END_NAMESPACE
