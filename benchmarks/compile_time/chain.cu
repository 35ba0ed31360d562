#include <stencilkit/stencils.cuh>

#ifndef STAGES
#define STAGES 8
#endif

namespace sk = stencilkit;

template <int Number>
struct stage {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    return in(-1, 0) + in(1, 1) + Number * in(0, -1);
  }
};

template <int... Numbers>
auto chain_of(std::integer_sequence<int, Numbers...> /*stages*/) {
  return (... | stage<Numbers>{});
}

void run(sk::view<const float, 2> src, sk::view<float, 2> dst, cudaStream_t stream) {
  sk::apply(chain_of(std::make_integer_sequence<int, STAGES>{}), src, dst, sk::border::replicate, stream);
}
