// On the CPU a fold takes one tap at a time for a whole row of outputs, which is a loop that the compiler vectorises.
#pragma once

#include <stencilkit/core/fold.cuh>
#include <stencilkit/engines/common/host_loop.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Fold>
using state_of = typename Fold::state;
template <class Fold>
using held_pixel = pixel<typename Fold::held, Fold::channels>;

// This adds one tap to the sums of `count` outputs. Compilers do not vectorise a loop over pixels of three channels
// well, so where the channels are independent it runs over their samples.
template <class Fold>
void step_row(state_of<Fold>* __restrict__ sums, const held_pixel<Fold>* values, int count, const Fold& fold, tap at) {
  if constexpr (Fold::whole_pixel || Fold::stride != 1) {
    for (int x = 0; x < count; ++x) fold.step(sums[x], values[x * Fold::stride], at);
  } else {
    typename Fold::sum* const __restrict__ so_far = sums->of;
    const typename Fold::held* const samples = values->channel;
    for (int i = 0; i < count * Fold::channels; ++i)
      so_far[i] = fold.fold.step(so_far[i], Fold::argument_from(pixel<typename Fold::held, 1>{{samples[i]}}, 0), at);
  }
}

// This sets the sums of `count` outputs. row_at(i) points at the first tap of the first output, in row i of the taps.
template <class Fold, class RowAt>
void sum_row(state_of<Fold>* sums, int count, const Fold& fold, const RowAt& row_at) {
  constexpr int stride = Fold::stride;
  const margins reach = fold.reach;
  run_hot_loop<steps_by_fma<typename Fold::fold_type>>([&, sums, count] {
    state_of<Fold>* const __restrict__ so_far = sums;
    const held_pixel<Fold>* const centres = row_at(reach.up) + reach.left;
    for (int x = 0; x < count; ++x) so_far[x] = fold.init(centres[x * stride]);
    tap at{};
    for (at.dy = -reach.up; at.dy <= reach.down; ++at.dy) {
      const held_pixel<Fold>* values = row_at(reach.up + at.dy);
      for (at.dx = -reach.left; at.dx <= reach.right; ++at.dx, ++at.index, ++values)
        step_row(so_far, values, count, fold, at);
    }
  });
  if constexpr (Fold::sums_floats)
    for (int x = 0; x < count; ++x)
      if (rarely(is_suspect(sums[x])))
        sums[x] =
            fold.careful_sums([&](int dx, int dy) { return row_at(reach.up + dy)[x * stride + reach.left + dx]; });
}

// This converts `count` pixels, `step` apart, from (left, y), which may lie anywhere.
template <class Held, int Channels, class Image>
void load_row(pixel<Held, Channels>* to, const Image& image, index_t left, index_t y, int count, index_t step = 1) {
  constexpr bool in_memory = decltype(image.read)::in_memory;
  const auto before = [&](index_t x) { return static_cast<int>(clamp<index_t>(ceil_div(x - left, step), 0, count)); };
  const bool has_row = in_memory && !image.y.in_low_constant(y) && !image.y.in_high_constant(y);
  const int begin = before(0), end = has_row ? before(image.x.size) : begin;
  for (int x = 0; x < begin; ++x) to[x] = convert<Held>(image.at(left + x * step, y));
  for (int x = end; x < count; ++x) to[x] = convert<Held>(image.at(left + x * step, y));
  if constexpr (in_memory)
    if (begin < end)
      run_hot_loop([to = &to[begin][0], from = image.read.address(left + begin * step, image.y.resolve(y)),
                    scalars = (end - begin) * Channels, step] {
        if (step == 1)
          for (int i = 0; i < scalars; ++i) to[i] = static_cast<Held>(widen(from[i]));
        else
          for (int i = 0; i < scalars; i += Channels)
            for (int c = 0; c < Channels; ++c) to[i + c] = static_cast<Held>(widen(from[i * step + c]));
      });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
