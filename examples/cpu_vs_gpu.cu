// Timing, taught on a matrix product: a clock round a launch sees only the launch. The library has no matrix product;
// cuBLAS's time shows why.
#include <cublas_v2.h>

#include <cstdio>
#include <stencilkit/measure.cuh>
#include <stencilkit/stencils.cuh>
#include <vector>

#include "common/gpu.cuh"
#include "common/target.hpp"

namespace {

constexpr int rows = 384, inner = 512, columns = 256;
using matrix = sk::view<float, 2>;

// Small whole numbers, so that the sums are exact in any order.
struct entries {
  int seed;
  __host__ __device__ sk::index_t operator()(sk::point at) const { return (at.x * seed + at.y * at.y) % 17 - 8; }
};

// A is row-major and B column-major, so a row of one and a column of the other are both a row of a view.
struct product {
  matrix a, b;
  __host__ __device__ float operator()(sk::point at) const {
    float sum = 0;
    for (int k = 0; k < inner; ++k) sum += a(k, at.y) * b(k, at.x);
    return sum;
  }
};

struct host_matrix {
  std::vector<float> values;
  matrix view;

  explicit host_matrix(sk::extent<2> size)
      : values(static_cast<std::size_t>(size.width * size.height)), view(values.data(), size) {}
};

// Each processor has three of its own.
template <class Matrix>
struct operands {
  Matrix a{sk::extent<2>(inner, rows)}, b{sk::extent<2>(inner, columns)}, c{sk::extent<2>(columns, rows)};

  template <class Where>
  sk::measurement multiply(const Where& where) {
    sk::generate(entries{3}, a.view, where);
    sk::generate(entries{5}, b.view, where);
    return sk::measure([&](const auto& on) { sk::generate(product{a.view, b.view}, c.view, on); }, where,
                       sk::cache::warm);
  }
};
using device_operands = operands<device_image<float>>;

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

// cuBLAS is column-major, so to it our C is the transpose of B times the transpose of A.
sk::measurement multiply_by_cublas(const device_operands& of) {
  cublasHandle_t handle = nullptr;
  check_cublas(cublasCreate(&handle));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(handle, cublasDestroy);
  const auto step = [](const auto& image) { return static_cast<int>(image.view.pitch() / sizeof(float)); };
  const float one = 1, zero = 0;
  const auto call = [&](cudaStream_t stream) {
    check_cublas(cublasSetStream(handle, stream));
    check_cublas(cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, columns, rows, inner, &one, of.b.view.data(), step(of.b),
                             of.a.view.data(), step(of.a), &zero, of.c.view.data(), step(of.c)));
  };
  return sk::measure(call, nullptr, sk::cache::warm);
}

// It clears `found`, so that the next product must write its own.
void report(const char* way, const sk::measurement& time, const matrix& found, const host_matrix& expected) {
  const host_matrix copied(found.extent());
  copy(found, copied.view);
  if (copied.values != expected.values)
    throw std::runtime_error(std::string(way) + " on " + time.device + " disagrees with the CPU");
  sk::check(cudaMemset2D(found.data(), found.pitch(), 0, columns * sizeof(float), rows));
  std::printf("%-12s %11.1f %10.1f  %s, agrees\n", way, time.enqueue_seconds * 1e6, time.seconds * 1e6,
              time.device.c_str());
}

}  // namespace

int main() try {
  int gpus = 0;
  if (runs_on_gpu("auto", " alone")) sk::check(cudaGetDeviceCount(&gpus));
  std::printf("%dx%d times %dx%d, in microseconds\n", rows, inner, inner, columns);
  std::printf("%-12s %11s %10s\n", "", "launch only", "true time");

  operands<host_matrix> on_host;
  const sk::measurement cpu = on_host.multiply(sk::host);
  std::printf("%-12s %11s %10.1f  %s\n", "sk::generate", "", cpu.seconds * 1e6, cpu.device.c_str());

  for (int gpu = 0; gpu < gpus; ++gpu) {
    sk::check(cudaSetDevice(gpu));
    device_operands on_gpu;
    report("sk::generate", on_gpu.multiply(nullptr), on_gpu.c.view, on_host.c);
    report("cuBLAS", multiply_by_cublas(on_gpu), on_gpu.c.view, on_host.c);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
