// Filters without weights.
#include "strategies.cuh"

void bench::add_unweighted_rows() {
  add_automatic<u8>("median3_u8", sk::median<3>{});
  add_automatic<u8>("median5_u8", sk::median<5>{});
  for (const int side : {7, 15, 31, 63, 127, 255, 511, 1023, 2047}) {
    add_automatic<u8>("box" + std::to_string(side) + "_u8", sk::box(side));
    add_automatic<float>("box" + std::to_string(side) + "_f32", sk::box(side));
  }
}
