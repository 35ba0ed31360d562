#include "strategies.cuh"

namespace {

using namespace bench;

// Sobel as a user would write it, with no trait.
struct plain_sobel {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    const int gx = in(1, -1) + 2 * in(1, 0) + in(1, 1) - in(-1, -1) - 2 * in(-1, 0) - in(-1, 1);
    const int gy = in(-1, 1) + 2 * in(0, 1) + in(1, 1) - in(-1, -1) - 2 * in(0, -1) - in(1, -1);
    return abs(gx) + abs(gy);
  }
};

}  // namespace

void bench::add_sobel_rows() {
  for (const workload& work : {sobel_u8(), sobel_u8_ragged(), sobel_u8_1080p()}) add_strategies<u8>(work, sk::sobel{});
  add_strategies<u8>(custom_u8(), plain_sobel{});
}
