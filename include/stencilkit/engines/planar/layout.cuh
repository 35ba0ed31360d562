// These turn bound stages into steps of the planar kernel, and lay out their tiles in shared memory.
#pragma once

#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/common/tile_size.cuh>
#include <stencilkit/engines/planar/fold_step.cuh>
#include <stencilkit/engines/planar/kernel.cuh>
#include <stencilkit/engines/planar/window_step.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These say where a stage's input and output images lie in the source.
struct stage_images {
  point input_corner;
  rect output;
};

template <bool EndsStage, class Step, class Next>
planar_steps<Step, EndsStage, Next> step_before(const Next& next, const Step& step, rect made, const borders& border) {
  using result = typename Step::result;
  auto image = stage_image_of<passed_scalar<result>, channels_of<result>>(made, border);
  image.offset = {-made.x, -made.y};
  return {step, image, next};
}

// A separable stage becomes two steps.
template <bool IsFirst, class Bound, class Next>
auto steps_of(const Bound& stage, const stage_images& images, const borders& border, const Next& next) {
  const rect& made = images.output;
  if constexpr (is_bound_window<Bound>) {
    const point first_centre(made.x - images.input_corner.x, made.y - images.input_corner.y);
    return step_before<true>(next, window_step<Bound>{stage, first_centre}, made, border);
  } else if constexpr (is_separable<Bound>) {
    const auto& [row, column] = halves_of(stage);
    using rows = fold_step<std::decay_t<decltype(row)>, stage_part::rows>;
    using columns = fold_step<std::decay_t<decltype(column)>, stage_part::columns>;
    return step_before<false>(step_before<true>(next, columns{column}, made, border), rows{row}, made, border);
  } else {
    return step_before<true>(next, fold_step<Bound, stage_part::whole, IsFirst>{stage}, made, border);
  }
}

// This works back from the outputs, whose first is centred on `centre`. It returns where the first step's input starts.
template <class Steps>
point place_tiles(Steps& steps, point centre, const borders& border, bool follows_stage = false) {
  const point first = [&] {
    if constexpr (Steps::is_last) return centre;
    else return place_tiles(steps.next, centre, border, follows_stage || Steps::ends_stage);
  }();
  steps.image.offset = steps.image.offset + point(first.x, first.y);

  const margins reach = steps.step.stage.reach;
  margins room = follows_stage ? room_for_mirrors(border, reach) : margins{};
  room.left = round_up(room.left, greatest(load_group, chunk_bytes / input_tile_of<Steps>::scalar_bytes));
  const margins halo = reach + room;
  steps.layout.skipped = {room.left, room.up};
  steps.layout.halo = {halo.width(), halo.height()};
  return first + point(-halo.left, -halo.up);
}

// The tiles take turns in two buffers, so each buffer needs room for the largest at its places in the chain.
struct buffer_sizes {
  index_t of[2] = {};

  // A run reads a little past its last tap, and a transfer past its last pixel.
  template <class Tile>
  planar_layout add(int turn, tile_extent size, int spare_rows) {
    return add<Tile>(turn, size, spare_rows, plane_pitch(round_up(size.width * Tile::scalar_bytes, 2 * chunk_bytes)));
  }
  template <class Tile>
  planar_layout add(int turn, tile_extent size, int spare_rows, int pitch) {
    const index_t plane = index_t{pitch} * size.height;
    of[turn % 2] = stencilkit::max(of[turn % 2], plane * Tile::channels + index_t{pitch} * spare_rows +
                                                     whole_steps(2 * load_group * Tile::scalar_bytes, chunk_bytes));
    return {pitch, static_cast<int>(plane)};
  }
  [[nodiscard]] index_t total() const { return of[0] + of[1]; }
};

// This sizes each step's tile.
template <class Sink, class Steps>
void size_tiles(Steps& steps, tile_extent outputs, buffer_sizes& buffers, int turn = 1) {
  using step = typename Steps::step_type;
  using tile = output_tile_of<Steps, Sink>;
  const tile_extent size = steps.output_for(outputs);
  steps.layout.lanes = fast_divisor(step::lanes_go_down ? size.height : ceil_div(size.width, step::width));
  if constexpr (Steps::is_last) {
    steps.layout.output = buffers.add<tile>(turn, size, 0);
  } else {
    steps.layout.output = buffers.add<tile>(turn, size, decltype(steps.next.step)::rows_read_ahead);
    size_tiles<Sink>(steps.next, outputs, buffers, turn + 1);
  }
}

template <class Steps, class Sink>
auto last_tile_for() {
  if constexpr (Steps::is_last) return output_tile_of<Steps, Sink>{};
  else return last_tile_for<decltype(Steps::next), Sink>();
}
template <class Steps, class Sink>
using last_tile_of = decltype(last_tile_for<Steps, Sink>());

// This adds a pass with the largest tile that suits the image and fits on chip, if any does.
template <class Planner, class Steps, class Reader, class Sink>
bool add_planar_pass(const Planner& planner, Steps steps, const stage_io<Reader, Sink>& io, const borders& border,
                     const char* reason) {
  using step = typename Steps::step_type;
  using loader = planar_loader<input_tile_of<Steps>, bordered_image<Reader>>;
  const point centre = io.source.first_centre, start = place_tiles(steps, centre, border);
  const index_t limit = stencilkit::min(planner.device().shared_per_block, planar_tuning::most_bytes);

  tile_sizes sizes({io.width, io.height},
                   planar_tuning::tile(sizeof(typename Reader::scalar), step::channels, step::stride),
                   planner.multiprocessors_per_plane());
  do {
    const tile_extent outputs = sizes.size(), read = steps.input_for(outputs);
    buffer_sizes buffers;
    const planar_layout input = buffers.add<input_tile_of<Steps>>(0, read, step::rows_read_ahead);
    size_tiles<Sink>(steps, outputs, buffers);
    if (buffers.total() > limit) continue;

    const int threads = Planner::any_grid || reduces<Sink> ? usual_threads : sizes.threads();
    const tiling tiles(io.width, io.height, outputs.width, outputs.height);
    const planar_work work{tile_grid(tiles),
                           input,
                           {start.x - centre.x, start.y - centre.y},
                           loader::walk_for(read.width, threads),
                           planar_storer<last_tile_of<Steps, Sink>>::walk_for(outputs.width, threads),
                           static_cast<int>(buffers.of[0])};
    const variant shape{step::width, step::height, step::shape.in_registers, threads, 0, 0, Planner::any_grid};
    planner.template add<planar_kernel<Planner::any_grid>>(
        proposal<planar_work>{launch_of_tiles(shape, tiles, buffers.total(), reason), work}, steps, io.sink,
        list_of(io.source));
    return true;
  } while (sizes.shrink());
  return false;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
