// These choose the tiles of a resident kernel, and say where it pays. The times were measured on an H100 with
// CUDA 13.0.
#pragma once

#include <stencilkit/engines/common/engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail::resident_tuning {

// A launch of a known number of steps ends after this many, so that it does not keep the device from other work.
inline constexpr index_t most_steps_in_launch = 4096;

inline constexpr int most_bytes_in_tile_cell = 64;  // more would leave a tile mostly halo

inline constexpr int most_rows = 128, row_step = 8;

// With more cells for each multiprocessor, a step from memory takes longer than a launch of a tuned kernel.
inline constexpr index_t most_cells_from_memory = 1024;

// A pipeline's step takes about this long on any field that is too small to fill the device.
inline constexpr double pipeline_nanoseconds = 7000;

// This is what one time step asks of a tile.
struct step_cost {
  int radius_x, radius_y, stages;
  int words;      // that a cell reads from shared memory and writes there
  int moved;      // the bytes that a round reads and writes for a cell
  int row_bytes;  // in shared memory
  int columns;
  bool skips_rest;
};

constexpr int rows_in_run(const step_cost& cost, int rank) {
  return rank == 1 ? 1 : (cost.words <= 8 * cost.stages ? 8 : 4);
}

// Where most of a tile is at rest, few of its warps have work. So more blocks should share a multiprocessor.
constexpr int tile_threads(const step_cost& cost, int rank) { return rank > 1 && cost.skips_rest ? 256 : 512; }

struct tile_choice {
  int steps = 0, width = 0, height = 0;  // of a round, and of a tile's own cells
  double nanoseconds = 0;                // for one step
};

inline double single_step_nanoseconds(const step_cost& cost, index_t cells, const device_model& device) {
  // The arithmetic of a wide window may be much more than its words say, so a tile must win by far.
  constexpr double launch = 3000, byte = 0.045;
  if (greatest(cost.radius_x, cost.radius_y) > 2 * cost.stages && cost.radius_y > 0) return launch / 2;
  return stencilkit::max(launch, static_cast<double>(cells) * cost.moved * byte / device.multiprocessors);
}

// The blocks of a multiprocessor share its bandwidth, and hide each other's waits.
inline double round_nanoseconds(const step_cost& cost, int steps, int cells, index_t tiles,
                                const device_model& device) {
  constexpr double grid_barrier = 1300, first_load = 700, block_barrier = 250, word = 0.024, byte = 0.04;
  constexpr index_t resident = 3;
  const auto each = ceil_div<index_t>(tiles, device.multiprocessors);
  return grid_barrier + static_cast<double>(each * cells) * (cost.moved * byte + steps * cost.words * word) +
         static_cast<double>(ceil_div(each, resident)) * (first_load + steps * cost.stages * block_barrier) /
             (each > resident ? 2 : 1);
}

// A longer round spreads its barrier and its trip through memory over more steps, but computes more of the halo.
// Most rounds that skip take a few tiles, so those are small.
[[gnu::noinline]] inline tile_choice fastest_tile(const step_cost& cost, extent<3> size, index_t most_steps,
                                                  index_t shared_bytes, const device_model& device) {
  constexpr int skipping_rows = 48, skipping_halo = 8;
  const int radius = greatest(cost.radius_x, cost.radius_y, 1);
  const bool is_small = cost.skips_rest && size.height > 1;
  tile_choice best;
  for (const int wanted : {1, 2, 3, 4, 6, 8, 12, 16, 24}) {
    const auto steps = static_cast<int>(stencilkit::min(wanted, most_steps));
    if (is_small && steps > 1 && steps * radius > skipping_halo) break;
    const int halo = steps * cost.radius_y, width = cost.columns - 2 * steps * cost.radius_x;
    for (int rows = size.height > 1 ? round_up(2 * halo + 1, row_step) : 2 * halo + 1;
         width > 0 && rows <= (is_small ? skipping_rows : most_rows) && index_t{rows} * cost.row_bytes <= shared_bytes;
         rows += row_step) {
      const auto height = static_cast<int>(stencilkit::min(rows - 2 * halo, size.height));
      const index_t tiles = ceil_div<index_t>(size.width, width) * ceil_div<index_t>(size.height, height) * size.depth;
      const double each = round_nanoseconds(cost, steps, cost.columns * (height + halo), tiles, device) / steps;
      if (best.steps == 0 || each < best.nanoseconds || (is_small && steps > best.steps))
        best = {steps, width, height, each};
      if (height == size.height) break;
    }
    if (wanted >= most_steps) break;
  }
  return best;
}

}  // namespace detail::resident_tuning
STENCILKIT_END_NAMESPACE
