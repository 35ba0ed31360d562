// A window's launch on an image: the kernels that could serve it, and the planner's choice among them.
#pragma once

#include <array>
#include <stencilkit/engines/direct/host.cuh>
#include <stencilkit/engines/patch/patch_kernel.cuh>
#include <stencilkit/engines/tile/tile_kernel.cuh>
#include <stencilkit/memory/texture_reader.cuh>
#include <stencilkit/plan/planner.cuh>
#include <stencilkit/plan/shapes.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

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
  if constexpr (!is_window_pair<Functor> && fits_lanes<Functor>)
    work.paired = Sink::takes_lanes && (std::is_same_v<typename Sources::scalar, std::uint8_t> && ...);
  work.has_slow_path = needs_checking<Functor, Sources...>;
  work.source_bytes = (Sources::pixel_bytes + ...);
  work.source_registers = (stencilkit::max(Sources::pixel_bytes / word_bytes, Sources::channels) + ...);
  return work;
}

template <class Tile, class Sink, class... Sources>
inline constexpr index_t tile_bytes =
    Tile::template shared_bytes<Sink, std::decay_t<decltype(from_memory(std::declval<Sources>()))>...>;

// The kernel bodies that could serve a launch.
template <int Rank, bool AnyGrid, class Functor, class Sink, class... Sources>
struct tuned {
  static constexpr workload work = workload_of<Rank, Functor, Sink, Sources...>();

  template <variant (*Tune)(const workload&)>
  struct strided {
    static constexpr variant shape =
        AnyGrid ? tuning::for_any_grid(Tune(work)) : tuning::with_register_cap(Tune(work), work);
  };
  struct tiled {
    static constexpr variant shape = tuning::with_register_cap(tuning::tile(work, AnyGrid), work);
  };

  using grid_stride = patch_kernel<by_shape<strided<tuning::grid_stride>>>;
  using short_grid_stride = patch_kernel<by_shape<strided<tuning::short_grid_stride>>>;
  using column = patch_kernel<by_shape<strided<tuning::column>>>;
  using texture = patch_kernel<by_shape<strided<tuning::texture>>>;
  using narrow_texture = patch_kernel<by_shape<strided<tuning::narrow_texture>>>;
  using tile = tile_kernel<by_shape<tiled>>;

  static constexpr candidates shapes{
      grid_stride::shape, short_grid_stride::shape,          column::shape, texture::shape, narrow_texture::shape,
      tile::shape,        tile_bytes<tile, Sink, Sources...>};

  // The same, for a planner that looks at the image's size.
  static constexpr candidates by_size = [] {
    candidates sized = shapes;
    sized.up_to = tuning::by_size(work);
    return sized;
  }();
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
decision decide_for(const candidates& shapes, const Executor& where, const output_area& area, index_t planes,
                    const Sink& sink, const Sources&... sources) {
  source_kind kind = source_kind::memory;
  for (const source_kind each : {kind_of(sources)...}) kind = each > kind ? each : kind;
  const index_t shared_limit =
      shapes.tile_bytes > default_shared_limit ? where.device.shared_limit() : default_shared_limit;
  const index_t share = where.device.share_of(area.width * area.height * planes);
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
                   shared_limit,
                   share});
  });
}

template <bool Possible, class Body, class Schedule, class... Arguments>
void enqueue_if([[maybe_unused]] bool picked, [[maybe_unused]] const Schedule& on,
                [[maybe_unused]] const Arguments&... arguments) {
  if constexpr (Possible)
    if (picked) on.template enqueue<Body>(arguments...);
}

