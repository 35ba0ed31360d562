// Plans that are committed, so that a changed choice shows in a diff.
#pragma once

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/places.cuh"

namespace test {

// A plan never touches memory, so these are only addresses. The pitch is tight.
template <class T, int Rank>
sk::view<T, Rank> buffer_at(long terabytes, sk::extent<Rank> size) {
  return {reinterpret_cast<T*>(terabytes << 40), size};  // NOLINT(performance-no-int-to-ptr)
}

// `plans` has a line for each call, and then one for its plan. STENCILKIT_RECORD=1 writes the file anew.
inline void expect_recorded(const std::string& plans, const char* path) {
  if (std::getenv("STENCILKIT_RECORD") != nullptr) std::ofstream(path) << plans;
  std::ifstream recorded(path);
  std::istringstream found(plans);
  for (std::string call, plan, recorded_call, recorded_plan; std::getline(found, call) && std::getline(found, plan);) {
    REQUIRE((std::getline(recorded, recorded_call) && std::getline(recorded, recorded_plan)));
    REQUIRE(call == recorded_call);
    INFO(call);
    CHECK(plan == recorded_plan);
  }
  CHECK(recorded.peek() == EOF);
}

}  // namespace test
