#include "filter/operation.cuh"

operation box_operation(const options& chosen) { return operation::of(sk::box(chosen.size)); }
