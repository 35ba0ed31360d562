// On the CPU a fold takes one tap at a time for a whole row of outputs, which is a loop that the compiler vectorises.
//
// A block goes down its rectangle, and keeps the rows that are in reach in a ring. For a separable stage, those are the
// results of its row fold, so no row is filtered twice.
#pragma once

#include <stencilkit/engines/common/host_loop.cuh>
#include <stencilkit/engines/common/host_segments.cuh>
#include <stencilkit/engines/common/problems.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Fold>
using held_pixel = pixel<typename Fold::held, Fold::channels>;

// This adds one tap to the sums of `count` outputs. Compilers do not vectorise a loop over pixels of three channels
// well, so where the channels are independent it runs over their samples.
template <class Fold>
void step_row(typename Fold::state* __restrict__ sums, const held_pixel<Fold>* values, int count, const Fold& fold,
              tap at) {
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
void sum_row(typename Fold::state* sums, int count, const Fold& fold, const RowAt& row_at) {
  constexpr int stride = Fold::stride;
  const margins reach = fold.reach;
  run_hot_loop<steps_by_fma<typename Fold::fold_type>>([&, sums, count] {
    typename Fold::state* const __restrict__ so_far = sums;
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

// This converts `count` pixels from (left, y), which may lie anywhere.
template <class Held, int Channels, class Image>
void load_row(pixel<Held, Channels>* to, const Image& image, index_t left, index_t y, int count) {
  const bool is_constant = image.y.in_low_constant(y) || image.y.in_high_constant(y);
  const auto begin = static_cast<int>(clamp<index_t>(-left, 0, count));
  const auto end = is_constant ? begin : static_cast<int>(clamp<index_t>(image.x.size - left, begin, count));
  for (int x = 0; x < begin; ++x) to[x] = convert<Held>(image.at(left + x, y));
  for (int x = end; x < count; ++x) to[x] = convert<Held>(image.at(left + x, y));
  if (begin == end) return;
  run_hot_loop([to = &to[begin][0], from = image.read.address(left + begin, image.y.resolve(y)),
                scalars = (end - begin) * Channels] {
    for (int i = 0; i < scalars; ++i) to[i] = static_cast<Held>(widen(from[i]));
  });
}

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
using state_of = typename Fold::state;

template <class Fold>
inline constexpr int alignment_of_sums = alignof(state_of<Fold>);
template <class Row, class Column>
inline constexpr int alignment_of_sums<fold_pair<Row, Column>> =
    stencilkit::max(alignment_of_sums<Row>, alignment_of_sums<Column>);

// A block's memory holds the ring, then one row of the source, and then one of sums.
struct host_fold_work {
  host_segments segments;
  index_t ring_pitch, source_offset, sums_offset;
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

    const int height = fold.reach.height();
    const auto ring_row = [&](int row) {
      return reinterpret_cast<held_pixel<last>*>(block.shared() + row % height * work.ring_pitch);
    };
    auto* const sums = reinterpret_cast<typename last::state*>(block.shared() + work.sums_offset);
    for (int y = 0, loaded = 0; y < mine.height; ++y) {
      const int top = y * last::stride;
      for (loaded = stencilkit::max(loaded, top); loaded < top + height; ++loaded)
        fill(ring_row(loaded), block.shared(), work, stage, source.image, corner + point(0, loaded), mine.width);
      sum_row(sums, mine.width, fold, [&](int row) { return ring_row(top + row); });
      store_row(sink, {mine.x, mine.y + y}, mine.width, [&fold, sums](int x) { return fold.finish(sums[x]); });
    }
  }

 private:
  template <class Fold, class Image>
  static void fill(held_pixel<Fold>* to, char* /*memory*/, const host_fold_work& /*work*/, const Fold& fold,
                   const Image& image, point centre, int outputs) {
    load_row(to, image, centre.x - fold.reach.left, centre.y, (outputs - 1) * Fold::stride + fold.reach.width());
  }

  template <class Row, class Column, class Image>
  static void fill(held_pixel<Column>* to, char* memory, const host_fold_work& work, const fold_pair<Row, Column>& pair,
                   const Image& image, point centre, int outputs) {
    auto* const values = reinterpret_cast<held_pixel<Row>*>(memory + work.source_offset);
    auto* const sums = reinterpret_cast<typename Row::state*>(memory + work.sums_offset);
    fill(values, memory, work, pair.row, image, centre, outputs);
    sum_row(sums, outputs, pair.row, [values](int /*row*/) { return values; });
    run_hot_loop([=, &pair] {
      for (int x = 0; x < outputs; ++x) to[x] = convert<typename Column::held>(pair.row.finish(sums[x]));
    });
  }
};

struct host_fold_engine {
  static constexpr const char* name = "host_fold";

  template <class Options>
  static constexpr bool is_allowed = Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    if constexpr (is_bound_window<typename Problem::bound> || reduces<typename Problem::sink_type>) return fit::never();
    else return alignment_of_sums<typename Problem::bound> <= chunk_bytes ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    if constexpr (Problem::is_one_fold && is_separable<typename Problem::bound>) {
      if (problem.stage.reach.width() + problem.stage.reach.height() > most_merged_taps) return verdict::declined();
      return add(planner, halves_of(problem.stage), problem.io);
    } else {
      return add(planner, problem.stage, problem.io);
    }
  }

 private:
  static constexpr int most_merged_taps = 128;  // beyond it, the engines whose cost does not grow take over
  static constexpr int segment_width = 512, least_segment_height = 64;
  static constexpr index_t most_bytes = index_t{16} << 20;

  template <class Fold>
  static index_t row_bytes(const Fold& fold) {
    const index_t pixels = index_t{segment_width - 1} * Fold::stride + fold.reach.width();
    return round_up<index_t>(pixels * index_t{sizeof(held_pixel<Fold>)}, chunk_bytes);
  }

  template <class Fold>
  static index_t sum_size(const Fold& /*fold*/) {
    return sizeof(state_of<Fold>);
  }

  template <class Planner, class Bound, class Io>
  static verdict add(const Planner& planner, const Bound& stage, const Io& io) {
    const auto& last = last_fold_of(stage);
    const index_t pitch = row_bytes(last), ring_bytes = pitch * last.reach.height();
    const index_t source_bytes = is_fold_pair<Bound> ? row_bytes(first_fold_of(stage)) : 0;
    const index_t sum_bytes = stencilkit::max(sum_size(first_fold_of(stage)), sum_size(last));
    const index_t bytes = ring_bytes + source_bytes + segment_width * sum_bytes;
    if (bytes > most_bytes) return verdict::declined();

    // A tall block spreads the cost of its halo.
    const host_fold_work work{
        {io.width, io.height, segment_width, stencilkit::max(4 * last.reach.height(), +least_segment_height)},
        pitch,
        ring_bytes,
        ring_bytes + source_bytes};
    planner.template add_as_is<host_fold_kernel<Planner::stacks>>(
        work.segments.launch(planner.planes, bytes, "a fold takes each tap for a whole row"), work, stage, io.sink,
        list_of(io.source));
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
