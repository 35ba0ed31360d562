// A round of several steps, in which a block keeps a tile and its halo in shared memory.
//
//     loaded    # # # # # # # #     Each stage computes only the cells whose windows are still right.
//     step 1      # # # # # #
//     step 2        # # # #         A cell just beyond an edge is computed round the cell that it mirrors, or keeps its
//                                   constant. So one body serves every border, and no tap is tested.
#pragma once

#include <stencilkit/engines/resident/tile_rows.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Shape, class Block, class Work, class Watch, class Stages, class... Fields>
class stepped_tile {
  static constexpr int columns = Shape::columns, thread_rows = Shape::thread_rows, run = Shape::run;
  static constexpr int buffers = tile_buffers(Watch::has_test, Stages::size);
  static constexpr int most_part_rows = 128;
  // A part that the last step left alone is the same in both buffers.
  static constexpr bool skips_parts = Watch::skips_rest && buffers == 2 && run > 1;
  using rows = tile_rows<columns, buffers, Fields...>;

 public:
  STENCILKIT_INLINE stepped_tile(const Block& block, const Work& work, const round_of_steps& round, Watch& watch,
                                 cell_index<int> corner)
      : block_(block),
        work_(work),
        round_(round),
        watch_(watch),
        memory_(hide_shared_from_optimizer(block.shared() + (Watch::has_test ? sizeof(block_notes) : 0))),
        first_{corner.x - round.steps * Work::radii::x, corner.y - round.steps * Work::radii::y, corner.z},
        right_(stencilkit::min(work.tile.x, work.axes.x.size - corner.x) + 2 * round.steps * Work::radii::x),
        bottom_(stencilkit::min(work.tile.y, work.axes.y.size - corner.y) + 2 * round.steps * Work::radii::y),
        rows_repeat_(work.axes.y.is_periodic() && round.steps * Work::radii::y <= work.axes.y.size) {
    const cell_box<int>& computed = work.computed[0];
    [[maybe_unused]] const bool has_edge_rows = first_.y < computed.first.y || first_.y + bottom_ > computed.end.y ||
                                                work.tile.y < run || corner.y + run > work.axes.y.size;
    block.each_thread([&](int thread) {
      columns_[thread] = tile_line::at(work.axes.x, first_.x, thread % columns);
      if constexpr (skips_parts) {
        unsigned parts = 0;
        STENCILKIT_UNROLL
        for (int y = 0; y < most_part_rows; y += run * thread_rows) parts |= 1U << part_at(0, y);
        own_parts_[thread] = hide_from_optimizer(
            has_edge_rows ? -1 : static_cast<int>(parts << part_at(thread % columns, thread / columns * run)));
      }
    });
  }

  STENCILKIT_INLINE void load(const Fields&... fields) const {
    const bool is_inner = first_.x >= 0 && first_.y >= 0 && first_.x + right_ <= work_.axes.x.size &&
                          first_.y + bottom_ <= work_.axes.y.size;
    // The tile before must have left shared memory. A barrier after its stores would delay the end of a round.
    block_.sync();
    block_.each_thread([&](int thread) {
      if constexpr (Watch::skips_rest) {
        if (thread < most_steps_in_round) notes().stirred[thread] = 0;
        if (thread == 0) notes().to_wake = 0;
      }
      if (thread % columns >= right_) return;
      if (is_inner) load_column<true>(thread, fields...);
      else load_column<false>(thread, fields...);
    });
    block_.sync();
  }

  // This returns whether a later step could change anything.
  STENCILKIT_INLINE bool take_step(const Stages& stages, int step, const Fields&... fields) {
    take_stages<0>(stages, step, now_, fields...);
    if constexpr (Watch::skips_rest) stirred_ = notes().stirred[step];
    return stirred_ != 0;
  }

  [[nodiscard]] STENCILKIT_INLINE unsigned to_wake() const { return Watch::skips_rest ? notes().to_wake : 0; }

  // What is still right after the last step is the tile's own.
  STENCILKIT_INLINE void store(const Fields&... fields) const {
    const int left = round_.steps * Work::radii::x, top = round_.steps * Work::radii::y;
    const int right = left_ + right_ - left, bottom = top_ + bottom_ - top;
    block_.each_thread([&](int thread) {
      const int x = thread % columns + left;
      if (x >= right) return;
      for (int y = thread / columns + top; y < bottom; y += thread_rows)
        each_changing(
            [&](const auto& field, auto place) {
              field.store(1 - round_.from, {first_.x + x, first_.y + y, first_.z},
                          rows::template load<decltype(place)::value>(memory_, now_, x, y));
            },
            fields...);
    });
  }

