// This engine runs a small separable stage with a stride or a dilation in one pass.
//
// A thread goes down a few columns, a dilation at a time. It filters each row once, and adds the result to the sums of
// all the outputs whose windows hold that row. Its columns go through the border only once.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/gather/outputs.cuh>
#include <stencilkit/gpu/divisor.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct gather_march_work {
  index_t width, height;
  spacing dilation;
  fast_divisor blocks_across, output_step;
  int outputs;          // down a thread's column
  int rows_per_output;  // the windows of those start this many taps apart
};

// Each axis has at most Taps.
template <int Taps, int Columns>
struct gather_march_kernel {
  // Left to itself, ptxas takes the slow path's loops for the hot ones, and spills the sums.
  static constexpr launch_bounds bounds{usual_threads, 5};

  template <class Block, class Row, class Column, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const gather_march_work& work,
                                    const fold_pair<Row, Column>& pair, Sink& sink, const Source& source) {
    block.each_thread([&](int thread) {
      const auto& image = source.image;
      const int index = static_cast<int>(block.index()), line = index / work.blocks_across,
                phase = line % work.output_step;
      point output(index % work.blocks_across * (usual_threads * Columns) + thread,
                   index_t{line - phase} * work.outputs + phase);
      if (output.x >= work.width) return;

      const point corner = source.first_centre + output * source.stride + point(-source.halo.left, -source.halo.up);
      const auto column_of = [&](int i, int t) {
        return corner.x + index_t{i * usual_threads} * source.stride.x + t * index_t{work.dilation.x};
      };
      int columns[Columns][Taps];
      STENCILKIT_UNROLL
      for (int i = 0; i < Columns * Taps; ++i)
        columns[i / Taps][i % Taps] = static_cast<int>(
            image.x.resolve(column_of(i / Taps, stencilkit::min(i % Taps, pair.row.reach.width() - 1))));
      const bool beside_constant = image.x.in_low_constant(corner.x) ||
                                   image.x.in_high_constant(column_of(Columns - 1, pair.row.reach.width() - 1));

      // The last of these sums has had all its taps.
      typename Column::state sums[Columns][Taps] = {};
      const int first_sum = Taps - pair.column.reach.height();
      int left = work.outputs, until_output = pair.column.reach.height();
      STENCILKIT_NO_UNROLL
      for (index_t y = corner.y; left > 0 && output.y < work.height; y += work.dilation.y) {
        typename Source::value values[Columns][Taps];
        load_row(values, image, columns, y, y + 2 * work.dilation.y);
        if (rarely(beside_constant || image.y.in_low_constant(y) || image.y.in_high_constant(y)))
          put_constants(values, image, column_of, y);
        STENCILKIT_UNROLL
        for (int i = 0; i < Columns; ++i) add_row(sums[i], pair, values[i], first_sum);
        if (--until_output != 0) continue;

        store(sums, work, pair, sink, source, output);
        output.y += work.output_step.value();
        until_output = work.rows_per_output;
        --left;
      }
    });
  }

 private:
  template <class Value, class Image>
  static STENCILKIT_INLINE void load_row(Value (&values)[Columns][Taps], const Image& image,
                                         const int (&columns)[Columns][Taps], index_t y, index_t ahead) {
    const auto* const row = hide_from_optimizer(image.read.address(0, image.y.resolve(y)));
    if (ahead >= 0 && ahead < image.y.size) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Columns; ++i) prefetch(image.read.address(columns[i][Taps / 2], ahead));
    }
    STENCILKIT_UNROLL
    for (int i = 0; i < Columns * Taps; ++i)
      values[i / Taps][i % Taps] = decltype(image.read){row, 0}(hide_from_optimizer(columns[i / Taps][i % Taps]), 0);
  }

  template <class Value, class Image, class ColumnOf>
  static STENCILKIT_INLINE void put_constants(Value (&values)[Columns][Taps], const Image& image,
                                              const ColumnOf& column_of, index_t y) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Columns * Taps * Image::channels; ++i) {
      const int c = i % Image::channels, t = i / Image::channels % Taps, which = i / Image::channels / Taps;
      values[which][t][c] = image.y.overlay(image.x.overlay(values[which][t][c], c, column_of(which, t)), c, y);
    }
  }

  template <class Sum, class Row, class Column, class Value>
  static STENCILKIT_INLINE void add_row(Sum (&sums)[Taps], const fold_pair<Row, Column>& pair,
                                        const Value (&values)[Taps], int first_sum) {
    auto along = pair.row.init(values[0]);
    STENCILKIT_UNROLL
    for (int t = 0; t < Taps; ++t)
      if (t < pair.row.reach.width()) pair.row.step(along, values[t], {t - pair.row.reach.left, 0, t});
    const auto result = convert<typename Column::held>(pair.row.finish(along));
    STENCILKIT_UNROLL
    for (int k = Taps - 1; k >= 0; --k) {
      const int t = greatest(k - first_sum, 0);
      sums[k] = k == 0 || t == 0 ? pair.column.init(result) : sums[greatest(k - 1, 0)];
      pair.column.step(sums[k], result, {0, t - pair.column.reach.up, t});
    }
  }

  // A row that has overflowed, or has met a NaN under a weight of 0, makes its column suspect too.
  template <class Sum, class Pair, class Sink, class Source>
  static STENCILKIT_INLINE void store(const Sum (&sums)[Columns][Taps], const gather_march_work& work, const Pair& pair,
                                      Sink& sink, const Source& source, point first) {
    unsigned suspects = 0;  // NOLINT(misc-const-correctness): only sums of floats set it
    STENCILKIT_UNROLL
    for (int i = 0; i < Columns; ++i) {
      if (first.x + i * usual_threads >= work.width) continue;
      const Sum& done = sums[i][Taps - 1];
      if constexpr (decltype(Pair::column)::sums_floats)
        if (is_suspect(done)) {
          suspects |= 1U << i;
          continue;
        }
      sink.take(first + point(i * usual_threads), pair.column.finish(done));
    }
    if constexpr (decltype(Pair::column)::sums_floats) {
      STENCILKIT_NO_UNROLL
      for (; rarely(suspects != 0); suspects &= suspects - 1)
        gather_outputs<1, false>(first + point(lowest_bit(suspects) * usual_threads), {}, work.dilation, pair, sink,
                                 source);
    }
  }
};

