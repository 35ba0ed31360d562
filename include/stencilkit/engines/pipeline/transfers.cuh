// A level's way from the source into a thread's registers, and from there to the sink.
// What stays the same along the march is worked out once, and hidden so that the compiler does not work it out again.
#pragma once

#include <stencilkit/engines/pipeline/thread_group.cuh>
#include <stencilkit/gpu/shifted_words.cuh>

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
    const pipeline_axis& columns = group.work.axes.x;
    int x = group.cell_of(thread, 0).x;  // NOLINT(misc-const-correctness): constant only in a plain block
    if constexpr (!Group::plain) {
      // Cells that lie wholly outside matter only to wrap. The others may load anything.
      if (x + Group::width <= 0 || x >= columns.size) x = columns.wraps() ? columns.stored(x) : x & (Group::width - 1);
      constexpr int slack =
          Group::shifts_rows && sizeof(scalar) < word_bytes ? ceil_div(+word_bytes, +Source::pixel_bytes) : 0;
      const bool can_load = Group::shifts_rows || (group.work.wide_loads && (x - group.corner.x) % Group::width == 0);
      narrow_ =
          hide_from_optimizer(static_cast<int>(!can_load || x < slack || x + Group::width + slack > columns.size));
    }
    STENCILKIT_UNROLL
    for (int row = 0; row < Group::height; ++row)
      rows_[row] = hide_from_optimizer(
          source.volume.read.address(narrow_ != 0 ? 0 : x, group.stored(group.cell_of(thread, 0, 0, row)).rows));
  }

  STENCILKIT_INLINE void load(loaded& to, const Group& group, const Source& source, int thread, int level) const {
    const index_t offset = offset_of(group, source, level);
    if (!rarely(narrow_ != 0)) {
      STENCILKIT_UNROLL
      for (int row = 0; row < Group::height; ++row) {
        const scalar* const from = advance_bytes(rows_[row], offset);
        if constexpr (Group::shifts_rows) to.rows[row].template load<space::global>(from);
        else load_words<space::global, bytes>(to.rows[row].unshifted(), from);
      }
      return;
    }
    const int first = group.cell_of(hide_from_optimizer(thread), level).x;
    to = {};
    STENCILKIT_UNROLL
    for (int i = 0; i < Group::height * Group::width * channels; ++i) {
      const int row = i / (Group::width * channels), in_row = i % (Group::width * channels);
      const index_t column = group.work.axes.x.stored(first + in_row / channels);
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
  static STENCILKIT_INLINE index_t offset_of(const Group& group, const Source& source, int level) {
    const auto& read = source.volume.read;
    if (Group::at_edge && rarely(static_cast<unsigned>(level) >= static_cast<unsigned>(group.work.axes.levels.size)))
      level = group.work.axes.levels.stored(hide_from_optimizer(level));
    return static_cast<unsigned>(level) * (Group::is_3d ? read.plane_pitch : read.pitch);
  }

  const scalar* rows_[Group::height] = {};
  int narrow_ = 0;
};

// Gives the sink those of a thread's results that are neither halo nor beyond the outputs.
template <class Group>
class level_storer {
 public:
  level_storer() = default;
  STENCILKIT_INLINE level_storer(const Group& group, int thread) {
    const pipeline_work& work = group.work;
    const pipeline_coord at = group.cell_of(thread, 0);
    const int left = group.corner.x + work.halo.x, top = group.corner.rows + work.halo.rows;
    int rows = 0;
    STENCILKIT_UNROLL
    for (int row = 0; row < Group::height; ++row)
      if (!Group::is_3d || (at.rows + row >= stencilkit::max(top, work.first.rows) &&
                            at.rows + row < stencilkit::min(top + work.useful.rows, work.end.rows)))
        rows |= 1 << row;
    if (at.x < left || at.x >= stencilkit::min(left + work.useful.x, work.end.x)) rows = 0;
    const bool whole = Group::plain || ((Group::shifts_rows || work.wide_stores) && at.x >= work.first.x &&
                                        at.x + Group::width <= work.end.x);
    rows_ = hide_from_optimizer(whole ? rows : rows << Group::height);
    x_ = hide_from_optimizer(at.x - work.first.x);
    row_ = Group::is_3d ? hide_from_optimizer(at.rows - work.first.rows) : 0;
  }

  // `level` counts from the first output.
  template <class Cells, class Sink>
  STENCILKIT_INLINE void store(const Group& group, const Cells& done, int level, Sink& sink) const {
    if constexpr (Sink::pixel_bytes == 0) {
      give(group, done, sink);  // it keeps a total, and has no use for places
    } else {
      Sink moved =
          sink.from(point(x_, Group::is_3d ? row_ : 0) + (Group::is_3d ? point(0, 0, static_cast<unsigned>(level))
                                                                       : point(0, static_cast<unsigned>(level))));
      give(group, done, moved);
    }
  }

 private:
  template <class Cells, class Sink>
  STENCILKIT_INLINE void give([[maybe_unused]] const Group& group, const Cells& done, Sink& sink) const {
    STENCILKIT_UNROLL
    for (int row = 0; row < Group::height; ++row)
      if ((rows_ >> row & 1) != 0) give_row({0, row}, done.at[row], sink);

    if constexpr (!Group::plain) {
      if (!rarely(rows_ >> Group::height != 0)) return;
      const auto first = static_cast<unsigned>(hide_from_optimizer(x_)),
                 width = static_cast<unsigned>(group.work.end.x - group.work.first.x);
      STENCILKIT_UNROLL
      for (int i = 0; i < Group::height * Group::width; ++i) {
        const int row = i / Group::width, x = i % Group::width;
        if ((rows_ >> (Group::height + row) & 1) != 0 && first + x < width) sink.take({x, row}, done.at[row][x]);
      }
    }
  }

  template <class Result, class Sink>
  static STENCILKIT_INLINE void give_row(point at, const Result (&row)[Group::width], Sink& sink) {
    if constexpr (Group::shifts_rows) give_shifted(sink, at, row);
    else sink.take(at, row);
  }

  int rows_ = 0;  // a bit for each row that leaves whole, then one for each that leaves cell by cell
  int x_ = 0, row_ = 0;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
