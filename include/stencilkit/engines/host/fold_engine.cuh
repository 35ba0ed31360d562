// This engine runs a fold of any size on the CPU.
//
// A block goes down its rectangle, and keeps the rows that are in reach in a ring. For a separable stage, those are the
// results of its row fold, so no row is filtered twice.
#pragma once

#include <stencilkit/engines/common/host_segments.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/host/merges.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Bound>
const auto& first_fold_of(const Bound& stage) {
  if constexpr (is_fold_pair<Bound>) return stage.row;
  else return stage;
}

// The last fold of a stage reads the ring.
template <class Bound>
const auto& last_fold_of(const Bound& stage) {
  if constexpr (is_fold_pair<Bound>) return stage.column;
  else return stage;
}

template <class Fold>
inline constexpr int alignment_of_sums = alignof(state_of<Fold>);
template <class Row, class Column>
inline constexpr int alignment_of_sums<fold_pair<Row, Column>> =
    stencilkit::max(alignment_of_sums<Row>, alignment_of_sums<Column>);

// A window that is taller than the image meets the same rows again and again. Its ring holds each of them once, and
// then the constant rows above and below.
struct ring_of_rows {
  index_t rows, pitch;
  bool holds_image;

  ring_of_rows(int window_height, index_t image_height, index_t row_bytes)
      : rows(stencilkit::min(image_height + 2, window_height)), pitch(row_bytes), holds_image(rows < window_height) {}

  // The ring starts at row `top` of the source.
  template <class Axis>
  [[nodiscard]] index_t offset_of(index_t y, index_t top, const Axis& axis) const {
    if (!holds_image) return (y - top) % rows * pitch;
    return (axis.in_low_constant(y) ? rows - 2 : (axis.in_high_constant(y) ? rows - 1 : axis.resolve(y))) * pitch;
  }
};

// A block's memory holds the ring, then one row of the source, one of the row fold's sums, and the last fold's sums.
struct host_fold_work {
  host_segments segments;
  ring_of_rows ring;
  index_t source_offset, row_sums_offset, sums_offset;
};

template <stack Stack>
struct host_fold_kernel {
  template <class Block, class Bound, class Sink, class Source>
  static void run(const Block& block, const host_fold_work& work, const Bound& stage, const Sink& all_sink,
                  const Source& all_source) {
    const auto& fold = last_fold_of(stage);
    using last = std::decay_t<decltype(fold)>;
    const host_segment mine = work.segments[block.index()];
    const Source source = all_source.on_plane(step_to<Stack>(mine.plane));
    const Sink sink = all_sink.on_plane(mine.plane);
    const point corner = source.first_centre + point(mine.x * last::stride, mine.y * last::stride - fold.reach.up);

    const auto ring_row = [&](index_t y) {
      return reinterpret_cast<held_pixel<last>*>(block.shared() + work.ring.offset_of(y, corner.y, source.image.y));
    };
    auto* const sums = reinterpret_cast<state_of<last>*>(block.shared() + work.sums_offset);
    index_t loaded = work.ring.holds_image ? -1 : corner.y;
    for (int y = 0; y < mine.height; ++y) {
      const index_t top = corner.y + index_t{y} * last::stride;
      const index_t end = work.ring.holds_image ? source.image.y.size + 1 : top + fold.reach.height();
      if (!work.ring.holds_image) loaded = stencilkit::max(loaded, top);
      for (; loaded < end; ++loaded)
        fill(ring_row(loaded), block.shared(), work, stage, source.image, {corner.x, loaded}, mine.width);
      const auto* const done = sum_columns(sums, fold, mine, y, [&](int row) { return ring_row(top + row); });
      store_row(sink, {mine.x, mine.y + y}, mine.width, [&fold, done](int x) { return fold.finish(done[x]); });
    }
  }

 private:
  template <class Fold, class RowAt>
  static const state_of<Fold>* sum_columns(state_of<Fold>* sums, const Fold& fold, const host_segment& mine,
                                           [[maybe_unused]] int y, const RowAt& row_at) {
    if constexpr (Fold::merges)
      if (merges_down_columns(fold))
        return column_merger<Fold>{fold, mine.width, mine.height, sums}.sums_of_row(y, row_at);
    sum_row(sums, mine.width, fold, row_at);
    return sums;
  }

