#include "filter/operation.cuh"

namespace {

operation make(const options& chosen, const picture& /*input*/) {
  const sk::extent<2> size(chosen.size.width, chosen.size.height);
  return chosen.op == "opening" ? operation::of(sk::opening(size)) : operation::of(sk::closing(size));
}

const offer offered({"opening", "closing"}, make);

}  // namespace
