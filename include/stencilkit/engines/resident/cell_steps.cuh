// A round of one step, in which a thread takes one cell from memory to memory. A small field stays in the L2 cache.
#pragma once

#include <stencilkit/engines/resident/work.cuh>
#include <stencilkit/gpu/across_blocks.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct cell_steps {
  static constexpr int threads = 512;

  template <int Index = 0, class Block, class Work, class Watch, class Stages, class... Fields>
  static STENCILKIT_INLINE void take(const Block& block, const Work& work, const round_of_steps& round, Watch& watch,
                                     const Stages& stages, const Fields&... fields) {
    constexpr bool is_last = Index + 1 == Stages::size;
    const int from = Index == 0 ? round.from : 1 + Index, to = is_last ? 1 - round.from : 2 + Index;
    watch.each_tile(block, work, [&](cell_index<int> corner) {
      [[maybe_unused]] bool fails = false;  // NOLINT(misc-const-correctness): only a test changes it
      block.each_thread([&](int thread) {
        const int lane_bits = lowest_bit(static_cast<unsigned>(work.tile.x));
        const cell_index<int> at{corner.x + (thread & (work.tile.x - 1)), corner.y + (thread >> lane_bits), corner.z};
        const auto put = [&](const auto& field, const auto& made) {
          if constexpr (is_last && Watch::has_test) fails |= watch.fails(0, field.load(round.from, at), made);
          field.store(to, at, made);
        };
        if (work.computed[Index].contains(at)) {
          const auto& stage = item<Index>(stages);
          const auto made =
              narrowed_for<is_last, Fields...>(compute<Watch>(stage, typename std::decay_t<decltype(stage)>::places{},
                                                              work, round.before, from, at, list_of(&fields...)),
                                               places_of<Fields...>{});
          each_changing([&](const auto& field, auto place) { put(field, item<decltype(place)::value>(made)); },
                        fields...);
        } else if (at.x < work.axes.x.size && at.y < work.axes.y.size) {
          each_changing([&](const auto& field, auto /*place*/) { put(field, field.load(from, at)); }, fields...);
        }
      });
      if constexpr (Watch::has_test)
        if (fails) watch.note_failure(0);
      if constexpr (is_last && Watch::skips_rest) return block.any(fails) ? +wakes_all : 0;
      else return 0;
    });
    if constexpr (!is_last) {
      sync_grid(block);
      take<Index + 1>(block, work, round, watch, stages, fields...);
    }
  }

 private:
  template <class Watch, class Stage, int... Place, class Work, class Fields>
  static STENCILKIT_INLINE auto compute(const Stage& stage, std::integer_sequence<int, Place...> /*places*/,
                                        const Work& work, index_t step, int from, cell_index<int> at,
                                        const Fields& fields) {
    return evaluate_in_step(step, stage.window,
                            watched_window<Watch>(patch_of<typename Stage::template reach_in<Place>>(
                                *item<Place>(fields), work, from, at))...);
  }

  template <class Reach, class Field, class Work>
  static STENCILKIT_INLINE auto patch_of(const Field& field, const Work& work, int from, cell_index<int> at) {
    return taps_round<Reach>(field.in(from), field.outside, work.axes, at, work.position(at));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