  template <class Fold>
  static void sum_along_row(state_of<Fold>* sums, int outputs, const Fold& fold, const held_pixel<Fold>* values) {
    if constexpr (Fold::merges)
      if (merges_along_row(fold)) return merge_along_row(sums, outputs, fold, values);
    sum_row(sums, outputs, fold, [values](int /*row*/) { return values; });
  }

  template <class Fold, class Image>
  static void fill(held_pixel<Fold>* to, char* /*memory*/, const host_fold_work& /*work*/, const Fold& fold,
                   const Image& image, point centre, int outputs) {
    load_row(to, image, centre.x - fold.reach.left, centre.y, (outputs - 1) * Fold::stride + fold.reach.width());
  }

  template <class Row, class Column, class Image>
  static void fill(held_pixel<Column>* to, char* memory, const host_fold_work& work, const fold_pair<Row, Column>& pair,
                   const Image& image, point centre, int outputs) {
    auto* const values = reinterpret_cast<held_pixel<Row>*>(memory + work.source_offset);
    auto* const sums = reinterpret_cast<state_of<Row>*>(memory + work.row_sums_offset);
    fill(values, memory, work, pair.row, image, centre, outputs);
    sum_along_row(sums, outputs, pair.row, values);
    run_hot_loop([=, &pair] {
      for (int x = 0; x < outputs; ++x) to[x] = convert<typename Column::held>(pair.row.finish(sums[x]));
    });
  }
};

struct host_fold_engine {
  static constexpr const char* name = "host_fold";

  template <class Options>
  static constexpr bool is_allowed = Options::is_cpu;

  // It never declines, so a call on the CPU compiles none of the GPU's kernels for folds.
  template <class Options, class Problem>
  static constexpr fit fits() {
    if constexpr (is_bound_window<typename Problem::bound> || reduces<typename Problem::sink_type>) return fit::never();
    else return alignment_of_sums<typename Problem::bound> <= chunk_bytes ? fit::always() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    if constexpr (is_separable<typename Problem::bound>) add(planner, halves_of(problem.stage), problem.io);
    else add(planner, problem.stage, problem.io);
    return verdict::accepted();
  }

 private:
  static constexpr index_t usual_width = 512, least_height = 64, longest_side = index_t{1} << 29;

  template <class Fold>
  static index_t row_bytes(const Fold& fold, index_t outputs) {
    const index_t pixels = (outputs - 1) * Fold::stride + fold.reach.width();
    return round_up<index_t>(pixels * index_t{sizeof(held_pixel<Fold>)}, chunk_bytes);
  }

  template <class Fold>
  static index_t sum_bytes(const Fold& /*fold*/, index_t outputs) {
    return round_up<index_t>(outputs * index_t{sizeof(state_of<Fold>)}, chunk_bytes);
  }

  template <class Planner, class Bound, class Io>
  static void add(const Planner& planner, const Bound& stage, const Io& io) {
    const auto& first = first_fold_of(stage);
    const auto& last = last_fold_of(stage);

    // A large block spreads the cost of its halo.
    const index_t wide = stencilkit::max(merges_along_row(first) ? index_t{2} * first.reach.width() : 0, +usual_width);
    const index_t tall = stencilkit::max(index_t{4} * last.reach.height(), +least_height);
    const auto width = static_cast<int>(stencilkit::min(stencilkit::min(wide, io.width), +longest_side));
    const auto height = static_cast<int>(stencilkit::min(stencilkit::min(tall, io.height), +longest_side));

    const ring_of_rows ring(last.reach.height(), io.source.image.y.size, row_bytes(last, width));
    const index_t source = ring.rows * ring.pitch;
    const index_t row_sums = source + (is_fold_pair<Bound> ? row_bytes(first, width) : 0);
    const index_t sums = row_sums + (is_fold_pair<Bound> ? sum_bytes(first, width) : 0);
    const index_t sum_rows = merges_down_columns(last) ? 1 + stencilkit::min(last.reach.height(), height) : 1;

    const host_fold_work work{{io.width, io.height, width, height}, ring, source, row_sums, sums};
    planner.template add_as_is<host_fold_kernel<Planner::stacks>>(
        work.segments.launch(planner.planes, sums + sum_bytes(last, sum_rows * width),
                             "a fold takes each tap for a whole row"),
        work, stage, io.sink, list_of(io.source));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
