// An engine is one way to solve one kind of problem. plan/engines.cuh lists them, and the first that accepts wins.
//
//     struct an_engine {
//       static constexpr const char* name = "an_engine";     // as plans print it
//
//       template <class Options>                             // see options.cuh
//       static constexpr bool is_allowed = ...;
//
//       template <class Options, class Problem>              // see problems.cuh
//       static constexpr fit fits();
//
//       template <class Planner, class Problem>              // see plan/planner.cuh
//       static verdict propose(const Planner& planner, const Problem& problem);
//     };
//
// `propose` looks at sizes, alignment and the device's model. It then adds its passes to the plan, or declines, and the
// planner takes back whatever it has added. It makes no CUDA call.
#pragma once

#include <stencilkit/core/saturate.cuh>
#include <stencilkit/engines/common/device_model.cuh>
#include <stencilkit/engines/common/launch_plan.cuh>
#include <stencilkit/engines/common/options.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

enum class problem_kind : unsigned char {
  steps,
  group,
  window,
  window_3d,
  element,
  asked,
  usual_stage,
  stage,
  gather,
  gather_pair,
  channels,
  match
};

// This is an engine's answer from the types alone. An engine that never fits compiles no kernel, and nor do those
// that are listed after one that always does.
struct fit {
  bool is_possible, is_certain;
  const char* why_not;

  static constexpr fit never(const char* why = nullptr) { return {false, false, why}; }
  static constexpr fit maybe() { return {true, false, nullptr}; }
  static constexpr fit always() { return {true, true, nullptr}; }
};

template <class Engine, class Options, class Problem>
constexpr fit fit_of() {
  if constexpr (Engine::template is_allowed<Options>) return Engine::template fits<Options, Problem>();
  else return fit::never();
}

// This is its answer once it has seen the arguments.
struct verdict {
  bool is_accepted;
  const char* why_not;

  static constexpr verdict accepted() { return {true, nullptr}; }
  static constexpr verdict declined(const char* why = nullptr) { return {false, why}; }
};

// `work` tells each block of the launch which outputs are its own.
template <class Work>
struct proposal {
  kernel_launch launch;
  Work work;
};

// An engine's shape, after the caller's patch and block have been applied to it.
template <class Shape>
struct fitted {
  Shape shape;
  const char* obstacle = nullptr;
};

// A shape as a type, so that all calls that arrive at one shape share one kernel.
template <class Shape, auto... Fields>
struct shape_constant {
  static constexpr Shape shape{Fields...};
};

inline constexpr int usual_threads = 128;
inline constexpr std::size_t most_functor_bytes = 30000;  // a kernel's parameters take at most 32 KB

[[gnu::noinline]] inline void set_grid(kernel_launch& launch, grid size) {
  if (launch.variant.tile_width != 0 && size.threads != launch.variant.threads)
    refuse("strategy::", name(launch.strategy), " cannot serve: the grid has ", size.threads,
           " threads in a block, but a tile needs ", launch.variant.threads);
  if (size.blocks < 1 || size.blocks > limits<int>::max() || size.threads < 1 || size.threads > 1024)
    refuse("the grid has ", size.blocks, " blocks of ", size.threads,
           " threads, but needs 1 to 2147483647 blocks of 1 to 1024");
  if (size.threads > launch.variant.threads)
    refuse("the grid has ", size.threads, " threads in a block, but the variant's block has ", launch.variant.threads);
  launch.blocks = size.blocks;
  launch.threads = static_cast<int>(size.threads);
}

// Its blocks have as many threads as the shape allows.
inline kernel_launch launch_of(strategy_kind strategy, const variant& shape, index_t blocks, const char* reason) {
  kernel_launch launch{strategy, shape, 0, 0, 0, 0, reason};
  set_grid(launch, {blocks, shape.threads});
  return launch;
}

// It has a block for each tile.
inline kernel_launch launch_of_tiles(variant shape, const tiling& tiles, index_t shared_bytes, const char* reason) {
  shape.tile_width = tiles.tile_width;
  shape.tile_height = tiles.tile_height;
  kernel_launch launch = launch_of(strategy_kind::tile, shape, tiles.count, reason);
  launch.shared_bytes = shared_bytes;
  return launch;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
