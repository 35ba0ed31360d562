// These take one patch or one pixel from the sources through the functor to the sink. Kernels decide which thread does.
#pragma once

#include <stencilkit/core/separable.cuh>
#include <stencilkit/engines/common/slow_path.cuh>
#include <stencilkit/memory/patch_grid.cuh>
#include <stencilkit/memory/zip_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Patch>
inline constexpr bool holds_byte_pairs = false;
template <int Channels, class Reach, int Width, int Height>
inline constexpr bool holds_byte_pairs<register_patch<std::uint8_t, Channels, Reach, Width, Height>> =
    Width % 2 == 0 && (Width * Channels) % (2 * word_bytes) == 0;

template <int Width, class Functor, class Sink, class... Patches>
STENCILKIT_INLINE void compute_run(point at, int y, const Functor& functor, Sink& sink, const Patches&... patches) {
  decltype(evaluate(functor, 0, 0, patches...)) run[Width];
  STENCILKIT_UNROLL
  for (int x = 0; x < Width; ++x) run[x] = evaluate(functor, x, y, patches...);
  sink.take(at + point(0, y), run);
}

// Each row is filtered once. An output row follows as soon as it can, which frees the registers of the oldest.
template <int Width, int Height, class Row, class Column, class Sink, class Patch>
STENCILKIT_INLINE void compute_separated(point at, const Row& row, const Column& column, Sink& sink,
                                         const Patch& patch) {
  using reach = typename Column::reach;
  result_patch<decltype(evaluate(row, 0, 0, patch)), reach, Width, Height> rows;
  rows.origin = patch.origin;
  STENCILKIT_UNROLL
  for (int y = -reach::up; y < Height + reach::down; ++y) {
    STENCILKIT_UNROLL
    for (int x = 0; x < Width; ++x) rows.at(x, y) = evaluate(row, x, y, patch);
    if (y >= reach::down) compute_run<Width>(at, y - reach::down, column, sink, rows);
  }
}

template <int Width, int Height, class Functor, class Sink, class... Patches>
STENCILKIT_INLINE void compute_patch(point at, const Functor& functor, Sink& sink, const Patches&... patches) {
  if constexpr (is_window_pair<Functor> && has_quick_form<Functor> && (is_integer<typename Patches::scalar> && ...)) {
    compute_patch<Width, Height>(at, functor.quick(), sink, patches...);
  } else if constexpr (is_window_pair<Functor>) {
    compute_separated<Width, Height>(at, functor.row, functor.column, sink, patches...);
  } else if constexpr (fits_lanes<Functor> && Sink::takes_lanes && (holds_byte_pairs<Patches> && ...)) {
    compute_patch<Width / 2, Height>(at, functor, sink, paired_patch<Patches>{patches}...);
  } else {
    STENCILKIT_UNROLL
    for (int y = 0; y < Height; ++y) compute_run<Width>(at, y, functor, sink, patches...);
  }
}

// All results come before the first store, which lets the compiler load each shared tap once.
template <int Height, class Functor, class Sink, class... Patches>
STENCILKIT_INLINE void compute_column(point at, const Functor& functor, Sink& sink, const Patches&... patches) {
  decltype(evaluate(functor, 0, 0, patches...)) results[Height];
  STENCILKIT_UNROLL
  for (int y = 0; y < Height; ++y) results[y] = evaluate(functor, 0, y, patches...);
  STENCILKIT_UNROLL
  for (int y = 0; y < Height; ++y) sink.take(at + point(0, y), results[y]);
}

template <class Functor, class Sink, class... Sources>
STENCILKIT_INLINE void compute_pixel(point at, const rect& computed, const Functor& functor, Sink& sink,
                                     const Sources&... sources) {
  if (!computed.contains(at)) {
    copy_centre(at, sink, sources...);
  } else if constexpr (needs_checking<Functor, Sources...>) {
    const auto quick = evaluate(quick_form_of(functor), 0, 0, sources.around(at)...);
    sink.take(at, rarely(is_suspect(quick)) ? evaluate_carefully(functor, sources..., at) : quick);
  } else {
    sink.take(at, evaluate(functor, 0, 0, sources.around(at)...));
  }
}

template <class Functor, class Sink, class... Sources>
STENCILKIT_INLINE void compute_remaining_pixel(index_t index, const patch_grid& work, const Functor& functor,
                                               Sink& sink, const Sources&... sources) {
  const auto cell = work.rest[index];
  compute_pixel({cell.x, cell.y}, work.computed, functor, sink, sources...);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
