// Filters without weights.
#include "strategies.cuh"

void bench::add_unweighted_rows() {
  add_against_copy<u8>(square<u8>("median3"), sk::median<3>{});
  add_against_copy<u8>(square<u8>("median5"), sk::median<5>{});
  add_copy(square<u8>("box31"));
  for (const int side : {7, 15, 31, 63, 127, 255, 511, 1023, 2047}) {
    add_automatic<u8>(square<u8>("box" + std::to_string(side)), sk::box(side));
    add_automatic<float>(square<float>("box" + std::to_string(side)), sk::box(side));
  }
}
