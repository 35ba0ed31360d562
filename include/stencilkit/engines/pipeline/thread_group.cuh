// The threads that hold one level of a pipeline's cells, and how each gets its neighbours' values.
//
// Away from the edges that is a shuffle. At an edge the level passes through shared memory, where a mirror is only
// another index.
#pragma once

#include <stencilkit/engines/pipeline/work.cuh>
#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Tuning, block_kind Kind, class Block>
class thread_group {
 public:
  static constexpr int width = Tuning::shape.patch_width, height = Tuning::shape.patch_height;
  static constexpr int threads = Tuning::shape.threads, steps = Tuning::shape.steps;
  static constexpr bool is_3d = Tuning::is_3d, plain = Kind == block_kind::plain || Kind == block_kind::shifted;
  static constexpr bool shifts_rows = Tuning::shape.shifts_rows || Kind == block_kind::shifted;
  static constexpr bool careful = Kind == block_kind::careful, at_edge = Kind == block_kind::at_edge || careful;

  template <class T>
  using each = typename Block::template per_thread<T, threads>;
  template <class Value>
  struct cells {
    Value at[height][width];
  };

  const Block& block;
  const pipeline_work& work;
  pipeline_coord corner;  // of the block's cells, halo included
  bool has_suspects = false;

  STENCILKIT_INLINE thread_group(const Block& threads_of, const pipeline_work& asked, pipeline_coord first)
      : block(threads_of), work(asked), corner(first) {
    if constexpr (at_edge) block.each_thread([&](int thread) { find_slots(thread); });
  }

  // Cell (x, row) of a thread, in the source.
  [[nodiscard]] STENCILKIT_INLINE pipeline_coord cell_of(int thread, int level, int x = 0, int row = 0) const {
    return {corner.x + across(thread) * width + x, corner.rows + down(thread) * height + row, level};
  }

  // The cell inside that stands for it.
  [[nodiscard]] STENCILKIT_INLINE pipeline_coord stored(pipeline_coord at) const {
    if constexpr (!at_edge) return at;
    else
      return {work.axes.x.stored(at.x), is_3d ? work.axes.rows.stored(at.rows) : 0, work.axes.levels.stored(at.levels)};
  }

  // A lone warp's barriers are free. Several warps have two buffers that take turns, so that one barrier is enough.
  template <class Value>
  STENCILKIT_INLINE void publish([[maybe_unused]] const each<cells<Value>>& values) {
    if constexpr (at_edge) {
      if constexpr (is_3d) buffer_ = Tuning::buffer_bytes - buffer_;
      else block.sync_warp();
      block.each_thread([&](int thread) {
        STENCILKIT_UNROLL
        for (int i = 0; i < width * height * channels_of<Value>; ++i)
          shared<Value>(slots_[thread].own + i % (width * height) * column_step, i / (width * height)) =
              values[thread].at[i / width % height][i % width][i / (width * height)];
      });
      if constexpr (is_3d) block.sync();
      else block.sync_warp();
    }
  }

  // Cell (x, row) of a thread, which may be beyond its own, once the values are published.
  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE Value neighbour(const each<cells<Value>>& values, int thread, int x, int row) const {
    const int lanes_away = x < 0 ? -ceil_div(-x, width) : x / width;
    if (lanes_away == 0 && row >= 0 && row < height) return values[thread].at[row][x];
    Value value;
    STENCILKIT_UNROLL
    for (int c = 0; c < channels_of<Value>; ++c) {
      if constexpr (at_edge) value[c] = shared<Value>(halo_slot(slots_[thread], x, row), c);
      else
        value[c] = block.from_lane(values, thread, lanes_away,
                                   [&](const cells<Value>& of) { return of.at[0][x - lanes_away * width][c]; });
    }
    return value;
  }

