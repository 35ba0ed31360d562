#include "filter/operation.cuh"

namespace {

operation make(const options& chosen, const picture& /*input*/) {
  return chosen.size.width == 3 ? operation::of(sk::median<3>{}) : operation::of(sk::median<5>{});
}

const offer offered({"median"}, make);

}  // namespace
