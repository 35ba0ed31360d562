// Several windows, or several time steps, in one pass. A block marches through the source, and each level that it
// loads goes through every link in registers, each link lagging behind the one before by its radius.
//
//     level     source   link 0   link 1   sink
//     y - 2       .        #        # ----> o         #: a level in a link's ring
//     y - 1       .        # -----> #
//     y           o -----> #
//
// Wrong values creep in from the sides of a block by a radius at each link, so blocks overlap by the sum of those.
// The body is compiled for each block_kind that the planner can give it.
#pragma once

#include <stencilkit/strategy/mapped_sink.cuh>
#include <stencilkit/strategy/pipeline/relay.cuh>
#include <stencilkit/strategy/pipeline/transfers.cuh>
#include <stencilkit/strategy/volume_source.cuh>

namespace stencilkit::detail {

template <class Tuning>
struct pipeline_strategy {
  static constexpr variant shape = Tuning::shape;

  // The blocks at the edges are slower, so they start first. In a volume nearly all are, so it has no others.
  template <class Block, class Links, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const pipeline_work& work, const Links& links, Sink& sink,
                                    const Sources&... sources) {
    const frame<int>& units = work.units;
    const int index = static_cast<int>(block.index()), inner = index - units.size();
    const auto level_of = [&](int band) { return work.first.levels + band * work.useful.levels; };

    [[maybe_unused]] const Sink untouched = sink;
    int strip = 0, begin = 0, end = 0;
    [[maybe_unused]] bool has_suspects = false;
    if (Tuning::solid || inner < 0) {
      const auto unit = units[index];
      strip = unit.x;
      begin = level_of(unit.y);
      end = stencilkit::min(level_of(unit.y + 1), work.end.levels);
      has_suspects =
          march<block_kind::at_edge, Tuning::unrolled_at_edge>(block, work, strip, begin, end, links, sink, sources...);
    } else if constexpr (!Tuning::solid) {
      const int band = inner / units.hole_width, short_bands = stencilkit::max(band - work.tall_bands, 0);
      const int limit = stencilkit::min(level_of(units.hole_y + units.hole_height), work.end.levels);
      strip = units.hole_x + inner % units.hole_width;
      begin = level_of(units.hole_y) + (band - short_bands) * work.tall_levels + short_bands * work.short_levels;
      end = stencilkit::min(begin + (band < work.tall_bands ? work.tall_levels : work.short_levels), limit);
      if (shape.steps == 1 || work.is_plain)
        has_suspects =
            march<block_kind::plain, Tuning::unrolled>(block, work, strip, begin, end, links, sink, sources...);
      else if constexpr (shape.steps > 1)
        has_suspects = march<block_kind::loose, 1>(block, work, strip, begin, end, links, sink, sources...);
    }

    if constexpr (any_runs_quick(static_cast<const Links*>(nullptr))) {
      if (!rarely(block.any(has_suspects))) return;
      if constexpr (Sink::pixel_bytes == 0) innermost(sink).so_far = innermost(untouched).so_far;
      march<block_kind::careful, 1>(block, work, strip, begin, end, links, sink, sources...);
    }
  }

 private:
  template <class... Links>
  static STENCILKIT_INLINE constexpr bool any_runs_quick(const list<Links...>* /*links*/) {
    return (Links::runs_quick || ...);
  }

  template <int Index, class Links>
  using link_at = std::decay_t<decltype(item<Index % Links::size>(std::declval<const Links&>()))>;

  // Whether a link's suspect results need no test, because a quick form reads them: in the next link, or the next step.
  template <int Index, class Links>
  static constexpr bool feeds_quick_link =
      (Index + 1 < Links::size || shape.steps > 1) && link_at<Index + 1, Links>::runs_quick;