  // Whether an edge runs through a thread's own cells. Then `neighbour` is wrong, and `through_mirror` is right.
  [[nodiscard]] STENCILKIT_INLINE bool is_cut(int thread) const { return slots_[thread].cut != 0; }

  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE Value through_mirror(int thread, int x, int row) const {
    Value value;
    STENCILKIT_UNROLL
    for (int c = 0; c < channels_of<Value>; ++c)
      value[c] = shared<Value>(column_slot(thread, x) + row_slot(thread, row), c);
    return value;
  }

 private:
  static constexpr pipeline_coord far = Tuning::widest_stage;

  // A buffer is [channel][row in a thread][x in a thread][thread], which has no bank conflicts. Slots count four bytes
  // to a scalar.
  static constexpr int column_step = threads * word_bytes, row_step = width * column_step;

  struct slots {
    int own;
    int beside[2 * far.x + 1], round[2 * far.rows + 1];  // of the halo's columns in the first row, and the reverse
    int cut;
  };

  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE scalar_of<Value>& shared(int slot, int channel) const {
    constexpr int scale = sizeof(scalar_of<Value>) / word_bytes, channel_step = threads * width * height * word_bytes;
    return *reinterpret_cast<scalar_of<Value>*>(block.shared() + buffer_ + (slot + channel * channel_step) * scale);
  }

  [[nodiscard]] STENCILKIT_INLINE int lanes() const { return is_3d ? work.lanes : threads; }
  [[nodiscard]] STENCILKIT_INLINE int across(int thread) const { return thread - down(thread) * lanes(); }
  [[nodiscard]] STENCILKIT_INLINE int down(int thread) const { return is_3d ? thread * work.lanes_inverse >> 16 : 0; }

  [[nodiscard]] STENCILKIT_INLINE int column_slot(int thread, int x) const {
    const unsigned column = within(work.axes.x.mirrored(cell_of(thread, 0).x + x) - corner.x, 0, lanes() * width);
    return static_cast<int>(column % width * column_step + column / width * word_bytes);
  }
  [[nodiscard]] STENCILKIT_INLINE int row_slot(int thread, int row) const {
    if (!is_3d) return 0;
    const int mirrored = work.axes.rows.mirrored(cell_of(thread, 0).rows + row);
    const unsigned in_block = within(mirrored - corner.rows, 0, work.useful.rows + 2 * work.halo.rows);
    return static_cast<int>(in_block % height * row_step + in_block / height * lanes() * word_bytes);
  }

  // Most are one register and a constant.
  static STENCILKIT_INLINE int halo_slot(const slots& of, int x, int row) {
    const int sideways =
        x < 0 ? of.beside[far.x + x] : (x < width ? of.own + x * column_step : of.beside[far.x + x - width]);
    if (row >= 0 && row < height) return sideways + row * row_step;
    const int in_row = of.round[far.rows + (row < 0 ? row : row - height)];
    return x >= 0 && x < width ? in_row + x * column_step : in_row + sideways - of.own;
  }

  STENCILKIT_INLINE void find_slots(int thread) {
    const int column = across(thread) * word_bytes, row = thread * word_bytes - column;
    const bool is_spare = is_3d && (down(thread) + 1) * lanes() > threads;  // its row of threads is not whole
    slots& mine = slots_[thread];
    mine.own = hide_from_optimizer(column + row);
    STENCILKIT_UNROLL
    for (int i = -far.x; i < far.x; ++i)
      mine.beside[far.x + i] =
          hide_from_optimizer(is_spare ? mine.own : column_slot(thread, i < 0 ? i : i + width) + row);
    STENCILKIT_UNROLL
    for (int i = -far.rows; i < far.rows; ++i)
      mine.round[far.rows + i] = hide_from_optimizer(row_slot(thread, i < 0 ? i : i + height) + column);
    const pipeline_coord first = cell_of(thread, 0);
    mine.cut = hide_from_optimizer(static_cast<int>(work.axes.x.mirrors_within(first.x, width) ||
                                                    (is_3d && work.axes.rows.mirrors_within(first.rows, height))));
  }

  each<slots> slots_;
  int buffer_ = 0;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
