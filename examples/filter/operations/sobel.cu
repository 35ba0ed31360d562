#include "filter/operation.cuh"

operation sobel_operation(const options& chosen) {
  return chosen.scale ? operation::of(sk::sobel{}.scaled(*chosen.scale)) : operation::of(sk::sobel{});
}
