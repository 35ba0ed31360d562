// Any stages in one pass. A block takes a tile through each step in turn, between two buffers in shared memory.
//
//     +-----------+     +---------+     +-----+
//     |  source   | ->  |  first  | ->  | ... | -> sink       each tile is the next one's, with its halo
//     +-----------+     +---------+     +-----+
//
// The tile's size is a run-time value, so one kernel suits square, narrow and flat images.
#pragma once

#include <stencilkit/engines/planar/step.cuh>
#include <stencilkit/engines/planar/tuning.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/planar_load.cuh>
#include <stencilkit/memory/planar_store.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct no_more_steps {};

// A step and all that follow it. The first half of a separable stage does not end it, so its results have no border.
template <class Step, bool EndsStage, class Next>
struct planar_steps {
  using step_type = Step;
  using result = typename Step::result;
  static constexpr bool is_last = std::is_same_v<Next, no_more_steps>, ends_stage = EndsStage;

  Step step;
  stage_image<passed_scalar<result>, channels_of<result>> image;
  Next next;
  step_layout layout{};

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(step, next);
  }

  // What this step computes, and what it reads, for a tile that has these outputs.
  [[nodiscard]] STENCILKIT_INLINE tile_extent output_for(tile_extent outputs) const {
    if constexpr (!is_last) outputs = next.input_for(outputs);
    if constexpr (is_last && Step::takes_partial_patches) return outputs;
    else return {whole_steps(outputs.width, Step::width), whole_steps(outputs.height, Step::height)};
  }
  [[nodiscard]] STENCILKIT_INLINE tile_extent input_for(tile_extent outputs) const {
    const tile_extent made = output_for(outputs);
    return {(made.width - 1) * Step::stride + layout.halo.width, (made.height - 1) * Step::stride + layout.halo.height};
  }
};

template <class Steps>
using input_tile_of = planar_tile<typename Steps::step_type::held, Steps::step_type::channels>;

// The last step converts its results to what the sink stores, if it stores them.
template <class Steps, class Sink>
auto output_tile_for() {
  using result = typename Steps::result;
  if constexpr (!Steps::is_last) {
    return input_tile_of<decltype(Steps::next)>{};
  } else if constexpr (reduces<Sink>) {
    using term = decltype(through_maps(std::declval<Sink>(), std::declval<scalar_of<result>>()));
    return planar_tile<widened<term>, channels_of<result>>{};
  } else {
    return planar_tile<typename std::decay_t<decltype(innermost(std::declval<Sink&>()))>::scalar,
                       channels_of<result>>{};
  }
}
template <class Steps, class Sink>
using output_tile_of = decltype(output_tile_for<Steps, Sink>());

// This ends with store(thread, results) in each thread.
template <class Block, class Steps, class Input, class Sink, class Store>
STENCILKIT_INLINE void take_planar_steps(const Block& block, const Steps& steps, Input input, void* spare,
                                         const Sink& sink, point corner, tile_extent outputs, point plane,
                                         const Store& store) {
  const step_layout& layout = steps.layout;
  const tile_extent size = steps.output_for(outputs);
  const output_tile_of<Steps, Sink> output{static_cast<char*>(spare), layout.output};
  const auto run_step = [&](const auto& maps) {
    const step_output<output_tile_of<Steps, Sink>, std::decay_t<decltype(maps)>> to{output, maps, outputs};
    steps.step.template run<Steps::is_last>(block, layout.lanes,
                                            input.from(layout.skipped.width, layout.skipped.height), to, size,
                                            steps.image, corner + steps.image.offset + plane);
    block.sync();
  };

  if constexpr (Steps::is_last) {
    run_step(sink);
    block.each_thread([&](int thread) { store(thread, output); });
  } else {
    run_step(no_more_steps{});
    if constexpr (Steps::ends_stage) steps.image.apply_border(block, output, corner, steps.next.input_for(outputs));
    take_planar_steps(block, steps.next, output, input.data, sink, corner, outputs, plane, store);
  }
}

struct planar_work {
  tile_grid tiles;
  planar_layout input;
  point input_offset;  // from the centre of a tile's first output
  column_walk loads, stores;
  int second_buffer;  // its offset in shared memory
};

template <bool AnyGrid>
struct planar_kernel {
  static constexpr launch_bounds bounds{tile_sizes::most_threads, 0, true};

  template <class Block, class Steps, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const planar_work& work, const Steps& steps, Sink& sink,
                                    const Source& source) {
    constexpr int stride = Steps::step_type::stride;  // only a lone window has one
    char* const shared = hide_shared_from_optimizer(block.shared());
    const input_tile_of<Steps> input{shared, work.input};
    work.tiles.each_tile<AnyGrid>(block, [&](point corner, tile_extent outputs) {
      const point centre = source.first_centre + point(corner.x * stride, corner.y * stride);
      const planar_loader loader(input, source.image, centre + work.input_offset, steps.input_for(outputs));
      block.each_thread([&](int thread) { loader.load(thread, block.threads(), work.loads); });
      block.sync();
      take_planar_steps(
          block, steps, input, shared + work.second_buffer, sink, corner, outputs, point(0, 0, centre.z, centre.item),
          [&](int thread, auto results) {
            planar_storer(results, corner, outputs).store(thread, block.threads(), work.stores, innermost(sink));
          });
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
