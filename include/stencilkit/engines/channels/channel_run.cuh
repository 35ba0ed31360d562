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
#include <stencilkit/engines/channels/weight_table.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct channel_folds_work {
  channels_grid grid;
  index_t width;
  fast_divisor output_step;  // within a run
  int tap_step;              // the windows of a run start this many values apart
  int skipped;               // and these lie between windows that do not meet
  bool is_transposed;        // a column runs as a row
  weight_table_layout table;
};

template <class Fold, int Count>
// NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it
inline constexpr bool takes_weight_table = steps_by_fma<typename Fold::fold_type> && Count > 1;

// These are one thread's sums: Length outputs of Count channels.
template <int Count, int Length, class Fold, class Source>
class channel_run {
  using group = channel_group<typename Source::scalar, Count>;
  using table = weight_table<typename Fold::held, Length>;
  static constexpr int together = weight_table_layout::together;

 public:
  STENCILKIT_INLINE channel_run(const channel_folds_work& work, const Fold& fold, const Source& source, point first,
                                int channel)
      : work_(work),
        fold_(fold),
        source_(source),
        reach_(work.is_transposed ? margins{fold.reach.up, fold.reach.down} : fold.reach),
        first_(first),
        channel_(channel) {}

  STENCILKIT_INLINE void add_all(const char* weights) {
    // The table's zeros may spread an infinity of an earlier pass. A fold that has no slow path starts again without
    // it.
    constexpr bool may_repeat =
        takes_weight_table<Fold, Count> && !Fold::sums_floats && !is_integer<typename Source::scalar>;
    for (bool uses_table = work_.table.rows > 0;; uses_table = false) {
      start();
      STENCILKIT_NO_UNROLL
      for (int dy = -reach_.up; dy <= reach_.down; ++dy)
        add_row(dy, centre(0) + point(-reach_.left, dy) * source_.dilation, uses_table, weights);
      if constexpr (may_repeat)
        if (rarely(uses_table && is_suspect(sums_))) continue;
      break;
    }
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

  STENCILKIT_INLINE void start() {
    STENCILKIT_UNROLL
    for (int i = 0; i < Length * Count; ++i) {
      typename Source::scalar own{};  // NOLINT(misc-const-correctness): some folds start from it
      if constexpr (!Fold::merges && !ignores_centre<typename Fold::fold_type>)
        own = source_.at(centre(i / Count), 0, 0, channel_ + i % Count);
      sums_[i] = fold_.init(to_pixel(own));
    }
  }

  [[nodiscard]] STENCILKIT_INLINE auto careful_sum(int i) const {
    const point at = centre(i / Count);
    return fold_.careful_sums([&](int dx, int dy) {
      return to_pixel(
          source_.at(at, work_.is_transposed ? dy : dx, work_.is_transposed ? dx : dy, channel_ + i % Count));
    });
  }

  STENCILKIT_INLINE void add_row(int dy, point first, [[maybe_unused]] bool uses_table,
                                 [[maybe_unused]] const char* weights) {
    const char* const row =
        source_.memory.address(0, source_.y.resolve(first.y)) + channel_ * index_t{sizeof(typename Source::scalar)};
    const index_t step = source_.dilation.x * pixel_bytes();
    const bool is_plain = first.y >= 0 && first.y < source_.y.size && work_.skipped == 0 && first.x >= 0 &&
                          first.x + (values() + index_t{2} * together) * source_.dilation.x < source_.x.size;
    if (dy == 0) ask_for(row, first.x, is_plain);
    if constexpr (takes_weight_table<Fold, Count>)
      if (uses_table && throughout_warp(is_plain))
        return add_long_row(weights + (dy + reach_.up) * work_.table.values * table::line_bytes,
                            row + first.x * pixel_bytes(), step);
    add_any_row(dy, row, first, is_plain);
  }

  // The next run asks for the values after these, unless this one is near an edge.
  STENCILKIT_INLINE void ask_for(const char* row, index_t first, bool is_plain) const {
    const int dilation = source_.dilation.x;
    const index_t x = stencilkit::max(first, 0);
    const auto inside = static_cast<int>(clamp<index_t>(source_.x.size - x, 0, limits<int>::max()));
    const int count =
        is_plain ? stencilkit::min(Length * work_.tap_step, values()) : stencilkit::min(values(), inside / dilation);
    const char* own = row + x * pixel_bytes();
    STENCILKIT_UNROLL_BY_4
    for (int i = 0; i < count; ++i, own += dilation * pixel_bytes()) prefetch(own);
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
      for (int i = 0; i < batch; ++i) add_value(dy, number + i, loaded[i]);
    }
  }

