// The kernels that a user would write for the headline windows. A thread takes one output, and clamps its indices.
#include "functors.cuh"
#include "harness.cuh"

namespace bench {
namespace {

template <class T>
struct clamped_window {
  const T* __restrict__ pixels;
  int x, y, side;

  __device__ auto operator()(int dx, int dy) const {
    return +pixels[min(max(y + dy, 0), side - 1) * side + min(max(x + dx, 0), side - 1)];
  }
};

template <class T, class Functor>
__global__ void for_each_output(Functor functor, const T* __restrict__ src, T* __restrict__ dst, int side) {
  const auto x = static_cast<int>(blockIdx.x * 32 + threadIdx.x), y = static_cast<int>(blockIdx.y * 8 + threadIdx.y);
  if (x < side && y < side) dst[y * side + x] = sk::saturate<T>(functor(clamped_window<T>{src, x, y, side}));
}

template <int Side>
struct weighted_sum {
  float weights[Side * Side];

  weighted_sum() { std::copy_n(filter_weights(Side).data(), Side * Side, weights); }

  __device__ float operator()(clamped_window<float> in) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < Side * Side; ++i) sum += weights[i] * in(i % Side - Side / 2, i / Side - Side / 2);
    return sum;
  }
};

// The median of nine is the middle of the rows' greatest low, middle middle and least high.
struct median_of_nine {
  static __device__ int middle(int a, int b, int c) { return max(min(a, b), min(max(a, b), c)); }

  __device__ int operator()(clamped_window<u8> in) const {
    int low = 0, high = 255, middles[3];
#pragma unroll
    for (int row = 0; row < 3; ++row) {
      const int a = in(-1, row - 1), b = in(0, row - 1), c = in(1, row - 1);
      low = max(low, min(min(a, b), c));
      high = min(high, max(max(a, b), c));
      middles[row] = middle(a, b, c);
    }
    return middle(low, middle(middles[0], middles[1], middles[2]), high);
  }
};

template <class T, class Functor>
void add_window(const std::string& name, const Functor& functor) {
  const workload work = workload::of<T>(name, image_side, image_side);
  add(work, "plain", [=](turn at, cudaStream_t stream) {
    for_each_output<<<dim3(image_side / 32, image_side / 8), dim3(32, 8), 0, stream>>>(
        functor, work.src<T>(at).data(), work.dst<T>(at).data(), image_side);
  });
}

}  // namespace

void add_plain_window_rows() {
  add_window<u8>("sobel_u8", plain_sobel{});
  add_window<float>("filter3_f32", weighted_sum<3>{});
  add_window<float>("filter7_f32", weighted_sum<7>{});
  add_window<u8>("median3_u8", median_of_nine{});
}

}  // namespace bench
