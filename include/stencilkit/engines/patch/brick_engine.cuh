// This engine runs a window that reaches along z. Its numbers were measured on an H100 with CUDA 13.0.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/patch/brick_kernel.cuh>
#include <stencilkit/engines/patch/tuning.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

namespace brick_tuning {

// A brick of a deep window would be mostly halo, so its thread marches along z and keeps its own column instead.
// It goes less far where the threads would otherwise be too few, or where it has a single column.
constexpr int marched_slices(const brick_shape& shape, index_t outputs_per_multiprocessor) {
  const index_t wanted = outputs_per_multiprocessor / (512 * shape.patch_width * shape.patch_height);
  return static_cast<int>(clamp<index_t>(wanted, 4, shape.patch_width == 1 ? 12 : 16));
}

// A loop that the compiler does not unroll puts the whole patch in local memory, which is some 50 times slower.
inline constexpr index_t most_local_bytes = 256;

// This counts one slice of all the fields. Long runs suit the DRAM, while a few slices stay in the L2 cache.
constexpr index_t band_bytes(const brick_shape& shape) {
  return index_t{shape.marches && shape.patch_width == 1 ? 2 : 5} << 20;
}

// These bricks of a block lie along x. A march reads longer runs of each slice with twice as many.
constexpr int most_lanes(const brick_shape& shape) {
  return shape.marches && shape.bricks_in_block >= usual_threads ? 2 * warp_threads : warp_threads;
}

constexpr bool may_march(const window_traits& traits, bool wide, bool any_grid) {
  return wide && !any_grid && traits.reach_depth > 3 && traits.reach_depth <= 17;
}

constexpr brick_shape usual(const window_traits& traits, bool wide, bool any_grid) {
  int width = wide ? traits.word_pixels : 1;
  while (wide && width < 8 && width * traits.widest_pixel % chunk_bytes != 0) width *= 2;
  const int run = width * greatest(traits.channels, traits.widest_pixel / word_bytes);  // in registers
  const bool marches = may_march(traits, wide, any_grid);
  // A fourth slice of doubles costs a resident block, which slows a 27-point stencil by 13%.
  const int deepest = traits.reach_depth > 3 ? 2 : (wide && traits.widest_pixel == 8 && traits.channels == 1 ? 3 : 4);
  const brick_shape shape{width, (marches ? run * traits.reach_depth > 36 : run > 16) ? 1 : 2,
                          marches || any_grid ? 1 : clamp(16 / run, 1, deepest), wide, usual_threads};
  return any_grid ? patch_tuning::for_any_grid(shape) : shape;
}

// A pixel of whole words is aligned by itself, so a thread can march on any pitch if it takes one column.
constexpr brick_shape one_column(const window_traits& traits) {
  const int registers = greatest(traits.channels, traits.widest_pixel / word_bytes) * traits.reach_depth;
  return {1, registers > 36 ? 1 : (registers > 18 ? 2 : 4), 1, true, usual_threads, false, true, usual_threads};
}

constexpr variant described(const brick_shape& shape) {
  variant all{shape.patch_width, shape.patch_height, shape.in_registers, shape.threads};
  all.patch_depth = shape.patch_depth;
  all.any_grid = shape.any_grid;
  return all;
}

template <class Shape>
constexpr fitted<brick_shape> with_callers_shape(const window_traits& traits, bool wide, bool any_grid) {
  const variant own = described(usual(traits, wide, any_grid)), asked = Shape::from(own);
  brick_shape shape{asked.patch_width,  asked.patch_height, asked.patch_depth,
                    asked.in_registers, asked.threads,      any_grid};
  shape.marches = may_march(traits, shape.in_registers, any_grid) && shape.patch_depth == 1;
  shape.bricks_in_block = any_grid ? stencilkit::min(usual_threads, shape.threads) : shape.threads;
  if (asked.block_height > 1 || (asked.threads & (asked.threads - 1)) != 0)
    return {shape, "in a volume a block is one row of threads, and a power of two"};
  return {shape, window_tuning::obstacle_to_patch<Shape>(traits, own, asked)};
}

}  // namespace brick_tuning

