#include "filter/operation.cuh"

operation gaussian_operation(const options& chosen) { return operation::of(sk::gaussian(chosen.sigma)); }
