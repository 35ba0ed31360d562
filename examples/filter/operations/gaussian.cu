#include "filter/operation.cuh"

namespace {

operation make(const options& chosen, const picture& /*input*/) {
  return operation::of_mean(sk::gaussian(chosen.sigma));
}

const offer offered({"gaussian"}, make);

}  // namespace
