#include "filter/operation.cuh"

operation box_operation(const options& chosen) { return operation::of_mean(sk::box(chosen.size)); }
