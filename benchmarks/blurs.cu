#include "strategies.cuh"

namespace {

using namespace bench;

template <class T>
void add_sweep() {
  for (int taps = 3; taps <= widest_swept; taps += 2)
    add_automatic<T>(square<T>("sweep_separable" + std::to_string(taps)),
                     sk::separable(line_weights(taps), line_weights(taps)));
}

}  // namespace

void bench::add_blur_rows() {
  add_against_copy<u8>(square<u8>("gauss5"), sk::gaussian<5>(1.1));
  add_against_copy<uchar3>(gauss5_u8x3(), sk::gaussian<5>(1.1));
  add_against_copy<uchar4>(gauss5_u8x4(), sk::gaussian<5>(1.1));
  add_against_copy<u8>(square<u8>("gauss15"), sk::gaussian(2.3, 7));
  add_against_copy<float>(square<float>("gauss15"), sk::gaussian(2.3, 7));
  add_against_copy<float>(square<float>("gauss31"), sk::gaussian(5, 15));
  add_against_copy<sk::pixel<double, 4>>(gauss9_f64x4(), sk::gaussian<9>(1.5));
  add_sweep<u8>();
  add_sweep<float>();
}
