#include "filter/operation.cuh"

namespace {

operation make(const options& chosen, const picture& /*input*/) {
  return operation::of_mean(sk::box({chosen.size.width, chosen.size.height}));
}

const offer offered({"box"}, make);

}  // namespace
