#include "filter/operation.cuh"

namespace {

operation make(const options& chosen, const picture& /*input*/) {
  return operation::of(sk::median({chosen.size.width, chosen.size.height}));
}

const offer offered({"median"}, make);

}  // namespace
