// The kernels that a user would write for the solvers. Most give a thread to each cell.
#pragma once

#include "harness.cuh"

namespace bench {

inline constexpr int plain_columns = 64, plain_rows = 4;

template <class Step>
__global__ void each_cell(int width, int height, Step step) {
  const int x = static_cast<int>(blockIdx.x * plain_columns + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * plain_rows + threadIdx.y);
  if (x < width && y < height) step(x, y, static_cast<int>(blockIdx.z));
}

// It adds what `step` returns to *sum.
template <class Step>
__global__ void sum_each_cell(int width, int height, double* sum, Step step) {
  constexpr int warps = plain_columns * plain_rows / 32;
  __shared__ double of_warps[warps];  // NOLINT(bugprone-dynamic-static-initializers)
  const int x = static_cast<int>(blockIdx.x * plain_columns + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * plain_rows + threadIdx.y);
  const unsigned thread = threadIdx.y * plain_columns + threadIdx.x;
  double total = x < width && y < height ? step(x, y) : 0;
  for (unsigned distance = 16; distance > 0; distance /= 2) total += __shfl_down_sync(~0U, total, distance);
  if (thread % 32 == 0) of_warps[thread / 32] = total;
  __syncthreads();
  if (thread != 0) return;
  for (int warp = 1; warp < warps; ++warp) total += of_warps[warp];
  atomicAdd(sum, total);
}

inline dim3 blocks_for(int width, int height, int depth = 1) {
  return {static_cast<unsigned>((width + plain_columns - 1) / plain_columns),
          static_cast<unsigned>((height + plain_rows - 1) / plain_rows), static_cast<unsigned>(depth)};
}
template <class Step>
void on_cells(int side, int depth, cudaStream_t stream, const Step& step) {
  each_cell<<<blocks_for(side, side, depth), dim3(plain_columns, plain_rows), 0, stream>>>(side, side, step);
}
template <class Step>
void sum_on_cells(int side, double* sum, cudaStream_t stream, const Step& step) {
  sum_each_cell<<<blocks_for(side, side), dim3(plain_columns, plain_rows), 0, stream>>>(side, side, sum, step);
}

// A block grows the strong edges of its tile in place until they stop. The host repeats that until no block has.
struct plain_flood {
  static constexpr int side = 32, thread_rows = 8, rows_each = side / thread_rows;
};

static __global__ void flood_tiles(u8* edges, int width, int height, int* has_changed) {
  constexpr int side = plain_flood::side, padded = side + 2;
  __shared__ u8 tile[padded][padded + 2];  // NOLINT(bugprone-dynamic-static-initializers)
  const int left = static_cast<int>(blockIdx.x) * side - 1, top = static_cast<int>(blockIdx.y) * side - 1;
  const int lane = static_cast<int>(threadIdx.x), band = static_cast<int>(threadIdx.y);
  for (int i = band * side + lane; i < padded * padded; i += side * plain_flood::thread_rows) {
    const int x = left + i % padded, y = top + i / padded;
    tile[i / padded][i % padded] = x >= 0 && x < width && y >= 0 && y < height ? edges[y * width + x] : 0;
  }
  __syncthreads();
  for (bool grew = true; grew; grew = __syncthreads_or(static_cast<int>(grew)) != 0) {
    grew = false;
    for (int i = 0; i < plain_flood::rows_each; ++i) {
      const int x = lane + 1, y = band * plain_flood::rows_each + i + 1;
      if (tile[y][x] != 1) continue;
      int round = tile[y][x - 1] | tile[y][x + 1];
      for (int dx = -1; dx <= 1; ++dx) round |= tile[y - 1][x + dx] | tile[y + 1][x + dx];
      if ((round & 2) == 0) continue;
      tile[y][x] = edges[(top + y) * width + left + x] = 2;
      *has_changed = 1;
      grew = true;
    }
  }
}

}  // namespace bench
