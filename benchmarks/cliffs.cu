// A Gaussian at many widths, pitches, pixel types and sizes, beside the kernels that a user would write instead.
#include "strategies.cuh"

namespace {

using namespace bench;

constexpr int most_taps = 25, threads = 256;
constexpr sk::index_t pixels = 1 << 23;

struct weights {
  float of[most_taps];
};

// One pass, with a thread for each channel of each pixel.
template <int Channels, bool AlongRows, class In, class Out>
__global__ void plain_pass(const In* src, Out* dst, int width, int height, const __grid_constant__ weights taps,
                           int radius) {
  const int i = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  const int c = i % Channels, x = i / Channels % width, y = i / Channels / width;
  if (y >= height) return;
  float sum = 0;
  for (int d = -radius; d <= radius; ++d) {
    const int column = AlongRows ? sk::min(sk::max(x + d, 0), width - 1) : x,
              row = AlongRows ? y : sk::min(sk::max(y + d, 0), height - 1);
    sum += taps.of[d + radius] * static_cast<float>(src[(row * width + column) * Channels + c]);
  }
  dst[i] = sk::saturate<Out>(sum);
}

template <class Scalar, int Channels>
void add_plain_kernels(const workload& work, double sigma, int radius) {
  weights taps{};
  const auto exact = sk::detail::gaussian_weights(sigma, radius).values;
  std::copy(exact.begin(), exact.end(), taps.of);
  const auto width = static_cast<int>(work.width), height = static_cast<int>(work.height);
  const auto blocks = static_cast<unsigned>(width * height * Channels / threads + 1);
  add_prepared(work, "plain", [=](const auto& /*buffers*/) -> call {
    const std::shared_ptr<void> owner =
        owned([&](void** made) { return cudaMalloc(made, sizeof(float) * blocks * threads); }, cudaFree);
    return [=](turn at, cudaStream_t stream) {
      auto* const rows = static_cast<float*>(owner.get());
      plain_pass<Channels, true>
          <<<blocks, threads, 0, stream>>>(work.src<Scalar>(at).data(), rows, width, height, taps, radius);
      plain_pass<Channels, false>
          <<<blocks, threads, 0, stream>>>(rows, work.dst<Scalar>(at).data(), width, height, taps, radius);
    };
  });
}

// One more pixel in a row gives each row another alignment.
template <class T>
void add_widths(const std::string& type) {
  for (const int taps : {3, 9, most_taps})
    for (sk::index_t even = 16; even <= 16384; even *= 4)
      for (const sk::index_t width : {even, even + 1}) {
        const workload work = workload::of<T>(
            "sweep_width" + std::to_string(width) + "_taps" + std::to_string(taps) + "_" + type, width, pixels / even);
        add_plain<T>(work, sk::gaussian(taps / 8.0, taps / 2));
        add_plain_kernels<sk::detail::scalar_of<T>, sk::detail::channels_of<T>>(work, taps / 8.0, taps / 2);
      }
}

}  // namespace

void bench::add_cliff_rows() {
  add_widths<u8>("u8");
  add_widths<uchar3>("u8x3");
  add_widths<float>("f32");
}
