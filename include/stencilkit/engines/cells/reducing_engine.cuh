// This runs a small window whose results are stored and reduced together. Such a launch lasts as long as one thread
// does, and a thread for each cell is the shortest.
#pragma once

#include <stencilkit/engines/cells/engine.cuh>
#include <stencilkit/engines/common/sources.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Each of Sinks stores or reduces one result.
struct reducing_cell_kernel {
  static constexpr launch_bounds bounds{256};

  template <class Block, class Axes, class Functor, class Sinks, class Sources>
  static STENCILKIT_INLINE void run(const Block& block, const cell_work<Axes>& work, const Functor& functor,
                                    Sinks& sinks, const Sources& sources) {
    Sinks mine = sinks;
    block.each_thread([&](int thread) {
      const auto cell = work.blocks.template cell_of<int>(static_cast<int>(block.index()), thread);
      const point at = cell.as_point(), centre = at + sources.first.first_centre;
      if (work.computed.contains(cell))
        give(mine, at, unpack(sources, [&](const auto&... each) {
               return evaluate(functor, 0, 0, each.around(work.axes, centre)...);
             }));
      else if (work.outputs.contains(cell)) copy_ring(mine, at, sources);
    });
    leave_totals(block, mine, sinks);
  }

 private:
  template <class Sinks, class Results>
  static STENCILKIT_INLINE void give([[maybe_unused]] Sinks& sinks, [[maybe_unused]] point at,
                                     [[maybe_unused]] const Results& results) {
    if constexpr (!is_list<Results>) {
      sinks.first.take(at, results);
    } else if constexpr (Sinks::size > 0) {
      sinks.first.take(at, results.first);
      give(sinks.rest, at, results.rest);
    }
  }

  // A reduction leaves out what border::fixed copies.
  template <class Sinks, class Sources>
  static STENCILKIT_INLINE void copy_ring([[maybe_unused]] Sinks& sinks, [[maybe_unused]] point at,
                                          [[maybe_unused]] const Sources& sources) {
    if constexpr (Sinks::size > 0 && Sources::size > 0) {
      copy_centre(at, sinks.first, sources.first);
      copy_ring(sinks.rest, at, sources.rest);
    }
  }

  template <class Block, class Sinks>
  static STENCILKIT_INLINE void leave_totals([[maybe_unused]] const Block& block, [[maybe_unused]] const Sinks& mine,
                                             [[maybe_unused]] const Sinks& fresh) {
    if constexpr (Sinks::size > 0) {
      if constexpr (decltype(mine.first)::pixel_bytes == 0)
        mine.first.template leave_total<bounds.threads>(block, fresh.first);
      leave_totals(block, mine.rest, fresh.rest);
    }
  }
};

struct reducing_cell_engine : cell_engine {
  static constexpr index_t most_cells = 2048;  // for each multiprocessor, which then holds them all at once

  // `outputs` is a graph_outputs.
  template <class Planner, class Input, class Functor, class Outputs>
  static verdict propose(const Planner& planner, const Input& input, const borders& border, const Functor& functor,
                         Outputs outputs) {
    const output_area area = outputs_of(Planner::view_rank, input.part, input.reach_of_all(functor), {}, border, false);
    const auto sources = volume_sources<Functor>(input, border, area.first_centre);
    if (planner.device().outputs_per_multiprocessor(area.width * area.height * area.depth) > most_cells ||
        !sources_fit(sources, area))
      return verdict::declined();

    planner.template require_runnable<typename Input::template call_of<Functor>>();
    auto pass = lay_out<int, typename Functor::reach, true, reducing_cell_kernel::bounds.threads>(
        sources, area, "the image is so small that each cell gets a thread");
    pass.launch.engine = name;
    outputs.template add<reducing_cell_kernel, true>(planner, pass.launch, pass.work, functor,
                                                     as_cell_sources<int>(sources), true, 0, 1);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
