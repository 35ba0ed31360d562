#include "filter/operation.cuh"

namespace {

operation make(const options& chosen, const picture& /*input*/) {
  return chosen.scale ? operation::of(sk::sobel{}.scaled(*chosen.scale)) : operation::of(sk::sobel{});
}

const offer offered({"sobel"}, make);

}  // namespace