// This gives nothing if the shape needs wide accesses, and the rows do not allow them.
inline plain_optional<proposal<brick_work>> lay_out_bricks(const brick_shape& shape, const output_area& area,
                                                           array_ref<placement> places, bool copies_ring,
                                                           int marched_slices) {
  cuboid room =
      copies_ring && !area.computed.empty() ? cuboid(0, 0, 0, area.width, area.height, area.depth) : area.computed;
  if (shape.in_registers) {
    for (const placement& place : places)
      if (place.clear_of_edges) room = clip(room, cuboid(*place.clear_of_edges, 0, area.depth));
    const plain_optional<index_t> aligned = aligned_column(places, shape.patch_width, room.x);
    if (!aligned) return std::nullopt;
    room.width -= *aligned - room.x;
    room.x = *aligned;
  }
  room.width -= room.width % shape.patch_width;
  room.height -= room.height % shape.patch_height;
  room.depth -= room.depth % shape.patch_depth;

  brick_work work{
      remainder_round(room, area.width, area.height, area.depth), area.computed, 0, 1, 1, 1, 0, shape.patch_depth};
  if (!room.empty()) {
    const index_t across = room.width / shape.patch_width;
    while (1 << work.lane_bits < stencilkit::min(across, brick_tuning::most_lanes(shape))) ++work.lane_bits;
    const int block_height = (shape.bricks_in_block >> work.lane_bits) * shape.patch_height;
    const auto down = ceil_div<index_t>(room.height, block_height);
    index_t row_bytes = 0;
    for (const placement& place : places) row_bytes += room.width * place.pixel_bytes;
    const auto bands =
        ceil_div<index_t>(down, ceil_div<index_t>(brick_tuning::band_bytes(shape), row_bytes * block_height));
    work.across = static_cast<unsigned>(ceil_div<index_t>(across, index_t{1} << work.lane_bits));
    work.in_band = static_cast<unsigned>(ceil_div(down, bands));
    if (shape.marches) work.slices = marched_slices;
    work.deep = static_cast<unsigned>(ceil_div<index_t>(room.depth, work.slices));
    work.bricks = bands * work.in_band * work.across * work.deep * shape.bricks_in_block;
  }
  const char* const reason = shape.in_registers ? "the window reaches along z, and its rows are kept in registers"
                                                : "the window reaches along z, and is read tap by tap";
  kernel_launch launch{strategy_kind::grid_stride, brick_tuning::described(shape), 0, 0, 0, work.rest.size(), reason};
  set_grid(launch, {ceil_div<index_t>(work.bricks + work.rest.size(), shape.bricks_in_block), shape.bricks_in_block});
  return {{launch, work}};
}

template <const brick_shape& Shape>
using brick_kernel_for = brick_kernel<
    shape_constant<brick_shape, Shape.patch_width, Shape.patch_height, Shape.patch_depth, Shape.in_registers,
                   Shape.threads, Shape.any_grid, Shape.marches, Shape.bricks_in_block>>;

template <const brick_shape& Shape, class Planner, class Functor, class Sink, class... Sources>
verdict propose_bricks(const Planner& planner, const window_3d_problem<Functor, Sink, Sources...>& problem) {
  const auto places =
      unpack(problem.sources, [&](const auto&... each) { return placements_of(problem.sink, each.place()...); });
  // A CPU would gain nothing, and could trap on a result that is then dropped.
  constexpr bool copies_ring =
      !Planner::is_cpu && brick_kernel_for<Shape>::template copies_ring<Functor, Sink, Sources...>;
  const output_area& area = problem.area;
  const auto pass = lay_out_bricks(
      Shape, area, places, copies_ring,
      brick_tuning::marched_slices(Shape, planner.outputs_per_multiprocessor(area.width * area.height * area.depth)));
  if (!pass) return verdict::declined("the rows are not aligned for wide accesses");
  if constexpr (Shape.marches && Planner::automatic && !Planner::options::has_shape) {
    if (Planner::template local_bytes<brick_kernel_for<Shape>, brick_work, Functor, Sink, list<Sources...>>() >
        brick_tuning::most_local_bytes)
      return verdict::declined("the compiler could not keep the window in registers");
  }
  planner.template add<brick_kernel_for<Shape>, stack::none>(*pass, problem.functor, problem.sink, problem.sources);
  return verdict::accepted();
}

// Wide bricks need aligned rows. The others serve any volume.
template <bool Wide>
struct brick_engine {
  static constexpr const char* name = "brick";

  template <class Options>
  static constexpr bool is_allowed =
      Options::allows(strategy_kind::grid_stride) && (Wide ? !Options::is_cpu : !Options::has_shape);

  template <class Options, class Problem>
  struct setup {
    static constexpr fitted<brick_shape> asked =
        brick_tuning::with_callers_shape<typename Options::shape>(Problem::traits, Wide, Options::any_grid);
    static constexpr brick_shape shape = asked.shape;
  };

  template <class Options, class Problem>
  static constexpr fit fits() {
    if (!Wide) return fit::always();
    if (!Problem::fits_words) return fit::never();
    constexpr const char* obstacle = setup<Options, Problem>::asked.obstacle;
    return obstacle == nullptr ? fit::maybe() : fit::never(obstacle);
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    return propose_bricks<setup<typename Planner::options, Problem>::shape>(planner, problem);
  }
};

// It marches a deep window through rows that are not aligned.
struct brick_column_engine {
  static constexpr const char* name = "brick";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu;

  template <class Problem>
  struct setup {
    static constexpr window_traits traits = Problem::traits;
    static constexpr brick_shape shape = brick_tuning::one_column(traits);
  };

  template <class Options, class Problem>
  static constexpr fit fits() {
    constexpr window_traits traits = Problem::traits;
    const bool is_narrower = traits.word_pixels == 1 && traits.widest_pixel < chunk_bytes;
    return Problem::fits_words && is_narrower && brick_tuning::may_march(traits, true, false) ? fit::maybe()
                                                                                              : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    return propose_bricks<setup<Problem>::shape>(planner, problem);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
