// This engine runs a window or one fold on an image whose many channels lie side by side.
#pragma once

#include <stencilkit/engines/channels/fold_kernel.cuh>
#include <stencilkit/engines/channels/window_kernel.cuh>
#include <stencilkit/memory/mapped_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Unless it IsSpaced, the stride and the dilation are 1.
template <bool IsSpaced, class Stage, class Sink, class Source>
struct channels_problem {
  static constexpr problem_kind kind = problem_kind::channels;
  static constexpr const char* unserved = "the channels lie side by side";

  const Stage& stage;
  const Sink& sink;
  const Source& source;
  extent<2> size;
};

struct channels_engine {
  static constexpr const char* name = "channels";
  static constexpr int most_window_taps = 49;  // a thread holds them all

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return fit::always();
  }

  template <class Planner, bool IsSpaced, class Stage, class Sink, class Source>
  static verdict propose(const Planner& planner, const channels_problem<IsSpaced, Stage, Sink, Source>& problem) {
    using scalar = typename Source::scalar;
    using stored = typename std::decay_t<decltype(innermost(problem.sink))>::scalar;
    constexpr int count = sizeof(scalar) <= 2 && sizeof(stored) <= 4 ? 8 : 4;
    if (!fills_device(planner, problem))
      return add<1, has_reach<Stage> ? longest_run : 1>(planner, problem,
                                                        "the call is small, so threads do little each");
    if constexpr (sizeof(scalar) <= 8 && sizeof(stored) <= 8)
      if (is_aligned(problem.source.memory, count, sizeof(scalar)) &&
          is_aligned(innermost(problem.sink), count, sizeof(stored)))
        return add<count>(planner, problem, "the channels lie side by side, so a thread takes several in each access");
    return add<1>(planner, problem, "the channels lie side by side, but are too ragged for wide accesses");
  }

 private:
  static constexpr int longest_run = 8;

  // A small call takes as long as one thread does.
  template <class Planner, class Problem>
  static bool fills_device(const Planner& planner, const Problem& problem) {
    constexpr index_t fewest_samples = 4096;  // for each multiprocessor
    return planner.outputs_per_multiprocessor(problem.size.width * problem.size.height *
                                              problem.source.memory.channel_count) >= fewest_samples;
  }

  static bool is_aligned(const strided_memory& memory, int count, int scalar_bytes) {
    const index_t offsets = phase_of(memory.data) | memory.steps[0] | memory.steps[1] | memory.steps[2];
    return memory.channel_count % count == 0 && offsets % access_width(count * scalar_bytes) == 0;
  }

  static channels_grid grid_of(index_t groups, index_t per_line, index_t lines) {
    return {groups * per_line * lines, fast_divisor(static_cast<int>(groups)),
            fast_divisor(static_cast<int>(per_line))};
  }

  static kernel_launch launch_for(const channels_grid& grid, int width, int height, const char* reason) {
    return launch_of(strategy_kind::grid_stride, {width, height, true, usual_threads},
                     ceil_div<index_t>(grid.threads, usual_threads), reason);
  }

  static weight_table_layout table_that_fits(int rows, int taps, int last_start, index_t most_values) {
    const auto values = round_up<index_t>(index_t{taps} + last_start, +weight_table_layout::together);
    return rows * values <= most_values ? weight_table_layout{rows, taps, static_cast<int>(values)}
                                        : weight_table_layout{};
  }

  // The taps of a window fill no more than these registers.
  template <class Reach>
  static constexpr int rows_for(int group_bytes) {
    constexpr int most_registers = 72;
    int rows = group_bytes <= word_bytes ? 8 : 4;
    while (rows > 1 && (Reach::height - 1 + rows) * Reach::width * ceil_div(group_bytes, word_bytes) > most_registers)
      rows /= 2;
    return rows;
  }

  template <int Count, int MostOutputs = longest_run, class Planner, bool IsSpaced, class Stage, class Sink,
            class Source>
  static verdict add(const Planner& planner, const channels_problem<IsSpaced, Stage, Sink, Source>& problem,
                     const char* reason) {
    const index_t groups = problem.source.memory.channel_count / Count;
    if constexpr (has_reach<Stage>) {
      constexpr int rows =
          IsSpaced || Planner::rank == 1 ? 1 : rows_for<typename Stage::reach>(Count * sizeof(typename Source::scalar));
      const channel_windows_work work{grid_of(groups, problem.size.width, ceil_div<index_t>(problem.size.height, rows)),
                                      problem.size.height};
      planner.template add<channel_windows_kernel<Count, rows>>(
          proposal<channel_windows_work>{launch_for(work.grid, 1, rows, reason), work}, problem.stage, problem.sink,
          list_of(problem.source));
    } else {
      add_fold<Count, MostOutputs>(planner, problem, groups, reason);
    }
    return verdict::accepted();
  }

  template <int Count, int MostOutputs, class Planner, bool IsSpaced, class Stage, class Sink, class Source>
  static void add_fold(const Planner& planner, const channels_problem<IsSpaced, Stage, Sink, Source>& problem,
                       index_t groups, const char* reason) {
    constexpr int length = clamp(256 / (Count * int{sizeof(typename Stage::state)}), 1, MostOutputs);
    const margins reach = problem.stage.reach;
    const bool is_column = reach.width() == 1 && reach.height() > 1;
    const Source source = is_column ? problem.source.transposed() : problem.source;
    const index_t width = is_column ? problem.size.height : problem.size.width,
                  lines = is_column ? problem.size.width : problem.size.height;
    const int taps = is_column ? reach.height() : reach.width(),
              common = common_divisor(source.stride.x, source.dilation.x);
    const int output_step = source.dilation.x / common, starts = source.stride.x / common,
              tap_step = stencilkit::min(starts, taps);
    const index_t whole = index_t{output_step} * length,
                  runs = width / whole * output_step + stencilkit::min(width % whole, output_step);
    // A fourth block hides the first loads of a run, but costs more than that where the sums then spill.
    constexpr bool has_few_sums =
        takes_weight_table<Stage, Count> && Count * length * sizeof(typename Stage::state) <= 128;
    constexpr int resident = Count == 1 || has_few_sums ? 4 : 3;
    constexpr int line_bytes = length * sizeof(typename Stage::held);
    const bool wants_table = takes_weight_table<Stage, Count> && taps > index_t{length - 1} * starts;
    const weight_table_layout table =
        wants_table ? table_that_fits(is_column ? 1 : reach.height(), taps, (length - 1) * tap_step,
                                      planner.device().shared_per_block / 2 / line_bytes)
                    : weight_table_layout{};
    const channel_folds_work work{grid_of(groups, is_column ? lines : runs, is_column ? runs : lines),
                                  width,
                                  fast_divisor(output_step),
                                  tap_step,
                                  starts - tap_step,
                                  is_column,
                                  table};
    kernel_launch launch = launch_for(work.grid, is_column ? 1 : length, is_column ? length : 1, reason);
    launch.shared_bytes = index_t{table.rows} * table.values * line_bytes;
    planner.template add<channel_folds_kernel<Count, length, resident>>(proposal<channel_folds_work>{launch, work},
                                                                        problem.stage, problem.sink, list_of(source));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
