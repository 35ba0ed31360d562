// A level's way from the source into a thread's registers, and from there to the sink.
// What stays the same along the march is worked out once, and hidden so that the compiler does not work it out again.
#pragma once

#include <stencilkit/engines/pipeline/thread_group.cuh>
#include <stencilkit/memory/output_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Group, class Source>
class level_loader {
  using scalar = typename Source::scalar;
  static constexpr int channels = Source::channels, bytes = Group::width * Source::pixel_bytes;

 public:
  // Nothing waits for these until they are unpacked.
  struct loaded {
    shifted_words<scalar, bytes / word_bytes> rows[Group::height];

    template <class Cells>
    STENCILKIT_INLINE void unpack_to(Cells& values) const {
      STENCILKIT_UNROLL
      for (int row = 0; row < Group::height; ++row) {
        word words[bytes / word_bytes];
        rows[row].shift_to(words);
        STENCILKIT_UNROLL
        for (int i = 0; i < Group::width * channels; ++i)
          values.at[row][i / channels][i % channels] = extract<scalar>(words, i);
      }
    }
  };

  level_loader() = default;
  STENCILKIT_INLINE level_loader(const Group& group, const Source& source, int thread) {
    const int x = first_loaded(group, thread);
    if constexpr (!Group::plain) {
      const auto has_room = [&](int extra) { return x >= extra && x + Group::width + extra <= group.work.axes.x.size; };
      const bool can_load = Group::shifts_rows || (group.work.wide_loads && (x - group.corner.x) % Group::width == 0);
      const int overrunning = source.volume.rows_touch() ? 1 : far_away;
      wide_margin_ =
          hide_from_optimizer(!can_load || !has_room(0) ? far_away : (has_room(slack) ? -far_away : overrunning));
    }
    STENCILKIT_UNROLL
    for (int row = 0; row < Group::height; ++row)
      rows_[row] =
          hide_from_optimizer(source.volume.read.address(x, group.stored(group.cell_of(thread, 0, 0, row)).rows));
  }

  STENCILKIT_INLINE void load(loaded& to, const Group& group, const Source& source, int thread, int level) const {
    const index_t offset = offset_of(group, source, level);
    const int margin = slack == 0 ? 0 : stencilkit::min(level, group.work.axes.levels.size - 1 - level);
    if (Group::plain || !rarely(margin < wide_margin_)) {
      STENCILKIT_UNROLL
      for (int row = 0; row < Group::height; ++row) {
        const scalar* const from = advance_bytes(rows_[row], offset);
        if constexpr (Group::shifts_rows) to.rows[row].template load<space::global>(from);
        else load_words<space::global, bytes>(to.rows[row].unshifted(), from);
      }
      return;
    }
    thread = hide_from_optimizer(thread);
    const int first = group.cell_of(thread, level).x, x = first_loaded(group, thread);
    to = {};
    STENCILKIT_UNROLL
    for (int i = 0; i < Group::height * Group::width * channels; ++i) {
      const int row = i / (Group::width * channels), in_row = i % (Group::width * channels);
      const index_t column = group.work.axes.x.stored(first + in_row / channels) - x;
      insert(to.rows[row].unshifted(), in_row,
             advance_bytes(rows_[row], offset)[column * channels + in_row % channels]);
    }
  }

  // Into the L2 cache, which takes no registers.
  STENCILKIT_INLINE void ask_for(const Group& group, const Source& source, int level) const {
    const index_t offset = offset_of(group, source, level);
    STENCILKIT_UNROLL
    for (const scalar* row : rows_) prefetch(advance_bytes(row, offset));
  }

 private:
  // A shifted load reads up to this many pixels past each end of its cells.
  static constexpr int slack =
      Group::shifts_rows && sizeof(scalar) < word_bytes ? ceil_div(+word_bytes, +Source::pixel_bytes) : 0;

  // Cells that lie wholly outside matter only to wrap. The others may load anything.
  static STENCILKIT_INLINE int first_loaded(const Group& group, int thread) {
    const pipeline_axis& columns = group.work.axes.x;
    const int x = group.cell_of(thread, 0).x;
    if (Group::plain || (x + Group::width > 0 && x < columns.size)) return x;
    return columns.wraps() ? columns.stored(x) : (Group::shifts_rows ? slack : x & (Group::width - 1));
  }

  static STENCILKIT_INLINE index_t offset_of(const Group& group, const Source& source, int level) {
    const auto& read = source.volume.read;
    if (Group::at_edge && rarely(static_cast<unsigned>(level) >= static_cast<unsigned>(group.work.axes.levels.size)))
      level = group.work.axes.levels.stored(hide_from_optimizer(level));
    return static_cast<unsigned>(level) * (Group::is_3d ? read.plane_pitch : read.pitch);
  }

  const scalar* rows_[Group::height] = {};
  int wide_margin_ = 0;  // a wide load needs this many levels between its own and each end of the image
};