  [[nodiscard]] STENCILKIT_INLINE index_t offset_of(int number) const {
    const int value = stencilkit::min(number, values() - 1);
    return (value + (rarely(work_.skipped != 0) ? index_t{work_.skipped} * (value / reach_.width()) : 0)) *
           source_.dilation.x;
  }

  // This steps each output of which the value of that number is a tap.
  STENCILKIT_INLINE void add_value(int dy, int number, const group& value) {
    pixel<typename Fold::held, 1> held[Count];
    STENCILKIT_UNROLL
    for (int c = 0; c < Count; ++c) held[c][0] = value.template as<typename Fold::held>(c);
    STENCILKIT_UNROLL
    for (int i = 0; i < Length; ++i) {
      const int t = number - i * work_.tap_step, index = (dy + reach_.up) * reach_.width() + t;
      if (static_cast<unsigned>(t) >= static_cast<unsigned>(reach_.width())) continue;
      const tap at = work_.is_transposed ? tap{0, t - reach_.left, index} : tap{t - reach_.left, dy, index};
      STENCILKIT_UNROLL
      for (int c = 0; c < Count; ++c) fold_.step(sums_[i * Count + c], held[c], at);
    }
  }

  // The first values reach only the first half of the outputs, and the last ones only the second half. Otherwise a
  // weight of 0 stands for a tap that an output lacks, so no tap is tested. If that meets a NaN, the sum is suspect.
  STENCILKIT_INLINE void add_long_row(const char* line, const char* next, index_t step) {
    constexpr int half = Length / 2;
    group loaded[together];
    STENCILKIT_UNROLL
    for (int i = 0; i + 1 < together; ++i, next += step) loaded[i].load(next);
    int number = 0;
    // Each value is loaded while the three before it are added.
    const auto add_up_to = [&](int end, auto first, auto outputs) {
      STENCILKIT_NO_UNROLL
      for (; number < end; number += together) {
        STENCILKIT_UNROLL
        for (int i = 0; i < together; ++i, next += step) {
          loaded[(i + together - 1) % together].load(next);
          add_weighted<first, outputs>(line + (number + i) * table::line_bytes, loaded[i]);
        }
      }
    };
    using zero = std::integral_constant<int, 0>;
    using some = std::integral_constant<int, half>;
    add_up_to(half * work_.tap_step - together + 1, zero{}, some{});
    add_up_to((half - 1) * work_.tap_step + reach_.width(), zero{}, std::integral_constant<int, Length>{});
    add_up_to(values(), some{}, some{});
  }

  template <int First, int Outputs>
  STENCILKIT_INLINE void add_weighted(const char* line, const group& value) {
    typename Fold::held weights[Outputs], held[Count];
    table::template load<First>(weights, line);
    STENCILKIT_UNROLL
    for (int c = 0; c < Count; ++c) held[c] = value.template as<typename Fold::held>(c);
    // The outputs go up and down in turn, so each step finds one of its factors in the operand reuse cache.
    STENCILKIT_UNROLL
    for (int i = 0; i < Outputs * Count; ++i) {
      const int c = i / Outputs, output = c % 2 == 0 ? i % Outputs : Outputs - 1 - i % Outputs;
      auto& sum = only_number(sums_[(First + output) * Count + c]);
      sum = std::fma(weights[output], held[c], sum);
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

}  // namespace detail
STENCILKIT_END_NAMESPACE
