#include "filter/operation.cuh"

operation morphology_operation(const options& chosen) {
  return chosen.op == "erode" ? operation::of(sk::erode(chosen.size)) : operation::of(sk::dilate(chosen.size));
}
