// A window's launch on an image: the kernels that could serve it, and the planner's choice among them.
#pragma once

#include <array>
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
template <class Sink>
inline constexpr bool stores_narrow_scalars = Sink::pixel_bytes / Sink::channels <= 8;
template <class Reader, class Sink, class Scalar = typename Reader::scalar>
inline constexpr bool has_narrow_scalars = sizeof(Scalar) <= 8 && stores_narrow_scalars<Sink>;

template <class Sink>
inline constexpr std::array<int, 1> bytes_stored_by{Sink::pixel_bytes};
template <class... Parts>
inline constexpr std::array<int, sizeof...(Parts)> bytes_stored_by<zip_sink<Parts...>>{Parts::pixel_bytes...};

template <int Rank, class Functor, class Sink, class... Sources>
constexpr workload workload_of() {
  workload work{Rank, 1, 1, 1, 1, 0, 0, Sink::channels, is_window_pair<Functor>};
  const auto moves = [&](int bytes) {
    work.widest_pixel = stencilkit::max(work.widest_pixel, bytes);
    while (work.word_pixels * bytes % word_bytes != 0) work.word_pixels *= 2;
  };
  for (const int bytes : bytes_stored_by<Sink>) moves(bytes);
  (moves(Sources::pixel_bytes), ...);
  work.reach_depth = greatest(Sources::reach::depth...);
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
  const auto place_of = [](const auto& source) {
    placement place = from_memory(source).place();
    place.fetched = kind_of(source) != source_kind::memory;
    return place;
  };
  return unpack(parts_of(sink), [&](const auto&... parts) {
    return decide({area,
                   {parts.place()..., place_of(sources)...},
                   kind,
                   shapes,
                   Executor::forced,
                   grid_of(where.grid),
                   shared_limit});
  });
}

template <bool Possible, class Strategy, class Schedule, class... Arguments>
void enqueue_if([[maybe_unused]] bool picked, [[maybe_unused]] const Schedule& on,
                [[maybe_unused]] const Arguments&... arguments) {
  if constexpr (Possible)
    if (picked) on.template enqueue<Strategy>(arguments...);
}

// Only the kernels that the planner can pick are compiled.
template <class Tuned, class Schedule, class Functor, class Sink, class... Sources>
void enqueue_chosen(const decision& chosen, const Schedule& on, const Functor& functor, const Sink& sink,
                    const Sources&... sources) {
  constexpr bool automatic = Schedule::forced == strategy_kind::automatic;
  constexpr bool may_stride = automatic || Schedule::forced == strategy_kind::grid_stride;
  constexpr bool may_tile = Schedule::automatic || Schedule::forced == strategy_kind::tile;
  constexpr bool may_fetch =
      (automatic || Schedule::forced == strategy_kind::texture) && (is_texture_source<Sources> || ...);
  constexpr bool tile_at_hand = may_tile && Tuned::shapes.tile_bytes <= default_shared_limit;

  const auto& [plan, work] = chosen;
  const bool strides = plan.strategy == strategy_kind::grid_stride;
  enqueue_if<(may_stride && Tuned::shapes.grid_stride.in_registers), typename Tuned::grid_stride>(
      strides && plan.variant.in_registers, on, plan, work, functor, sink, from_memory(sources)...);
  enqueue_if<(may_stride && !tile_at_hand), typename Tuned::unaligned_grid_stride>(
      strides && !plan.variant.in_registers, on, plan, work, functor, sink, from_memory(sources)...);
  enqueue_if<may_tile, typename Tuned::tile>(plan.strategy == strategy_kind::tile, on, plan, work, functor, sink,
                                             from_memory(sources)...);
  enqueue_if<may_fetch, typename Tuned::texture>(plan.strategy == strategy_kind::texture, on, plan, work, functor, sink,
                                                 sources...);
}

inline kernel_launch host_launch(const char* reason) {
  return {strategy_kind::host, {}, 0, host_strategy::threads(), 0, 0, reason};
}

}  // namespace stencilkit::detail
