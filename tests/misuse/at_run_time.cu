// Cases that end a process or need a fresh one, built as a user's release is. The argument picks one.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <stencilkit/stencils.cuh>

namespace sk = stencilkit;

// NOLINTNEXTLINE(misc-use-internal-linkage): nvcc would warn that device code cannot call it
[[gnu::noinline]] float host_only(float value) { return value + static_cast<float>(getpid() == 0); }

namespace {

enum class mistake : unsigned char { none, constant_offset, run_time_offset, moved, host_call };

// Its reach is along x alone.
template <mistake Kind>
struct slope {
  using reach = sk::radius<1>;
  int down;

  STENCILKIT_NO_EXEC_CHECK
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    if constexpr (Kind == mistake::constant_offset) return in(0, 1);
    else if constexpr (Kind == mistake::run_time_offset) return in(0, down);
    else if constexpr (Kind == mistake::moved) return in.moved(1)(1);
    else if constexpr (Kind == mistake::host_call) return host_only(in(0));
    else return in(1) - in(-1);
  }
};

struct device_only {
  using reach = sk::radius<0>;
  template <class Window>
  __device__ float operator()(Window in) const {
    return in(0);
  }
};

// As a template, it hides a __device__ operator from nvcc's check.
template <class Functor>
void on_the_host(const Functor& functor) {
  float from[16] = {}, to[16];
  sk::apply(functor, sk::view(from, {4, 4}), sk::view(to, {4, 4}), sk::border::wrap, sk::host);
}

template <class Functor>
void on_the_gpu(const Functor& functor) {
  float* both = nullptr;
  sk::check(cudaMalloc(&both, 32 * sizeof(float)));
  sk::check(cudaMemset(both, 0, 32 * sizeof(float)));
  sk::apply(functor, sk::view(both, {4, 4}), sk::view(both + 16, {4, 4}), sk::border::wrap,
            sk::on(nullptr).with(sk::grid{1, 32}));
  sk::check(cudaDeviceSynchronize());
}

// As a data loader does.
void use_the_gpu_after_a_fork() {
  const float weights[] = {1, 2, 1};
  on_the_host(sk::correlate<3>(&weights[0]));
  int status = 0;
  if (fork() == 0) on_the_gpu(slope<mistake::none>{});
  else wait(&status);
  if (status != 0) throw std::runtime_error("the child failed");
}

}  // namespace

int main(int count, char** words) try {
  const std::string name = count > 1 ? words[1] : "";
  if (name == "host_constant_offset") on_the_host(slope<mistake::constant_offset>{});
  else if (name == "host_run_time_offset") on_the_host(slope<mistake::run_time_offset>{count});
  else if (name == "host_moved") on_the_host(slope<mistake::moved>{});
#ifdef __NVCC__  // clang sees the mistake
  else if (name == "host_device_only") on_the_host(device_only{});
#endif
  else if (name == "gpu_constant_offset") on_the_gpu(slope<mistake::constant_offset>{});
  else if (name == "gpu_run_time_offset") on_the_gpu(slope<mistake::run_time_offset>{count});
  else if (name == "gpu_moved") on_the_gpu(slope<mistake::moved>{});
  else if (name == "gpu_host_call") on_the_gpu(slope<mistake::host_call>{});
  else if (name == "gpu_after_fork") use_the_gpu_after_a_fork();
  else throw std::runtime_error("there is no such case");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
