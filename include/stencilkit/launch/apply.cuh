// apply and plan: what, from, to, border, where.
#pragma once

#include <stencilkit/launch/run_chain.cuh>
#include <stencilkit/launch/texture.cuh>

namespace stencilkit {
namespace detail {

// A view, a region or a texture, reduced to what they have in common.
template <class Reader, class T, int Rank>
struct input {
  Reader reader;
  view<T, Rank> memory;  // empty for a CUDA array
  image_part part;
};

template <class T, int Rank>
input<memory_reader_of<T>, T, Rank> input_of(const view<T, Rank>& src) {
  return {reader_of(src), src, {src.width(), src.height(), {0, 0, src.width(), src.height()}}};
}
template <class T, int Rank>
input<memory_reader_of<T>, T, Rank> input_of(const region<T, Rank>& src) {
  return {reader_of(src.parent()), src.parent(), {src.parent().width(), src.parent().height(), src.area()}};
}
template <class T>
input<texture_reader<scalar_of<T>, channels_of<T>>, const T, 2> input_of(const texture<T>& src) {
  return {{src.object(), reader_of(src.memory())},
          src.memory(),
          {src.width(), src.height(), {0, 0, src.width(), src.height()}}};
}

template <class>
inline constexpr bool never = false;

template <class Other>
auto input_of(const Other& /*src*/) {
  static_assert(never<Other>, "stencilkit: src is a view, a region or a texture; sk::view(...) takes a span or mdspan");
}

// Every check that does not depend on the strategy.
template <bool Full, class Reader, class T, int Rank, class U, class Target, class... Stages>
output_area checked_outputs(const input<Reader, T, Rank>& src, const view<U, Rank>& dst, const borders& border,
                            const Target& where, const Stages&... stages) {
  require_well_formed("src", src.memory);
  const output_area area =
      outputs_of_stages<Full, Rank, typename Reader::scalar, Reader::channels>(src.part, border, stages...);
  require_well_formed("dst", dst);
  if (area.empty() && dst.empty()) return area;

  const rect& asked = src.part.asked;
  if (dst.width() != area.width || dst.height() != area.height) {
    const std::string found = size_text(Rank, dst.width(), dst.height());
    const std::string given = size_text(Rank, asked.width, asked.height);
    if (asked.empty() || (area.width == asked.width && area.height == asked.height))
      refuse("dst is ", found, ", but src is ", given);
    const char* const cause =
        Full ? "border::full" : (((stride_of<Stages> == 1) && ...) ? "border::valid" : "the stride");
    refuse("dst is ", found, ", but ", cause, " on a ", given, " src gives ", size_text(Rank, area.width, area.height));
  }

  if (!src.memory.empty()) {
    const bool zero_reach = ((reach_of(stages) == margins{} && stride_of<Stages> == 1) && ...);
    require_apart(zero_reach ? src.memory.crop(asked) : src.memory, dst, zero_reach);
    require_reachable(where, "src", src.memory.data());
  }
  require_reachable(where, "dst", dst.data());
  return area;
}

// Calls use(reader) with the reader that the strategy wants: a pitched texture is also plain memory.
template <strategy_kind Forced, class Reader, class Use>
void with_reader(const Reader& reader, const Use& use) {
  if constexpr (Reader::in_memory) {
    require_readable(Forced, source_kind::memory);
    if constexpr (Forced != strategy_kind::texture) use(reader);
  } else {
    const bool pitched = reader.memory.data != nullptr;
    require_readable(Forced, pitched ? source_kind::pitched_texture : source_kind::cuda_array);
    if constexpr (Forced != strategy_kind::texture)
      if (pitched) return use(reader.memory);
    if constexpr (Forced == strategy_kind::texture || Forced == strategy_kind::automatic) use(reader);
  }
}

template <intent Intent, bool Full, class Reader, class T, int Rank, class U, class Target, class... Stages>
launch_plan apply_stages(const input<Reader, T, Rank>& src, const view<U, Rank>& dst, const borders& border,
                         const Target& where, const Stages&... stages) {
  constexpr bool on_host = std::is_same_v<Target, host_t>;
  static_assert(!on_host || Reader::in_memory, "stencilkit: sk::host cannot read a texture");
  const output_area area = checked_outputs<Full>(src, dst, border, where, stages...);
  if (area.empty()) return {};
  const auto device = [&] {
    if constexpr (on_host) return executor<host_device>{};
    else return where;
  }();
  const auto bordered = [&](const auto& reader) {
    return with_borders(reader, src.part.width, src.part.height, border);
  };

  if constexpr (sizeof...(Stages) == 1 &&
                (is_plain_window<Stages, Full, Rank, Reader, decltype(sink_of(dst))>() && ...)) {
    // One launch and no scratch, so there is nothing to rehearse.
    launch_plan plan;
    walk state{footprint(dst), false, nullptr, 0, Intent == intent::plan ? &plan.launches : nullptr};
    run_stage<Full>(schedule<Intent, Rank, std::decay_t<decltype(device)>>{device, state}, stages...,
                    bordered(src.reader), area, sink_of(dst));
    return plan;
  } else {
    return carry_out<Intent, Rank>(device, footprint(src.memory), footprint(dst), [&](const auto& on) {
      with_reader<decltype(device)::forced>(src.reader, [&](const auto& reader) {
        run_stages<Full>(on, bordered(reader), src.part, border, sink_of(dst), stages...);
      });
    });
  }
}

template <intent Intent, bool Full = false, class Functor, class Input, class Dst, class Target>
launch_plan apply_to(const Functor& functor, const Input& src, const Dst& dst, const borders& border,
                     const Target& where) {
  if constexpr (is_chain<Functor>)
    return std::apply(
        [&](const auto&... stages) { return apply_stages<Intent, Full>(src, dst, border, where, stages...); },
        functor.stages);
  else return apply_stages<Intent, Full>(src, dst, border, where, functor);
}

// Gives the first thing that is wrong with a call's types, and no other message.
template <class Functor, class Input, class T, int Rank>
constexpr bool types_fit() {
  using memory = decltype(Input::memory);
  using element = typename memory::element_type;
  if constexpr (!is_functor<Functor>::value)
    static_assert(never<T>,
                  "stencilkit: a functor declares how far it looks: using reach = sk::radius<1, 1>; or, for a fold, "
                  "sk::extent<2> size() const");
  else if constexpr (memory::rank != Rank)
    static_assert(never<T>, "stencilkit: src and dst need the same number of dimensions");
  else if constexpr (std::is_const_v<T>) static_assert(never<T>, "stencilkit: dst is a view of const pixels");
  else if constexpr (!is_chain<Functor> && !is_recipe<Functor> && !is_whole_pixel<Functor> &&
                     channels_of<element> != channels_of<T>)
    static_assert(never<T>,
                  "stencilkit: src and dst need the same channel count, unless the functor declares whole_pixel");
  else if constexpr (is_fold<Functor> && !has_reach<Functor>)
    return fold_fits<Functor, scalar_of<element>, channels_of<element>>();
  else if constexpr (!has_reach<Functor>) return true;  // NOLINT(bugprone-branch-clone): the checks below need a reach
  else if constexpr (!takes_windows<Functor, scalar_of<element>, channels_of<element>>())
    static_assert(never<T>, "stencilkit: a functor needs template <class Window> auto operator()(Window in) const");
  else if constexpr (Rank == 1 && Functor::reach::height > 1)
    static_assert(never<T>, "stencilkit: a functor that reaches up or down needs 2-D views");
  else return true;
  return false;
}

template <intent Intent, bool Full, class Functor, class Src, class T, int Rank, class Where>
launch_plan apply_checked(const Functor& functor, const Src& src, const view<T, Rank>& dst, const borders& border,
                          const Where& where) {
  if constexpr (types_fit<Functor, decltype(input_of(src)), T, Rank>())
    return apply_to<Intent, Full>(functor, input_of(src), dst, border, target(where));
  else return {};
}

}  // namespace detail

/// Sets each pixel of `dst` to `functor` of the neighbourhood of the same pixel of `src`, narrowed as `saturate` does.
///
/// `functor` is a window, a fold or a chain. `src` is a view, a region or a texture. `where` is a stream, `on(stream)`
/// with options, or `host`. On a stream the call only enqueues work: it copies the functor, and can be captured in a
/// graph. Throws invalid_argument before anything is enqueued, and cuda_error if a launch or an allocation fails.
template <class Functor, class Src, class T, int Rank, class Where>
void apply(const Functor& functor, const Src& src, const view<T, Rank>& dst, const borders& border,
           const Where& where) {
  detail::apply_checked<detail::intent::run, false>(functor, src, dst, border, where);
}
template <class Functor, class Src, class T, int Rank, class Where>
void apply(const Functor& functor, const Src& src, const view<T, Rank>& dst, const full_borders& border,
           const Where& where) {
  detail::apply_checked<detail::intent::run, true>(functor, src, dst, border.outside, where);
}

/// What `apply` would run with these arguments, and why. It makes the same checks, and enqueues nothing.
template <class Functor, class Src, class T, int Rank, class Where>
launch_plan plan(const Functor& functor, const Src& src, const view<T, Rank>& dst, const borders& border,
                 const Where& where) {
  return detail::apply_checked<detail::intent::plan, false>(functor, src, dst, border, where);
}
template <class Functor, class Src, class T, int Rank, class Where>
launch_plan plan(const Functor& functor, const Src& src, const view<T, Rank>& dst, const full_borders& border,
                 const Where& where) {
  return detail::apply_checked<detail::intent::plan, true>(functor, src, dst, border.outside, where);
}

/// The size of dst for a whole src of `size`. It differs with the valid border, with the full one, and with a stride.
template <class Functor, int Rank>
extent<Rank> output_extent(const Functor& functor, extent<Rank> size, const borders& border) {
  return detail::extent_after(functor, size, border, false);
}
template <class Functor, int Rank>
extent<Rank> output_extent(const Functor& functor, extent<Rank> size, const full_borders& border) {
  return detail::extent_after(functor, size, border.outside, true);
}

}  // namespace stencilkit
