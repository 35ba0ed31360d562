// Views: a pointer, an extent and a pitch. They own nothing.
#pragma once

#include <cstddef>
#include <stencilkit/core/error.cuh>
#include <stencilkit/core/geometry.cuh>
#include <stencilkit/core/pixel.cuh>

STENCILKIT_BEGIN_NAMESPACE

template <class T, int Rank>
class view;
template <class T, int Rank, class Parent = view<T, Rank>>
class region;

namespace detail {

// mdspan and span are recognised by their members, which spares every user their headers.
template <class Mdspan>
using mdspan_element = std::remove_pointer_t<std::decay_t<decltype(std::declval<const Mdspan&>().data_handle())>>;
template <class Span>
using span_element = std::remove_pointer_t<decltype(std::declval<const Span&>().subspan(0).data())>;

// Only const may be added: a derived pointer would step by the wrong size.
template <class From, class To>
inline constexpr bool views_as = std::is_same_v<From, To> || std::is_same_v<const From, To>;

template <class T>
STENCILKIT_INLINE T* advance_bytes(T* pointer, index_t bytes) {
  using byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  return reinterpret_cast<T*>(reinterpret_cast<byte*>(pointer) + bytes);
}

template <class Mdspan, std::size_t... Dimensions>
auto* first_element(const Mdspan& mdspan, std::index_sequence<Dimensions...> /*all*/) {
  static_assert(std::is_same_v<typename Mdspan::reference, mdspan_element<Mdspan>&>,
                "stencilkit: kernels read an mdspan's memory, so its accessor must not change the values");
  return mdspan.data_handle() + (mdspan.size() == 0 ? 0 : mdspan.mapping()(0 * Dimensions...));
}
template <class Mdspan>
auto* first_element(const Mdspan& mdspan) {
  return first_element(mdspan, std::make_index_sequence<Mdspan::rank()>{});
}

// An axis of one element takes no step, so its stride may be anything.
template <class Mdspan>
index_t stride_in_bytes(const Mdspan& mdspan, std::size_t dimension) {
  index_t bytes = 0;
  if (mdspan.extent(dimension) > 1 &&
      __builtin_mul_overflow(mdspan.stride(dimension), sizeof(mdspan_element<Mdspan>), &bytes))
    refuse("the mdspan has a stride of ", mdspan.stride(dimension), ", more than memory holds");
  return bytes;
}

// This throws unless `area` lies in a view of `size`.
template <int Rank>
extent<Rank> extent_of_part(const char* what, const cuboid& area, extent<Rank> size) {
  const auto fits = [](index_t first, index_t count, index_t all) {
    return first >= 0 && count >= 0 && count <= all - first;
  };
  if (!fits(area.x, area.width, size.width) || !fits(area.y, area.height, size.height) ||
      !fits(area.z, area.depth, size.depth))
    refuse("the ", what, " of ", size_text(Rank == 3 ? 3 : 2, area.width, area.height, area.depth), " at (", area.x,
           ", ", area.y, Rank == 3 ? ", " + text(area.z) : "", ") does not lie in the ", size_text(size), " view");
  return extent_of<Rank>(Rank == 1 && area.empty() ? 0 : area.width, area.height, area.depth);
}

}  // namespace detail

/// Pixels with unit stride in x, rows `pitch` bytes apart, and slices `slice_pitch` bytes apart.
/// A negative pitch flips the image. The calls that take a view check it.
template <class T, int Rank>
class view {
  static_assert(Rank >= 1 && Rank <= 3, "stencilkit: a view has one to three dimensions");
  static_assert(detail::is_pixel_type<T>,
                "stencilkit: a view holds integers or floats of up to 64 bits, alone, in a pixel or in a vector type");
  static constexpr index_t pixel_bytes = sizeof(T);

 public:
  using element_type = T;
  static constexpr int rank = Rank;

  view() = default;
  STENCILKIT_INLINE view(T* data, stencilkit::extent<Rank> size) : view(data, size, size.width * pixel_bytes) {}
  STENCILKIT_INLINE view(T* data, stencilkit::extent<Rank> size, detail::integer pitch_bytes)
      : view(data, size, pitch_bytes, Rank == 3 ? pitch_bytes.value * size.height : 0) {}
  STENCILKIT_INLINE view(T* data, stencilkit::extent<Rank> size, detail::integer pitch_bytes,
                         detail::integer slice_pitch_bytes)
      : data_(data), extent_(size), pitch_(pitch_bytes.value), slice_pitch_(slice_pitch_bytes.value) {}

  // This overload only names the mistake.
  template <class I, class... Rest, std::enable_if_t<(Rank > 1) && std::is_integral_v<I>, int> = 0>
  view(T* /*data*/, I /*width*/, detail::integer /*height*/, Rest... /*rest*/) {
    static_assert(detail::never<I>, "stencilkit: the extent goes in braces, as in sk::view(pointer, {width, height})");
  }

  template <class U, std::enable_if_t<detail::views_as<U, T>, int> = 0>
  STENCILKIT_INLINE view(const view<U, Rank>& other)
      : view(other.data(), other.extent(), other.pitch(), other.slice_pitch()) {}

  template <class Span, std::enable_if_t<Rank == 1 && detail::views_as<detail::span_element<Span>, T>, int> = 0>
  view(const Span& span) : view(span.data(), span.size()) {}

