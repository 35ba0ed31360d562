// A level's way from the source into a thread's registers, and from there to the sink.
// What stays the same along the march is worked out once, and hidden so that the compiler does not work it out again.
#pragma once

#include <stencilkit/strategy/pipeline/team.cuh>

namespace stencilkit::detail {

template <class Team, class Source>
class level_loader {
  using scalar = typename Source::scalar;
  static constexpr int channels = Source::channels, bytes = Team::width * Source::pixel_bytes;

 public:
  // Nothing waits for these until they are unpacked.
  struct loaded {
    word rows[Team::height][bytes / word_bytes];

    template <class Cells>
    STENCILKIT_INLINE void unpack_to(Cells& values) const {
      STENCILKIT_UNROLL
      for (int i = 0; i < Team::height * Team::width * channels; ++i) {
        const int row = i / (Team::width * channels), in_row = i % (Team::width * channels);
        values.at[row][in_row / channels][in_row % channels] = extract<scalar>(rows[row], in_row);
      }
    }
  };

  level_loader() = default;
  STENCILKIT_INLINE level_loader(const Team& team, const Source& source, int thread) {
    const pipeline_axis& columns = team.work.axes.x;
    int x = team.cell_of(thread, 0).x;  // NOLINT(misc-const-correctness): constant only in a plain block
    if constexpr (!Team::plain) {
      // Cells that lie wholly outside matter only to wrap. The others may load anything.
      if (x + Team::width <= 0 || x >= columns.size) x = columns.wraps() ? columns.stored(x) : x & (Team::width - 1);
      const bool aligned = team.work.wide_loads && (x - team.corner.x) % Team::width == 0;
      narrow_ = opaque(static_cast<int>(!aligned || x < 0 || x + Team::width > columns.size));
    }
    STENCILKIT_UNROLL
    for (int row = 0; row < Team::height; ++row)
      rows_[row] =
          settled(source.volume.read.address(narrow_ != 0 ? 0 : x, team.stored(team.cell_of(thread, 0, 0, row)).rows));
  }

  STENCILKIT_INLINE void load(loaded& to, const Team& team, const Source& source, int thread, int level) const {
    const index_t offset = offset_of(team, source, level);
    if (!rarely(narrow_ != 0)) {
      STENCILKIT_UNROLL
      for (int row = 0; row < Team::height; ++row)
        load_words<space::global, bytes>(to.rows[row], advance_bytes(rows_[row], offset));
      return;
    }
    const int first = team.cell_of(opaque(thread), level).x;
    to = {};
    STENCILKIT_UNROLL
    for (int i = 0; i < Team::height * Team::width * channels; ++i) {
      const int row = i / (Team::width * channels), in_row = i % (Team::width * channels);
      const index_t column = team.work.axes.x.stored(first + in_row / channels);
      insert(to.rows[row], in_row, advance_bytes(rows_[row], offset)[column * channels + in_row % channels]);
    }
  }

  // Into the L2 cache, which takes no registers.
  STENCILKIT_INLINE void ask_for(const Team& team, const Source& source, int level) const {
    const index_t offset = offset_of(team, source, level);
    STENCILKIT_UNROLL
    for (const scalar* row : rows_) prefetch(advance_bytes(row, offset));
  }

 private:
  static STENCILKIT_INLINE index_t offset_of(const Team& team, const Source& source, int level) {
    const auto& read = source.volume.read;
    if (Team::at_edge && rarely(static_cast<unsigned>(level) >= static_cast<unsigned>(team.work.axes.levels.size)))
      level = team.work.axes.levels.stored(opaque(level));
    return static_cast<unsigned>(level) * (Team::solid ? read.plane_pitch : read.pitch);
  }

  const scalar* rows_[Team::height] = {};
  int narrow_ = 0;
};

// Gives the sink those of a thread's results that are neither halo nor beyond the outputs.
template <class Team>
class level_storer {
 public:
  level_storer() = default;
  STENCILKIT_INLINE level_storer(const Team& team, int thread) {
    const pipeline_work& work = team.work;
    const triad at = team.cell_of(thread, 0);
    const int left = team.corner.x + work.halo.x, top = team.corner.rows + work.halo.rows;
    int rows = 0;
    STENCILKIT_UNROLL
    for (int row = 0; row < Team::height; ++row)
      if (!Team::solid || (at.rows + row >= stencilkit::max(top, work.first.rows) &&
                           at.rows + row < stencilkit::min(top + work.useful.rows, work.end.rows)))
        rows |= 1 << row;
    if (at.x < left || at.x >= stencilkit::min(left + work.useful.x, work.end.x)) rows = 0;
    const bool whole = Team::plain || (work.wide_stores && at.x >= work.first.x && at.x + Team::width <= work.end.x);
    rows_ = opaque(whole ? rows : rows << Team::height);
    x_ = opaque(at.x - work.first.x);
    row_ = Team::solid ? opaque(at.rows - work.first.rows) : 0;
  }

  // `level` counts from the first output.
  template <class Cells, class Sink>
  STENCILKIT_INLINE void store(const Team& team, const Cells& done, int level, Sink& sink) const {
    if constexpr (Sink::pixel_bytes == 0) {
      give(team, done, sink);  // it keeps a total, and has no use for places
    } else {
      Sink moved =
          sink.from(point(x_, Team::solid ? row_ : 0) +
                    (Team::solid ? point(0, 0, static_cast<unsigned>(level)) : point(0, static_cast<unsigned>(level))));
      give(team, done, moved);
    }
  }

 private:
  template <class Cells, class Sink>
  STENCILKIT_INLINE void give([[maybe_unused]] const Team& team, const Cells& done, Sink& sink) const {
    STENCILKIT_UNROLL
    for (int row = 0; row < Team::height; ++row)
      if ((rows_ >> row & 1) != 0) sink.take({0, row}, done.at[row]);

    if constexpr (!Team::plain) {
      if (!rarely(rows_ >> Team::height != 0)) return;
      const auto first = static_cast<unsigned>(opaque(x_)),
                 width = static_cast<unsigned>(team.work.end.x - team.work.first.x);
      STENCILKIT_UNROLL
      for (int i = 0; i < Team::height * Team::width; ++i) {
        const int row = i / Team::width, x = i % Team::width;
        if ((rows_ >> (Team::height + row) & 1) != 0 && first + x < width) sink.take({x, row}, done.at[row][x]);
      }
    }
  }

  int rows_ = 0;  // a bit for each row that leaves whole, then one for each that leaves cell by cell
  int x_ = 0, row_ = 0;
};

}  // namespace stencilkit::detail
