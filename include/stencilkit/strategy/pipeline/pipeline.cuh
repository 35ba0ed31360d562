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
    if (Tuning::solid || inner < 0) {
      const auto unit = units[index];
      march<block_kind::at_edge, Tuning::unrolled_at_edge>(block, work, unit.x, level_of(unit.y),
                                                           stencilkit::min(level_of(unit.y + 1), work.end.levels),
                                                           links, sink, sources...);
    } else if constexpr (!Tuning::solid) {
      const int band = inner / units.hole_width, short_bands = stencilkit::max(band - work.tall_bands, 0);
      const int begin =
          level_of(units.hole_y) + (band - short_bands) * work.tall_levels + short_bands * work.short_levels;
      const int end = begin + (band < work.tall_bands ? work.tall_levels : work.short_levels);
      const int limit = stencilkit::min(level_of(units.hole_y + units.hole_height), work.end.levels);
      const int strip = units.hole_x + inner % units.hole_width;
      if (shape.steps == 1 || work.is_plain)
        march<block_kind::plain, Tuning::unrolled>(block, work, strip, begin, stencilkit::min(end, limit), links, sink,
                                                   sources...);
      else if constexpr (shape.steps > 1)
        march<block_kind::loose, 1>(block, work, strip, begin, stencilkit::min(end, limit), links, sink, sources...);
    }
  }

 private:
  template <block_kind Kind, int Unrolled, class Block, class... Links, class Sink, class Source, class... Sides>
  static STENCILKIT_INLINE void march(const Block& block, const pipeline_work& work, int strip, int begin, int end,
                                      const list<Links...>& links, Sink& sink, const Source& source,
                                      const Sides&... sides) {
    using team_type = pipeline_team<Tuning, Kind, Block>;
    using value = typename decltype(links.first)::value;
    const int last = end - 1 + work.halo.levels;
    team_type team(block, work,
                   {work.first_column + (Tuning::solid ? strip % work.strips : strip) * work.useful.x - work.halo.x,
                    Tuning::solid ? work.first_row + strip / work.strips * work.useful.rows - work.halo.rows : 0,
                    begin - work.halo.levels});
    const point plane = Tuning::solid ? point() : source.first_centre;

    typename team_type::template each<list<level_ring<team_type, Links, Unrolled>...>> rings[shape.steps] = {};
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
          store(values);
        }
      }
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
    using link = std::decay_t<decltype(item<Index>(links))>;
    link_relay<Team, link>(team, item<Index>(links), plane).run(values, level, turn, ring_of, next, sides...);
  }
};

}  // namespace stencilkit::detail
