// sk::host against the obvious loops. This program is built without OpenMP, so both have one thread.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stencilkit/match.cuh>
#include <stencilkit/stencils.cuh>
#include <vector>

namespace sk = stencilkit;

namespace {

using u8 = std::uint8_t;
constexpr int width = 1920, height = 1080;

// This sets each pixel of dst to stencil(in), where in(dx, dy) clamps its indices.
template <class In, class Out, class Stencil>
void double_loop(const In* src, Out* dst, const Stencil& stencil) {
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      dst[y * width + x] = static_cast<Out>(stencil([&](int dx, int dy) {
        return src[std::clamp(y + dy, 0, height - 1) * width + std::clamp(x + dx, 0, width - 1)];
      }));
}

const auto sobel_of = [](const auto& in) {
  const auto gx = (in(1, -1) - in(-1, -1)) + 2 * (in(1, 0) - in(-1, 0)) + (in(1, 1) - in(-1, 1));
  const auto gy = (in(-1, 1) - in(-1, -1)) + 2 * (in(0, 1) - in(0, -1)) + (in(1, 1) - in(1, -1));
  return std::abs(gx) + std::abs(gy);
};

// `round` is added to each result.
template <int Radius, class Out>
void blur_loops(const u8* src, Out* dst, float sigma, float round) {
  static std::vector<float> between(std::size_t{width} * height);
  float weights[2 * Radius + 1], total = 0;
  for (int i = -Radius; i <= Radius; ++i)
    total += weights[i + Radius] = std::exp(static_cast<float>(-i * i) / (2 * sigma * sigma));
  for (float& weight : weights) weight /= total;
  const auto along = [&](int x, int y, float start) {
    return [=](const auto& in) {
      float sum = start;
      for (int i = -Radius; i <= Radius; ++i) sum += weights[i + Radius] * static_cast<float>(in(i * x, i * y));
      return sum;
    };
  };
  double_loop(src, between.data(), along(1, 0, 0));
  double_loop(between.data(), dst, along(0, 1, round));
}

void sobel_by_loops(const u8* src, u8* dst) {
  double_loop(src, dst, [](const auto& in) { return std::min(255, sobel_of(in)); });
}

void gaussian_by_loops(const u8* src, u8* dst) { blur_loops<8>(src, dst, 2, 0.5F); }

void edges_by_loops(const u8* src, u8* dst) {
  static std::vector<float> blurred(std::size_t{width} * height);
  blur_loops<2>(src, blurred.data(), 1, 0);
  double_loop(blurred.data(), dst, [](const auto& in) { return sobel_of(in) > 60 ? 255 : 0; });
}

// The pattern is the top left corner of the image.
constexpr int side = 32, columns = width - side + 1, rows = height - side + 1;
int scores[columns * rows];

void ssd_by_loops(const u8* src, u8* /*dst*/) {
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x) {
      int sum = 0;
      for (int dy = 0; dy < side; ++dy)
        for (int dx = 0; dx < side; ++dx) {
          const int difference = src[(y + dy) * width + x + dx] - src[dy * width + dx];
          sum += difference * difference;
        }
      scores[y * columns + x] = sum;
    }
  benchmark::DoNotOptimize(&scores[0]);
}

void ssd_on_host(const u8* src, u8* /*dst*/) {
  const sk::view image(src, {width, height});
  sk::match(sk::score::ssd, image, image.crop({0, 0, side, side}), sk::view(&scores[0], {columns, rows}), sk::host);
}

template <class Functor>
void on_host(const Functor& functor, const u8* src, u8* dst) {
  sk::apply(functor, sk::view(src, {width, height}), sk::view(dst, {width, height}), sk::border::replicate, sk::host);
}

struct above_60 {
  __host__ __device__ int operator()(float value) const { return value > 60 ? 255 : 0; }
};

void sobel_on_host(const u8* src, u8* dst) { on_host(sk::sobel{}, src, dst); }
void gaussian_on_host(const u8* src, u8* dst) { on_host(sk::gaussian(2), src, dst); }
void edges_on_host(const u8* src, u8* dst) {
  on_host(sk::gaussian<5>(1) | sk::sobel{} | sk::map(above_60{}), src, dst);
}

template <void (*Filter)(const u8*, u8*)>
void on_cpu(benchmark::State& state) {
  std::vector<u8> src(std::size_t{width} * height), dst(src.size());
  std::generate(src.begin(), src.end(), [random = std::mt19937(1)]() mutable { return static_cast<u8>(random()); });
  Filter(src.data(), dst.data());
  for ([[maybe_unused]] auto iteration : state) {
    Filter(src.data(), dst.data());
    benchmark::DoNotOptimize(dst.data());
    benchmark::ClobberMemory();
  }
}

BENCHMARK(on_cpu<sobel_by_loops>)->Name("sobel_u8_cpu/loop")->Iterations(20)->Unit(benchmark::kMicrosecond);
BENCHMARK(on_cpu<sobel_on_host>)->Name("sobel_u8_cpu/host")->Iterations(20)->Unit(benchmark::kMicrosecond);
BENCHMARK(on_cpu<gaussian_by_loops>)->Name("gauss17_u8_cpu/loop")->Iterations(20)->Unit(benchmark::kMicrosecond);
BENCHMARK(on_cpu<gaussian_on_host>)->Name("gauss17_u8_cpu/host")->Iterations(20)->Unit(benchmark::kMicrosecond);
BENCHMARK(on_cpu<edges_by_loops>)->Name("edges_u8_cpu/loop")->Iterations(20)->Unit(benchmark::kMicrosecond);
BENCHMARK(on_cpu<edges_on_host>)->Name("edges_u8_cpu/host")->Iterations(20)->Unit(benchmark::kMicrosecond);

BENCHMARK(on_cpu<ssd_by_loops>)->Name("ssd32_u8_cpu/loop")->Iterations(1)->Unit(benchmark::kMicrosecond);
BENCHMARK(on_cpu<ssd_on_host>)->Name("ssd32_u8_cpu/host")->Iterations(1)->Unit(benchmark::kMicrosecond);

}  // namespace