  // Returns whether this thread saw a suspect result.
  template <block_kind Kind, int Unrolled, class Block, class... Links, class Sink, class Source, class... Sides>
  static STENCILKIT_INLINE bool march(const Block& block, const pipeline_work& work, int strip, int begin, int end,
                                      const list<Links...>& links, Sink& sink, const Source& source,
                                      const Sides&... sides) {
    if (Kind != block_kind::careful && (Links::runs_quick || ...) && work.may_be_in_place) return true;

    using team_type = pipeline_team<Tuning, Kind, Block>;
    using value = typename decltype(links.first)::value;
    const int last = end - 1 + work.halo.levels;
    team_type team(block, work,
                   {work.first_column + (Tuning::solid ? strip % work.strips : strip) * work.useful.x - work.halo.x,
                    Tuning::solid ? work.first_row + strip / work.strips * work.useful.rows - work.halo.rows : 0,
                    begin - work.halo.levels});
    const point plane = Tuning::solid ? point() : source.first_centre;

    typename team_type::template each<list<level_ring<team_type, Links, Unrolled>...>> rings[shape.steps];
    typename team_type::template each<list<level_loader<team_type, Source>, level_loader<team_type, Sides>...>> loaders;
    typename team_type::template each<level_storer<team_type>> storers;
    typename team_type::template each<typename level_loader<team_type, Source>::loaded> ahead[Unrolled];
    const auto fetch = [&](int thread, int turn, int level) {
      [[maybe_unused]] const int later = stencilkit::min(level + 1, last);
      loaders[thread].first.load(ahead[turn][thread], team, source, thread, stencilkit::min(level, last));
      if constexpr (Tuning::solid) loaders[thread].first.ask_for(team, source, later);
      unpack(loaders[thread].rest, [&](const auto&... each) { (each.ask_for(team, sides, later), ...); });
    };
    block.each_thread([&](int thread) {
      loaders[thread] = list_of(level_loader<team_type, Source>(team, source, thread),
                                level_loader<team_type, Sides>(team, sides, thread)...);
      storers[thread] = {team, thread};
      STENCILKIT_UNROLL
      for (int turn = 0; turn < Unrolled; ++turn) fetch(thread, turn, team.corner.levels + turn);

      typename team_type::template cells<value> first;
      ahead[0][thread].unpack_to(first);
      fill_rings(team, links, rings[0][thread], first.at[0][0], thread, plane, sides...);
      STENCILKIT_UNROLL
      for (int step = 1; step < shape.steps; ++step) rings[step][thread] = rings[0][thread];
    });

    STENCILKIT_NO_UNROLL
    for (int top = team.corner.levels; top <= last; top += Unrolled) {
      STENCILKIT_UNROLL
      for (int turn = 0; turn < Unrolled; ++turn) {
        const int level = top + turn, made = level - work.halo.levels;
        const auto store = [&](auto& done) {
          if (made >= begin && made < end)
            block.each_thread(
                [&](int thread) { storers[thread].store(team, done[thread], made - work.first.levels, sink); });
        };
        typename team_type::template each<typename team_type::template cells<value>> values;
        block.each_thread([&](int thread) {
          ahead[turn][thread].unpack_to(values[thread]);
          fetch(thread, turn, level + Unrolled);
        });

        if constexpr (shape.steps == 1) {
          relay<0>(team, links, rings[0], values, level, turn, plane, store, sides...);
        } else {
          take_steps(team, links, rings, values, level, turn, plane, sides...);
          note_suspects<list<Links...>>(team, values);

          store(values);
        }
      }
    }
    return team.has_suspects;
  }

  // After the last step, no quick form follows that would show a suspect result.
  template <class Links, class Team, class Values>
  static STENCILKIT_INLINE void note_suspects([[maybe_unused]] Team& team, [[maybe_unused]] const Values& values) {
    if constexpr (!Team::careful && feeds_quick_link<Links::size - 1, Links>)
      team.block.each_thread([&](int thread) { team.has_suspects |= is_suspect(values[thread].at); });
  }

  // The first results of a march are dropped, but their functors run, and may index a table with what they read. So
  // each ring starts full of a real pixel, or of what the link before it makes of one.
  template <class Team, class Links, class Rings, class Value, class... Sides>
  static STENCILKIT_INLINE void fill_rings(Team& team, const Links& links, Rings& rings, const Value& value, int thread,
                                           point plane, const Sides&... sides) {
    rings.first.fill(value);
    if constexpr (Links::size > 1) {
      const link_relay<Team, decltype(links.first), false> first(team, links.first, plane);
      fill_rings(team, links.rest, rings.rest, first.first_output(rings.first, thread, sides...), thread, plane);
    }
  }

  // A branch for each step costs a third in moves, so plain blocks have none. The others also leave a step out until
  // right values reach it.
  template <class Team, class Links, class Rings, class Values, class... Sides>
  static STENCILKIT_INLINE void take_steps(Team& team, const Links& links, Rings& rings, Values& values, int level,
                                           int turn, point plane, const Sides&... sides) {
    constexpr int lag = Tuning::radii.levels;
    const auto keep = [&](auto& done) { team.block.each_thread([&](int thread) { values[thread] = done[thread]; }); };
    STENCILKIT_UNROLL
    for (int step = 0; step < shape.steps; ++step)
      if (Team::plain || (step < team.work.steps && level - team.corner.levels >= 2 * lag * step))
        relay<0>(team, links, rings[step], values, level - step * lag, turn, plane, keep, sides...);
  }

  // Takes a level through the links from Index on, and calls done(results). Only the first reads other fields.
  template <int Index, class Team, class Links, class Rings, class Values, class Done, class... Sides>
  static STENCILKIT_INLINE void relay(Team& team, const Links& links, Rings& rings, Values& values, int level, int turn,
                                      point plane, const Done& done, const Sides&... sides) {
    const auto ring_of = [&](int thread) -> auto& { return item<Index>(rings[thread]); };
    const auto next = [&](auto& passed) {
      [[maybe_unused]] constexpr int lag = std::decay_t<decltype(ring_of(0))>::radius;
      if constexpr (Index + 1 == Links::size) done(passed);
      else relay<Index + 1>(team, links, rings, passed, level - lag, turn, plane, done);
    };
    link_relay<Team, link_at<Index, Links>, !feeds_quick_link<Index, Links>>(team, item<Index>(links), plane)
        .run(values, level, turn, ring_of, next, sides...);
  }
};

}  // namespace stencilkit::detail
