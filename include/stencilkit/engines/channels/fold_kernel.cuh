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

// These are one thread's sums: Length outputs of Count channels.
template <int Count, int Length, class Fold, class Source>
class channel_run {
  using group = channel_group<typename Source::scalar, Count>;
  static constexpr int longest_loop = 4;

 public:
  STENCILKIT_INLINE channel_run(const channel_folds_work& work, const Fold& fold, const Source& source, point first,
                                int channel)
      : work_(work),
        fold_(fold),
        source_(source),
        reach_(work.is_transposed ? margins{fold.reach.up, fold.reach.down} : fold.reach),
        first_(first),
        channel_(channel) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Length * Count; ++i) {
      typename Source::scalar own{};  // NOLINT(misc-const-correctness): some folds start from it
      if constexpr (!Fold::merges && !ignores_centre<typename Fold::fold_type>)
        own = source.at(centre(i / Count), 0, 0, channel + i % Count);
      sums_[i] = fold.init(to_pixel(own));
    }
  }

  STENCILKIT_INLINE void add_all() {
    STENCILKIT_NO_UNROLL
    for (int dy = -reach_.up; dy <= reach_.down; ++dy)
      add_row(dy, centre(0) + point(-reach_.left, dy) * source_.dilation);
    if constexpr (Fold::sums_floats)
      if (rarely(is_suspect(sums_)))
        change_in_a_loop(sums_, [&](int i, const auto& found) { return is_suspect(found) ? careful_sum(i) : found; });
  }

  template <class Sink>
  STENCILKIT_INLINE void give(Sink& sink) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Length; ++i) {
      if (column(i) >= work_.width) return;
      typename Fold::result results[Count];
      STENCILKIT_UNROLL
      for (int c = 0; c < Count; ++c) results[c] = fold_.finish(sums_[i * Count + c]);
      sink.take(work_.is_transposed ? point(first_.y, column(i), 0, channel_) : point(column(i), first_.y, 0, channel_),
                results);
    }
  }

 private:
  [[nodiscard]] STENCILKIT_INLINE index_t column(int i) const { return first_.x + i * work_.output_step.value(); }
  [[nodiscard]] STENCILKIT_INLINE point centre(int i) const { return source_.centre(column(i), first_.y); }
  [[nodiscard]] STENCILKIT_INLINE int last_start() const { return (Length - 1) * work_.tap_step; }
  [[nodiscard]] STENCILKIT_INLINE int values() const { return last_start() + reach_.width(); }
  [[nodiscard]] STENCILKIT_INLINE index_t pixel_bytes() const { return source_.memory.steps[0]; }

  [[nodiscard]] STENCILKIT_INLINE auto careful_sum(int i) const {
    const point at = centre(i / Count);
    return fold_.careful_sums([&](int dx, int dy) {
      return to_pixel(
          source_.at(at, work_.is_transposed ? dy : dx, work_.is_transposed ? dx : dy, channel_ + i % Count));
    });
  }

  STENCILKIT_INLINE void add_row(int dy, point first) {
    const char* const row =
        source_.memory.address(0, source_.y.resolve(first.y)) + channel_ * index_t{sizeof(typename Source::scalar)};
    const index_t step = source_.dilation.x * pixel_bytes();
    const bool is_plain = first.y >= 0 && first.y < source_.y.size && work_.skipped == 0 && first.x >= 0 &&
                          first.x + (values() + index_t{1}) * source_.dilation.x < source_.x.size && fits_int(step);
    if (dy == 0) ask_for(row, first.x, is_plain);
    if constexpr (steps_by_fma<typename Fold::fold_type> && Count > 1)
      if (reach_.width() > last_start() && throughout_warp(is_plain))
        return add_long_row(dy, row + first.x * pixel_bytes(), static_cast<int>(step));
    add_any_row(dy, row, first, is_plain);
  }

  // The next run asks for the values after these, unless this one is near an edge.
  STENCILKIT_INLINE void ask_for(const char* row, index_t x, bool is_plain) const {
    if (is_plain) {
      const char* own = row + x * pixel_bytes();
      const int count = stencilkit::min(Length * work_.tap_step, values());
      STENCILKIT_UNROLL_BY_4
      for (int i = 0; i < count; ++i, own += source_.dilation.x * pixel_bytes()) prefetch(own);
      return;
    }
    const index_t end = stencilkit::min(x + index_t{values()} * source_.dilation.x, source_.x.size);
    STENCILKIT_NO_UNROLL
    for (x = stencilkit::max(x, 0); x < end; x += source_.dilation.x) prefetch(row + x * pixel_bytes());
  }

  STENCILKIT_INLINE void add_any_row(int dy, const char* row, point first, bool is_plain) {
    constexpr int batch = Fold::has_long_step ? 2 : (Count * Length == 1 ? 8 : 4);  // of loads in flight
    STENCILKIT_NO_UNROLL
    for (int number = 0; number < values(); number += batch) {
      index_t places[batch], stored[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) stored[i] = places[i] = first.x + offset_of(number + i);
      if (places[0] < 0 || places[batch - 1] >= source_.x.size) source_.x.resolve_all(stored);
      group loaded[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) loaded[i].load(row + stored[i] * pixel_bytes());
      if (!is_plain && (source_.x.has_constant() || source_.y.has_constant())) {
        STENCILKIT_UNROLL
        for (int i = 0; i < batch; ++i)
          if (source_.is_constant(places[i], first.y)) loaded[i].fill(source_.overlay({}, places[i], first.y));
      }
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) add_value<0, Length, true>(dy, number + i, loaded[i]);
    }
  }

  [[nodiscard]] STENCILKIT_INLINE index_t offset_of(int number) const {
    const int value = stencilkit::min(number, values() - 1);
    return (value + (rarely(work_.skipped != 0) ? index_t{work_.skipped} * (value / reach_.width()) : 0)) *
           source_.dilation.x;
  }

  // Each value is loaded while the two before it are added.
  STENCILKIT_INLINE void add_long_row(int dy, const char* next, int step) {
    group even, odd;
    even.load(next);
    odd.load(next += step);
    each_stretch(0, [&](int number, int last, auto from, auto end) {
      const auto add = [&](int which, group& value) {
        const group ready = value;
        value.load(next += step);
        add_value<from, end, false>(dy, which, ready);
      };
      // In the long middle stretch, a longer loop has less to move and to count.
      if constexpr (decltype(end)::value - decltype(from)::value == Length) {
        STENCILKIT_NO_UNROLL
        for (; number + longest_loop - 1 < last; number += longest_loop) {
          STENCILKIT_UNROLL
          for (int i = 0; i < longest_loop; ++i) add(number + i, i % 2 == 0 ? even : odd);
        }
      }
      STENCILKIT_NO_UNROLL
      for (; number + 1 < last; number += 2) {
        add(number, even);
        add(number + 1, odd);
      }
      if (number == last) return;
      add(number, even);
      const group latest = even;
      even = odd;
      odd = latest;
    });
  }

  // Where windows are longer than the run, its outputs join one by one and then leave one by one. Each of those
  // stretches has a loop of its own, which tests no tap.
  template <int Stretch = 0, class Add>
  STENCILKIT_INLINE void each_stretch(int number, const Add& add) const {
    constexpr int first = greatest(Stretch + 1 - Length, 0), end = stencilkit::min(Stretch + 1, Length);
    const int last = Stretch + 1 < Length ? end * work_.tap_step : reach_.width() + first * work_.tap_step;
    add(number, last, std::integral_constant<int, first>{}, std::integral_constant<int, end>{});
    if constexpr (first + 1 < Length) each_stretch<Stretch + 1>(last, add);
  }

  // This steps the outputs from First up to End with the value of that number, if it is one of their taps.
  template <int First, int End, bool MayLackIt>
  STENCILKIT_INLINE void add_value(int dy, int number, const group& value) {
    pixel<typename Fold::held, 1> held[Count];
    STENCILKIT_UNROLL
    for (int c = 0; c < Count; ++c) held[c][0] = value.template as<typename Fold::held>(c);
    STENCILKIT_UNROLL
    for (int i = First; i < End; ++i) {
      const int t = number - i * work_.tap_step, index = (dy + reach_.up) * reach_.width() + t;
      if (MayLackIt && static_cast<unsigned>(t) >= static_cast<unsigned>(reach_.width())) continue;
      const tap at = work_.is_transposed ? tap{0, t - reach_.left, index} : tap{t - reach_.left, dy, index};
      STENCILKIT_UNROLL
      for (int c = 0; c < Count; ++c) fold_.step(sums_[i * Count + c], held[c], at);
    }
  }

  const channel_folds_work& work_;
  const Fold& fold_;
  const Source& source_;
  margins reach_;
  point first_;  // of the outputs
  int channel_;
  typename Fold::state sums_[Length * Count];
};

template <int Count, int Length>
struct channel_folds_kernel {
  static constexpr launch_bounds bounds{usual_threads, 4};

  template <class Block, class Fold, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const channel_folds_work& work, const Fold& fold, Sink& sink,
                                    const Source& source) {
    work.grid.each_thread(block, [&](const channels_grid::place& mine) {
      const index_t number = work.is_transposed ? mine.line : mine.in_line;
      const int phase = static_cast<int>(number) % work.output_step;
      const point first((number - phase) * Length + phase, work.is_transposed ? mine.in_line : mine.line);
      if (first.x >= work.width) return;
      channel_run<Count, Length, Fold, Source> sums(work, fold, source, first, mine.group * Count);
      sums.add_all();
      sums.give(sink);
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
