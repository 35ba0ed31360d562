#include "filter/operation.cuh"

operation median_operation(const options& chosen) {
  return chosen.size == 3 ? operation::of(sk::median<3>{}) : operation::of(sk::median<5>{});
}
