// apply and plan: what, from, to, border, where.
#pragma once

#include <stencilkit/launch/checks.cuh>
#include <stencilkit/launch/launch.cuh>
#include <stencilkit/launch/texture.cuh>

namespace stencilkit {
namespace detail {

// A view, a region or a texture, reduced to what they have in common.
template <class Reader, class T, int Rank>
struct input {
  Reader reader;
  view<T, Rank> memory;  // empty for a CUDA array
  extent<Rank> size;
  rect centres;  // that the caller asks about
};

template <class T, int Rank>
input<memory_reader_of<T>, T, Rank> input_of(const view<T, Rank>& src) {
  return {reader_of(src), src, src.extent(), {0, 0, src.width(), src.height()}};
}
template <class T, int Rank>
input<memory_reader_of<T>, T, Rank> input_of(const region<T, Rank>& src) {
  return {reader_of(src.parent()), src.parent(), src.parent().extent(), src.area()};
}
template <class T>
input<texture_reader<scalar_of<T>, channels_of<T>>, const T, 2> input_of(const texture<T>& src) {
  return {{src.object(), reader_of(src.memory())}, src.memory(), src.extent(), {0, 0, src.width(), src.height()}};
}

template <class>
inline constexpr bool never = false;

template <class Other>
auto input_of(const Other& /*src*/) {
  static_assert(never<Other>, "stencilkit: src is a view, a region or a texture; sk::view(...) takes a span or mdspan");
}

// The centres of an image whose windows cross no side that has `mode`.
template <class Reach>
rect clear_of(border_mode mode, const borders& border, index_t width, index_t height) {
  const auto margin = [&](const border_side& side, int reach) { return side.mode() == mode ? reach : 0; };
  const int left = margin(border.left, Reach::left), top = margin(border.top, Reach::up);
  return {left, top, width - left - margin(border.right, Reach::right),
          height - top - margin(border.bottom, Reach::down)};
}

template <intent Intent, class Functor, class Reader, class T, int Rank, class U, class Target>
std::optional<kernel_launch> apply_to(const Functor& functor, const input<Reader, T, Rank>& src,
                                      const view<U, Rank>& dst, const borders& border, const Target& where) {
  using reach = typename Functor::reach;
  require_well_formed("src", src.memory);
  require_well_formed("dst", dst);
  for (const border_side* side : {&border.left, &border.right, &border.top, &border.bottom})
    require_constant_fits<typename Reader::scalar, Reader::channels>("the border's constant", *side);

  const index_t width = src.size.width, height = src.size.height;
  const rect centres = clip(clear_of<reach>(border_mode::valid, border, width, height), src.centres);
  if (centres.empty() && dst.empty()) return std::nullopt;
  if (dst.width() != centres.width || dst.height() != centres.height) {
    const std::string found = size_text(Rank, dst.width(), dst.height());
    const std::string asked = size_text(Rank, src.centres.width, src.centres.height);
    const std::string wanted = size_text(Rank, centres.width, centres.height);
    if (asked == wanted) refuse("dst is ", found, ", but src is ", asked);
    refuse("dst is ", found, ", but border::valid on a ", asked, " src gives ", wanted);
  }

  rect computed = clip(clear_of<reach>(border_mode::fixed, border, width, height), centres);
  computed.x -= centres.x;
  computed.y -= centres.y;
  if (Reader::channels != channels_of<U> && (computed.width != centres.width || computed.height != centres.height))
    refuse("border::fixed copies pixels, but src has ", Reader::channels, " channels and dst has ", channels_of<U>);

  if (!src.memory.empty()) {
    constexpr bool zero_reach = reach::width == 1 && reach::height == 1;
    require_apart(zero_reach ? src.memory.crop(centres) : src.memory, dst, zero_reach);
    require_reachable(where, "src", src.memory.data());
  }
  require_reachable(where, "dst", dst.data());

  const image_source<Reader, reach> source{with_borders(src.reader, width, height, border), {centres.x, centres.y}};
  return launch<Intent, Rank>(where, {centres.width, centres.height, computed}, functor, sink_of(dst), source);
}

// Gives the first thing that is wrong with a call's types, and no other message.
template <class Functor, class Input, class T, int Rank>
constexpr bool types_fit() {
  using memory = decltype(Input::memory);
  using element = typename memory::element_type;
  if constexpr (!has_reach<Functor>)
    static_assert(never<T>, "stencilkit: a functor declares how far it looks: using reach = sk::radius<1, 1>;");
  else if constexpr (!takes_windows<Functor, scalar_of<element>, channels_of<element>>())
    static_assert(never<T>, "stencilkit: a functor needs template <class Window> auto operator()(Window in) const");
  else if constexpr (memory::rank != Rank)
    static_assert(never<T>, "stencilkit: src and dst need the same number of dimensions");
  else if constexpr (Rank == 1 && Functor::reach::height > 1)
    static_assert(never<T>, "stencilkit: a functor that reaches up or down needs 2-D views");
  else if constexpr (std::is_const_v<T>) static_assert(never<T>, "stencilkit: dst is a view of const pixels");
  else if constexpr (!is_whole_pixel<Functor> && channels_of<element> != channels_of<T>)
    static_assert(never<T>,
                  "stencilkit: src and dst need the same channel count, unless the functor declares whole_pixel");
  else return true;
  return false;
}

template <intent Intent, class Functor, class Src, class T, int Rank, class Where>
std::optional<kernel_launch> apply_checked(const Functor& functor, const Src& src, const view<T, Rank>& dst,
                                           const borders& border, const Where& where) {
  if constexpr (types_fit<Functor, decltype(input_of(src)), T, Rank>())
    return apply_to<Intent>(functor, input_of(src), dst, border, target(where));
  else return std::nullopt;
}

}  // namespace detail

/// Sets each pixel of `dst` to `functor` of the window round the same pixel of `src`, narrowed as `saturate` does.
///
/// `src` is a view, a region or a texture. `where` is a stream, `on(stream)` with options, or `host`. On a stream the
/// call only enqueues one kernel: it copies the functor, allocates nothing, and can be captured in a graph.
/// Throws invalid_argument before anything is enqueued, and cuda_error if the launch fails.
template <class Functor, class Src, class T, int Rank, class Where>
void apply(const Functor& functor, const Src& src, const view<T, Rank>& dst, const borders& border,
           const Where& where) {
  detail::apply_checked<detail::intent::run>(functor, src, dst, border, where);
}

/// What `apply` would run with these arguments, and why. It makes the same checks, and enqueues nothing.
template <class Functor, class Src, class T, int Rank, class Where>
launch_plan plan(const Functor& functor, const Src& src, const view<T, Rank>& dst, const borders& border,
                 const Where& where) {
  launch_plan result;
  if (const auto launch = detail::apply_checked<detail::intent::plan>(functor, src, dst, border, where))
    result.launches.push_back(*launch);
  return result;
}

}  // namespace stencilkit