// Gives the sink those of a thread's results that are neither halo nor beyond the outputs.
template <class Group>
class level_storer {
 public:
  level_storer() = default;
  // The block's outputs start at column `left`.
  STENCILKIT_INLINE level_storer(const Group& group, int thread, int left) {
    const pipeline_work& work = group.work;
    const pipeline_coord at = group.cell_of(thread, 0);
    const int top = group.corner.rows + work.halo.rows;
    int rows = 0;
    STENCILKIT_UNROLL
    for (int row = 0; row < Group::height; ++row)
      if (!Group::is_3d || (at.rows + row >= stencilkit::max(top, work.first.rows) &&
                            at.rows + row < stencilkit::min(top + work.useful.rows, work.end.rows)))
        rows |= 1 << row;
    const auto cells_before = [&](int x) { return (1 << clamp(x - at.x, 0, +Group::width)) - 1; };
    const int columns = cells_before(stencilkit::min(left + work.useful.x, work.end.x)) &
                        ~cells_before(stencilkit::max(left, work.first.x));
    if (columns == 0) rows = 0;
    const bool whole = Group::plain || ((Group::shifts_rows || work.wide_stores) && columns + 1 == 1 << Group::width);
    rows_ = hide_from_optimizer(whole || rows == 0 ? rows : (rows | columns << Group::height) << Group::height);
    x_ = hide_from_optimizer(at.x - work.first.x);
    row_ = Group::is_3d ? hide_from_optimizer(at.rows - work.first.rows) : 0;
  }

  // `level` counts from the first output.
  template <class Cells, class Sink>
  STENCILKIT_INLINE void store(const Cells& done, int level, Sink& sink) const {
    if constexpr (Sink::pixel_bytes == 0) {
      give(done, sink);  // it keeps a total, and has no use for places
    } else {
      Sink moved =
          sink.from(point(x_, Group::is_3d ? row_ : 0) + (Group::is_3d ? point(0, 0, static_cast<unsigned>(level))
                                                                       : point(0, static_cast<unsigned>(level))));
      give(done, moved);
    }
  }

 private:
  template <class Cells, class Sink>
  STENCILKIT_INLINE void give(const Cells& done, Sink& sink) const {
    STENCILKIT_UNROLL
    for (int row = 0; row < Group::height; ++row)
      if ((rows_ >> row & 1) != 0) give_row({0, row}, done.at[row], sink);

    if constexpr (!Group::plain) {
      if (!rarely(rows_ >> Group::height != 0)) return;
      const int rows = hide_from_optimizer(rows_) >> Group::height, columns = rows >> Group::height;
      STENCILKIT_UNROLL
      for (int i = 0; i < Group::height * Group::width; ++i) {
        const int row = i / Group::width, x = i % Group::width;
        if ((rows >> row & columns >> x & 1) != 0) sink.take({x, row}, done.at[row][x]);
      }
    }
  }

  template <class Result, class Sink>
  static STENCILKIT_INLINE void give_row(point at, const Result (&row)[Group::width], Sink& sink) {
    if constexpr (Group::shifts_rows) give_shifted(sink, at, row);
    else sink.take(at, row);
  }

  // There is a bit for each row that leaves whole, then for each that leaves cell by cell, and then for those cells.
  int rows_ = 0;
  int x_ = 0, row_ = 0;
};

template <class Sink, int Width>
using staged_row = output_tile<Sink, warp_threads * Width, 1>;

// This is 0 where the threads store their own results.
template <class Tuning, class Sink>
STENCILKIT_INLINE constexpr int staged_row_bytes() {
  if constexpr (Tuning::shape.shifts_rows && Tuning::is_light && Sink::channels == 3 &&
                Sink::pixel_bytes <= 3 * word_bytes)
    return staged_row<Sink, Tuning::shape.patch_width>::bytes;
  else return 0;
}

// A thread's run of three channels would take several stores, and each would write to all of the warp's sectors.
// So an inner block's results go through shared memory, and leave as aligned chunks.
template <class Group, class Values, class Sink>
STENCILKIT_INLINE void store_staged(const Group& group, const Values& done, point corner, Sink& sink) {
  const pipeline_work& work = group.work;
  char* const storage = hide_shared_from_optimizer(group.block.shared());
  group.block.sync_warp();
  group.block.each_thread([&](int thread) {
    if (const int x = thread * Group::width - work.halo.x; x >= 0 && x < work.useful.x)
      staged_row<Sink, Group::width>{sink, storage, corner}.take({x, 0}, done[thread].at[0]);
  });
  group.block.sync_warp();
  group.block.each_thread([&](int thread) {
    auto* const to = innermost(sink).address(corner);
    copy_row_from_shared<std::remove_pointer_t<decltype(to)>, warp_threads * Group::width * Sink::pixel_bytes>(
        to, storage, work.useful.x * Sink::pixel_bytes, thread);
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
