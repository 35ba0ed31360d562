// Mistakes that must not compile. MISTAKE picks one; with none, this file is sound.
#include <stencilkit/stencilkit.cuh>

namespace sk = stencilkit;

struct functor {
#if MISTAKE != 1
  using reach = sk::radius<1, 1>;
#endif

  template <class Window>
#if MISTAKE == 2
  __host__ __device__ int operator()(Window in) {
#elif MISTAKE == 3
  __device__ int operator()(Window in) const {
#else
  __host__ __device__ int operator()(Window in) const {
#endif
    return in(0, 0);
  }
};

#if MISTAKE == 4
using output = int2;
#else
using output = int;
#endif

struct generator {
#if MISTAKE == 5
  __device__ int operator()(sk::point /*at*/) const { return 0; }
#else
  __host__ __device__ int operator()(sk::point /*at*/) const { return 0; }
#endif
};

void fill(sk::view<int, 2> dst) { sk::generate(generator{}, dst, sk::host); }
void run(sk::view<int, 2> src, sk::view<output, 2> dst) { sk::apply(functor{}, src, dst, sk::border::wrap, sk::host); }
