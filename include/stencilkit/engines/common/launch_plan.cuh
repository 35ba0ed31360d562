// A launch_plan tells the caller what a call would run, and why.
#pragma once

#include <iosfwd>
#include <stencilkit/core/geometry.cuh>
#include <stencilkit/engines/common/variant.cuh>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE

struct kernel_launch {
  strategy_kind strategy = strategy_kind::automatic;
  stencilkit::variant variant;
  index_t blocks = 0;
  int threads = 0;  ///< in a block, or on the host
  index_t shared_bytes = 0;
  index_t single_pixels = 0;  ///< the outputs that no whole patch covers, which are computed one to a thread
  const char* reason = "";
  const void* kernel = nullptr;         ///< as cudaFuncGetAttributes takes it; null from `plan`, which compiles none
  const char* engine = "";              ///< the name of the engine that the planner picked
  int first_stage = 0, last_stage = 0;  ///< in a graph, those that it runs, counted from 1 as they are written
  const char* split = nullptr;          ///< in a graph, why these stages do not run with the ones before
  bool is_cooperative = false;          ///< its blocks wait for each other, so no more start than the device holds
};

struct launch_plan {
  std::vector<kernel_launch> launches;  ///< none for an empty dst
  index_t scratch_bytes = 0;            ///< for `on(stream).scratch(...)`; most calls need none
  const char* split = nullptr;          ///< if a chain, a graph or the steps of `iterate` are not fused, why
};

// Templates, so that only those who print pay for <ostream>.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const kernel_launch& launch) {
  if (launch.first_stage != 0) {
    if (launch.first_stage == launch.last_stage) out << "stage " << launch.first_stage;
    else out << "stages " << launch.first_stage << " to " << launch.last_stage;
    if (launch.split != nullptr) out << " (split: " << launch.split << ")";
    out << " as ";
  }
  out << name(launch.strategy) << ": ";
  if (launch.strategy == strategy_kind::host)
    return out << launch.threads << (launch.threads == 1 ? " thread" : " threads") << " (" << launch.engine
               << " engine: " << launch.reason << ")";
  const variant& shape = launch.variant;
  out << launch.blocks << " blocks of " << launch.threads << " threads, " << shape.patch_width << "x"
      << shape.patch_height;
  if (shape.patch_depth > 1) out << "x" << shape.patch_depth;
  out << " patches";
  if (shape.steps > 1) out << ", " << shape.steps << " steps";
  if (launch.strategy == strategy_kind::tile || launch.strategy == strategy_kind::tensor)
    out << ", " << shape.tile_width << "x" << shape.tile_height << " tiles in " << launch.shared_bytes
        << " shared bytes";
  if (launch.single_pixels != 0) out << ", " << launch.single_pixels << " single pixels";
  return out << " (" << launch.engine << " engine: " << launch.reason << ")";
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const launch_plan& plan) {
  if (plan.launches.empty()) return out << "nothing to run (dst is empty)";
  for (const kernel_launch& launch : plan.launches) out << (&launch == plan.launches.data() ? "" : "; then ") << launch;
  if (plan.scratch_bytes != 0) out << "; " << plan.scratch_bytes << " bytes of scratch";
  if (plan.split != nullptr && plan.launches.front().first_stage == 0) out << "; not fused: " << plan.split;
  return out;
}

STENCILKIT_END_NAMESPACE