 private:
  struct turn {
    int step, start, next;  // the buffers that the step began in, and that this stage writes
  };

  // A thread has several loads in flight before it waits for the first.
  template <bool IsInner>
  STENCILKIT_INLINE void load_column(int thread, const Fields&... fields) const {
    constexpr int together = thread_rows == 1 ? 1 : (IsInner && rows::bytes <= 2 * columns ? 48 : 32) / thread_rows;
    const int column = stencilkit::max(columns_[thread].position, 0);
    STENCILKIT_NO_UNROLL
    for (int start = thread / columns; start < bottom_; start += together * thread_rows) {
      list<typename Fields::value...> found[together];
      STENCILKIT_UNROLL
      for (int i = 0; i < together; ++i) {
        const int y = stencilkit::min(start + i * thread_rows, bottom_ - 1);
        const int row = IsInner ? first_.y + y : stencilkit::max(tile_line::at(work_.axes.y, first_.y, y).position, 0);
        found[i] = list_of(fields.load(round_.from, {column, row, first_.z})...);
      }
      STENCILKIT_UNROLL
      for (int i = 0; i < together; ++i)
        if (const int y = start + i * thread_rows; y < bottom_)
          keep<IsInner>(found[i], thread % columns, y, places_of<Fields...>{}, fields...);
    }
  }

  template <bool IsInner, int... Place>
  STENCILKIT_INLINE void keep(const list<typename Fields::value...>& found, int x, int y,
                              std::integer_sequence<int, Place...> /*places*/, const Fields&... fields) const {
    const auto bordered = [&](const auto& field, auto value) {
      const auto wide = [](const auto& constant) { return convert<scalar_of<decltype(value)>>(constant); };
      const auto& outside = field.outside;
      value = work_.axes.x.overlay(value, first_.x + x, wide(outside.left), wide(outside.right), !IsInner, !IsInner);
      return work_.axes.y.overlay(value, first_.y + y, wide(outside.top), wide(outside.bottom), !IsInner, !IsInner);
    };
    (rows::template store<Place>(memory_, 0, x, y, bordered(fields, item<Place>(found))), ...);
  }

  template <int Index>
  STENCILKIT_INLINE void take_stages(const Stages& stages, int step, int start, const Fields&... fields) {
    using reach = typename std::decay_t<decltype(item<Index>(stages))>::reach;
    constexpr int across = greatest(reach::left, reach::right), down = greatest(reach::up, reach::down);
    left_ += across;
    right_ -= across;
    top_ += down;
    bottom_ -= down;
    const turn at{step, start, buffers == 2 ? 1 - now_ : (Index == 0 ? (now_ + 1) % 3 : 3 - start - now_)};
    block_.each_thread([&](int thread) { take_column<Index>(item<Index>(stages), thread, at, fields...); });
    block_.sync();
    now_ = at.next;
    if constexpr (Index + 1 < Stages::size) take_stages<Index + 1>(stages, step, start, fields...);
  }

  // Runs take the rows that are plain, and slide to lie within them. The rows at an edge go one by one.
  template <int Index, class Stage>
  STENCILKIT_INLINE void take_column(const Stage& stage, int thread, turn at, const Fields&... fields) const {
    if (skips_parts && (stirred_ & static_cast<unsigned>(own_parts_[thread])) == 0) return;
    const int x = thread % columns;
    const tile_line column = columns_[thread];
    if (x < left_ || x >= right_ || !column.lies_in(left_, right_)) return;
    const cell_box<int>& computed = work_.computed[Index];
    const bool is_computed = column.is_computed(computed.first.x, computed.end.x);
    const int first = rows_repeat_ ? top_ : stencilkit::max(top_, computed.first.y - first_.y);
    const int end = rows_repeat_ ? bottom_ : stencilkit::min(bottom_, computed.end.y - first_.y);
    const int plain = run > 1 && end - first >= run ? end - first : 0;

    STENCILKIT_NO_UNROLL
    for (int own = (skips_parts ? 0 : first) + thread / columns * run; own < end && plain != 0;
         own += run * thread_rows) {
      if (skips_parts && (own + run <= first || (stirred_ >> part_at(x, own) & 1) == 0)) continue;
      take_run<Index>(stage, at, column, is_computed, x, stencilkit::min(stencilkit::max(own, first), end - run), own,
                      fields...);
    }

    // The threads that had the fewest runs start on these.
    STENCILKIT_NO_UNROLL
    for (int other = top_ + thread_rows - 1 - thread / columns; other < bottom_ - plain; other += thread_rows) {
      take_cell<Index>(stage, at, column, is_computed, x, other < first ? other : other + plain, fields...);
    }
  }

