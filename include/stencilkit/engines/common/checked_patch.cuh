// A patch of a built-in on floats. Its quick form runs first, and the rows with a suspect result are computed again at
// the end, which keeps branches out of the arithmetic.
#pragma once

#include <stencilkit/engines/common/steps.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A sink that only stores may be given a row twice. A map or a reduction must not see a wrong one.
template <class Sink, class = void>
inline constexpr bool can_overwrite = false;
template <class Sink>
inline constexpr bool can_overwrite<Sink, std::enable_if_t<Sink::only_stores>> = true;

// It takes a patch's rows, counted from `corner`.
template <class Sink>
struct checking_sink {
  static constexpr bool takes_lanes = false;
  Sink& sink;
  point corner;
  std::uint64_t suspect_rows = 0;

  template <class Row>
  STENCILKIT_INLINE void take(point at, const Row& row) {
    const bool suspect = is_suspect(row);
    suspect_rows |= suspect ? std::uint64_t{1} << at.y : 0;
    if (can_overwrite<Sink> || !suspect) sink.take(corner + at, row);
  }
};

// The sink has the patch's first output at `at`, and the source has it at `output`. A Width of 0 means a column.
template <int Width, int Height, class Functor, class Sink, class Source, class Patch>
STENCILKIT_INLINE void compute_checked(point at, point output, const Functor& functor, Sink& sink, const Source& source,
                                       const Patch& patch) {
  static_assert(Height <= 64, "stencilkit: a patch of a built-in on floats is at most 64 rows high");
  checking_sink<Sink> checked{sink, at};
  if constexpr (Width == 0) compute_column<Height>({}, quick_form_of(functor), checked, patch);
  else compute_patch<Width, Height>({}, quick_form_of(functor), checked, patch);
  if (!rarely(checked.suspect_rows != 0)) return;

  STENCILKIT_NO_UNROLL
  for (int y = 0; y < Height; ++y) {
    if ((checked.suspect_rows >> y & 1) == 0) continue;
    using result = decltype(evaluate_carefully(functor, source, output));
    result row[greatest(Width, 1)] = {};
    change_in_a_loop(
        row, [&](int x, const result& /*unset*/) { return evaluate_carefully(functor, source, output + point(x, y)); });
    if constexpr (Width == 0) sink.take(at + point(0, y), row[0]);
    else sink.take(at + point(0, y), row);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
