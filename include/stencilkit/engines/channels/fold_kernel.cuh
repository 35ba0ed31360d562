// A thread computes a fold for a group of channels, in a run of outputs along x. It loads each value once, and steps
// every output whose window holds it.
//
//     values     v v v v v v v v v v v      With a stride or a dilation, the run's outputs are so far apart that
//     output 0   0 1 2 3 4 5 6              their taps fall on the same values.
//     output 1       0 1 2 3 4 5 6
//     output 2           0 1 2 3 4 5 6
#pragma once

#include <stencilkit/core/fold.cuh>
#include <stencilkit/engines/channels/groups.cuh>
#include <stencilkit/engines/common/engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct channel_folds_work {
  channels_grid grid;
  index_t width;
  fast_divisor output_step;  // within a run
  int tap_step;              // the windows of a run start this many values apart
  int skipped;               // and these lie between windows that do not meet
  bool is_transposed;        // a column runs as a row
};

template <int Count, int Length>
struct channel_folds_kernel {
  static constexpr launch_bounds bounds{usual_threads, Count > 1 ? 3 : 4};

  template <class Block, class Fold, class Sink, class Source>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): unrolled loops over the registers of one run
  static STENCILKIT_INLINE void run(const Block& block, const channel_folds_work& work, const Fold& fold, Sink& sink,
                                    const Source& source) {
    // NOLINTNEXTLINE(readability-function-cognitive-complexity)
    work.grid.each_thread(block, [&](const channels_grid::place& mine) {
      const index_t run = work.is_transposed ? mine.line : mine.in_line,
                    y = work.is_transposed ? mine.in_line : mine.line;
      const int channel = mine.group * Count, phase = static_cast<int>(run) % work.output_step;
      const auto column = [&](int i) { return (run - phase) * Length + phase + i * work.output_step.value(); };
      if (column(0) >= work.width) return;

      typename Fold::state sums[Length * Count];
      STENCILKIT_UNROLL
      for (int i = 0; i < Length * Count; ++i) {
        typename Source::scalar centre{};  // NOLINT(misc-const-correctness): some folds start from it
        if constexpr (!Fold::merges && !ignores_centre<typename Fold::fold_type>)
          centre = source.at(source.centre(column(i / Count), y), 0, 0, channel + i % Count);
        sums[i] = fold.init(to_pixel(centre));
      }
      const margins reach = work.is_transposed ? margins{fold.reach.up, fold.reach.down} : fold.reach;
      const point first = source.centre(column(0), y) + point(-reach.left, 0) * source.dilation;
      STENCILKIT_NO_UNROLL
      for (int dy = -reach.up; dy <= reach.down; ++dy)
        add_row(sums, fold, work, reach, dy, source, first + point(0, dy * source.dilation.y), channel);

      if constexpr (Fold::sums_floats)
        if (rarely(is_suspect(sums)))
          change_in_a_loop(sums, [&](int i, const typename Fold::state& found) {
            const point centre = source.centre(column(i / Count), y);
            return !is_suspect(found) ? found : fold.careful_sums([&](int dx, int dy) {
              return to_pixel(
                  source.at(centre, work.is_transposed ? dy : dx, work.is_transposed ? dx : dy, channel + i % Count));
            });
          });

      STENCILKIT_UNROLL
      for (int i = 0; i < Length; ++i) {
        if (column(i) >= work.width) return;
        typename Fold::result results[Count];
        STENCILKIT_UNROLL
        for (int c = 0; c < Count; ++c) results[c] = fold.finish(sums[i * Count + c]);
        sink.take(work.is_transposed ? point(y, column(i), 0, channel) : point(column(i), y, 0, channel), results);
      }
    });
  }

 private:
  // This steps the outputs from First up to End with the value of that number, if it is one of their taps.
  template <int First, int End, bool MayLackIt, class Fold, class Group>
  static STENCILKIT_INLINE void add_value(typename Fold::state (&sums)[Length * Count], const Fold& fold,
                                          const channel_folds_work& work, margins reach, int dy, int number,
                                          const Group& group) {
    pixel<typename Fold::held, 1> held[Count];
    STENCILKIT_UNROLL
    for (int c = 0; c < Count; ++c) held[c][0] = group.template as<typename Fold::held>(c);
    STENCILKIT_UNROLL
    for (int i = First; i < End; ++i) {
      const int t = number - i * work.tap_step, index = (dy + reach.up) * reach.width() + t;
      if (MayLackIt && static_cast<unsigned>(t) >= static_cast<unsigned>(reach.width())) continue;
      const tap at = work.is_transposed ? tap{0, t - reach.left, index} : tap{t - reach.left, dy, index};
      STENCILKIT_UNROLL
      for (int c = 0; c < Count; ++c) fold.step(sums[i * Count + c], held[c], at);
    }
  }

  // Where windows are longer than the run, its outputs join one by one and then leave one by one. Each of those
  // stretches has a loop of its own, which tests no tap.
  template <int Stretch = 0, class Add>
  static STENCILKIT_INLINE void each_stretch(int number, int taps, int tap_step, const Add& add) {
    constexpr int first = greatest(Stretch + 1 - Length, 0), end = stencilkit::min(Stretch + 1, Length);
    const int last = Stretch + 1 < Length ? end * tap_step : taps + first * tap_step;
    add(number, last, std::integral_constant<int, first>{}, std::integral_constant<int, end>{});
    if constexpr (first + 1 < Length) each_stretch<Stretch + 1>(last, taps, tap_step, add);
  }

  template <class Fold, class Source>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): unrolled loops over the registers of one run
  static STENCILKIT_INLINE void add_row(typename Fold::state (&sums)[Length * Count], const Fold& fold,
                                        const channel_folds_work& work, margins reach, int dy, const Source& source,
                                        point first, int channel) {
    constexpr int batch = Fold::has_long_step   ? 2
                          : Count * Length == 1 ? 8
                                                : 4;  // of loads that are in flight together
    using group = channel_group<typename Source::scalar, Count>;
    const int taps = reach.width(), last_start = (Length - 1) * work.tap_step, values = last_start + taps;
    const char* const row =
        source.memory.address(0, source.y.resolve(first.y)) + channel * index_t{sizeof(typename Source::scalar)};
    const index_t pixel_bytes = source.memory.steps[0], step = source.dilation.x * pixel_bytes;
    const bool has_row = first.y >= 0 && first.y < source.y.size;
    const bool is_plain = has_row && work.skipped == 0 && first.x >= 0 &&
                          first.x + (values + index_t{1}) * source.dilation.x < source.x.size;
    // The next run asks for the values after these, unless this one is near an edge.
    if (dy == 0) {
      index_t x = stencilkit::max(first.x, 0);
      const index_t count = is_plain ? stencilkit::min(last_start + work.tap_step, values) : values;
      const index_t end = stencilkit::min(first.x + count * source.dilation.x, source.x.size);
      const char* own = row + x * pixel_bytes;
      STENCILKIT_UNROLL_BY_4
      for (; x < end; x += source.dilation.x, own += step) prefetch(own);
    }

    if constexpr (steps_by_fma<typename Fold::fold_type> && Count > 1)
      if (taps > last_start && throughout_warp(is_plain))
        return add_long_row<group>(sums, fold, work, reach, dy, row + first.x * pixel_bytes, step);

    STENCILKIT_NO_UNROLL
    for (int number = 0; number < values; number += batch) {
      index_t places[batch], stored[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int value = stencilkit::min(number + i, values - 1);
        stored[i] = places[i] =
            first.x +
            (value + (rarely(work.skipped != 0) ? index_t{work.skipped} * (value / taps) : 0)) * source.dilation.x;
      }
      if (places[0] < 0 || places[batch - 1] >= source.x.size) source.x.resolve_all(stored);
      group loaded[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) loaded[i].load(row + stored[i] * pixel_bytes);
      if (!is_plain && (source.x.has_constant() || source.y.has_constant())) {
        STENCILKIT_UNROLL
        for (int i = 0; i < batch; ++i)
          if (source.is_constant(places[i], first.y)) loaded[i].fill(source.overlay({}, places[i], first.y));
      }
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) add_value<0, Length, true>(sums, fold, work, reach, dy, number + i, loaded[i]);
    }
  }

  // Each value is loaded while the two before it are added.
  template <class Group, class Fold>
  static STENCILKIT_INLINE void add_long_row(typename Fold::state (&sums)[Length * Count], const Fold& fold,
                                             const channel_folds_work& work, margins reach, int dy, const char* next,
                                             index_t step) {
    Group even, odd;
    even.load(next);
    odd.load(next += step);
    each_stretch(0, reach.width(), work.tap_step, [&](int number, int last, auto from, auto end) {
      const auto add = [&](int which, Group& value) {
        const Group ready = value;
        value.load(next += step);
        add_value<from, end, false>(sums, fold, work, reach, dy, which, ready);
      };
      STENCILKIT_NO_UNROLL
      for (; number + 1 < last; number += 2) {
        add(number, even);
        add(number + 1, odd);
      }
      if (number == last) return;
      add(number, even);
      const Group latest = even;
      even = odd;
      odd = latest;
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
