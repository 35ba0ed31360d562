#include "filter/operation.cuh"

namespace {

operation make(const options& chosen, const picture& /*input*/) {
  const sk::extent<2> size(chosen.size.width, chosen.size.height);
  return chosen.op == "erode" ? operation::of(sk::erode(size)) : operation::of(sk::dilate(size));
}

const offer offered({"erode", "dilate"}, make);

}  // namespace
