#include "filter/operation.cuh"

namespace {

operation make(const options& chosen, const picture& /*input*/) {
  const sk::extent<2> size(chosen.size.width, chosen.size.height);
  if (chosen.op == "top_hat") return operation::of<form::graph>(sk::top_hat(size));
  if (chosen.op == "black_hat") return operation::of<form::graph>(sk::black_hat(size));
  return operation::of<form::graph>(sk::morphological_gradient(size));
}

const offer offered({"top_hat", "black_hat", "gradient"}, make);

}  // namespace
