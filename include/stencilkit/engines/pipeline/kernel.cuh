// Several windows, or several time steps, in one pass. A block marches through the source, and each level that it
// loads goes through every stage in registers, each stage lagging behind the one before by its radius.
//
//     level     source   stage 0   stage 1   sink
//     y - 2       .        #        # ----> o         #: a level in a stage's ring
//     y - 1       .        # -----> #
//     y           o -----> #
//
// Wrong values creep in from the sides of a block by a radius at each stage, so blocks overlap by the sum of those.
// The body is compiled for each block_kind that the planner can give it.
#pragma once

#include <stencilkit/engines/pipeline/advance.cuh>
#include <stencilkit/engines/pipeline/transfers.cuh>
#include <stencilkit/engines/pipeline/tuning.cuh>
#include <stencilkit/memory/mapped_sink.cuh>
#include <stencilkit/memory/volume_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Tuning>
struct pipeline_kernel {
  static constexpr pipeline_shape shape = Tuning::shape;
  static constexpr launch_bounds bounds{shape.threads};

  // The blocks at the edges are slower, so they start first. In a volume nearly all are, so it has no others.
  template <class Block, class Stages, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const pipeline_work& work, const Stages& stages, Sink& sink,
                                    const Sources&... sources) {
    const remainder_2d<int>& units = work.units;
    const int index = static_cast<int>(block.index()), inner = index - units.size();
    const auto level_of = [&](int band) { return work.first.levels + band * work.useful.levels; };

    [[maybe_unused]] const Sink untouched = sink;
    int strip = 0, begin = 0, end = 0;
    [[maybe_unused]] bool has_suspects = false;
    if (Tuning::is_3d || inner < 0) {
      const auto unit = units[index];
      strip = unit.x;
      begin = level_of(unit.y);
      end = stencilkit::min(level_of(unit.y + 1), work.end.levels);
      has_suspects = march<block_kind::at_edge, Tuning::unrolled_at_edge>(block, work, strip, begin, end, stages, sink,
                                                                          sources...);
    } else if constexpr (!Tuning::is_3d) {
      const int band = inner / units.hole_width, short_bands = stencilkit::max(band - work.tall_bands, 0);
      const int limit = stencilkit::min(level_of(units.hole_y + units.hole_height), work.end.levels);
      strip = units.hole_x + inner % units.hole_width;
      begin = level_of(units.hole_y) + (band - short_bands) * work.tall_levels + short_bands * work.short_levels;
      end = stencilkit::min(begin + (band < work.tall_bands ? work.tall_levels : work.short_levels), limit);
      if (shape.steps == 1 || work.inner_kind == block_kind::plain) {
        has_suspects =
            march<block_kind::plain, Tuning::unrolled>(block, work, strip, begin, end, stages, sink, sources...);
      } else if constexpr (shape.steps > 1) {
        has_suspects =
            work.inner_kind == block_kind::shifted
                ? march<block_kind::shifted, Tuning::unrolled>(block, work, strip, begin, end, stages, sink, sources...)
                : march<block_kind::loose, 1>(block, work, strip, begin, end, stages, sink, sources...);
      }
    }

    if constexpr (any_runs_quick(static_cast<const Stages*>(nullptr))) {
      if (!rarely(block.any(has_suspects))) return;
      if constexpr (Sink::pixel_bytes == 0) innermost(sink).so_far = innermost(untouched).so_far;
      march<block_kind::careful, 1>(block, work, strip, begin, end, stages, sink, sources...);
    }
  }

 private:
  template <class... Stages>
  static STENCILKIT_INLINE constexpr bool any_runs_quick(const list<Stages...>* /*stages*/) {
    return (Stages::runs_quick || ...);
  }

  template <int Index, class Stages>
  using stage_at = std::decay_t<decltype(item<Index % Stages::size>(std::declval<const Stages&>()))>;

  // Whether a stage's suspect results need no test, because a quick form reads them: in the next stage, or the next
  // step.
  template <int Index, class Stages>
  static constexpr bool feeds_quick_stage =
      (Index + 1 < Stages::size || shape.steps > 1) && stage_at<Index + 1, Stages>::runs_quick;

  // A loop that is not unrolled loads only one level ahead, and ptxas waits early for a shifted load of whole words.
  template <class Group, class Source, int Unrolled, class Scalar = typename Source::scalar>
  static constexpr bool prefetches =
      (Unrolled == 1 && Tuning::unrolled > 1) || (Group::shifts_rows && sizeof(Scalar) >= word_bytes);

  template <class Source>
  static STENCILKIT_INLINE point plane_of(const Source& source) {
    return Tuning::is_3d ? point() : source.first_centre;
  }

  template <class Group>
  static STENCILKIT_INLINE pipeline_coord corner_of(const pipeline_work& work, int strip, int left, int begin) {
    // Where any column will do, the last strip moves left until the edge runs between two threads, which is cheaper.
    const bool may_move = Group::at_edge && shape.shifts_rows && strip > 0 && work.end.x - left < work.useful.x;
    return {left - (may_move ? (left - work.end.x) & (shape.patch_width - 1) : 0) - work.halo.x,
            Tuning::is_3d ? work.first_row + strip / work.strips * work.useful.rows - work.halo.rows : 0,
            begin - work.halo.levels};
  }

  // Each stage of a time step starts from what the one before gives, and later time steps start as the first does.
  template <class Group, class Stages, class Rings, class... Sides>
  static STENCILKIT_INLINE void fill_later_rings([[maybe_unused]] Group& group, [[maybe_unused]] const Stages& stages,
                                                 Rings& rings, int thread, [[maybe_unused]] const point& plane,
                                                 [[maybe_unused]] const Sides&... sides) {
    constexpr int period = Tuning::traits.stages_in_step;
    STENCILKIT_UNROLL
    for (int step = 1; step < shape.steps; ++step) {
      if (step >= period) rings[step][thread] = rings[step % period][thread];
      else if constexpr (period > 1)
        rings[step][thread].first.fill(
            stage_advance<Group, decltype(stages.first), false>(group, stages.first, {plane, step - 1})
                .first_output(rings[step - 1][thread].first, thread, sides...));
    }
  }

  // Returns whether this thread saw a suspect result.
  template <block_kind Kind, int Unrolled, class Block, class... Stages, class Sink, class Source, class... Sides>
  static STENCILKIT_INLINE bool march(const Block& block, const pipeline_work& work, int strip, int begin, int end,
                                      const list<Stages...>& stages, Sink& sink, const Source& source,
                                      const Sides&... sides) {
    if (Kind != block_kind::careful && (Stages::runs_quick || ...) && work.may_be_in_place) return true;

    using group_type = thread_group<Tuning, Kind, Block>;
    using value = typename decltype(stages.first)::value;
    const int last = end - 1 + work.halo.levels;
    const int left = work.first_column + (Tuning::is_3d ? strip % work.strips : strip) * work.useful.x;
    group_type group(block, work, corner_of<group_type>(work, strip, left, begin));
    const point plane = plane_of(source);

    typename group_type::template each<list<level_ring<group_type, Stages, Unrolled>...>> rings[shape.steps];
    typename group_type::template each<list<level_loader<group_type, Source>, level_loader<group_type, Sides>...>>
        loaders;
    typename group_type::template each<level_storer<group_type>> storers;
    typename group_type::template each<typename level_loader<group_type, Source>::loaded> ahead[Unrolled];
    const auto fetch = [&](int thread, int turn, int level) {
      [[maybe_unused]] const int later = stencilkit::min(level + 1, last);
      loaders[thread].first.load(ahead[turn][thread], group, source, thread, stencilkit::min(level, last));
      if constexpr (Tuning::is_3d) loaders[thread].first.ask_for(group, source, later);
      else if constexpr (prefetches<group_type, Source, Unrolled>)
        loaders[thread].first.ask_for(group, source, stencilkit::min(level + pipeline_tuning::levels_ahead, last));
      unpack(loaders[thread].rest, [&](const auto&... each) { (each.ask_for(group, sides, later), ...); });
    };
    block.each_thread([&](int thread) {
      loaders[thread] = list_of(level_loader<group_type, Source>(group, source, thread),
                                level_loader<group_type, Sides>(group, sides, thread)...);
      storers[thread] = {group, thread, left};
      STENCILKIT_UNROLL
      for (int turn = 0; turn < Unrolled; ++turn) fetch(thread, turn, group.corner.levels + turn);

      typename group_type::template cells<value> first;
      ahead[0][thread].unpack_to(first);
      fill_rings(group, stages, rings[0][thread], first.at[0][0], thread, plane, sides...);
      fill_later_rings(group, stages, rings, thread, plane, sides...);
    });

    const auto store = [&](auto& done, int made) {
      if (made >= begin && made < end) store_level(group, storers, done, left, made, sink);
    };
    const auto take_turns = [&](int top, auto are_first) {
      STENCILKIT_UNROLL
      for (int turn = 0; turn < Unrolled; ++turn) {
        const int level = top + turn;
        typename group_type::template each<typename group_type::template cells<value>> values;
        block.each_thread([&](int thread) {
          ahead[turn][thread].unpack_to(values[thread]);
          fetch(thread, turn, level + Unrolled);
        });

        if constexpr (shape.steps == 1) {
          const int before = levels_before(group, level, turn, decltype(are_first)::value);
          advance<0>(group, stages, rings[0], values, level, turn, before, {plane}, store, sides...);
        } else {
          take_steps(group, stages, rings, values, level, turn, plane, sides...);
          note_suspects<list<Stages...>>(group, values);
          store(values, level - work.halo.levels);
        }
      }
    };

    constexpr bool peels = Tuning::peels_first_turns && Kind == block_kind::plain;
    if constexpr (peels) take_turns(group.corner.levels, std::true_type{});
    STENCILKIT_NO_UNROLL
    for (int top = group.corner.levels + int{peels} * Unrolled; top <= last; top += Unrolled)
      take_turns(top, std::false_type{});
    return group.has_suspects;
  }

  // A branch would keep the stages of a plain block from overlapping. So it counts only its first turns, which are
  // peeled off the loop.
  template <class Group>
  static STENCILKIT_INLINE int levels_before(const Group& group, int level, int turn, bool are_first) {
    if constexpr (Group::at_edge) return level - group.corner.levels;
    else return are_first ? turn : far_away;
  }

  template <class Group, class Storers, class Values, class Sink>
  static STENCILKIT_INLINE void store_level(const Group& group, const Storers& storers, const Values& done,
                                            [[maybe_unused]] int left, int made, Sink& sink) {
    const pipeline_coord first = group.work.first;
    if constexpr (Group::plain && staged_row_bytes<Tuning, Sink>() > 0)
      store_staged(group, done, {left - first.x, made - first.levels}, sink);
    else group.block.each_thread([&](int thread) { storers[thread].store(done[thread], made - first.levels, sink); });
  }

  // After the last step, no quick form follows that would show a suspect result.
  template <class Stages, class Group, class Values>
  static STENCILKIT_INLINE void note_suspects([[maybe_unused]] Group& group, [[maybe_unused]] const Values& values) {
    if constexpr (!Group::careful && feeds_quick_stage<Stages::size - 1, Stages>)
      group.block.each_thread([&](int thread) { group.has_suspects |= is_suspect(values[thread].at); });
  }

  // The first results of a march are dropped, but their functors run, and may index a table with what they read. So
  // each ring starts full of a real pixel, or of what the stage before it makes of one.
  template <class Group, class Stages, class Rings, class Value, class... Sides>
  static STENCILKIT_INLINE void fill_rings(Group& group, const Stages& stages, Rings& rings, const Value& value,
                                           int thread, point plane, const Sides&... sides) {
    rings.first.fill(value);
    if constexpr (Stages::size > 1) {
      const stage_advance<Group, decltype(stages.first), false> first(group, stages.first, {plane});
      fill_rings(group, stages.rest, rings.rest, first.first_output(rings.first, thread, sides...), thread, plane);
    }
  }

  // A branch for each step costs a third in moves, so plain blocks have none. The others also leave a step out until
  // right values reach it.
  template <class Group, class Stages, class Rings, class Values, class... Sides>
  static STENCILKIT_INLINE void take_steps(Group& group, const Stages& stages, Rings& rings, Values& values, int level,
                                           int turn, point plane, const Sides&... sides) {
    constexpr int lag = Tuning::radii.levels;
    const auto keep = [&](auto& done, int /*made*/) {
      group.block.each_thread([&](int thread) { values[thread] = done[thread]; });
    };
    STENCILKIT_UNROLL
    for (int step = 0; step < shape.steps; ++step)
      if (Group::plain || (step < group.work.steps && level - group.corner.levels >= 2 * lag * step))
        advance<0>(group, stages, rings[step], values, level - step * lag, turn, far_away, {plane, step}, keep,
                   sides...);
  }

  // Takes a level through the stages from Index on, and calls done(results, their level). Only the first reads other
  // fields. `before` counts the levels that the block has loaded before this one.
  template <int Index, int Lagged = 0, class Group, class Stages, class Rings, class Values, class Done, class... Sides>
  static STENCILKIT_INLINE void advance(Group& group, const Stages& stages, Rings& rings, Values& values, int level,
                                        int turn, int before, plane_and_step when, const Done& done,
                                        const Sides&... sides) {
    const auto ring_of = [&](int thread) -> auto& { return item<Index>(rings[thread]); };
    constexpr int lag = std::decay_t<decltype(ring_of(0))>::radius;
    const auto next = [&](auto& passed) {
      if constexpr (Index + 1 == Stages::size) done(passed, level - lag);
      else advance<Index + 1, Lagged + lag>(group, stages, rings, passed, level - lag, turn, before, when, done);
    };
    // At an edge this is a branch, which would cost a quarter of the resident blocks if a ring followed it.
    constexpr bool may_skip = lag > 0 && (!Group::at_edge || Lagged + lag == Tuning::radii.levels);
    const bool is_filling = may_skip && before < 2 * (Lagged + lag);
    // The sink narrows faster, so a last result is narrowed here only where border::fixed may replace it.
    constexpr bool narrows = Index + 1 < Stages::size || Tuning::iterated || Group::at_edge;
    stage_advance<Group, stage_at<Index, Stages>, !feeds_quick_stage<Index, Stages>, narrows>(group,
                                                                                              item<Index>(stages), when)
        .run(values, level, turn, is_filling, ring_of, next, sides...);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
