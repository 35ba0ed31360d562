#include "strategies.cuh"

void bench::add_blur_rows() {
  add_automatic<u8>("gauss5_u8", sk::gaussian<5>(1.1));
  add_automatic<uchar3>("gauss5_u8x3", sk::gaussian<5>(1.1));
  add_automatic<uchar4>("gauss5_u8x4", sk::gaussian<5>(1.1));
  add_automatic<u8>("gauss15_u8", sk::gaussian(2.3, 7));
  add_automatic<float>("gauss15_f32", sk::gaussian(2.3, 7));
  add_automatic<float>("gauss31_f32", sk::gaussian(5, 15));
  sk::register_benchmarks<sk::pixel<double, 4>>("gauss9_f64x4", sk::gaussian<9>(1.5), {{4096, 4096}}, automatic,
                                                sk::border::valid);
  for (int taps = 3; taps <= widest_swept; taps += 2) {
    const auto filter = sk::separable(line_weights(taps), line_weights(taps));
    add_automatic<u8>("sweep_separable" + std::to_string(taps) + "_u8", filter);
    add_automatic<float>("sweep_separable" + std::to_string(taps) + "_f32", filter);
  }
}
