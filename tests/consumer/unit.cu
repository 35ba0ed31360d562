// Compiled twice, with UNIT as the name of its function, so that two parts of a program hold the same kernels.
#include <memory>
#include <stencilkit/stencils.cuh>

namespace sk = stencilkit;

// Its tile needs the kernel's shared-memory limit raised, which must be this unit's own kernel's.
struct far_left {
  using reach = sk::radius<30, 30>;
  template <class Window>
  __host__ __device__ double operator()(Window in) const {
    return in(-30, 0);
  }
};

#ifndef UNIT
#define UNIT first
#endif

// This gives the lengths of the gradients in a row of floats, whose roots --use_fast_math rounds differently.
void UNIT(const float* src, float* dst, int width) {
  sk::apply(sk::sobel_l2{}, sk::view(src, {width, 2}), sk::view(dst, {width, 2}), sk::border::replicate, nullptr);
}

double UNIT(double value, bool on_gpu) {
  double on_host[2] = {value, 0};
  const auto run = [](double* both, const auto& where) {
    sk::apply(far_left{}, sk::view(both, {1, 1}), sk::view(both + 1, {1, 1}), sk::border::wrap, where);
  };
  if (!on_gpu) {
    run(on_host, sk::host);
    return on_host[1];
  }
  double* memory = nullptr;
  sk::check(cudaMallocManaged(&memory, sizeof on_host));
  const std::unique_ptr<double, decltype(&cudaFree)> owner(memory, cudaFree);
  memory[0] = value;
  run(memory, sk::on(nullptr).with(sk::strategy::tile));
  sk::check(cudaDeviceSynchronize());
  return memory[1];
}
