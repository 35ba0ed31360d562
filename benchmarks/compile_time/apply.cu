#include <stencilkit/stencils.cuh>

namespace sk = stencilkit;

void run(const std::uint8_t* src, std::uint8_t* dst, int width, int height, cudaStream_t stream) {
  sk::apply(sk::sobel{}, sk::view(src, {width, height}), sk::view(dst, {width, height}), sk::border::replicate, stream);
}
