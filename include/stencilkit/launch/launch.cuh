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

inline constexpr std::size_t most_functor_bytes = 30000;

// Register patches hold no 128-bit integers, which only a chain passes on.
template <class Reader, class Sink, class Scalar = typename Reader::scalar>
inline constexpr bool has_narrow_scalars = sizeof(Scalar) <= 8 && Sink::pixel_bytes / Sink::channels <= 8;

template <int Rank, class Functor, class Sink, class... Sources>
constexpr workload workload_of() {
  workload work{Rank, 1, 1, 1, 1, 0, 0, Sink::channels, is_window_pair<Functor>};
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

// The kernel bodies that could serve a launch.
template <int Rank, bool AnyGrid, class Functor, class Sink, class... Sources>
struct tuned {
  static constexpr workload work = workload_of<Rank, Functor, Sink, Sources...>();

  template <variant (*Tune)(const workload&)>
  struct strided {
    static constexpr variant shape = AnyGrid ? tuning::for_any_grid(Tune(work)) : Tune(work);
  };
  struct tiled {
    static constexpr variant shape = tuning::tile(work, AnyGrid);
  };

  using grid_stride = grid_stride_strategy<strided<tuning::grid_stride>>;
  using unaligned_grid_stride = grid_stride_strategy<strided<tuning::unaligned_grid_stride>>;
  using texture = grid_stride_strategy<strided<tuning::texture>>;
  using tile = tile_strategy<tiled>;

  static constexpr candidates shapes{
      grid_stride::shape, unaligned_grid_stride::shape, texture::shape, tile::shape,
      tile::template shared_bytes<Sink, std::decay_t<decltype(from_memory(std::declval<Sources>()))>...>};
};

template <class Source>
source_kind kind_of([[maybe_unused]] const Source& source) {
  if constexpr (is_texture_source<Source>)
    return source.image.read.memory.data == nullptr ? source_kind::cuda_array : source_kind::pitched_texture;
  else return source_kind::memory;
}

inline std::optional<grid> grid_of(planned_grid /*none*/) { return std::nullopt; }
inline std::optional<grid> grid_of(grid fixed) { return fixed; }

template <class Executor, class Sink, class... Sources>
decision decide_for(const candidates& shapes, const Executor& where, const output_area& area, const Sink& sink,
                    const Sources&... sources) {
  source_kind kind = source_kind::memory;
  for (const source_kind each : {kind_of(sources)...}) kind = each > kind ? each : kind;
  const index_t shared_limit =
      shapes.tile_bytes > default_shared_limit ? where.device.shared_limit() : default_shared_limit;
  return decide({area,
                 {sink.place(), from_memory(sources).place()...},
                 kind,
                 shapes,
                 Executor::forced,
                 grid_of(where.grid),
                 shared_limit});
}

template <bool Possible, class Strategy, class Device, class... Arguments>
void launch_if([[maybe_unused]] bool picked, [[maybe_unused]] const Device& device,
               [[maybe_unused]] const Arguments&... arguments) {
  if constexpr (Possible)
    if (picked) device.template launch<Strategy>(arguments...);
}

// Only the kernels that the planner can pick are compiled.
template <class Tuned, class Executor, class Functor, class Sink, class... Sources>
void enqueue(const decision& chosen, const Executor& where, const Functor& functor, const Sink& sink,
             const Sources&... sources) {
  static_assert(sizeof(Functor) <= most_functor_bytes,
                "stencilkit: a functor is a kernel parameter, so it must be under 30 KB");
  constexpr bool automatic = Executor::forced == strategy_kind::automatic;
  constexpr bool may_stride = automatic || Executor::forced == strategy_kind::grid_stride;
  constexpr bool may_tile = (automatic && !Executor::has_grid) || Executor::forced == strategy_kind::tile;
  constexpr bool may_fetch =
      (automatic || Executor::forced == strategy_kind::texture) && (is_texture_source<Sources> || ...);
  constexpr bool tile_at_hand = may_tile && Tuned::shapes.tile_bytes <= default_shared_limit;

  const auto& [plan, work] = chosen;
  const bool strides = plan.strategy == strategy_kind::grid_stride;
  launch_if<(may_stride && Tuned::shapes.grid_stride.in_registers), typename Tuned::grid_stride>(
      strides && plan.variant.in_registers, where.device, plan, work, functor, sink, from_memory(sources)...);
  launch_if<(may_stride && !tile_at_hand), typename Tuned::unaligned_grid_stride>(
      strides && !plan.variant.in_registers, where.device, plan, work, functor, sink, from_memory(sources)...);
  launch_if<may_tile, typename Tuned::tile>(plan.strategy == strategy_kind::tile, where.device, plan, work, functor,
                                            sink, from_memory(sources)...);
  launch_if<may_fetch, typename Tuned::texture>(plan.strategy == strategy_kind::texture, where.device, plan, work,
                                                functor, sink, sources...);
}

inline kernel_launch host_launch(const char* reason) {
  return {strategy_kind::host, {}, 0, host_strategy::threads(), 0, 0, reason};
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
    return host_launch("the caller chose it");
  } else {
    using kernels = tuned<Rank, Target::has_grid, Functor, Sink, Sources...>;
    const decision chosen = decide_for(kernels::shapes, where, area, sink, sources...);
    if constexpr (Intent == intent::run) enqueue<kernels>(chosen, where, functor, sink, sources...);
    return chosen.launch;
  }
}

template <class Target>
void require_reachable([[maybe_unused]] const Target& where, const char* name, const void* data) {
  if constexpr (std::is_same_v<Target, host_t>) require_on_host(name, data);
  else where.device.require_reachable(name, data);
}

}  // namespace stencilkit::detail
