// The kernels that a user would write for some of the graphs.
#pragma once

#include "harness.cuh"

namespace bench {

__device__ inline int replicated(int index, int size) { return min(max(index, 0), size - 1); }

// A thread takes 16 rows of a column, and its block shares the columns' sums.
struct plain_stereo {
  static constexpr int radius = 4, disparities = 64, threads = 128, rows = 16, columns = threads - 2 * radius;
};

static __global__ void match_blocks(const u8* left, const u8* right, u8* disparity, int width, int height) {
  constexpr int radius = plain_stereo::radius, rows = plain_stereo::rows, taller = rows + 2 * radius;
  __shared__ std::uint16_t column_sums[rows][plain_stereo::threads];
  const int lane = static_cast<int>(threadIdx.x), top = static_cast<int>(blockIdx.y) * rows;
  const int x = static_cast<int>(blockIdx.x) * plain_stereo::columns + lane - radius, column = replicated(x, width);
  const bool has_outputs = lane >= radius && lane < plain_stereo::threads - radius;
  const auto row = [&](int i) { return replicated(top + i - radius, height) * width; };

  int own[taller], best[rows];
  for (int i = 0; i < taller; ++i) own[i] = left[row(i) + column];
  for (int& each : best) each = 1 << 30;
  for (int d = 0; d < plain_stereo::disparities; ++d) {
    int gaps[taller], sum = 0;
    for (int i = 0; i < taller; ++i) {
      gaps[i] = abs(own[i] - right[row(i) + max(column - d, 0)]);
      sum += gaps[i];
      if (i < 2 * radius) continue;
      column_sums[i - 2 * radius][lane] = static_cast<std::uint16_t>(sum);
      sum -= gaps[i - 2 * radius];
    }
    __syncthreads();
    for (int i = 0; i < rows && has_outputs; ++i) {
      int cost = 0;
      for (int dx = -radius; dx <= radius; ++dx) cost += column_sums[i][lane + dx];
      best[i] = min(best[i], cost * plain_stereo::disparities + d);
    }
    __syncthreads();
  }
  for (int i = 0; i < rows; ++i)
    if (has_outputs && x < width && top + i < height)
      disparity[(top + i) * width + x] = static_cast<u8>(best[i] & (plain_stereo::disparities - 1));
}

struct crop_area {
  int x, y, width, height;
};

// The grid's z numbers the crops, and its x and y cover the largest.
static __global__ void blur_crops(const u8* src, u8* dst, int pitch, const crop_area* crops, float3 weights) {
  const crop_area crop = crops[blockIdx.z];
  const auto x = static_cast<int>(blockIdx.x * 32 + threadIdx.x), y = static_cast<int>(blockIdx.y * 8 + threadIdx.y);
  if (x >= crop.width || y >= crop.height) return;
  const float line[] = {weights.z, weights.y, weights.x, weights.y, weights.z};
  float sum = 0;
  for (int dy = -2; dy <= 2; ++dy)
    for (int dx = -2; dx <= 2; ++dx)
      sum += line[dx + 2] * line[dy + 2] *
             static_cast<float>(
                 src[(crop.y + replicated(y + dy, crop.height)) * pitch + crop.x + replicated(x + dx, crop.width)]);
  dst[(crop.y + y) * pitch + crop.x + x] =
      static_cast<u8>(sum + 0.5F);  // NOLINT(bugprone-incorrect-roundings): it is positive
}

__host__ __device__ inline double limited(double flux, double slope) { return flux * slope > 0 ? 0 : flux; }

// A thread for each cell, in blocks of 64x4.
static __global__ void diffuse_horizontally(const double* in, const double* coefficient, double* out, int side) {
  const auto x = static_cast<int>(blockIdx.x * 64 + threadIdx.x), y = static_cast<int>(blockIdx.y * 4 + threadIdx.y);
  if (x < 2 || y < 2 || x >= side - 2 || y >= side - 2) return;
  const auto laplacian = [&](int at) { return 4 * in[at] - (in[at + 1] + in[at + side] + in[at - 1] + in[at - side]); };
  const auto flux = [&](int at, int step) {
    return limited(laplacian(at + step) - laplacian(at), in[at + step] - in[at]);
  };
  const int at = (static_cast<int>(blockIdx.z) * side + y) * side + x;
  out[at] = in[at] - coefficient[at] * (flux(at, 1) - flux(at - 1, 1) + flux(at, side) - flux(at - side, side));
}

}  // namespace bench