struct gather_march_engine {
  static constexpr const char* name = "gather_march";
  static constexpr int few_taps = 5, most_taps = 9;

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu;

  // A column's sums start before its centre has been found.
  template <class Options, class Problem>
  static constexpr fit fits() {
    using pair = typename Problem::stage_type;
    if constexpr (Problem::first_source::has_rows)
      return needs_no_centre<decltype(pair::row)> && needs_no_centre<decltype(pair::column)> &&
                     sizeof(typename decltype(pair::column)::state) <= 16
                 ? fit::maybe()
                 : fit::never();
    else return fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const margins taps = problem.stage.reach();
    const int longest = greatest(taps.width(), taps.height());
    const auto& source = problem.sources.first;
    if (longest > most_taps || problem.cells.width < usual_threads / 2 || !fits_int(source.image.x.size) ||
        !fits_int(2 * problem.cells.height))
      return verdict::declined();
    return longest <= few_taps ? add<few_taps>(planner, problem) : add<most_taps>(planner, problem);
  }

 private:
  template <class Fold>
  // NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it
  static constexpr bool needs_no_centre = Fold::merges || ignores_centre<typename Fold::fold_type>;

  template <int Taps, class Planner, class Problem>
  static verdict add(const Planner& planner, const Problem& problem) {
    constexpr int columns = clamp(80 / (Taps * int{sizeof(typename decltype(problem.stage.column)::state)}), 1, 4);
    constexpr int fewest_outputs = 4, most_outputs = 32, blocks_per_multiprocessor = 16;
    const index_t width = problem.cells.width, height = problem.cells.height,
                  across = ceil_div<index_t>(width, usual_threads * columns);
    const int stride = problem.sources.first.stride.y, common = common_divisor(stride, problem.dilation.y),
              step = problem.dilation.y / common;
    const auto outputs = static_cast<int>(clamp<index_t>(
        planner.outputs_per_multiprocessor(across * height) / blocks_per_multiprocessor, fewest_outputs, most_outputs));
    const index_t band = index_t{step} * outputs, lines = height / band * step + stencilkit::min(height % band, step);
    const kernel_launch launch = launch_of(strategy_kind::grid_stride, {columns, outputs, true, usual_threads},
                                           across * lines, "the sums of a few taps fit in registers");
    const gather_march_work work{
        width,   height,         problem.dilation, fast_divisor(static_cast<int>(across)), fast_divisor(step),
        outputs, stride / common};
    planner.template add<gather_march_kernel<Taps, columns>>(proposal<gather_march_work>{launch, work}, problem.stage,
                                                             problem.sink, problem.sources);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