  // The run starts at `y`, and stores the rows that belong to the one at `from_row`.
  template <int Index, class Stage>
  STENCILKIT_INLINE void take_run(const Stage& stage, turn at, const tile_line& column, bool is_computed, int x, int y,
                                  int from_row, const Fields&... fields) const {
    list<typename Fields::value...> made[run];
    if (is_computed) {
      STENCILKIT_UNROLL
      for (int i = 0; i < run; ++i)
        made[i] = compute<Index>(stage, at, column, {y + i, wrapped_once(first_.y + y + i, work_.axes.y.size)});
    } else {
      STENCILKIT_UNROLL
      for (int i = 0; i < run; ++i) made[i] = held(now_, column.centre, y + i, places_of<Fields...>{});
    }
    unsigned failed = 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < run; ++i) failed |= fails<Index>(made[i], at, column.centre, y + i, fields...) ? 1U << i : 0;
    STENCILKIT_UNROLL
    for (int i = 0; i < run; ++i)
      if (static_cast<unsigned>(y + i - from_row) < run) put(made[i], at, x, y + i, fields...);
    if (failed != 0) note_failures(at.step, x, y + lowest_bit(failed), y + highest_bit(failed));
  }

  template <int Index, class Stage>
  STENCILKIT_INLINE void take_cell(const Stage& stage, turn at, const tile_line& column, bool is_computed, int x, int y,
                                   const Fields&... fields) const {
    const cell_box<int>& computed = work_.computed[Index];
    const tile_line row = tile_line::at(work_.axes.y, first_.y, y);
    if (!row.lies_in(top_, bottom_)) return;
    const auto made = is_computed && row.is_computed(computed.first.y, computed.end.y)
                          ? compute<Index>(stage, at, column, row)
                          : held(now_, column.centre, row.centre, places_of<Fields...>{});
    if (fails<Index>(made, at, column.centre, row.centre, fields...)) note_failures(at.step, x, y, y);
    put(made, at, x, y, fields...);
  }

  template <int... Place>
  [[nodiscard]] STENCILKIT_INLINE list<typename Fields::value...> held(
      int buffer, int x, int y, std::integer_sequence<int, Place...> /*places*/) const {
    return list_of(rows::template load<Place>(memory_, buffer, x, y)...);
  }

  template <int Index>
  [[nodiscard]] STENCILKIT_INLINE bool fails([[maybe_unused]] const list<typename Fields::value...>& made,
                                             [[maybe_unused]] turn at, [[maybe_unused]] int x, [[maybe_unused]] int y,
                                             [[maybe_unused]] const Fields&... fields) const {
    bool any = false;  // NOLINT(misc-const-correctness): only a test changes it
    if constexpr (Index + 1 == Stages::size && Watch::has_test) {
      const auto before = held(at.start, x, y, places_of<Fields...>{});
      each_changing(
          [&](const auto& /*field*/, auto place) {
            any |= watch_.fails(at.step, item<decltype(place)::value>(before), item<decltype(place)::value>(made));
          },
          fields...);
    }
    return any;
  }

  // A part is what one warp takes of 8 rows. It has a bit of `stirred_`.
  static STENCILKIT_INLINE int part_at(int x, int y) { return x / warp_threads * 16 + y / 8; }

  // Only the changes of a round's last step can go on in the next.
  STENCILKIT_INLINE void note_failures([[maybe_unused]] int step, [[maybe_unused]] int x, [[maybe_unused]] int from_y,
                                       [[maybe_unused]] int to_y) const {
    if constexpr (Watch::has_test) watch_.note_failure(step);
    if constexpr (Watch::skips_rest) {
      constexpr int across = Work::radii::x, down = Work::radii::y, mirrored = 3 * across;
      unsigned parts = 1;  // NOLINT(misc-const-correctness): some tiles have no parts
      if constexpr (skips_parts) {
        const unsigned bands =
            (2U << part_at(0, stencilkit::min(to_y + down, most_part_rows - 1))) - (1U << part_at(0, from_y - down));
        parts = (x - mirrored < warp_threads ? bands : 0) | (x + mirrored >= warp_threads ? bands << 16 : 0);
      }
      fetch_or(notes().stirred[step], parts);
      const int wide = round_.steps * across, tall = round_.steps * down;
      const unsigned sides = (x < left_ + wide ? +wakes_left : 0) | (x >= right_ - wide ? +wakes_right : 0) |
                             (from_y < top_ + tall ? +wakes_above : 0) | (to_y >= bottom_ - tall ? +wakes_below : 0);
      if (step == 0 || step + 1 == round_.steps)
        fetch_or(notes().to_wake, wakes_itself | (step + 1 == round_.steps ? sides : 0));
    }
  }

  [[nodiscard]] STENCILKIT_INLINE block_notes& notes() const { return reinterpret_cast<block_notes*>(memory_)[-1]; }

  STENCILKIT_INLINE void put(const list<typename Fields::value...>& made, turn at, int x, int y,
                             const Fields&... fields) const {
    each_changing(
        [&](const auto& /*field*/, auto place) {
          rows::template store<decltype(place)::value>(memory_, at.next, x, y, item<decltype(place)::value>(made));
        },
        fields...);
  }

  template <int Index, class Stage>
  [[nodiscard]] STENCILKIT_INLINE list<typename Fields::value...> compute(const Stage& stage, turn at, tile_line column,
                                                                          tile_line row) const {
    return narrowed_for<Index + 1 == Stages::size, Fields...>(
        results_of(stage, typename Stage::places{}, at.step, column, row), places_of<Fields...>{});
  }
  template <class Stage, int... Place>
  [[nodiscard]] STENCILKIT_INLINE auto results_of(const Stage& stage, std::integer_sequence<int, Place...> /*places*/,
                                                  int step, tile_line column, tile_line row) const {
    return evaluate_in_step(round_.before + step, stage.window,
                            watched_window<Watch>(patch_of<Stage, Place>(column, row))...);
  }
  template <class Stage, int Place, class Field = typename rows::template field<Place>>
  [[nodiscard]] STENCILKIT_INLINE auto patch_of(tile_line column, tile_line row) const {
    using patch = typename rows::template patch<typename Field::scalar, Field::channels,
                                                typename Stage::template reach_in<Place>>;
    return patch{rows::template at<Place>(memory_, now_, column.centre, row.centre),
                 work_.position({column.position, row.position, first_.z})};
  }

  const Block& block_;
  const Work& work_;
  const round_of_steps& round_;
  Watch& watch_;
  char* memory_;
  cell_index<int> first_;  // of the loaded cells, in the field
  typename Block::template per_thread<tile_line, Shape::threads> columns_;
  typename Block::template per_thread<int, Shape::threads> own_parts_;
  int left_ = 0, right_, top_ = 0, bottom_;  // of the cells that are right
  int now_ = 0;                              // the buffer that holds them
  unsigned stirred_ = ~0U;                   // the parts that this step may change
  bool rows_repeat_;                         // so a row beyond the edge is as plain as any
};

// A thread takes a Run of rows together, which share their taps.
template <int Rank, int Threads, int Run>
struct tile_steps {
  static constexpr int threads = Threads, columns = tile_columns(Rank), thread_rows = threads / columns, run = Run;

  template <class Block, class Work, class Watch, class Stages, class... Fields>
  static STENCILKIT_INLINE void take(const Block& block, const Work& work, const round_of_steps& round, Watch& watch,
                                     const Stages& stages, const Fields&... fields) {
    watch.template each_tile<Watch::skips_rest>(block, work, [&](cell_index<int> corner) {
      stepped_tile<tile_steps, Block, Work, Watch, Stages, Fields...> tile(block, work, round, watch, corner);
      tile.load(fields...);
      STENCILKIT_NO_UNROLL
      for (int step = 0; step < round.steps && tile.take_step(stages, step, fields...);) ++step;
      const unsigned to_wake = tile.to_wake();
      tile.store(fields...);
      return to_wake;
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
