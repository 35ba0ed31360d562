// The library, as every test of it starts.
#pragma once

#include <stencilkit/stencils.cuh>
#include <string>

#include "support/require_gpu.hpp"

namespace sk = stencilkit;

namespace test {

// The text of the sk::invalid_argument that `call` throws.
template <class Call>
std::string refusal(const Call& call) {
  try {
    call();
  } catch (const sk::invalid_argument& error) {
    return error.what();
  }
  return "nothing was refused";
}

}  // namespace test
