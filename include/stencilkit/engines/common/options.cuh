// A call's options are a type, so that only the kernels that they allow are compiled.
#pragma once

#include <stencilkit/engines/common/variant_tag.cuh>
#include <stencilkit/memory/per_plane.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Device, strategy_kind Kind, bool AnyGrid, class Shape, int Rank, stack Stack>
struct call_options {
  using device_type = Device;
  using shape = Shape;  // the caller's patch and block

  // A volume or a batch is a stack of images, unless a stage reaches along z.
  static constexpr stack stacks = Stack;
  static constexpr int view_rank = Rank, rank = stencilkit::min(Rank, 2);

  static constexpr bool is_cpu = Device::is_cpu, any_grid = AnyGrid, has_shape = !std::is_same_v<Shape, planned_shape>;
  static constexpr strategy_kind forced = Kind == strategy_kind::passes ? strategy_kind::automatic : Kind;
  static constexpr bool automatic = forced == strategy_kind::automatic && !AnyGrid;

  static constexpr bool allows(strategy_kind kind) { return forced == kind || forced == strategy_kind::automatic; }

  static constexpr bool may_fuse = Kind != strategy_kind::passes;
  // A tile needs its own number of threads, so a caller's grid rules it out unless the caller asks for tiles too.
  static constexpr bool may_tile = forced == strategy_kind::tile || (allows(strategy_kind::texture) && !AnyGrid);

  // A plan gives the engine's own reason only if the choice was the planner's.
  static constexpr const char* reason_or(const char* own) {
    if (forced != strategy_kind::automatic) return "the caller chose it";
    return AnyGrid ? "it runs on any grid, and the caller fixed one" : own;
  }

  template <stack Other>
  using stacked_as = call_options<Device, Kind, AnyGrid, Shape, Rank, Other>;

  // These hold for a pass that reads scratch, which is no texture.
  using after_texture =
      std::conditional_t<Kind == strategy_kind::texture,
                         call_options<Device, strategy_kind::automatic, AnyGrid, planned_shape, Rank, Stack>,
                         call_options>;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
