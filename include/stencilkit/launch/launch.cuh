// The one way to a kernel: sources -> functor -> sink, planned and then enqueued.
#pragma once

#include <stencilkit/launch/planner.cuh>
#include <stencilkit/launch/tuning.cuh>
#include <stencilkit/strategy/grid_stride.cuh>
#include <stencilkit/strategy/host.cuh>
#include <stencilkit/strategy/texture_reader.cuh>
#include <stencilkit/strategy/tile.cuh>

namespace stencilkit::detail {

// `plan` stops after planning, and compiles no kernel.
enum class intent : unsigned char { plan, run };

template <int Rank, class Sink, class... Sources>
constexpr workload workload_of() {
  workload work{Rank, 1, 1, 1, 1, 0, 0, Sink::channels};
  for (const int bytes : {Sink::pixel_bytes, Sources::pixel_bytes...}) {
    work.widest_pixel = stencilkit::max(work.widest_pixel, bytes);
    while (work.word_pixels * bytes % word_bytes != 0) work.word_pixels *= 2;
  }
  for (const int width : {Sources::reach::width...}) work.reach_width = stencilkit::max(work.reach_width, width);
  for (const int height : {Sources::reach::height...}) work.reach_height = stencilkit::max(work.reach_height, height);
  work.source_bytes = (Sources::pixel_bytes + ...);
  work.source_registers = (stencilkit::max(Sources::pixel_bytes / word_bytes, Sources::channels) + ...);
  return work;
}

template <int Rank, bool AnyGrid, class Sink, class... Sources>
struct tuned {
  static constexpr workload work = workload_of<Rank, Sink, Sources...>();
  static constexpr variant on_grid(variant shape) { return AnyGrid ? tuning::for_any_grid(shape) : shape; }

  struct grid_stride {
    static constexpr variant shape = on_grid(tuning::grid_stride(work));
  };
  struct unaligned_grid_stride {
    static constexpr variant shape = on_grid(tuning::unaligned_grid_stride(work));
  };
  struct texture {
    static constexpr variant shape = on_grid(tuning::texture(work));
  };
  struct tile {
    static constexpr variant shape = tuning::tile(work, AnyGrid);
  };
};

template <class Source>
source_kind kind_of([[maybe_unused]] const Source& source) {
  if constexpr (is_texture_source<Source>)
    return source.image.read.memory.data == nullptr ? source_kind::cuda_array : source_kind::pitched_texture;
  else return source_kind::memory;
}

template <intent Intent, class Tuned, class Executor, class Functor, class Sink, class... Sources>
kernel_launch launch_tuned(const Executor& where, const output_area& area, [[maybe_unused]] const Functor& functor,
                           const Sink& sink, const Sources&... sources) {
  static_assert(sizeof(Functor) <= 30000,
                "stencilkit: a functor travels as a kernel parameter, so it must be under 30 KB");
  using by_grid_stride = grid_stride_strategy<typename Tuned::grid_stride>;
  using by_unaligned = grid_stride_strategy<typename Tuned::unaligned_grid_stride>;
  using by_texture = grid_stride_strategy<typename Tuned::texture>;
  using by_tile = tile_strategy<typename Tuned::tile>;
  constexpr index_t tile_bytes = by_tile::template shared_bytes<Sink, std::decay_t<decltype(from_memory(sources))>...>;

  source_kind kind = source_kind::memory;
  for (const source_kind each : {kind_of(sources)...}) kind = each > kind ? each : kind;
  std::optional<grid> fixed_grid;
  if constexpr (Executor::has_grid) fixed_grid = where.grid;
  const index_t shared_limit = tile_bytes > default_shared_limit ? where.device.shared_limit() : default_shared_limit;
  const auto [planned, work] =
      decide({area,
              {sink.place(), from_memory(sources).place()...},
              kind,
              {by_grid_stride::shape, by_unaligned::shape, by_texture::shape, by_tile::shape, tile_bytes},
              Executor::forced,
              fixed_grid,
              shared_limit});

  if constexpr (Intent == intent::run) {
    // Only the kernels that the planner can pick are compiled.
    constexpr bool automatic = Executor::forced == strategy_kind::automatic;
    constexpr bool may_tile = Executor::forced == strategy_kind::tile || (automatic && !Executor::has_grid);
    constexpr bool may_stride = Executor::forced == strategy_kind::grid_stride || automatic;
    constexpr bool tile_at_hand = may_tile && tile_bytes <= default_shared_limit;
    const bool strides = planned.strategy == strategy_kind::grid_stride;

    if constexpr (may_stride && by_grid_stride::shape.in_registers)
      if (strides && planned.variant.in_registers)
        where.device.template launch<by_grid_stride>(planned, work, functor, sink, from_memory(sources)...);
    if constexpr (may_stride && !tile_at_hand)
      if (strides && !planned.variant.in_registers)
        where.device.template launch<by_unaligned>(planned, work, functor, sink, from_memory(sources)...);
    if constexpr (may_tile)
      if (planned.strategy == strategy_kind::tile)
        where.device.template launch<by_tile>(planned, work, functor, sink, from_memory(sources)...);
    if constexpr ((Executor::forced == strategy_kind::texture || automatic) && (is_texture_source<Sources> || ...))
      if (planned.strategy == strategy_kind::texture)
        where.device.template launch<by_texture>(planned, work, functor, sink, sources...);
  }
  return planned;
}

// The area is not empty, and the sources and the sink have been checked.
template <intent Intent, int Rank, class Target, class Functor, class Sink, class... Sources>
kernel_launch launch([[maybe_unused]] const Target& where, [[maybe_unused]] const output_area& area,
                     [[maybe_unused]] const Functor& functor, [[maybe_unused]] const Sink& sink,
                     [[maybe_unused]] const Sources&... sources) {
  if constexpr (std::is_same_v<Target, host_t>) {
    static_assert(!(is_texture_source<Sources> || ...), "stencilkit: sk::host cannot read a texture");
    if constexpr (Intent == intent::run)
      host_strategy::run(area.width, area.height, area.computed, functor, sink, sources...);
    return {strategy_kind::host, {}, 0, host_strategy::threads(), 0, 0, "the caller chose it"};
  } else {
    return launch_tuned<Intent, tuned<Rank, Target::has_grid, Sink, Sources...>>(where, area, functor, sink,
                                                                                 sources...);
  }
}

template <class Target>
void require_reachable([[maybe_unused]] const Target& where, const char* name, const void* data) {
  if constexpr (std::is_same_v<Target, host_t>) require_on_host(name, data);
  else where.device.require_reachable(name, data);
}

}  // namespace stencilkit::detail
