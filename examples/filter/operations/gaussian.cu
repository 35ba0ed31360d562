#include "filter/operation.cuh"

operation gaussian_operation(const options& chosen) { return operation::of_mean(sk::gaussian(chosen.sigma)); }
