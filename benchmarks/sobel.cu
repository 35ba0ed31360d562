#include "strategies.cuh"

void bench::add_sobel_rows() {
  add_strategies<u8>("sobel_u8", sk::sobel{});
  add_strategies<u8>("custom_u8", plain_sobel{});
  const workload ragged = sobel_u8_ragged(), frames = sobel_u8_1080p();
  sk::register_benchmarks<u8>(ragged.name, sk::sobel{},
                              {{ragged.width, ragged.height, ragged.src_offset, ragged.dst_offset}}, each_strategy);
  add_copy(frames);
  add(frames, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(sk::sobel{}, frames.src<u8>(at), frames.dst<u8>(at), sk::border::replicate, stream);
  });
}
