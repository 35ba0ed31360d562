// This places the buffers of one tile in shared memory. Each takes the first bytes that no living buffer has.
#pragma once

#include <stencilkit/engines/common/first_fit.cuh>
#include <stencilkit/engines/common/fold_run.cuh>
#include <stencilkit/memory/cell_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Capacity>
class buffer_arena {
 public:
  buffer_arena(int columns, int height) : columns_(columns), height_(height) {}

  // This gives the offset of the cell for the tile's first output. A fold's run reads a few cells past its last tap.
  int place(int pixel_bytes, margins halo, int spare_rows, int last_time, bool is_written_first = false) {
    const int pitch = cell_pitch(pixel_bytes, columns_);
    const int bytes = pitch * (height_ + halo.height() - 1 + spare_rows) + (load_group + 1) * pixel_bytes;
    const byte_range own = first_fit({living_, count_}, 0, round_up(bytes, +chunk_bytes));
    written_first_[count_] = is_written_first ? own : byte_range{};
    last_times_[count_] = last_time;
    living_[count_++] = own;
    bytes_ = stencilkit::max(bytes_, own.end);
    return static_cast<int>(own.begin) + halo.up * pitch + halo.left * pixel_bytes;
  }

  void advance_to(int time) {
    for (int i = 0; i < count_; ++i)
      if (last_times_[i] < time) living_[i] = {};
  }

  [[nodiscard]] index_t bytes() const { return bytes_; }

  // Whether a loop would overwrite, as it starts again, what slower threads still read.
  [[nodiscard]] bool start_overlaps_end() const {
    bool found = false;
    for (int i = 0; i < count_; ++i)
      for (int j = 0; j < count_; ++j) found |= written_first_[i].overlaps(living_[j]);
    return found;
  }

 private:
  int columns_, height_, count_ = 0;
  index_t bytes_ = 0;
  byte_range living_[Capacity], written_first_[Capacity];
  int last_times_[Capacity] = {};
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