  /// The last extent is x. Throws unless its stride is 1.
  template <class Mdspan,
            std::enable_if_t<Mdspan::rank() == Rank && detail::views_as<detail::mdspan_element<Mdspan>, T>, long> = 0>
  view(const Mdspan& mdspan) : data_(detail::first_element(mdspan)) {
    extent_.width = static_cast<index_t>(mdspan.extent(Rank - 1));
    if constexpr (Rank >= 2) extent_.height = static_cast<index_t>(mdspan.extent(Rank - 2));
    if constexpr (Rank == 3) extent_.depth = static_cast<index_t>(mdspan.extent(0));
    if (width() > 1 && !empty() && mdspan.stride(Rank - 1) != 1)
      detail::refuse("the mdspan's last stride is ", mdspan.stride(Rank - 1),
                     ", but sk::view needs 1; pass the mdspan itself, or sk::strided_view(mdspan)");
    pitch_ = height() > 1 ? detail::stride_in_bytes(mdspan, Rank == 3 ? 1 : 0) : width() * pixel_bytes;
    if constexpr (Rank == 3) slice_pitch_ = depth() > 1 ? detail::stride_in_bytes(mdspan, 0) : pitch_ * height();
  }

  /// `size` is in pixels. `xsize` is never read, because cudaMalloc3D sets it in bytes and make_cudaPitchedPtr takes
  /// elements. Slices are `ysize` rows apart.
  template <int R = Rank, std::enable_if_t<(R > 1), int> = 0>
  view(const cudaPitchedPtr& memory, stencilkit::extent<Rank> size)
      : view(static_cast<T*>(memory.ptr), size, memory.pitch, Rank == 3 ? memory.pitch * memory.ysize : 0) {}

  [[nodiscard]] STENCILKIT_INLINE T* data() const { return data_; }
  [[nodiscard]] STENCILKIT_INLINE stencilkit::extent<Rank> extent() const { return extent_; }
  [[nodiscard]] STENCILKIT_INLINE index_t width() const { return extent_.width; }
  [[nodiscard]] STENCILKIT_INLINE index_t height() const { return extent_.height; }
  [[nodiscard]] STENCILKIT_INLINE index_t depth() const { return extent_.depth; }
  [[nodiscard]] STENCILKIT_INLINE index_t pitch() const { return pitch_; }
  [[nodiscard]] STENCILKIT_INLINE index_t slice_pitch() const { return Rank == 3 ? slice_pitch_ : 0; }
  [[nodiscard]] STENCILKIT_INLINE bool empty() const { return width() == 0 || height() == 0 || depth() == 0; }

  /// Unchecked.
  STENCILKIT_INLINE T& operator()(detail::integer x, detail::integer y = 0, detail::integer z = 0) const {
    return detail::advance_bytes(data_, y.value * pitch_ + z.value * slice_pitch())[x.value];
  }

  /// Unchecked.
  [[nodiscard]] STENCILKIT_INLINE view<T, 2> slice(detail::integer z) const {
    static_assert(Rank == 3, "stencilkit: only a volume has slices");
    return {detail::advance_bytes(data_, z.value * slice_pitch_), {width(), height()}, pitch_};
  }

  /// An image of its own: its border starts at its edges, and its positions at 0.
  [[nodiscard]] view crop(detail::area_of_rank<Rank> area) const {
    const cuboid all = area;
    const auto size = detail::extent_of_part("crop", all, extent_);
    return {all.empty() ? data_ : &(*this)(all.x, all.y, all.z), size, pitch_, slice_pitch_};
  }

  /// A source that gives what the whole view would give in `area`.
  [[nodiscard]] stencilkit::region<T, Rank> region(detail::area_of_rank<Rank> area) const { return {*this, area}; }

 private:
  T* data_ = nullptr;
  stencilkit::extent<Rank> extent_;
  index_t pitch_ = 0, slice_pitch_ = 0;
};

template <class T, std::size_t N, class... Pitch>
view(T*, const detail::integer (&)[N], Pitch...) -> view<T, static_cast<int>(N)>;
template <class T, class I, std::enable_if_t<std::is_integral_v<I>, int> = 0>
view(T*, I) -> view<T, 1>;
template <class T, class I, class... Rest, std::enable_if_t<std::is_integral_v<I>, int> = 0>
view(T*, I, detail::integer, Rest...) -> view<T, 2>;  // only so that its constructor can name the mistake
template <class Span>
view(const Span&) -> view<detail::span_element<Span>, 1>;
template <class Mdspan>
view(const Mdspan&) -> view<detail::mdspan_element<Mdspan>, static_cast<int>(Mdspan::rank())>;

/// A part of a view, whose windows read the pixels round it.
template <class T, int Rank, class Parent>
class region {
  using area_type = detail::area_of_rank<Rank>;

 public:
  region(Parent parent, area_type area) : parent_(parent), area_(area) {
    detail::extent_of_part("region", area, parent.extent());
  }

  [[nodiscard]] Parent parent() const { return parent_; }
  [[nodiscard]] area_type area() const { return area_; }

 private:
  Parent parent_;
  area_type area_;
};

template <class T, int Rank>
region(view<T, Rank>, detail::area_of_rank<Rank>) -> region<T, Rank>;

STENCILKIT_END_NAMESPACE