// Only the kernels that the planner can pick are compiled.
template <class Tuned, const candidates& Shapes, class Schedule, class Functor, class Sink, class... Sources>
void enqueue_chosen(const decision& chosen, const Schedule& on, const Functor& functor, const Sink& sink,
                    const Sources&... sources) {
  constexpr bool automatic = Schedule::forced == strategy_kind::automatic;
  constexpr bool may_stride = automatic || Schedule::forced == strategy_kind::grid_stride;
  constexpr bool may_tile =
      Schedule::forced == strategy_kind::tile || (Schedule::automatic && Shapes.up_to.columns != size_limits::always);
  constexpr bool may_fetch =
      (automatic || Schedule::forced == strategy_kind::texture) && (is_texture_source<Sources> || ...);
  constexpr bool may_shorten = Shapes.up_to.short_patches != size_limits::never;
  constexpr bool may_go_narrow = Shapes.up_to.aligned_pixels != size_limits::never ||
                                 Shapes.up_to.columns != size_limits::never ||
                                 (may_stride && (!may_tile || Shapes.tile_bytes > default_shared_limit));

  const auto& [plan, work] = chosen;
  const bool strides = plan.strategy == strategy_kind::grid_stride, loads_wide = strides && plan.variant.in_registers;
  const bool shortened = !have_one_patch(plan.variant, Shapes.grid_stride);
  enqueue_if<(may_stride && Shapes.grid_stride.in_registers), typename Tuned::grid_stride>(
      loads_wide && !shortened, on, plan, work, functor, sink, from_memory(sources)...);
  enqueue_if<may_shorten, typename Tuned::short_grid_stride>(loads_wide && shortened, on, plan, work, functor, sink,
                                                             from_memory(sources)...);
  // Single pixels are a frame round no patch at all.
  enqueue_if<may_go_narrow, typename Tuned::column>(strides && !loads_wide, on, plan, work, functor, sink,
                                                    from_memory(sources)...);
  enqueue_if<may_tile, typename Tuned::tile>(plan.strategy == strategy_kind::tile, on, plan, work, functor, sink,
                                             from_memory(sources)...);
  const bool fetches = plan.strategy == strategy_kind::texture;
  const bool wide = have_one_patch(plan.variant, Shapes.texture);
  enqueue_if<(may_fetch && !automatic), typename Tuned::texture>(fetches && wide, on, plan, work, functor, sink,
                                                                 sources...);
  enqueue_if<may_fetch, typename Tuned::narrow_texture>(fetches && (automatic || !wide), on, plan, work, functor, sink,
                                                        sources...);
}

template <class Schedule, class Functor, class Sink, class... Sources>
struct fitted_window {
  static constexpr fitted_shape fitted = fit_window<typename Schedule::shape>(
      workload_of<Schedule::rank, Functor, Sink, Sources...>(), Schedule::forced, Schedule::any_grid);
  static constexpr variant shape = fitted.shape;
};

// The caller's patch and block are the planner's only candidate, so one kernel is compiled.
template <class Schedule, class Functor, class Sink, class... Sources>
void launch_shaped_window(const Schedule& on, [[maybe_unused]] const output_area& area,
                          [[maybe_unused]] const Functor& functor, [[maybe_unused]] const Sink& sink,
                          [[maybe_unused]] const Sources&... sources) {
  using window = fitted_window<Schedule, Functor, Sink, Sources...>;
  constexpr strategy_kind kind = Schedule::forced;
  if constexpr (kind == strategy_kind::pipeline ||
                (kind == strategy_kind::texture && !(is_texture_source<Sources> || ...))) {
    require_readable(kind, source_kind::memory);
  } else if constexpr (window::fitted.obstacle != nullptr) {
    refuse_shape(kind, window::fitted.obstacle);
  } else {
    constexpr bool tiled = kind == strategy_kind::tile;
    using strategy = std::conditional_t<tiled, tile_kernel<by_shape<window>>, patch_kernel<by_shape<window>>>;
    constexpr variant shape = window::shape;
    // NOLINTNEXTLINE(misc-const-correctness): a tile sets its bytes
    candidates only{shape, shape, shape, shape, shape, shape, 0};
    if constexpr (tiled) only.tile_bytes = tile_bytes<strategy, Sink, Sources...>;
    const auto [plan, work] = decide_for(only, on.where, area, on.planes, sink, sources...);
    if (Schedule::shape::is_suggestion && shape.in_registers && work.units == 0)
      refuse_shape(kind, "no whole patch fits, or none is aligned");
    on.note_shape(shape);
    if constexpr (kind == strategy_kind::texture) on.template enqueue<strategy>(plan, work, functor, sink, sources...);
    else on.template enqueue<strategy>(plan, work, functor, sink, from_memory(sources)...);
  }
}

inline kernel_launch host_launch(const char* reason) {
  return {strategy_kind::host, {}, 0, host_kernel::threads(), 0, 0, reason};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
